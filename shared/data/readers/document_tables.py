"""Types the tables of a document, whether they were pipe tables or were found on the pages of a PDF."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import pyarrow as pa

from clearhead.core.text.cuts import listed
from shared.data.catalog import ReadOptions
from shared.data.readers.cells import type_columns
from shared.data.readers.contents import Contents, ParsedTable
from shared.data.readers.layout import column_names, repeated_names
from shared.data.readers.numbers import marks_in_text
from shared.data.readers.spellings import trimmed
from shared.data.readers.table_headings import is_period, join_headings, scale_in
from shared.data.readers.totals import find_totals
from shared.text.cell_numbers import Mark
from shared.text.shapes import shape

MAX_TABLES = 100
_MAX_HEADING_ROWS = 5


class TextTable(NamedTuple):
    name: str
    header: list[str]
    rows: list[list[str]]
    caption: str = ""


def pipe_tables(name: str, source: str, lead: Sequence[str]) -> Iterator[TextTable]:
    """One, unless headings with other years come again further down. `lead` is the text above, the nearest first."""
    header, _, *rows = map(_cells, source.split("\n"))
    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    starts = _new_headings(rows) if not header[0] or not all(header) else []
    for start, end in pairwise([-1, *starts, len(rows)]):
        top, own = header if start < 0 else rows[start][: len(header)], rows[start + 1 : end]
        count = _further_heading_rows(top, own)
        names, captions = join_headings([top, *(row[: len(top)] for row in own[:count])])
        scale = "" if scale_in(captions) else scale_in([names[0], *lead])
        yield TextTable(name, names, own[count:], " ".join(filter(None, [*captions, scale])))


def add_tables(parsed: Contents, tables: Sequence[TextTable], text: str, options: ReadOptions) -> None:
    """`text` is the whole document, which shows how its writer spells numbers."""
    marks = marks_in_text(text) if tables else set()
    for name, table in zip(column_names([one.name for one in tables[:MAX_TABLES]]), tables, strict=False):
        _add_table(parsed, table._replace(name=name), options, marks)
    parsed.notes.extend(_column_notes(parsed.tables))
    if len(tables) > MAX_TABLES:
        parsed.notes.append(f"Only the first {MAX_TABLES} of {len(tables)} tables can be queried. The rest are text.")


def _new_headings(rows: list[list[str]]) -> list[int]:
    """Where rows with no label and no amount, but with several years or dates, follow labelled amounts."""
    starts, at = [], 0
    for is_labelled, group in groupby(rows, key=lambda row: bool(row[0])):
        own = list(group)
        if at and not is_labelled and at + len(own) < len(rows) and _has_amount(rows[at - 1]):
            has_periods = any(sum(map(is_period, row)) > 1 for row in own)
            is_new = has_periods and not any(map(_has_amount, own)) and not any(map(is_period, rows[at - 1][1:]))
            starts += [at + next(step for step, row in enumerate(own) if any(row))] if is_new else []
        at += len(own)
    return starts


def _has_amount(row: list[str]) -> bool:
    return any(shape(cell) == "number" for cell in row[1:])


def _further_heading_rows(header: list[str], rows: list[list[str]]) -> int:
    """Markdown allows one row of headings, so the others are written as rows. A year among them is no amount."""
    if not any(header) or all(header):
        return 0
    named = header
    for count, row in enumerate(rows[: _MAX_HEADING_ROWS + 1]):
        if _has_amount(row):
            return count
        if not any(row[1:]) or any(row[len(header) :]) or (row[0] and not _completes(named, row, count)):
            break
        named = [above or cell for above, cell in zip(named, row, strict=False)]
    else:
        return 0
    return count * any(map(_has_amount, rows[count : count + _MAX_HEADING_ROWS]))


def _completes(named: list[str], row: list[str], count: int) -> bool:
    """Whether a row with a first cell is still a heading: it is full, and the rows above leave columns unnamed."""
    unnamed = sum(not name for name in named)
    has_periods = any(map(is_period, row[1:]))
    return all(row[1 : len(named)]) and (unnamed > 1 or (has_periods and not all(named[1:])) or bool(count and unnamed))


def _add_table(parsed: Contents, table: TextTable, options: ReadOptions, marks: set[Mark]) -> None:
    name, header, rows, caption = table
    if not rows:
        return
    if any(any(row[len(header) :]) for row in rows):
        parsed.notes.append(
            f'The table "{name}" has a row with more cells than its header, so it is kept as text only.'
        )
        return
    texts = [trimmed(pa.array([row[position] for row in rows], pa.string())) for position in range(len(header))]
    if totals := find_totals(texts, options):
        kept = pa.array(sorted(set(range(len(rows))) - set(totals)), pa.int64())
        texts = [column.take(kept) for column in texts]
        quoted = "; ".join(" | ".join(rows[row]) for row in totals[:5])
        parsed.notes.append(f'Set aside from the table "{name}" as totals ({len(totals)}): {quoted}.')
    columns = type_columns(dict(zip(column_names(header), texts, strict=True)), options, marks_around=marks)
    parsed.tables.append(ParsedTable(name, columns, caption=caption))
    parsed.notes.extend(repeated_names(header))


def _column_notes(tables: Sequence[ParsedTable]) -> Iterator[str]:
    """An assumption that was made in many columns is stated once, since prompts carry every note."""
    alike: dict[str, list[tuple[str, str]]] = {}
    for table in tables:
        for name, cells in table.columns.items():
            if cells.note:
                place = f'{name} in "{table.name}"' if tables[1:] else name
                alike.setdefault(re.sub(r'"[^"]*\d[^"]*"', "", cells.note), []).append((place, cells.note))
    for columns in alike.values():
        yield f"{listed([place for place, _ in columns], 3)}: {columns[0][1]}"


def _cells(row: str) -> list[str]:
    inner = row.strip().removeprefix("|").replace("\\|", "\n").removesuffix("|")
    cells = [cell.strip().replace("\n", "|") for cell in inner.split("|")]
    if "**" in row or "`" in row:
        return [re.sub(r"^(\*\*|`)([^*`]+)\1$", r"\2", cell) for cell in cells]
    return cells
