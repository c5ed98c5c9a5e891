"""Makes one table of rows of text cells. Any line that does not become a row is named in a note."""

import re
from array import array
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clearhead.core.types.problem import Problem
from shared.data.catalog import ReadOptions
from shared.data.readers.cells import notes_on, type_columns
from shared.data.readers.contents import Contents, ParsedTable, Passage
from shared.data.readers.layout import (
    COMMENT,
    Layout,
    column_names,
    find_layout,
    find_units,
    reach,
    repeated_names,
)
from shared.data.readers.records import Record
from shared.data.readers.spellings import trimmed
from shared.data.readers.totals import find_totals
from shared.text.shapes import shape

MAX_COLUMNS = 2000
RULE = re.compile(r"[-=+|: ]*[-=]{3}[-=+|: ]*")
_BATCH_CELLS = 100_000
_MAX_FOOTER_ROWS = 10
_MAX_GAPS_CHECKED = 200
_QUOTED_IN_NOTE = 5
_REMARK = re.compile(r"[#*©]|[\w ]+: |(?i:(?:generated|exported|printed|created) (?:by|on|at) |end of )")


class SecondTable(Problem):
    def __init__(self, header: Record) -> None:
        cause = f"Line {header.line} starts a second table: {header.quote()}."
        super().__init__(422, "several_tables", cause, "Store each table by itself, or remove the blank line above.")
        self.line = header.line


@dataclass
class Grid:
    """Collects rows into Arrow batch by batch, since a Python string for every cell takes ten times the file's size."""

    layout: Layout
    units: Record | None
    notes: list[str] = field(default_factory=list)
    lines: array[int] = field(default_factory=lambda: array("q"))
    batches: list[pa.Array] = field(default_factory=list)
    aside: dict[str, list[Record]] = field(default_factory=dict)

    @classmethod
    def under(cls, top: list[Record], options: ReadOptions) -> "Grid":
        """`top` is the first records that are not blank, trimmed."""
        layout = find_layout(top, options.header)
        if layout.width > MAX_COLUMNS:
            cause = f"Line {layout.first_line} has {layout.width} columns, and the limit is {MAX_COLUMNS}."
            raise Problem(422, "too_many_columns", cause, "Store fewer columns, or one value a row.")
        return cls(layout, find_units(top, layout))

    def read(self, records: Iterable[tuple[int, list[str]]]) -> None:
        width, header, first_line = self.layout.width, self.layout.header, self.layout.first_line
        first_row_line = first_line + (header is not None)
        batch: list[str] = []
        misfits: list[Record] = []
        for line, cells in records:
            if line < first_row_line or len(cells) != width or misfits:
                if not reach(cells) or (line == first_line and header):
                    continue
                record = Record(line, cells)
                if line < first_line:
                    self._set_aside("above the table", record)
                    continue
                if not self._fits(cells):
                    self._hold(record, misfits)
                    continue
                if misfits:
                    raise self._ragged(misfits[0])
                cells = (cells + [""] * width)[:width]
            self.lines.append(line)
            batch += cells
            if len(batch) >= _BATCH_CELLS:
                self.batches.append(trimmed(pa.array(batch, pa.string())))
                batch = []
        self.batches.append(trimmed(pa.array(batch, pa.string())))
        for record in misfits:
            if not self._is_footer(record, self.lines[-1] if self.lines else first_line):
                raise self._ragged(record)
            self._set_aside("as a footer", record)

    def to_table(self, name: str, options: ReadOptions, separator: str, pointed: Container[int] = ()) -> Contents:
        """`pointed` has the positions of the columns whose numbers are known to have a decimal point."""
        width, header = self.layout.width, self.layout.header
        cells = pa.concat_arrays(self.batches)
        self.batches.clear()
        rows = pa.table(
            {"line": np.asarray(self.lines)}
            | {str(position): cells.take(np.arange(position, len(cells), width)) for position in range(width)}
        )
        del cells
        if self.units:
            rows = self._without(rows, [self.lines.index(self.units.line)], "as units")
        rows = self._without_closing_text(self._without_blanks_and_headers(rows))
        _refuse_second_table(rows)
        rows = self._without(rows, find_totals(_texts(rows), options), "as totals")
        notes = list(self.notes)

        written = header or [""] * width
        names = column_names(written)
        texts = {
            column_name: column
            for column_name, given, column in zip(names, written, _texts(rows), strict=True)
            if given or column.null_count < len(column)
        }
        columns = type_columns(texts, options, separator, {one for at, one in enumerate(names) if at in pointed})
        for column_name, unit in zip(names, self.units.cells if self.units else [], strict=False):
            if shape(unit) and columns[column_name].kind == "number" and not columns[column_name].unit:
                columns[column_name] = replace(columns[column_name], unit=re.sub(r"^[(\[](.*)[)\]]$", r"\1", unit))
        if header is None and options.header is None:
            notes.append(
                f"Line {self.layout.first_line} was read as a row, not a header, so columns are numbered. "
                "If it names the columns, set header to true."
            )
        if self.layout.is_guessed:
            notes.append(f"Line {self.layout.first_line} was read as the header. If it is a row, set header to false.")
        notes += repeated_names(written)
        aside = [f"Set aside {why}: {_list(records)}." for why, records in self.aside.items()]
        apart = {record.line: record.cells for records in self.aside.values() for record in records}
        passages = [Passage(", ".join(filter(None, map(str.strip, apart[line]))), line) for line in sorted(apart)]
        return Contents([ParsedTable(name, columns)], passages, notes + notes_on(columns) + aside)

    def _fits(self, cells: list[str]) -> bool:
        """Only empty cells at the end may be surplus, and only unnamed ones may be missing."""
        needed = reach(self.layout.header) if self.layout.header else self.layout.width
        return reach(cells) <= self.layout.width and len(cells) >= needed

    def _hold(self, record: Record, misfits: list[Record]) -> None:
        """A record of the wrong length is an error unless nothing but a footer follows."""
        if record.cells[0].startswith(COMMENT) and not re.match(r"#\d", record.cells[0]):
            self._set_aside("as comments", record)
        elif RULE.fullmatch("".join(record.cells)):
            self._set_aside("as rules", record)
        elif len(misfits) < _MAX_FOOTER_ROWS:
            misfits.append(record)
        else:
            raise self._ragged(misfits[0])

    def _is_footer(self, record: Record, last_row_line: int) -> bool:
        """Tells a closing remark from a last row that was cut short."""
        first = record.cells[0].strip()
        if shape(first) != "word":
            return False
        if re.match(r"(?i)(?:grand )?totals?\b|\(?\d+ \w+|end of|[*©]|\w[\w ]*:(?: |$)", first):
            return len(record.cells) <= 2 or len(record.cells) < self.layout.width
        words_only = all(shape(cell.strip()) in ("", "word") for cell in record.cells)
        return (record.line > last_row_line + 1 and words_only) or (len(record.cells) == 1 and first.count(" ") > 1)

    def _without_blanks_and_headers(self, rows: pa.Table) -> pa.Table:
        filled = np.zeros(len(rows), dtype=bool)
        repeated = np.full(len(rows), self.layout.header is not None)
        for position, column in enumerate(_texts(rows)):
            filled |= column.is_valid().to_numpy(zero_copy_only=False)
            if self.layout.header and repeated.any():
                repeated &= pc.equal(column.fill_null(""), self.layout.header[position]).to_numpy(zero_copy_only=False)
        for row in np.flatnonzero(repeated).tolist():
            self._set_aside("as repeats of the header", Record(rows["line"][row].as_py(), self.layout.header or []))
        return rows.filter(filled & ~repeated)

    def _without_closing_text(self, rows: pa.Table) -> pa.Table:
        """Spreadsheets pad a footer to the table's width. What it says tells it from a sparse row."""
        start = len(rows)
        while self.layout.width > 1 and start > max(1, len(rows) - _MAX_FOOTER_ROWS):
            cells = _record(rows, start - 1).cells
            if reach(cells) > 1 or shape(cells[0]) != "word":
                break
            start -= 1
        above = [cell or "" for cell in rows["0"][max(0, start - 20) : start].to_pylist()]
        for row in range(start, len(rows)):
            line, (text, *_) = _record(rows, row)
            is_marked = _REMARK.match(text) and not any(map(_REMARK.match, above))
            if is_marked or (" " in text and "word" not in map(shape, above)):
                return self._without(rows, list(range(row, len(rows))), "as a footer")
            if " " in text and line > rows["line"][row - 1].as_py() + 1:
                self.notes.append(f"Kept as a row, though it may be a footer: {_list([_record(rows, row)])}.")
        return rows

    def _without(self, rows: pa.Table, unwanted: list[int], why: str) -> pa.Table:
        for row in unwanted:
            self._set_aside(why, _record(rows, row))
        return rows.take(np.delete(np.arange(len(rows)), unwanted)) if unwanted else rows

    def _set_aside(self, why: str, record: Record) -> None:
        self.aside.setdefault(why, []).append(record)

    def _ragged(self, record: Record) -> Problem:
        return Problem(
            422,
            "ragged_row",
            f"Line {record.line} has {len(record.cells)} cells, but line {self.layout.first_line} has "
            f"{self.layout.width}: {record.quote()}.",
            "Give every row a cell for each column, and quote any cell that holds the separator.",
        )


