"""Keeps versions and codes, such as 1.10, apart from the numbers that they look like."""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from clearhead.core.text.numbers import CURRENCY_SIGNS
from clearhead.core.text.terms import words
from shared.data.readers.contents import Cells
from shared.data.readers.spellings import first_where, matches

_DOTTED = r"^\d+\.\d+$"
_AMOUNTS = {"price", "amount", "cost", "total", "subtotal", "fee", "balance", "sum", "rate", "weight", "quantity"}
_LABELS = {"code", "id", "no", "number", "version", "class", "type"}
_UNIT_IN_NAME = re.compile(rf"[%{CURRENCY_SIGNS}]|\(\w+/\w+\)")


def keep_versions_apart(cells: Cells, written: pa.Array, name: str) -> Cells:
    """1.10 beside 1.1 or 1.9 is returned as written, unless something shows that the column holds quantities."""
    if cells.order is not None:
        return cells
    texts = pc.unique(written).drop_null()
    dotted = texts.filter(matches(texts, _DOTTED))
    padded = dotted.filter(matches(dotted, r"\.\d+0$"))
    if not len(padded) or cells.unit or _names_quantity(name) or matches(texts, r"[^\d.]|\..*\.").true_count:
        return cells
    if not pa.types.is_floating(cells.values.type):  # The points separate thousands.
        return cells
    counts = dotted.cast(pa.float64()).value_counts()
    shared = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    example = first_where(padded, pc.is_in(padded.cast(pa.float64()), shared)) or _tenth_after_ninth(dotted)
    if example is None and _LABELS & set(words(name)):
        example = padded[0].as_py()
    if example is None:
        return cells
    note = (
        f'"{example}" may be a version or a code, so cells are returned and grouped as written. '
        f"Figures, comparisons and sorting take it as the number {float(example)}."
    )
    return replace(cells, values=written, order=cells.values, written=None).noting(note)


def _names_quantity(name: str) -> bool:
    named = set(words(name))
    return bool(named & _AMOUNTS or _UNIT_IN_NAME.search(name)) and not named & _LABELS


def _tenth_after_ninth(dotted: pa.Array) -> str | None:
    """A writer of decimals pads all of them or none, so 3.10 beside 3.9 counts on, unless there is a 3.05."""
    if matches(dotted, r"\.0\d|\.\d{3}").true_count:
        return None
    wholes = pc.replace_substring_regex(dotted, r"\..*", "")
    with_one_digit = wholes.filter(matches(dotted, r"\.\d$"))
    return first_where(dotted, pc.and_(matches(dotted, r"\.\d0$"), pc.is_in(wholes, with_one_digit)))
