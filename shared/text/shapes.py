"""Tells a cell's rough type at a glance, which is enough to find the header, the units and the footer of a table."""

import re

from clearhead.core.text.numbers import CURRENCY_SIGNS

PLACEHOLDER = (
    r"(?i)^(?:n/?a|n\.a\.|nan|null|none|nil|unknown|missing|\\N|#[A-Z/0]+[!?]?|[-–—?.]+|[<>≤≥]=? ?-?[\d.,]+.{0,12})$"
)
"""Stands in for a value, so it says nothing against the column being numbers or dates."""

_SHAPES = {
    "year": re.compile(r"(?:19|20)\d\d"),
    "date": re.compile(
        r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d{4}-\d\d|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9}\.? \d\d?, \d{4})"
        r"(?:[T ,]+\d\d?:[\d:.]+ ?(?:[AP]M|Z|[-+][\d:]+)?)?"
    ),
    "number": re.compile(
        rf"[-+−({CURRENCY_SIGNS} ]{{0,4}}\.?\d[\d.,'’\s]*+(?:[eE][-+]?\d+)?[%){CURRENCY_SIGNS}]?|(?i:true|false)"
    ),
}
_PLACEHOLDER = re.compile(PLACEHOLDER)


def shape(cell: str) -> str:
    """A rough type: "year", "date", "number", "word", or "" for a cell that tells nothing."""
    if not cell or _PLACEHOLDER.match(cell):
        return ""
    return next((name for name, pattern in _SHAPES.items() if pattern.fullmatch(cell)), "word")
