"""Tells tables that stand side by side in a sheet from one table that has an empty column as a spacer."""

from dataclasses import dataclass
from itertools import pairwise

from shared.data.readers.records import Record
from shared.data.readers.totals import is_total_label
from shared.text.shapes import shape

_MAX_GAPS_JUDGED = 40
_MAX_TITLES = 5
_CLOSING_ROWS = 2
"""So many rows of bare numbers under a part of a table may be its sums."""


@dataclass(frozen=True)
class _Block:
    """What stands on one side of a gap, from its header to its first blank line."""

    header: Record
    rows: list[Record]
    is_titled: bool
    resumes: int | None
    """The line at which its rows go on after that blank."""

    @property
    def end(self) -> int:
        return (self.rows or [self.header])[-1].line

    @property
    def names_its_rows(self) -> bool:
        return len(self.header.cells) > 1 and all(shape(cells[0]) in ("word", "date", "year") for _, cells in self.rows)


def find_gaps(records: list[Record], most: int) -> tuple[list[int], list[int]]:
    """Positions that follow empty columns: up to `most` at which another table starts, and the rest."""
    filled = [at for at in range(len(records[0].cells)) if any(cells[at].strip() for _, cells in records)]
    gaps = [(before + 1, after) for before, after in pairwise(filled) if after > before + 1]
    ends = [end for end, _ in gaps[1:]] + [filled[-1] + 1]
    starts = [filled[0]]
    for (left_end, start), end in zip(gaps[:_MAX_GAPS_JUDGED], ends, strict=False):
        left, right = _block(within(records, starts[-1], left_end)), _block(within(records, start, end))
        if len(starts) <= most and _are_apart(left, right):
            starts.append(start)
    return starts[1:], [start for _, start in gaps if start not in starts]


def within(records: list[Record], start: int, end: int | None) -> list[Record]:
    """Those columns alone, less the rows that are blank in them."""
    return [Record(line, cells[start:end]) for line, cells in records if any(map(str.strip, cells[start:end]))]


def _are_apart(left: _Block, right: _Block) -> bool:
    """Only a part with a header of its own can be a table. One with holes is columns that some rows leave empty."""
    if not (left.rows and right.rows and _is_names(right.header)):
        return False
    if len(left.header.cells) > 1 and left.header.cells[0].casefold() == right.header.cells[0].casefold() != "":
        return True
    if any(one.resumes and one.resumes <= other.end for one, other in ((left, right), (right, left))):
        return False
    if left.header.line != right.header.line and left.end != right.end and len(right.header.cells) > 1:
        return True
    differs = left.end != right.end or left.header.line != right.header.line or (left.is_titled and right.is_titled)
    return (differs and right.names_its_rows) or right.end > left.end + _CLOSING_ROWS


def _block(records: list[Record]) -> _Block:
    start = next((at for at, (_, cells) in enumerate(records[: _MAX_TITLES + 1]) if sum(map(bool, cells)) > 1), 0)
    end = next((at for at in range(start + 1, len(records)) if records[at].line > records[at - 1].line + 1), None)
    header, *rows = records[start:end]
    while rows and (is_total_label(rows[-1].cells[0]) or _is_remark(rows[-1])):
        rows.pop()
    below = records[end:] if end else []
    # Under rows with values, a row of words is a remark, or heads another table.
    goes_on = below and not (rows and _is_names(below[0]) and not _is_names(rows[-1]))
    return _Block(header, rows, bool(start and records[start - 1].cells[0]), below[0].line if goes_on else None)


def _is_remark(record: Record) -> bool:
    first, *others = record.cells
    return bool(others) and not any(others) and first.count(" ") > 1


def _is_names(record: Record) -> bool:
    return all(shape(cell) in ("word", "year") for cell in record.cells if cell)