def _refuse_second_table(rows: pa.Table) -> None:
    """After a blank line, a row of new words above values is the header of another table, which must not be merged."""
    rows = rows.select([at for at, column in enumerate(rows.columns) if not at or column.null_count < len(rows)])
    lines = rows["line"].to_numpy()
    gaps = np.diff(lines) > 1
    for row in (np.flatnonzero(gaps[:-1] & ~gaps[1:]) + 1)[:_MAX_GAPS_CHECKED].tolist():
        before, record, after = (_record(rows, near) for near in (row - 1, row, row + 1))
        blank_above = record.line > before.line + 1 + sum(cell.count("\n") for cell in before.cells)
        is_names = reach(record.cells) > 1 and all(
            shape(cell) == "word" for cell in record.cells[: reach(record.cells)]
        )
        has_values = any(shape(cell) not in ("", "word") for cell in after.cells[: reach(record.cells)])
        if blank_above and is_names and has_values and not any(cell[0].isdigit() for cell in record.cells if cell):
            raise SecondTable(record)


def _texts(rows: pa.Table) -> list[pa.Array]:
    return [column.combine_chunks() for column in rows.columns[1:]]


def _record(rows: pa.Table, row: int) -> Record:
    line, *cells = (column[row].as_py() for column in rows.columns)
    return Record(line, [cell or "" for cell in cells])


def _list(records: list[Record]) -> str:
    listed = "; ".join(f"line {record.line}, {record.quote()}" for record in records[:_QUOTED_IN_NOTE])
    return listed + (f"; and {len(records) - _QUOTED_IN_NOTE} more" if records[_QUOTED_IN_NOTE:] else "")
