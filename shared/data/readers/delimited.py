"""Reads CSV, TSV and their kin into one table. Any line that does not become a row is named in a note."""

import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shared.data.catalog import ReadOptions
from shared.data.readers.cells import notes_on, type_columns
from shared.data.readers.layout import COMMENT, Layout, column_names, find_layout, find_units, reach, shape
from shared.data.readers.parsed import Parsed, ParsedTable, Passage
from shared.data.readers.records import NO_SEPARATOR, Record, find_separator, sample, split_records
from shared.data.readers.spellings import trimmed
from shared.data.readers.totals import find_totals
from shared.types.problem import Problem

MAX_COLUMNS = 2000
_BATCH_CELLS = 100_000
_MAX_FOOTER_ROWS = 10
_MAX_GAPS_CHECKED = 200
_QUOTED_IN_NOTE = 5
_RULE = re.compile(r"[-=+|: ]*[-=]{3}[-=+|: ]*")
_REMARK = re.compile(r"[#*©]|[\w ]+: |(?i:(?:generated|exported|printed|created) (?:by|on|at) |end of )")
_MARKUP = re.compile(r"[-*+>] |\d+[.)] |```|[{\[<]")


def read_delimited(text: str, name: str, options: ReadOptions) -> Parsed:
    separator, text = find_separator(text)
    records = sample(text, separator)
    if not records:
        return Parsed(notes=["The file has no rows."])
    layout = find_layout(records)
    if layout.width > MAX_COLUMNS:
        cause = f"Line {layout.first_line} has {layout.width} columns, and the limit is {MAX_COLUMNS}."
        raise Problem(422, "too_many_columns", cause, "Store fewer columns, or one value a row.")
    body = _Body(layout, find_units(records, layout))
    try:
        body.read(split_records(text, separator))
    except Problem as problem:
        if separator != "\t" or problem.code != "broken_quote":
            raise
        # Plain TSV has no quoting, so a cell may begin with a quote that means nothing.
        body = _Body(layout, body.units, notes=[f"{problem.cause} Quotes were read as ordinary characters."])
        body.read(split_records(text, separator, quoted=False))
    return body.to_table(name, options, separator)


def looks_delimited(text: str) -> bool:
    """For text with no telling media type. In doubt it is False, since text read as prose loses nothing."""
    if re.match(r'(?i)"?sep=\W"?[\r\n]', text):
        return True
    separator, _ = find_separator(text)
    records = sample(text, separator)
    if separator == NO_SEPARATOR or any(_RULE.fullmatch("|".join(record.cells)) for record in records[:50]):
        return False
    layout = find_layout(records)
    rows = [record.cells for record in records if record.line >= layout.first_line]
    even = [cells for cells in rows if reach(cells) <= layout.width <= len(cells) + 1 and len(cells) > 1]
    if len(even) < max(2, 0.8 * len(rows) - 1, len(records) - len(rows)) or _MARKUP.match(rows[0][0]):
        return False
    if any(record.cells[0].startswith(("```", "## ")) for record in records):
        return False
    shapes = [shape(cell) for cells in even[1:] for cell in cells if cell]
    values = len(shapes) - shapes.count("word")
    if layout.header is None:
        return 2 * values > len(shapes)
    if not all(map(_could_be_name, layout.header)) or 2 * reach(layout.header) < layout.width or not rows[0][1]:
        return False
    # Short lines of prose can have a comma each, but they put a space after it.
    top = text[:10_000]
    return values > 0 or (top.count(f"{separator} ") < top.count(separator) / 2 and len(even) == len(rows) > 2)


def _could_be_name(cell: str) -> bool:
    return len(cell.split()) <= 6 and not re.search(r"\d:\d\d|=|\w{4}[.!]$|[;{]$", cell)


