"""Reads a column of text as dates and times, to ISO 8601. No part is added that the text does not have."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shared.data.catalog import ReadOptions
from shared.data.readers.contents import Cells
from shared.data.readers.days import Order, read_days
from shared.data.readers.spellings import NULL_TEXT, Spellings, matches
from shared.text.cell_dates import CLOCK, DATELIKE, HAS_TIME, ISO, ISO_BASIC, ISO_ZONED, WITH_TIME, iso_zone

INSTANT = pa.timestamp("us")


def read_dates(column: Spellings, options: ReadOptions) -> Cells | None:
    """None unless the column is mostly dates. A cell that is not one keeps its text, and has no order."""
    if not column.might_be(DATELIKE):
        return None
    texts = column.texts
    is_iso = matches(texts, ISO)
    if is_iso.true_count == len(texts):
        for instant in (INSTANT, pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):  # Some cells have an offset and some none, or a day does not exist.
                return Cells("date", column.spread(texts), column.spread(texts.cast(instant).cast(INSTANT)))
    if not column.mostly(matches(texts, DATELIKE)):
        return None

    parts = _split(texts)
    spelled_days = parts["day"].dictionary_encode()
    days = read_days(spelled_days.dictionary.to_pylist(), options)
    iso, instants = _assemble(pa.array(days.iso, pa.string()).take(spelled_days.indices), parts)
    if not column.mostly(instants.is_valid()):
        return None
    if days.ambiguity:
        return Cells("text", column.spread(texts), ambiguity=days.ambiguity, mixed=days.mixed)
    shown = pc.if_else(pc.and_not(instants.is_valid(), is_iso), iso, texts)
    return with_offsets(Cells("date", column.spread(shown), column.spread(instants), note=days.note))


def with_offsets(cells: Cells) -> Cells:
    """Among times that have an offset, one that has none is ordered as if it had that of the nearest."""
    order = cells.comparable
    timed = pc.and_(matches(cells.values, "T"), order.is_valid())
    zoned = pc.and_(timed, matches(cells.values, ISO_ZONED))
    if not 0 < zoned.true_count < timed.true_count:
        return cells
    bare = pc.and_not(timed, zoned)
    known, clocks = (_on_own_clock(cells.values.filter(mask)) for mask in (zoned, bare))
    offsets = known - np.asarray(order.filter(zoned))
    by_clock = np.argsort(known)
    known = known[by_clock]
    nearest = by_clock[np.searchsorted(known[:-1] + np.diff(known) // 2, clocks)]
    order = pc.replace_with_mask(order, bare, pa.array(clocks - offsets[nearest], INSTANT))
    example = cells.values.filter(bare)[0]
    return replace(cells, order=order).noting(
        f'Some times have an offset from UTC and some have none ({len(clocks)}, such as "{example}"). '
        "Those were ordered as if they had the offset of the nearest time that has one. "
        "If they are in another zone, the order of times within a day of each other may be wrong, "
        "and so may first, latest and trend."
    )


def _on_own_clock(times: pa.Array) -> np.ndarray:
    return np.asarray(pc.replace_substring_regex(times, r"(T[\d:]+(?:\.\d{1,6})?).*", r"\1").cast(INSTANT))


def order_shown(column: Spellings, options: ReadOptions) -> Order | None:
    """The order of day and month that the column's cells prove."""
    return read_days(
        pc.unique(_split(column.texts)["day"]).to_pylist(), options.model_copy(update={"date_order": None})
    ).order


def _split(texts: pa.Array) -> dict[str, pa.Array]:
    """The `day`, `clock`, `fraction`, `half` (am or pm) and `zone` of each spelling. With no time, only the day."""
    if matches(texts, ISO_BASIC).true_count:
        texts = pc.replace_substring_regex(texts, ISO_BASIC, r"\1-\2-\3T\4:\5:\6")
    timed = pc.if_else(matches(texts, HAS_TIME), texts, NULL_TEXT)
    day, clock, fraction, half, zone, year = pc.extract_regex(timed, WITH_TIME).flatten()
    return {
        "day": pc.coalesce(_join(day, year), texts),
        "clock": clock,
        "half": half,
        "fraction": pc.replace_substring(fraction, ",", "."),
        "zone": zone,
    }


def _assemble(days: pa.Array, parts: dict[str, pa.Array]) -> tuple[pa.Array, pa.Array]:
    """The ISO text and the instant of each spelling."""
    clocks, zones = _clocks(parts["clock"], parts["half"]), _zones(parts["zone"])
    fractions = parts["fraction"]
    sound = pc.and_(
        pc.equal(pc.binary_length(days), len("YYYY-MM-DD")),
        pc.or_(pc.equal(fractions, ""), pc.equal(pc.binary_length(clocks), len("THH:MM:SS"))),
    )
    clocks = pc.if_else(sound, clocks, NULL_TEXT)
    untimed = parts["clock"].is_null()
    iso = pc.if_else(untimed, days, _join(days, clocks, fractions, zones))
    midnight = _join(pc.utf8_slice_codeunits(_join(days, "-01"), 0, 10), "T00:00Z")
    to_microseconds = pc.utf8_slice_codeunits(fractions, 0, 7)
    moment = _join(days, clocks, to_microseconds, pc.if_else(pc.equal(zones, ""), "Z", zones))
    return iso, pc.if_else(untimed, midnight, moment).cast(pa.timestamp("us", "UTC")).cast(INSTANT)


def _join(*pieces: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def _clocks(digits: pa.Array, halves: pa.Array) -> pa.Array:
    """THH:MM or THH:MM:SS on the 24-hour clock, or null for a time that does not exist."""
    has_half = pc.not_equal(halves, "")
    digits = pc.if_else(pc.and_(has_half, pc.less_equal(pc.binary_length(digits), 2)), _join(digits, ":00"), digits)
    digits = pc.if_else(matches(digits, CLOCK), digits, NULL_TEXT)
    digits = pc.if_else(matches(digits, r"^\d:"), _join("0", digits), digits)
    hours = pc.utf8_slice_codeunits(digits, 0, 2).cast(pa.int64())
    hours = pc.if_else(pc.and_(matches(halves, "^[aA]"), pc.equal(hours, 12)), 0, hours)
    hours = pc.if_else(pc.and_(matches(halves, "^[pP]"), pc.less(hours, 12)), pc.add(hours, 12), hours)
    return _join("T", pc.utf8_lpad(hours.cast(pa.string()), 2, "0"), pc.utf8_slice_codeunits(digits, 2))


def _zones(texts: pa.Array) -> pa.Array:
    encoded = texts.dictionary_encode()
    return pa.array([iso_zone(text) for text in encoded.dictionary.to_pylist()], pa.string()).take(encoded.indices)
