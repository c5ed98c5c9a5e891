"""Reads an xlsx workbook: a table for each sheet, found among its titles and footers as in a CSV file."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise
from typing import Any

import openpyxl
from openpyxl.utils import get_column_letter, range_boundaries

from clearhead.core.text.cuts import listed
from shared.data.catalog import ReadOptions
from shared.data.readers.contents import Contents
from shared.data.readers.grid import Grid, SecondTable
from shared.data.readers.html_tables import MERGED, repeats_down
from shared.data.readers.layout import column_names, reach
from shared.data.readers.limits import MAX_CELLS, MAX_LINES, check_count
from shared.data.readers.office_parts import packed, xml_parts
from shared.data.readers.records import SAMPLE_RECORDS, Record
from shared.data.readers.sheet_cells import cell_text
from shared.data.readers.sheet_limits import check_workbook
from shared.data.readers.signatures import damage_in, unsupported

_MAX_TABLES_A_SHEET = 20
_MAX_SHEETS = 500
_NOT_READ = ("xl/pivotCache/", "xl/calcChain", "xl/externalLinks/", "xl/comments", "xl/revisions/", "customXml/")
NOT_CALCULATED = "#UNCALCULATED"
_DRAWINGS = "The workbook has comments, charts or pictures, which were not read."
_BESIDE = "Column {} starts another table. Its rows were not joined to those on its left."
_UNSURE = (
    "It was read as one table across an empty column ({}). If it is separate tables, cells on the two sides of a row "
    "have nothing to do with each other: set side_by_side to true."
)
# openpyxl streams a sheet without these, and to load it whole would take ten times the memory.
_MERGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref\s*=\s*["']([A-Z]+\d+:[A-Z]+\d+)""")
_HIDDEN = re.compile(rb"""<(?:\w+:)?(?:row|col)\s[^<>]*hidden\s*=\s*["'](?:1|true)""")
_UNCALCULATED = re.compile(
    rb"""<c r=["']([A-Z]+\d+)["'](?![^>]*t=.str)[^>]*><f(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"""
)

warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles, or quote a cell.


@dataclass
class _Sheet:
    title: str
    rows: dict[int, list[str]] = field(default_factory=dict)
    """By their numbers, those that are not blank."""
    pointed: set[int] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def fill(self, row: int, column: int, text: str) -> None:
        cells = self.rows.setdefault(row, [])
        cells += [""] * (column - len(cells))
        cells[column - 1] = cells[column - 1] or text


def read_workbook(content: bytes, name: str, options: ReadOptions) -> Contents:
    with damage_in("workbook"):
        sheets, unread = _load(content)
    whole, text = Contents(notes=unread), io.StringIO()
    for sheet in sheets:
        width = max(map(len, sheet.rows.values()))
        records = [Record(line, cells + [""] * (width - len(cells))) for line, cells in sorted(sheet.rows.items())]
        sheet.rows.clear()
        parts = [one for left, side in _sides(records, sheet, options) for one in _tables(side, sheet, options, left)]
        whole.notes.extend(f'Sheet "{sheet.title}": {note}' for note in sheet.notes)
        for _, part in parts:
            whole.tables.extend(part.tables)
            whole.notes.extend(f'Sheet "{sheet.title}": {note}' for note in part.notes)
            whole.passages.extend(replace(passage, heading=sheet.title) for passage in part.passages)
        _write(text, sheet.title, [own for own, _ in parts])
    names = column_names([table.name for table in whole.tables]) if whole.tables[1:] else [name]
    tables = [replace(table, name=own) for table, own in zip(whole.tables, names, strict=False)]
    return Contents(tables, whole.passages, whole.notes if sheets else ["The workbook has no cells."], text.getvalue())


def _load(content: bytes) -> tuple[list[_Sheet], list[str]]:
    """The sheets that have cells, and a note if the workbook holds more than those."""
    parts = xml_parts(content, "a workbook")
    # Some programs give every sheet a drawing, with nothing anchored in it.
    has_drawing = any(name.startswith("xl/drawings/") and b"Anchor" in part for name, part in parts.items())
    unread = [_DRAWINGS] if has_drawing or any(name.startswith("xl/comments") for name in parts) else []
    parts = {name: part for name, part in parts.items() if not name.startswith(_NOT_READ)}
    if b"purl.oclc.org/ooxml/spreadsheetml" in parts["xl/workbook.xml"][:2000]:
        raise unsupported("a Strict Open XML workbook", 'Save it as an ordinary "Excel Workbook", and store that.')
    check_workbook(parts)
    book = openpyxl.load_workbook(packed(parts), read_only=True, data_only=True, keep_links=False)
    del parts
    if len({source._worksheet_path for source in book.worksheets}) < len(book.worksheets):
        raise ValueError("Sheets share their cells, which would then be read many times.")
    check_count(len(book.worksheets), _MAX_SHEETS, "sheets")
    sheets, cells = [], 0
    for source in book.worksheets:
        sheet = _read_sheet(source, cells)
        cells += len(sheet.rows) * max(map(len, sheet.rows.values()), default=0)
        check_count(cells, MAX_CELLS, "cells")
        sheets += [sheet] * bool(sheet.rows)
    return sheets, unread