@dataclass
class _Body:
    """Collects rows into Arrow batch by batch, since a Python string for every cell takes ten times the file's size."""

    layout: Layout
    units: Record | None
    notes: list[str] = field(default_factory=list)
    lines: array[int] = field(default_factory=lambda: array("q"))
    batches: list[pa.Array] = field(default_factory=list)
    aside: dict[str, list[Record]] = field(default_factory=dict)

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

    def to_table(self, name: str, options: ReadOptions, separator: str) -> Parsed:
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
        totals, doubtful = find_totals(_texts(rows), options)
        notes = self.notes + _swallowed_rows(rows, separator)
        if doubtful:
            kept = _list([_record(rows, row) for row in doubtful[:_QUOTED_IN_NOTE]], len(doubtful))
            notes.append(f"Kept as rows, and so counted in sums, though labelled like totals: {kept}.")
        rows = self._without(rows, totals, "as totals")

        written = header or [""] * width
        texts = {
            column_name: column
            for column_name, given, column in zip(column_names(written), written, _texts(rows), strict=True)
            if given or column.null_count < len(column)
        }
        columns = type_columns(texts, options, separator)
        for column_name, unit in zip(column_names(written), self.units.cells if self.units else [], strict=False):
            if shape(unit) and columns[column_name].kind == "number" and not columns[column_name].unit:
                columns[column_name] = replace(columns[column_name], unit=re.sub(r"^[(\[](.*)[)\]]$", r"\1", unit))
        if header is None:
            notes.append(f"Line {self.layout.first_line} was read as a row, not a header, so columns are numbered.")
        aside = [f"Set aside {why}: {_list(records, len(records))}." for why, records in self.aside.items()]
        apart = {record.line: record.cells for records in self.aside.values() for record in records}
        passages = [Passage(", ".join(filter(None, map(str.strip, apart[line]))), line) for line in sorted(apart)]
        return Parsed([ParsedTable(name, columns)], passages, aside + notes + notes_on(columns))

    def _fits(self, cells: list[str]) -> bool:
        """Only empty cells at the end may be surplus, and only unnamed ones may be missing."""
        needed = reach(self.layout.header) if self.layout.header else self.layout.width
        return reach(cells) <= self.layout.width and len(cells) >= needed

    def _hold(self, record: Record, misfits: list[Record]) -> None:
        """A record of the wrong length is an error unless nothing but a footer follows."""
        if record.cells[0].startswith(COMMENT) and not re.match(r"#\d", record.cells[0]):
            self._set_aside("as comments", record)
        elif _RULE.fullmatch("".join(record.cells)):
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
            stands_apart = line > rows["line"][row - 1].as_py() + 1 or "word" not in map(shape, above)
            is_wordier = all(cell.count(" ") + 1 < text.count(" ") for cell in above) or "word" not in map(shape, above)
            is_marked = _REMARK.match(text) and not any(map(_REMARK.match, above))
            if is_marked or (stands_apart and is_wordier and " " in text):
                return self._without(rows, list(range(row, len(rows))), "as a footer")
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
            cause = f"Line {record.line} starts a second table: {record.quote()}."
            raise Problem(422, "several_tables", cause, "Store each table by itself, or remove the blank line above.")


def _swallowed_rows(rows: pa.Table, separator: str) -> list[str]:
    """Two stray quotes make the rows between them one valid cell. It shows by having a row's worth of separators."""
    columns = _texts(rows)
    for column in columns if len(columns) > 1 else []:
        breaks = pc.count_substring(column, "\n")
        if pc.max(breaks).as_py():
            full = pc.equal(pc.count_substring(column, separator), pc.multiply(breaks, len(columns) - 1))
            if (row := pc.index(pc.and_(full, pc.greater(breaks, 0)), True).as_py()) >= 0:
                return [f"A quoted cell at line {rows['line'][row]} spans lines that look like rows. Check its quotes."]
    return []


def _texts(rows: pa.Table) -> list[pa.Array]:
    return [column.combine_chunks() for column in rows.columns[1:]]


def _record(rows: pa.Table, row: int) -> Record:
    line, *cells = (column[row].as_py() for column in rows.columns)
    return Record(line, [cell or "" for cell in cells])


def _list(records: list[Record], count: int) -> str:
    listed = "; ".join(f"line {record.line}, {record.quote()}" for record in records[:_QUOTED_IN_NOTE])
    return listed + (f"; and {count - _QUOTED_IN_NOTE} more" if count > _QUOTED_IN_NOTE else "")
