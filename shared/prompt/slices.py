"""The one place where evidence is turned into text."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from itertools import groupby

from clearhead.core.types.evidence import Line, Reading, Slice
from shared.prompt.sections import CUT_NOTE, inert

_GAP = "[… not shown …]"
_TABLE_FROM_ROWS = 3
_LEAD_SHARE = 0.6
_OPENING_WORD = re.compile(r"^(?:All |The )?")
_ORDER = ("map", "inventory", "whole", "text", "digest", "rows", "result")


def in_reading_order(pieces: Sequence[Slice]) -> list[Slice]:
    """The most specific come last, next to the question."""
    return sorted(pieces, key=lambda piece: _ORDER.index(piece.kind))


def fit_slices(slices: Sequence[Slice], room_tokens: int, count: Callable[[str], int], today: date) -> list[Slice]:
    """Cut to size. Where not all fit, the first gets the largest share, and each other a share of what is left."""

    def cost(piece: Slice) -> int:
        return count(evidence(piece, today)) + 1

    chosen, wanted = [], [cost(piece) for piece in slices]
    for at, piece in enumerate(slices):
        limit, tokens = max(_LEAD_SHARE * room_tokens, room_tokens - sum(wanted[at + 1 :])), wanted[at]
        if tokens > limit:
            counts = range(1, len(piece.lines))
            piece = piece.first(bisect_right(counts, limit, key=lambda count: cost(piece.first(count))))
            tokens = cost(piece)
        # With no room for a line, the frame alone still says that there is evidence, and how much.
        if tokens <= room_tokens and (piece.lines or not piece.more or piece.kind not in ("map", "inventory")):
            chosen.append(piece)
            room_tokens -= tokens
    return chosen


def sources_in(piece: Slice) -> Iterator[Line]:
    yield from piece.lines
    said = (piece.source, piece.heading, *piece.notes, *piece.caveats)
    yield from (Line(text=text, ref=piece.ref) for text in said if text)
    yield from (Line(text=text, ref=ref) for text, ref in {one.heading: one.ref for one in piece.lines}.items() if text)


def evidence(piece: Slice, today: date) -> str:
    name = " ".join(piece.source.replace('"', "'").replace(">", "›").split())
    days = (today - piece.stored_at.date()).days if piece.stored_at else 0
    age = f' stored="{days} day{"s" * (days > 1)} ago"' if days > 0 else ""
    heading = piece.heading
    if heading and piece.more and piece.kind in ("rows", "result"):
        heading = f"Only {len(piece.lines)} of {_OPENING_WORD.sub('the ', heading)}"
    body = [f"Result of {piece.statement}"] if piece.statement else []
    body += [f"{heading}:"] if heading else []
    body += _body(piece) if piece.verbatim is None else [piece.verbatim or "(empty)"]
    body += [CUT_NOTE.format(piece.more)] if piece.more else []
    return (
        f'<evidence from="{inert(name)}"{age}>\n'
        + inert("\n".join([*body, *piece.notes, *piece.caveats]))
        + "\n</evidence>"
    )


def _body(piece: Slice) -> Iterator[str]:
    lines = list(piece.lines)
    if all(line.place is not None for line in lines):
        lines.sort(key=lambda line: line.place or 0)
    if piece.kind == "map":
        yield from (_table(line) for line in lines if len(line.readings) != 1)
        if sizes := [f"{line.heading} ({line.readings[0].value})" for line in lines if len(line.readings) == 1]:
            yield f"tables (rows): {', '.join(sizes)}"
    elif piece.kind == "digest":
        yield from map(_figure, lines)
    elif piece.kind == "inventory":
        for heading, group in groupby(lines, key=lambda line: line.heading):
            labels = list(map(_label, group))
            yield from [f"{heading}: {'; '.join(labels)}"] if heading else labels
    else:
        yield from _in_order(lines, piece.total, is_sample=piece.more > 0)


def _in_order(lines: Sequence[Line], total: int | None, *, is_sample: bool) -> Iterator[str]:
    """Rows that share their columns are a table. What a sample's rows have in common would pass for a fact of all."""
    expected = 0
    for (heading, _), found in groupby(lines, key=lambda line: (line.heading, bool(line.text))):
        group = list(found)
        columns, shared = _columns(group, lifts_shared=not is_sample)
        for at, line in enumerate(group):
            opening = [f"[{heading}]"] * bool(heading and not at and not _opens_with(line.text, heading))
            opening += [f"In each of these {len(group)} rows: {_cells(shared)}"] * bool(shared and not at)
            opening += [" | ".join(columns)] * bool(columns and not at)
            gap = [_GAP] * (total is not None and line.place is not None and line.place > expected)
            yield from (*opening, *gap) if columns else (*gap, *opening)
            expected = (line.place or 0) + 1
            held = {reading.column: _value(reading).replace("|", "\\|") for reading in line.readings}
            yield " | ".join(held.get(name, "") for name in columns) if columns else line.text or _cells(line.readings)
    if total is not None and lines and expected < total:
        yield _GAP


def _opens_with(text: str, heading: str) -> bool:
    return text.startswith("#") and text.partition("\n")[0].strip("# \r") == heading


def _columns(rows: Sequence[Line], *, lifts_shared: bool) -> tuple[list[str], list[Reading]]:
    """The columns of a table of these rows, and the cells that all of them share. Neither, if they make no table."""
    names = list(
        dict.fromkeys(
            reading.column for row in sorted(rows, key=lambda row: -len(row.readings)) for reading in row.readings
        )
    )
    filled = sum(len({reading.column for reading in row.readings}) for row in rows)
    is_dense = filled == sum(len(row.readings) for row in rows) and 2 * filled >= len(names) * len(rows)
    if len(rows) < _TABLE_FROM_ROWS or rows[0].text or not is_dense:
        return [], []
    cells = [{(reading.column, _value(reading)) for reading in row.readings} for row in rows]
    shared = [one for one in rows[0].readings if all((one.column, _value(one)) in row for row in cells)]
    varying = [name for name in names if all(name != one.column for one in shared)]
    return (varying, shared) if varying and lifts_shared else (names, [])


def _value(reading: Reading) -> str:
    value = " ".join(reading.value.splitlines())
    return f"{value} {reading.unit}" if reading.unit and reading.unit not in value else value


def _cells(readings: Sequence[Reading]) -> str:
    return "; ".join(f"{one.column}: {_value(one)}" if one.column else _value(one) for one in readings)


def _table(line: Line) -> str:
    if not line.readings:
        return line.text
    size, *columns = line.readings
    listed = ", ".join(f"{column.value} {column.column}" for column in columns)
    return (
        f"table {line.heading}, {size.value} rows"
        + (f": {listed}" if listed else "")
        + (f"; {line.text}" if line.text else "")
    )


def _label(line: Line) -> str:
    if line.text:
        return line.text
    label, count = line.readings
    return _value(label) + f" ({count.value} rows)" * (count.value != "1")


def _figure(line: Line) -> str:
    figure, *others = line.readings
    value = _value(figure)
    if figure.typed and ("," in figure.value or figure.typed not in figure.value):
        value += f" (= {figure.typed})"  # spelled as the computed figures beside it are
    when = f" on {figure.date}" if figure.date else ""
    title = "rows" if figure.statistic == "count" else figure.statistic
    return f"- {title}: {value}{when}" + (f" ({_cells(others)})" if others else "")
