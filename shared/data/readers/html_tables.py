"""Writes an HTML table as a pipe table, with its merged cells and its rows of headings laid out flat."""

import re
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from shared.data.catalog import ReadOptions
from shared.data.readers.layout import judge_first_row, reach
from shared.data.readers.records import SAMPLE_RECORDS, Record
from shared.text.shapes import shape

MERGED = "A cell that is merged over several rows is repeated in each, unless it is a number, which counts once."
_BETWEEN_FIGURES = re.compile(r"(?<=\d)\n+(?=\d)")
"""On one line, 3 above 456 would read as 3 456."""


class Cell(NamedTuple):
    text: str
    is_heading: bool
    columns: int
    rows: int


def repeats_down(text: str) -> bool:
    """Whether a merged cell labels each of its rows. An amount must not be counted again for each."""
    return shape(text) != "number" and not (shape(text) == "word" and text[0].isdigit())


@dataclass
class Table:
    rows: list[list[Cell]] = field(default_factory=list)
    is_layout: bool = False
    """It has another table in it, so it arranges a page."""

    def most_cells(self) -> int:
        """About how many it has when laid out."""
        width = max((sum(cell.columns for cell in row) for row in self.rows), default=0)
        return max(width * len(self.rows), sum(c.columns * min(c.rows, len(self.rows)) for r in self.rows for c in r))

    def as_markdown(self, options: ReadOptions, notes: list[str]) -> list[str]:
        """Blocks of text. What was assumed is added to `notes`."""
        if self.is_layout or all(len(row) < 2 and not (row and row[0].is_heading) for row in self.rows):
            return [cell.text for row in self.rows for cell in row if cell.text]
        rows = self.rows
        is_wide = any(len(row) > 1 for row in rows)
        titles = list(
            takewhile(lambda row: is_wide and len(row) == 1 and row[0].columns > 1 and row[0].rows == 1, rows)
        )
        rows = rows[len(titles) :]
        headed = len(list(takewhile(lambda row: row and all(cell.is_heading or not cell.text for cell in row), rows)))
        headed = min(headed, 1) if headed == len(rows) else headed
        grid = _laid_out(rows, headed, notes)
        top = [Record(line, cells) for line, cells in enumerate(grid[:SAMPLE_RECORDS], 1)]
        if options.header is not None:
            headed = headed or options.header
        elif not headed:
            # A first row that is a heading and then a value is one of a list of such pairs.
            is_pair = len(top) < 2 or any(cell.is_heading for cell in rows[0])
            verdict = "row" if is_pair else judge_first_row(top, 0)
            headed = verdict != "row"
            if verdict != "header":
                read_as = "its header" if headed else "a row, so its columns are numbered"
                notes.append(f"A table marks no header. {top[0].quote()} was read as {read_as}.")
        header = [
            " ".join(dict.fromkeys(filter(None, (row[at] for row in grid[:headed])))) for at in range(len(grid[0]))
        ]
        lines = [header, ["---"] * len(header), *(cells for cells in grid[headed:] if reach(cells))]
        return [*filter(None, (row[0].text for row in titles)), "\n".join(f"| {' | '.join(line)} |" for line in lines)]


def _laid_out(rows: list[list[Cell]], headed: int, notes: list[str]) -> list[list[str]]:
    grid: list[list[str]] = []
    below: dict[tuple[int, int], str] = {}
    for number, row in enumerate(rows):
        cells: list[str] = []
        for cell in [*row, None]:
            while (number, len(cells)) in below:
                cells.append(below.pop((number, len(cells))))
            if cell is None:
                break
            text = " ".join(_BETWEEN_FIGURES.sub(" / ", cell.text).split()).replace("|", "\\|")
            across = [text, *[text if number < headed else ""] * (cell.columns - 1)]
            if cell.rows > 1 and text and number >= headed and notes[-1:] != [MERGED]:
                notes.append(MERGED)
            for lower in range(number + 1, min(number + cell.rows, len(rows))):
                for at, own in enumerate(across, len(cells)):
                    below[lower, at] = own if repeats_down(text) else ""
            cells += across
        grid.append(cells)
    width = max([*map(len, grid), *(at + 1 for _, at in below)])
    return [
        cells + [below.get((number, at), "") for at in range(len(cells), width)] for number, cells in enumerate(grid)
    ]