def _read_sheet(source: Any, cells_before: int) -> _Sheet:
    sheet = _Sheet(source.title)
    source.reset_dimensions()  # The size that a sheet declares is often wrong, and rows beyond it would be dropped.
    has_strikes, width = any(font.strike for font in source.parent._fonts), 0
    for number, row in enumerate(source.iter_rows(), 1):
        check_count(number, MAX_LINES, "rows")
        check_count(cells_before := cells_before + len(row), 4 * MAX_CELLS, "cells, with the empty ones")
        cells = ["" if cell.value is None else cell_text(cell.value, cell.number_format) for cell in row]
        if has_strikes:
            cells = [
                f"~~{text}~~" if text and cell.font.strike else text for text, cell in zip(cells, row, strict=True)
            ]
        if filled := reach(cells):
            sheet.rows[number], width = cells[:filled], max(width, filled)
            check_count(len(sheet.rows) * width, MAX_CELLS, "cells")
            sheet.pointed.update(at for at, text in enumerate(cells) if "." in text and row[at].data_type == "n")
    with source._get_source() as file:
        markup = file.read()
    if uncalculated := [place.decode() for place in _UNCALCULATED.findall(markup)]:
        for place in uncalculated:
            column, number, _, _ = range_boundaries(place)
            check_count(cells_before := cells_before + column, 4 * MAX_CELLS, "cells, with the empty ones")
            sheet.fill(number, column, NOT_CALCULATED)
        sheet.notes.append(
            f"Formulas with no stored result ({len(uncalculated)}, from {uncalculated[0]}) are shown as "
            f"{NOT_CALCULATED}. Open the workbook in a spreadsheet program, and save it."
        )
    _repeat_merged(sheet, [range_boundaries(place.decode()) for place in _MERGE.findall(markup)])
    if source.sheet_state != "visible":
        sheet.notes.append("It is hidden in the workbook.")
    if _HIDDEN.search(markup):
        sheet.notes.append("Rows or columns that are hidden or filtered out were read like the others.")
    return sheet


def _repeat_merged(sheet: _Sheet, ranges: list[tuple[int, int, int, int]]) -> None:
    check_count(sum(bottom - top for _, top, _, bottom in ranges), MAX_CELLS, "merged cells")
    for left, top, _, bottom in ranges:
        text = "".join(sheet.rows.get(top, [])[left - 1 : left])
        lower = [number for number in range(top + 1, bottom + 1) if number in sheet.rows] if text else []
        for number in lower if repeats_down(text) else ():
            sheet.fill(number, left, text)
        if lower and MERGED not in sheet.notes:
            sheet.notes.append(MERGED)


def _sides(records: list[Record], sheet: _Sheet, options: ReadOptions) -> Iterator[tuple[int, list[Record]]]:
    """The parts of a sheet, each with its first column. Only the caller knows whether an empty column is a spacer."""
    width = len(records[0].cells)
    filled = [at for at in range(width) if any(cells[at].strip() for _, cells in records)]
    starts = [after for before, after in pairwise(filled) if after > before + 1]
    if starts and options.side_by_side is None:
        sheet.notes.append(_UNSURE.format(listed(map(get_column_letter, starts))))
    if not options.side_by_side:
        yield 0, records
        return
    check_count(len(starts) + 1, _MAX_TABLES_A_SHEET, "tables side by side")
    sheet.notes += [_BESIDE.format(get_column_letter(start + 1)) for start in starts]
    for start, end in pairwise([0, *starts, width]):
        yield start, [Record(line, cells[start:end]) for line, cells in records if reach(cells[start:end])]


def _tables(
    records: list[Record], sheet: _Sheet, options: ReadOptions, left: int, room: int = _MAX_TABLES_A_SHEET
) -> list[tuple[list[Record], Contents]]:
    """There may be several, one below the other. The records begin at the sheet's column `left`."""
    try:
        return [(records, _table(records, sheet, options, left))]
    except SecondTable as second:
        if room == 1:
            raise
        at = next(at for at, record in enumerate(records) if record.line == second.line)
    sheet.notes.append(f"Line {records[at].line} starts another table.")
    return [one for own in (records[:at], records[at:]) for one in _tables(own, sheet, options, left, room - 1)]


def _table(records: list[Record], sheet: _Sheet, options: ReadOptions, left: int) -> Contents:
    margin = min(next(at for at, cell in enumerate(cells) if cell.strip()) for _, cells in records)
    width = max(reach(cells) for _, cells in records)
    top = [
        Record(line, [cell.strip() for cell in cells[margin:width]]) for line, cells in islice(records, SAMPLE_RECORDS)
    ]
    grid = Grid.under(top, options)
    grid.read(Record(line, cells[margin:width]) for line, cells in records)
    return grid.to_table(sheet.title, options, "", {at - left - margin for at in sheet.pointed})


def _write(text: io.StringIO, title: str, tables: list[list[Record]]) -> None:
    """One table below the other, so that no line holds cells of two."""
    text.write(f'Sheet "{title}":\n')
    writer = csv.writer(text, lineterminator="\n")
    for records in tables:
        last = records[0].line
        for line, cells in records:
            text.write("\n" * (line > last + 1))
            writer.writerow(cells)
            last = line
        text.write("\n")
