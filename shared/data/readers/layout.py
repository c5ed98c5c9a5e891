"""Finds where the table starts in delimited text, and whether its first row names the columns."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from clearhead.core.text.numbers import CURRENCY_SIGNS
from shared.data.readers.headers import looks_like_names
from shared.data.readers.records import Record, usual_width
from shared.text.shapes import shape

Verdict = Literal["header", "likely header", "row"]

COMMENT = ("#", "//")
_MAX_TITLE_ROWS = 40
_ROWS_COMPARED = 30


@dataclass(frozen=True)
class Layout:
    first_line: int
    """Of the header, or of the first row where there is none."""
    header: list[str] | None
    width: int
    is_guessed: bool = False
    """The first row has only words, and was taken for a header by what they say or their style."""


def find_layout(records: list[Record], header: bool | None = None) -> Layout:
    """`records` is a sample from the top of the file, and not empty. `header` is the caller's word on having one."""
    start = _find_start(records)
    if not _names_columns(records, start):
        start = _top_of_block(records, start)
    first = records[start]
    verdict = judge_first_row(records, start) if header is None else "header" if header else "row"
    if verdict == "row":
        return Layout(first.line, None, len(first.cells))
    names = [first.cells[0].removeprefix("# "), *first.cells[1:]]
    return Layout(first.line, names, len(names), verdict == "likely header")


def judge_first_row(records: list[Record], index: int) -> Verdict:
    """Where the types of the cells cannot tell, and nothing else does, the row is a row."""
    if not _names_columns(records, index):
        return "row"
    if any(_compare_with_rows_below(records, index)):
        return "header"
    below = [record.cells for record in records[index + 1 :]]
    return "likely header" if looks_like_names(records[index].cells, below) else "row"


def repeated_names(header: list[str]) -> list[str]:
    """A note for each name that several columns have."""
    groups: dict[str, list[str]] = {}
    for given, name in zip(header, column_names(header), strict=True):
        groups.setdefault(" ".join(given.split()).casefold(), []).append(name)
    return [
        f'{len(names)} columns are named "{names[0]}". Here they are {", ".join(names[:10])}, in that order, '
        "and a figure on one leaves out the others."
        for given, names in groups.items()
        if given and len(names) > 1
    ]


def column_names(header: list[str]) -> list[str]:
    """Every column gets a name of its own: `column_3` for a blank one, `dose_2` for a second `dose`."""
    written = [" ".join(name.split()) for name in header]
    reserved = set(written)
    names: dict[str, None] = {}
    repeats = Counter[str]()
    for position, given in enumerate(written, 1):
        name = stem = given or f"column_{position}"
        while name in names or (name != given and name in reserved):
            repeats[stem] += 1
            name = f"{stem}_{repeats[stem] + 1}"
        names[name] = None
    return list(names)


def find_units(records: list[Record], layout: Layout) -> Record | None:
    """A row of units under the header: words above every column of numbers that it fills, and nothing elsewhere."""
    rows = [record for record in records if record.line > layout.first_line and len(record.cells) == layout.width]
    if layout.header is None or len(rows) < 3:
        return None
    row, below = rows[0], rows[1:_ROWS_COMPARED]
    units = []
    for position, cell in enumerate(row.cells):
        column = [other.cells[position] for other in below]
        shapes = set(map(shape, column)) - {"", "year"}
        bracketed = cell.startswith(("(", "["))
        if shape(cell) and (shape(cell) != "word" or cell in column or ("word" in shapes and not bracketed)):
            return None
        if shape(cell) and shapes == {"number"}:
            units.append(cell)
    if any(cell.startswith(("<", ">")) or cell.lower() in ("n/a", "#n/a") for cell in row.cells):
        return None
    # A word with nothing to mark it as a unit is more likely a result, such as "pending".
    marked = any(re.search(rf"[(\[/%°{CURRENCY_SIGNS}]", unit) for unit in units)
    return row if marked or len(set(units)) > 1 or (units and "-" in row.cells and not row.cells[0]) else None


