"""Whether a text gives an expected value."""

import re
from datetime import date

from shared.text.dates import find_dates

_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def gives(text: str, expected: str | float, *, fewest_decimals: int) -> bool:
    """Text in any case, a day in any spelling, a number as it is or correctly rounded."""
    dates = [found for found in find_dates(text) if not found.bare_year]
    if isinstance(expected, str):
        days = {found.periods[0].first for found in dates if found.periods[0].first == found.periods[0].last}
        return expected.lower() in text.lower() or bool(
            _DAY.fullmatch(expected) and date.fromisoformat(expected) in days
        )
    for match in _NUMBER.finditer(text):
        if not any(found.start <= match.start() < found.end for found in dates):
            value, decimals = float(match[0].replace(",", "")), len(match[0].partition(".")[2])
            if value == expected or (
                decimals >= fewest_decimals and abs(value - expected) <= 0.51 * 10**-decimals + 1e-9
            ):
                return True
    return False
