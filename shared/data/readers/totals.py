"""Finds the rows of a file that are surely totals, so that nothing is counted twice.

A row that only may be one stays in its table, and shared/data/totals.py gives figures both with it and without.
"""

import re

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from shared.data.catalog import ReadOptions
from shared.data.readers.cells import type_cells
from shared.data.readers.spellings import matches
from shared.text.shapes import shape

_TOTAL = r"(?:(?:grand|sub|overall)[- ]?)?totals?|sum|summe|gesamt(?:summe)?|totale|totaal|somme|合計|合计|总计"
_MEAN = r"average|avg|mean"
TOTAL_LABEL = rf"(?i)^[*_]*(?:{_TOTAL}|{_MEAN}|median)(?: \(.*\)| for .+| of .+|:.*)?[*_]*$"
_GROUP_LABEL = r"(?i)^(.+) (?:sub)?total$"
LABEL_COLUMNS = 3
_MAX_SUBTOTALS = 5000

_Numbers = npt.NDArray[np.float64]


def find_totals(columns: list[pa.Array], options: ReadOptions) -> list[int]:
    """Those that the caller names, or else those whose label and numbers both say so. The cells are trimmed text."""
    if options.totals:
        return [] if options.totals == "none" else _named_rows(columns, options.totals.split("|"))
    count = len(columns[0])
    if count < 2 or len(columns) < 2:
        return []
    labelled = sorted(_labelled_rows(columns) - {0})
    unlabelled = [count - 1] if count - 1 not in labelled and _is_bare_row_of_numbers(columns, count - 1) else []
    if not (labelled or unlabelled) or len(labelled) > _MAX_SUBTOTALS:
        return []

    numbers = _number_columns(columns, options)
    body = np.ones(count, dtype=bool)
    body[labelled + unlabelled] = False
    sums = [np.concatenate(([0.0], np.cumsum(np.where(body, np.nan_to_num(column), 0.0)))) for column in numbers]
    counts = [np.concatenate(([0], np.cumsum(body & ~np.isnan(column)))) for column in numbers]
    agreeing: list[int] = []
    proven, sums_seen, since = False, 0, 0
    for row in labelled + unlabelled:
        is_mean = any(re.match(rf"(?i)[*_]*(?:{_MEAN})", column[row].as_py() or "") for column in columns)
        filled = [at for at, column in enumerate(numbers) if np.nan_to_num(column[row])]
        # For each of the row's numbers, how many cells above it make it up.
        spans = [_span(numbers[at][row], sums[at], counts[at], since, row, is_mean) for at in filled]
        if not is_mean and row not in unlabelled:
            agreeing += [row] * any(spans)
            # One sum of two proves nothing: in Shell 10, BP 20, Total 30, the last may be a company.
            sums_seen += sum(span - 1 for span in spans if span)
            proven |= sums_seen > 1
        elif spans and all(spans):
            # One small number equals the sum of two others, or the mean of a few, too often by chance.
            is_precise = any(numbers[at][row] % 1 for at in filled)
            agreeing.append(row)
            proven |= min(spans) > 1 and (len(spans) > 1 or (min(spans) > 2 and (is_precise or not is_mean)))
        since = row + 1
    # Where "Total" mostly does not add up it is a category, and the few rows that do add up are chance.
    return agreeing if proven and len(set(labelled) - set(agreeing)) <= len(agreeing) + 1 else []


def _named_rows(columns: list[pa.Array], labels: list[str]) -> list[int]:
    wanted = pa.array([label.strip().lower() for label in labels])
    found = (pc.indices_nonzero(pc.is_in(pc.utf8_lower(column), wanted)).to_pylist() for column in columns)
    return sorted(set().union(*found))


def _span(value: float, sums: _Numbers, counts: _Numbers, since: int, row: int, is_mean: bool) -> int:
    """How many cells the value is the sum or mean of, from the top or from the last such row. 0 if of neither."""
    for start in (0, since):
        if cells := int(counts[row] - counts[start]):
            expected = (sums[row] - sums[start]) / (cells if is_mean else 1)
            if np.isclose(value, expected, rtol=1e-9, atol=min(0.0051, abs(value) / 100)):
                return cells
    return 0


def _labelled_rows(columns: list[pa.Array]) -> set[int]:
    rows: set[int] = set()
    for column in columns[:LABEL_COLUMNS]:
        rows.update(pc.indices_nonzero(matches(column, TOTAL_LABEL)).to_pylist())
        for row in pc.indices_nonzero(matches(column, _GROUP_LABEL)).to_pylist():
            # "East Total" under rows of "East" is a subtotal. "Protein total" is a measurement.
            if row and re.sub(_GROUP_LABEL, r"\1", column[row].as_py()) == column[row - 1].as_py():
                rows.add(row)
    return rows


def _is_bare_row_of_numbers(columns: list[pa.Array], row: int) -> bool:
    """The only row with nothing in the first column, and it has no words."""
    if row < 2 or columns[0].null_count != 1 or columns[0][row].is_valid:
        return False
    return all(shape(column[row].as_py() or "") in ("", "number", "year") for column in columns)


def _number_columns(columns: list[pa.Array], options: ReadOptions) -> list[_Numbers]:
    # Either decimal mark will do for a doubtful column: its total is scaled like its rows.
    settled = options.model_copy(update={"decimal": options.decimal or "."})
    typed = (type_cells(column, settled) for column in columns)
    numbers = (cells.comparable for cells in typed if cells.kind == "number")
    return [column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False) for column in numbers]
