"""A stored table as SQL sees it: a typed column for each field, and a few more that only their names bring in."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shared.data.catalog import DataRef, Field
from shared.data.dataset import Dataset
from shared.data.table import Table

ROW, PARENT_ROW, ITEM = "_row", "_parent_row", "_item"
WRITTEN, UTC = "{}_written", "{}_utc"
SPELLED = "\x1f{}"
"""Names a column that holds how the one before it is to be returned. No statement can be meant to name it."""
_OFFSET = r"T.*?(?P<offset>Z|[-+][\d:]+)?$"


@dataclass(frozen=True, eq=False)
class View:
    name: str
    table: Table
    dataset: Dataset
    ref: DataRef

    @cached_property
    def fields(self) -> dict[str, Field]:
        """By column name. SQL ignores letter case, so a name that differs only in that gets a number."""
        found: dict[str, Field] = {}
        taken: set[str] = set()
        for field in self.table.info.fields:
            found[name := unused(field.name, taken)] = field
            taken.add(name.lower())
        return found

    def column(self, field: Field) -> str:
        return next(name for name, one in self.fields.items() if one.name == field.name)

    def type_of(self, field: Field) -> str:
        kind = self.typed(field).type
        if pa.types.is_temporal(kind):
            return "DATE" if pa.types.is_date(kind) else "TIMESTAMP"
        return {"int64": "BIGINT", "double": "DOUBLE", "bool": "BOOLEAN"}.get(str(kind), "VARCHAR")

    def typed(self, field: Field) -> pa.Array:
        """A time is on the clock that it was written in, so that its day is the day that the data gives."""

        def make() -> pa.Array:
            values, order = self.table.values[field.name], self.table.order(field.name)
            if field.kind == "text" and field.name in self.table.orders:  # whole numbers in quotes
                return order.cast(pa.int64())
            if field.kind != "date":
                return order
            dated = pc.if_else(order.is_valid(), values, None)
            if not pc.any(pc.match_substring(dated, "T")).as_py():
                return order.cast(pa.date32())
            clock = pc.replace_substring_regex(dated, r"(T[\d:]+(?:\.\d{1,6})?).*", r"\1")
            timed = pc.if_else(pc.match_substring(clock, "T"), clock, None)
            return pc.coalesce(timed.cast(order.type), order)

        return self.table.remembered(("typed", field.name), make)

    def offsets(self, field: Field) -> list[str]:
        """The different offsets from UTC that a field's times were written with."""

        def find() -> list[str]:
            found = pc.extract_regex(self.table.values[field.name], _OFFSET).flatten()[0]
            return sorted(filter(None, pc.unique(found).to_pylist()))

        return self.table.remembered(("offsets", field.name), find) if field.kind == "date" else []

    def loses_cells(self, field: Field) -> bool:
        """Whether the typed column has no value for some cells, or one value for cells that were written apart."""
        if field.kind == "date":
            return self.table.has_words(field)
        return field.name in self.table.orders

    def spelling(self, field: Field, *, as_written: bool) -> pa.Array | None:
        """What stands in a result for the typed value, where that is not the value itself."""
        if as_written:
            return self.table.written.get(
                field.name, self.table.values[field.name] if field.name in self.table.orders else None
            )
        return self.table.values[field.name] if field.name in self.table.orders else None

    def arrow(self, named: set[str], spelled: set[str], *, as_written: bool) -> pa.Table:
        """`named` are the lower-case names that a statement uses. The columns in `spelled` come with their spelling."""
        columns = {}
        for name, field in self.fields.items():
            columns[name] = self.typed(field)
            if name.lower() in spelled and (spelling := self.spelling(field, as_written=as_written)) is not None:
                columns[SPELLED.format(name)] = spelling
        taken = {name.lower() for name in columns}
        columns |= dict(self._extras(named - taken))
        return pa.table(columns or {ROW: np.arange(1, self.table.info.rows + 1)})

    def _extras(self, named: set[str]) -> Iterator[tuple[str, pa.Array]]:
        table = self.table
        if ROW in named:
            yield ROW, pa.array(np.arange(1, table.info.rows + 1))
        if PARENT_ROW in named and table.parent_rows is not None:
            yield PARENT_ROW, pc.add(table.parent_rows.cast(pa.int64()), 1)
        if ITEM in named:
            yield ITEM, table.items()
        for name, field in self.fields.items():
            if WRITTEN.format(name).lower() in named:
                yield WRITTEN.format(name), table.as_written(field)
            if UTC.format(name).lower() in named and field.kind == "date":
                yield UTC.format(name), table.order(field.name)


def unused(name: str, taken: set[str]) -> str:
    """`taken` is in lower case."""
    choices = chain([name], (f"{name}_{number}" for number in count(2)))
    return next(one for one in choices if one.lower() not in taken)
