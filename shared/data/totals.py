"""Finds the rows that a reader has kept, and that may yet sum up other rows.

Nothing in `Shell,10 / BP,20 / Total,30` tells whether its last row is a company. So such a row stays in its table, and
a result that depends on it is given both with it and without.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from clearhead.core.text.cuts import listed
from shared.data.catalog import Field
from shared.data.readers.spellings import matches
from shared.data.readers.totals import LABEL_COLUMNS, TOTAL_LABEL
from shared.data.table import Table
from shared.search.term_index import Mask

_ROUNDING = 0.002
"""The share by which a total may differ from the sum of its rounded parts."""
_MAX_ROWS_WITH_SUBTOTALS = 2000
_SUBTOTALS_SPANNED = 8
_ROWS_NAMED = 5
_MAX_RESULT_CHARS = 400

_Result = Sequence[Sequence[object]]
_Numbers = npt.NDArray[np.float64]
"""A row for each of the table's, and a column for each of its measures. An empty cell is 0."""


@dataclass(frozen=True)
class Totals:
    rows: Mask
    note: str
    """Names those rows, and says why each is in doubt."""


def possible_totals(table: Table) -> Totals | None:
    return table.remembered("totals", lambda: _find(table)) if table.info.may_have_totals else None


def second_reading(doubts: Sequence[Totals], result: _Result, without: _Result | None) -> list[str]:
    """A note, if a result would differ without such rows. `without` is None if it could not be computed."""
    if without == result:
        return []
    notes = [*(doubt.note for doubt in doubts), "This result includes what may be a total."]
    if without is not None and len(written := json.dumps(without, ensure_ascii=False)) <= _MAX_RESULT_CHARS:
        notes.append(f"Without that, it is {written}.")
    return [" ".join(notes)]


def _find(table: Table) -> Totals | None:
    measures = table.used_as("measure")
    if table.info.rows < 2 or not (fields := measures or _other_numbers(table)):
        return None
    cells = (table.order(field.name).cast(pa.float64(), safe=False).fill_null(0) for field in fields)
    numbers = np.column_stack(list(cells))
    with np.errstate(all="ignore"):  # A sum that overflows equals nothing.
        adding_up = _grand_totals(numbers)
        if measures and table.info.rows <= _MAX_ROWS_WITH_SUBTOTALS:
            adding_up |= _subtotals(numbers) | _subtotals(numbers[::-1])[::-1]
    labelled = _labelled(table) & ~adding_up
    reasons = {"Equal to the sum of other rows": adding_up, "Set out like a total or an average": labelled}
    notes = [f"{why}: {_named(table, rows)}." for why, rows in reasons.items() if rows.any()]
    return Totals(adding_up | labelled, " ".join(notes)) if notes else None


def _other_numbers(table: Table) -> list[Field]:
    """Those that were taken for keys or came in quotes can be summed too. A column that numbers the rows is not."""
    own = [field for field in table.used_as("key", "category", "detail") if not field.inherited]
    quoted = [field for field in own if field.kind == "text" and field.name in table.orders]
    numeric = [field for field in own if field.kind == "number"]
    return quoted + [field for field in numeric if (field.lowest, field.highest) != (1, table.info.rows)]


def _grand_totals(numbers: _Numbers) -> Mask:
    """The rows that equal the sum of all the others."""
    found = np.zeros(len(numbers), bool)
    sums, parts = numbers.sum(axis=0), np.count_nonzero(numbers, axis=0) - 1.0
    ends = (0, len(numbers) - 1)
    for at in {*ends, *numbers.argmax(axis=0).tolist()}:
        equal = _equal(numbers[at], sums - numbers[at], parts)
        # Where totals usually stand, one column is enough, if it has too many parts for that to be chance.
        found[at] = _mostly(equal, numbers[at]) or (at in ends and (equal & (parts > 2)).any())
    return found


def _subtotals(numbers: _Numbers) -> Mask:
    """The rows that equal the sum of those above, from the top or from an earlier such row, which is not counted."""
    found, is_borne_out = np.zeros(len(numbers), bool), False
    # A line for each place that a sum may start at: the top, and then the latest subtotals.
    sums, parts = np.zeros_like(numbers[:1]), np.zeros_like(numbers[:1])
    for at, row in enumerate(numbers):
        equal = _equal(row, sums, parts)
        if (adds_up := _mostly(equal, row)).any():
            found[at] = True
            is_borne_out |= bool(equal[adds_up].sum(axis=1).max() > 1)
            sums, parts = _with_new_start(sums), _with_new_start(parts)
        else:
            sums, parts = sums + row, parts + (row != 0)
    # One small number is often the sum of those before it by chance, as in 1, 2, 3, 4.
    return found if is_borne_out or found[-1] else np.zeros_like(found)


def _with_new_start(running: _Numbers) -> _Numbers:
    return np.vstack([running[:1], running[1:][-_SUBTOTALS_SPANNED:], np.zeros_like(running[:1])])


def _equal(numbers: _Numbers, sums: _Numbers, parts: _Numbers) -> Mask:
    """`parts` counts the cells in each sum. A number that only repeats one other is no total."""
    return (np.abs(numbers - sums) < _ROUNDING * np.abs(numbers)) & (parts > 1)


def _mostly(equal: Mask, numbers: _Numbers) -> Mask:
    """Half of a row's numbers are enough, since a rate or a rank does not add up."""
    agreeing = equal.sum(axis=-1)
    return np.asarray((agreeing > 0) & (2 * agreeing >= np.count_nonzero(numbers, axis=-1)))


def _labelled(table: Table) -> Mask:
    """The rows that are called totals, and a last row of numbers that alone has no label."""
    own = [field for field in table.info.fields if not field.inherited]
    worded = [field for field in own if field.kind == "text" or table.has_words(field)]
    found = np.zeros(table.info.rows, bool)
    for field in worded[:LABEL_COLUMNS]:
        found |= np.asarray(matches(table.as_written(field), TOTAL_LABEL))
    is_bare = all(table.cell(field, -1) is None for field in (own[0], *worded))
    found[-1] |= is_bare and own[0].filled == table.info.rows - 1 > 1
    return found


def _named(table: Table, rows: Mask) -> str:
    label = next((field for field in table.used_as("label", "category") if not field.inherited), None)

    def name(row: int) -> str:
        text = label and table.cell(label, row)
        return f'row {row + 1} ("{str(text)[:60]}")' if text else f"row {row + 1}"

    return f"{listed(map(name, np.flatnonzero(rows).tolist()), _ROWS_NAMED)} of {table.info.name}"
