"""Reduces a text to tokens that are the same however a value is spelled: 1,250.00 and 1250, or 14 and fourteen."""

import re
from collections.abc import Iterator
from decimal import Decimal

from pydantic import JsonValue

from shared.text.dates import find_dates
from shared.text.number_words import CARDINAL, read_number
from shared.text.terms import terms

Tokens = tuple[str, ...]

_NUMBER = re.compile(rf"(?<![\w.])(?:(?P<digits>\d{{1,30}}(?:,\d{{3}})*(?:\.\d+)?)|(?!one\b){CARDINAL})", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
# Looking for dates takes most of the time here, and few texts have one.
_MAY_HOLD_A_DAY = re.compile(r"\d[-/.‑–]\d\d?[-/.‑–]\d|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")


def tokens(text: str) -> Tokens:
    """A day is its month and day, then its year if it has one. So "14 March" is the start of "2026-03-14"."""
    found: list[str] = []
    at = 0
    for mention in find_dates(text) if _DIGIT.search(text) and _MAY_HOLD_A_DAY.search(text.lower()) else ():
        period = mention.periods[0]
        if period.first == period.last and mention.start >= at:
            found += [*_undated(text[at : mention.start]), f"{period.first:%m-%d}"]
            found += [] if period.yearless else [str(period.first.year)]
            found += [period.time] if period.time else []
            at = mention.end
    return (*found, *_undated(text[at:]))


def spellings(value: JsonValue) -> set[Tokens]:
    """One for each item of a list or an object, since an answer names them one at a time."""
    if isinstance(value, list | dict):
        return {found for item in (value.values() if isinstance(value, dict) else value) for found in spellings(item)}
    found = tokens(str(value)) if value is not None else ()
    return {found} if found else set()


def _undated(text: str) -> Iterator[str]:
    at = 0
    for match in _NUMBER.finditer(text):
        yield from terms(text[at : match.start()])
        digits, at = match["digits"], match.end()
        if not digits:
            yield str(read_number(match[0]))
        else:
            yield f"{Decimal(digits.replace(',', '')).normalize():f}" if "." in digits else digits.replace(",", "")
    yield from terms(text[at:])
