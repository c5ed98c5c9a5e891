"""Finds the rows of a table that sum up other rows, so that nothing is counted twice."""

import re

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from shared.data.catalog import ReadOptions
from shared.data.readers.cells import type_cells
from shared.data.readers.layout import shape
from shared.data.readers.spellings import matches

_TOTAL = r"(?:(?:grand|sub|overall)[- ]?)?totals?|sum|summe|gesamt(?:summe)?|totale|totaal|somme|合計|合计|总计"
_LABEL = rf"(?i)^[*_]*(?:{_TOTAL}|average|avg|mean|median)(?: \(.*\)| for .+| of .+|:.*)?[*_]*$"
_GROUP_LABEL = r"(?i)^(.+) (?:sub)?total$"
_LABEL_COLUMNS = 3
_MAX_CLOSING_ROWS = 5
_MAX_SUBTOTALS = 5000


def find_totals(columns: list[pa.Array], options: ReadOptions) -> tuple[list[int], list[int]]:
    """The rows that are totals, and those that are labelled so but do not add up. The cells are trimmed text."""
    count = len(columns[0])
    if count < 2 or len(columns) < 2:
        return [], []
    labelled = _labelled_rows(columns)
    unlabelled = [count - 1] if count - 1 not in labelled and _is_bare_row_of_numbers(columns, count - 1) else []
    if not (labelled or unlabelled) or len(labelled) > _MAX_SUBTOTALS:
        return [], []

    numbers = _number_columns(columns, options)
    body = np.ones(count, dtype=bool)
    body[labelled + unlabelled] = False
    running = [np.concatenate(([0.0], np.cumsum(np.where(body, np.nan_to_num(column), 0.0)))) for column in numbers]
    totals: list[int] = []
    doubtful: list[int] = []
    since = 0
    for row in labelled + unlabelled:
        adds_up = [
            any(np.isclose(column[row], sums[row] - sums[start], rtol=1e-9, atol=0.0051) for start in (0, since))
            for column, sums in zip(numbers, running, strict=True)
            if np.nan_to_num(column[row])
        ]
        words = sum(shape(column[row].as_py() or "") in ("word", "date") for column in columns)
        closes_table = row >= count - _MAX_CLOSING_ROWS and not body[row:].any()
        if row in unlabelled:
            is_total = bool(adds_up) and all(adds_up)
        else:
            is_total = any(adds_up) if words > 1 else any(adds_up) or (closes_table and not doubtful)
        if is_total:
            totals.append(row)
        elif row not in unlabelled:
            doubtful.append(row)
        since = row + 1
    # Where "Total" mostly does not add up it is a category, and the few rows that do add up are chance.
    return ([], sorted(totals + doubtful)) if len(doubtful) > len(totals) else (totals, doubtful)


def _labelled_rows(columns: list[pa.Array]) -> list[int]:
    rows: set[int] = set()
    for column in columns[:_LABEL_COLUMNS]:
        rows.update(pc.indices_nonzero(matches(column, _LABEL)).to_pylist())
        for row in pc.indices_nonzero(matches(column, _GROUP_LABEL)).to_pylist():
            # "East Total" under rows of "East" is a subtotal. "Protein total" is a measurement.
            if row and re.sub(_GROUP_LABEL, r"\1", column[row].as_py()) == column[row - 1].as_py():
                rows.add(row)
    return sorted(rows - {0})


def _is_bare_row_of_numbers(columns: list[pa.Array], row: int) -> bool:
    """The only row with nothing in the first column, and it has no words."""
    if row < 2 or columns[0].null_count != 1 or columns[0][row].is_valid:
        return False
    return all(shape(column[row].as_py() or "") in ("", "number", "year") for column in columns)


def _number_columns(columns: list[pa.Array], options: ReadOptions) -> list[npt.NDArray[np.float64]]:
    # Either decimal mark will do for a doubtful column: its total is scaled like its rows.
    settled = options.model_copy(update={"decimal": options.decimal or "."})
    numbers = []
    for column in columns:
        cells = type_cells(column, settled)
        if cells.kind == "number":
            values = cells.values if cells.order is None else cells.order
            numbers.append(values.cast(pa.float64()).to_numpy(zero_copy_only=False))
    return numbers
