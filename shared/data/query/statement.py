"""Builds SQL over one table and runs it. Columns get generated names and values are bound, so no user text is SQL."""

import re
from typing import Any

import numpy as np
import pyarrow as pa

from clearhead.core.types.problem import Problem
from shared.data.catalog import Field
from shared.data.sql.engine import fetch
from shared.data.table import Table
from shared.search.term_index import Mask

ROW = "row_index"


class Statement:
    """Hands out SQL names for columns and values. Queries select from `data`."""

    def __init__(self, table: Table, left_out: Mask | None = None) -> None:
        self.table, self._left_out = table, left_out
        self._columns: dict[str, pa.Array] = {ROW: pa.array(np.arange(table.info.rows))}
        self._parameters: dict[str, object] = {}
        self._positions = {name: position for position, name in enumerate(table.fields)}

    def value(self, field: Field) -> str:
        """The cell as it is shown."""
        name = f"value_{self._positions[field.name]}"
        self._columns[name] = self.table.values[field.name]
        return name

    def order(self, field: Field) -> str:
        """The cell as it is compared. A field that can be read two ways has no order."""
        if field.ambiguity:
            raise ambiguous(field)
        if field.name not in self.table.orders:
            return self.value(field)
        name = f"order_{self._positions[field.name]}"
        self._columns[name] = self.table.orders[field.name]
        return name

    def number(self, field: Field) -> str:
        """The cell as a number, null where it is none."""
        order = self.order(field)
        if field.kind == "number" or (field.kind == "text" and field.name in self.table.orders):
            return order
        number = rf"CASE WHEN regexp_full_match({order}, '-?\d+(\.\d+)?') THEN TRY_CAST({order} AS DOUBLE) END"
        if field.kind == "text" and (self.is_empty(field) or self.holds_for_any(f"{number} IS NOT NULL")):
            return number
        raise Problem(
            422,
            "not_numbers",
            f'The field "{field.name}" holds {field.kind} values, not numbers.',
            "Use a field of numbers, or count the rows.",
        )

    def unit(self, field: Field) -> str | None:
        """The unit of each cell, where another field gives it. A missing unit counts as one of its own."""
        if field.unit_field not in self.table.fields:
            return None
        return f"coalesce(CAST({self.value(self.table.fields[field.unit_field])} AS VARCHAR), 'none')"

    def is_empty(self, field: Field) -> bool:
        return bool(self.table.values[field.name].null_count == self.table.info.rows)

    def bind(self, value: object) -> str:
        name = f"p{len(self._parameters)}"
        self._parameters[name] = value
        return f"${name}"

    def holds_for_any(self, condition: str) -> bool:
        return bool(self.fetch(f"SELECT 1 FROM data WHERE {condition} LIMIT 1"))

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        used = {name: self._parameters[name] for name in re.findall(r"\$(p\d+)", sql)}
        if self._left_out is None:
            return fetch(sql, self._columns, used)
        return fetch(sql, {name: cells.filter(~self._left_out) for name, cells in self._columns.items()}, used)


def ambiguous(field: Field) -> Problem:
    cause = f'The field "{field.name}" was left as text, so it cannot be compared or computed on.'
    return Problem(422, "ambiguous_values", cause, field.ambiguity or "")
