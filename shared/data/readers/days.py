"""Settles what no one date can: the order of day and month, and the century, by the whole column."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from shared.data.catalog import ReadOptions
from shared.text.cell_dates import PAIRS, day_parts, iso_day

Order = Literal["dmy", "mdy", "ymd"]

_RECENT_YEARS = 30
"""Two-digit years are taken to be recent only if all of a column's are this close to the present, and none is ahead."""
_PARTS = {"d": "day", "m": "month", "y": "year"}


@dataclass(frozen=True)
class Days:
    iso: list[str | None]
    """YYYY-MM-DD or YYYY-MM for each spelling, or None where it is not a date."""
    order: Order | None = None
    """The order that the column's own cells prove."""
    ambiguity: str | None = None
    note: str | None = None
    mixed: bool = False
    """No one order reads every date, or the cells may be no dates at all."""


def read_days(spellings: list[str], options: ReadOptions) -> Days:
    order, this_year = options.date_order, datetime.now(UTC).year
    last_year = options.first_year + 99 if options.first_year else this_year
    iso: list[str | None] = [None] * len(spellings)
    numeric: dict[int, tuple[str, ...]] = {}
    short_years: list[int] = []
    for index, spelling in enumerate(spellings):
        if (found := day_parts(spelling)) and found.groupdict():
            iso[index] = iso_day(found["y"], found["m"], found.groupdict().get("d"), last_year)
            short_years += [index] * (len(found["y"]) == 2)
        elif found:
            numeric[index] = found.groups()
            short_years += [index] * (len(found[3]) == 2)

    readings = {
        candidate: {index: day for index, parts in numeric.items() if (day := _in_order(parts, candidate, last_year))}
        for candidate in _candidates(spellings, numeric, order)
    }
    chosen, ambiguity = _choose(spellings, readings, order)
    for index, day in readings[chosen].items():
        iso[index] = day
    pairs = [index for index in numeric if re.fullmatch(PAIRS, spellings[index])]
    if any(all(index not in reading for reading in readings.values()) for index in pairs):
        return Days([None] * len(spellings))  # One that is no date in any order shows that all are codes.
    if pairs and not (order or options.first_year):
        doubt = f'"{spellings[pairs[0]]}" may be a code or a date. For dates, store the data again with date_order.'
        return Days(iso, ambiguity=doubt, mixed=True)
    years = {index: int(day[:4]) for index in short_years if (day := iso[index])}
    distant = next((index for index, year in years.items() if year < this_year - _RECENT_YEARS), None)
    if distant is not None and not (options.first_year or ambiguity):
        doubt = (
            f'"{spellings[distant]}" may be in {years[distant]} or {years[distant] + 100}. '
            "Store the data again with the option first_year set to the earliest year that the field can hold."
        )
        return Days(iso, ambiguity=doubt, mixed=True)
    proven = not ambiguity and any(reading != readings[chosen] for reading in readings.values())
    notes = [f"Dates were read in the order {', '.join(_PARTS[part] for part in chosen)}."] * proven
    if years:
        span = " to ".join(map(str, sorted({min(years.values()), max(years.values())})))
        notes.append(f"Two-digit years were read as {span}. The data does not give their century.")
    mixed = any(reading.keys() - readings[chosen].keys() for reading in readings.values())
    return Days(iso, chosen if proven else None, ambiguity, " ".join(notes) or None, mixed)


def _in_order(parts: tuple[str, ...], order: Order, last_year: int) -> str | None:
    named = dict(zip(order, parts, strict=True))
    return iso_day(named["y"], named["m"], named["d"], last_year)


def _candidates(spellings: list[str], numeric: dict[int, tuple[str, ...]], order: Order | None) -> list[Order]:
    """31/12/15 could be 2031-12-15, but hardly anyone writes that unless with dashes, or the last part varies most."""
    firsts, lasts = ({parts[place] for parts in numeric.values()} for place in (0, 2))
    if order == "ymd" or len(lasts) > len(firsts) or any("-" in spellings[index] for index in numeric):
        return ["dmy", "mdy", "ymd"]
    return ["dmy", "mdy"]


def _choose(
    spellings: list[str], readings: dict[Order, dict[int, str]], order: Order | None
) -> tuple[Order, str | None]:
    if order and readings[order]:
        return order, None
    best = max(readings, key=lambda candidate: len(readings[candidate]))
    for rival, reading in readings.items():
        stray = next((index for index in reading if index not in readings[best]), None)
        differing = next((index for index, day in reading.items() if readings[best].get(index) != day), None)
        remedy = f'Store the data again with the option date_order set to "{best}" or "{rival}".'
        if stray is not None:
            return best, f'"{spellings[stray]}" is in another order than other dates in its field. {remedy}'
        if differing is not None and len(reading) == len(readings[best]):
            return (
                best,
                f'"{spellings[differing]}" may be {readings[best][differing]} or {reading[differing]}. {remedy}',
            )
    return best, None