def reach(cells: list[str]) -> int:
    """The length without empty cells at the end."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


def _find_start(records: list[Record]) -> int:
    width = usual_width(records)
    rows = [record.cells for record in records if len(record.cells) == width]
    used = sum(map(any, zip(*rows, strict=True)))
    reaches = sorted(map(reach, rows))
    usual_reach = reaches[len(reaches) // 2]
    top = range(min(len(records), _MAX_TITLE_ROWS))

    def could_start(index: int) -> bool:
        cells = records[index].cells
        if len(cells) != width and not usual_reach <= reach(cells) <= width:
            return False
        if cells[0].startswith(COMMENT) and _is_comment(records, index, width):
            return False
        return used < 2 or reach(cells) > 1

    candidates = [index for index in top if could_start(index)]
    if not candidates:
        return next(index for index, record in enumerate(records) if len(record.cells) == width)
    # Spreadsheets pad "Exported, 2024-05-01" to the table's width, so a row's length does not show it to be a title.
    start = candidates[0]
    for position, index in enumerate(candidates):
        cells = records[index].cells
        unlike, alike = _compare_with_rows_below(records, index)
        if alike and reach(cells) >= usual_reach and position and not cells[0].endswith(":"):
            break  # The rows have begun.
        if unlike and not alike and sum(map(bool, cells)) >= used - 1:
            above = [records[earlier].cells for earlier in candidates[:position]]
            narrower = all(reach(other) < reach(cells) or 2 * sum(map(bool, other)) <= used for other in above)
            only_titles = len(above) <= 5 and all(shape(other[0]) == "word" for other in above)
            if narrower or (only_titles and _opens_block(records, index)):
                start = index
    return start


def _is_comment(records: list[Record], index: int, width: int) -> bool:
    """ "#, name, dose" and "# id, name" are headers, and "#17, Ann, 5" is a row."""
    if index + 1 == len(records):
        return False
    following = records[index + 1].cells
    if not re.match(r"#+ |//", records[index].cells[0]):
        return _is_plainly_header(records, index + 1)
    return following[0].startswith(("# ", "//")) or len(following) != width or _is_plainly_header(records, index + 1)


def _opens_block(records: list[Record], index: int) -> bool:
    line = records[index].line
    return records[index - 1].line < line - 1 and records[index + 1].line == line + 1


def _top_of_block(records: list[Record], start: int) -> int:
    """Data straight below rows of another length means a ragged table, and those rows must not pass for titles."""
    while start and records[start - 1].line == records[start].line - 1:
        above = records[start - 1].cells
        if reach(above) < 2 or above[0].startswith(COMMENT):
            break
        start -= 1
    return start


def _is_plainly_header(records: list[Record], index: int) -> bool:
    unlike, alike = _compare_with_rows_below(records, index)
    return unlike > 0 and alike == 0


def _names_columns(records: list[Record], index: int) -> bool:
    unlike, alike = _compare_with_rows_below(records, index)
    if unlike or alike:
        return unlike >= alike
    # Nothing but words, so the types cannot tell. A header is usual, unless a row of about its length is just above.
    above = records[index - 1] if index else None
    if above and above.line == records[index].line - 1 and not above.cells[0].startswith(COMMENT):
        return reach(above.cells) < max(2, len(records[index].cells) - 1)
    return "word" in map(shape, records[index].cells)


def _compare_with_rows_below(records: list[Record], index: int) -> tuple[int, int]:
    """In how many columns the row's cell is unlike the values below it, and in how many it is one of them."""
    cells = records[index].cells
    below = [record.cells for record in records[index + 1 : index + 1 + _ROWS_COMPARED] if record.cells != cells]
    years_as_names = sum(shape(cell) == "year" for cell in cells) > 1
    unlike = alike = 0
    for position, cell in enumerate(cells[:100]):
        column = [row[position] for row in below if position < len(row)]
        shapes = Counter(filter(None, map(shape, column)))
        own, usual = shape(cell), max(shapes, key=shapes.__getitem__, default="")
        if not own or not usual:
            continue
        if usual == "word" and own == "word":
            masked = re.sub(r"\d+", "0", cell)
            same = sum(re.sub(r"\d+", "0", other) == masked for other in column)
            alike += 2 * same > len(column) and (same > 1 or "0" in masked)
        elif own == usual or ({own, usual} == {"year", "number"} and not years_as_names):
            alike += 1
        elif usual != "word":
            unlike += 1
    return unlike, alike
