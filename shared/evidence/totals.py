"""Finds the rows that a table kept though they are likely to be totals, so that no figure mixes them with the rest."""

import numpy as np
import pyarrow as pa

from shared.data.readers.totals import LABEL_COLUMNS, is_bare_row_of_numbers, labelled_rows
from shared.data.table import Table
from shared.search.term_index import Ids

_FEW = 2
_JUDGED = 50
_MOST, _NEAR = 0.75, 0.25


def likely_totals(table: Table) -> Ids:
    """A label is not enough, since "Average" may be a rating and "Total" a firm. Rows of one label go together."""
    return table.remembered("likely totals", lambda: np.array(sorted(_find(table)), np.int64))


def _find(table: Table) -> list[int]:
    own, last = [field for field in table.info.fields if not field.inherited], table.info.rows - 1
    measures = [field for field in own if field.use == "measure"]
    if last < 2 or not measures:
        return []
    labels = labelled_rows([table.as_written(field) for field in own[:LABEL_COLUMNS] if field.kind == "text"])
    if table.values[own[0].name][last].is_valid and not labels:
        return []
    texts = [table.values[field.name] for field in own if field.kind != "number"]
    numbers = np.nan_to_num([np.asarray(table.order(one.name).cast(pa.float64(), safe=False)) for one in measures])
    is_bare = last not in labels and is_bare_row_of_numbers([table.as_written(field) for field in own], last)
    if is_bare and (numbers[:, last] > numbers[:, :last].max(axis=1)).any():
        labels[last] = ""
    marked = np.array([0, *sorted(labels)])
    sums = np.cumsum(np.where(np.isin(np.arange(last + 1), list(labels)), 0, numbers), axis=1)

    def is_near_a_sum(row: int) -> bool:
        """Of all the other rows, those above it, or those since the last such row."""
        before = marked[max(int(np.searchsorted(marked, row)) - 1, 0)]
        spans = np.array([sums[:, last], sums[:, row], sums[:, row] - sums[:, before]])
        return bool((abs(numbers[:, row] - spans) < _NEAR * abs(spans)).any())

    def unlike_its_neighbour(row: int) -> list[object]:
        pairs = ((cells[row].as_py(), cells[abs(row - 1)].as_py()) for cells in texts)
        return [cell for cell, other in pairs if cell not in (other, labels[row])]

    def are_totals(rows: list[int]) -> bool:
        """They leave cells blank, or nearly add up, or are too few for a category and say nothing of their own."""
        if not labels[rows[0]]:  # With no label, it may only lack a name.
            return is_near_a_sum(rows[0])
        cells = [unlike_its_neighbour(row) for row in rows]
        blank, near = sum(None in one for one in cells), sum(map(is_near_a_sum, rows))
        return max(blank, near) >= _MOST * len(rows) or (len(rows) <= _FEW and not any(cells))

    alike: dict[str, list[int]] = {}
    for row, label in labels.items():
        alike.setdefault(label, []).append(row)
    return [row for rows in alike.values() if are_totals(rows[:_JUDGED]) for row in rows]
