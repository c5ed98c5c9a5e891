"""Runs a typed query. A figure is exact, or comes with a note on what it leaves out, or is refused."""

import hashlib
import math
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from clearhead.core.text.cuts import listed
from clearhead.core.types.problem import Problem
from shared.data.catalog import Field
from shared.data.query.aggregates import Figure, compile_aggregate, figure_name
from shared.data.query.conditions import Test, compile_condition
from shared.data.query.names import matching, resolve_field, resolve_table
from shared.data.query.statement import ROW, Statement
from shared.data.table import Table
from shared.data.totals import possible_totals, second_reading
from shared.search.term_index import Mask
from shared.types.query import Ordering, Page, Query

Rows = list[dict[str, Any]]


def run_query(tables: Sequence[Table], query: Query) -> Page:
    table = resolve_table(tables, query.table, _named_fields(query))
    fingerprint = _fingerprint(table, query)
    offset = _offset(query.cursor, fingerprint)
    run = _Run(table, query, offset)
    rows, total = run.result()
    if totals := possible_totals(table):
        without, _ = _Run(table, query, offset, left_out=totals.rows).result()
        run.notes += second_reading([totals], _cells(rows), _cells(without))
    reached = offset + len(rows)
    return Page(
        table=table.info.name,
        rows=rows,
        total=total,
        next_cursor=f"{reached}.{fingerprint}" if reached < total else None,
        notes=list(dict.fromkeys(run.notes)),
    )


class _Run:
    def __init__(self, table: Table, query: Query, offset: int, left_out: Mask | None = None) -> None:
        self.table, self.query, self.offset = table, query, offset
        self.statement = Statement(table, left_out)
        self.notes = [f"The table is headed: {table.info.caption}"] if table.info.caption else []
        tests = [compile_condition(self.statement, condition) for condition in query.where]
        self.where = " AND ".join(f"({test.sql})" for test in tests) or "true"
        self._note_undecided(tests)
        for test, condition in zip(tests, query.where, strict=True):
            if condition.op != "contains" and condition.value is not None:
                self._note_units(test.field)

    def result(self) -> tuple[Rows, int]:
        return self._groups() if self.query.group_by or self.query.aggregate else self._rows()

    def _rows(self) -> tuple[Rows, int]:
        selected = {name: resolve_field(self.table, name) for name in self.query.select} or {
            field.name: field for field in self.table.info.fields if not field.inherited
        }
        keys = []
        for ordering in _orderings(self.query, self.table):
            field = resolve_field(self.table, ordering.field)
            keys.append(f"{self._sort_key(field)} {ordering.direction} NULLS LAST")
            self._note_units(field)
            if self.statement.table.has_words(field):
                words = f"{self.statement.value(field)} IS NOT NULL AND {self.statement.order(field)} IS NULL"
                self._note_cells(field, f"{self.where} AND {words}", "Sorted last", f"not {field.kind}s")
        found, total = self._page([ROW], "", [*keys, ROW])
        indices = [index for (index,) in found]
        taken = pa.array(indices, pa.int64())
        columns = {name: self.table.values[field.name].take(taken).to_pylist() for name, field in selected.items()}
        columns["_ref"] = [self.table.ref(index) for index in indices]
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)], total

    def _groups(self) -> tuple[Rows, int]:
        fields = {name: resolve_field(self.table, name) for name in self.query.group_by}
        figures = {
            figure_name(aggregate): compile_aggregate(self.statement, aggregate) for aggregate in self.query.aggregate
        }
        if clash := fields.keys() & figures.keys():
            cause = f'"{clash.pop()}" names both a group_by field and an aggregate.'
            raise Problem(422, "name_clash", cause, "Spell the field in another case, or give count a field.")
        values = [self.statement.value(field) for field in fields.values()]
        grouping = f"GROUP BY {', '.join(values)}" if values else ""
        for name in self.query.select:
            self._result_column(name, fields, figures)
        for figure in figures.values():
            self._check_figure(figure, grouping)
        if not self.table.time and any(aggregate.fn in ("first", "last") for aggregate in self.query.aggregate):
            self.notes.append("The table has no time field, so first and last follow the order of its rows.")

        keys = []
        for ordering in _orderings(self.query, self.table):
            column = self._result_column(ordering.field, fields, figures)
            key = column.order if isinstance(column, Figure) else f"min({self._sort_key(column)})"
            keys.append(f"{key} {ordering.direction} NULLS LAST")
        for field, value in zip(fields.values(), values, strict=True):
            keys += [value] if field.ambiguity else [f"min({self._sort_key(field)})", value]
        found, total = self._page(values + [figure.sql for figure in figures.values()], grouping, keys)
        rows = [dict(zip([*fields, *figures], row, strict=True)) for row in found]
        for aggregate in self.query.aggregate:
            if aggregate.fn in ("sum", "mean"):
                _tidy(rows, figure_name(aggregate))
        return rows, total

    def _page(self, columns: list[str], grouping: str, keys: list[str]) -> tuple[list[tuple[Any, ...]], int]:
        selection = f"SELECT {', '.join(columns)} FROM data WHERE {self.where} {grouping}"
        order = f"ORDER BY {', '.join(keys)}" if keys else ""
        found = self.statement.fetch(f"{selection} {order} LIMIT {self.query.limit} OFFSET {self.offset}")
        if len(found) < self.query.limit and (found or not self.offset):
            return found, self.offset + len(found)
        return found, self.statement.fetch(f"SELECT count(*) FROM ({selection})")[0][0]

    def _sort_key(self, field: Field) -> str:
        order = self.statement.order(field)
        return f"lower({order})" if pa.types.is_string(self.table.order(field.name).type) else order

    def _result_column(self, name: str, fields: dict[str, Field], figures: dict[str, Figure]) -> Field | Figure:
        columns: dict[str, Field | Figure] = {field.name: field for field in fields.values()}
        columns |= fields | figures
        if len(found := matching(name, columns)) == 1:
            return columns[found[0]]
        cause = f'"{name}" is not a column of the grouped result.'
        raise Problem(422, "not_grouped", cause, f"Add it to group_by, or use one of: {', '.join(fields | figures)}.")

    def _check_figure(self, figure: Figure, grouping: str) -> None:
        if not (field := figure.field):
            return
        if units := self._mixed_units(field, grouping):
            raise Problem(
                422,
                "mixed_units",
                f'{figure.name} would mix values of "{field.name}" in different units: {units}.',
                f'Group by "{field.unit_field}", or filter on it.',
            )
        if figure.left_out:
            self._note_cells(
                field, f"{self.where} AND {figure.left_out}", f"Left out of {figure.name}", figure.why_left_out
            )

    def _mixed_units(self, field: Field, grouping: str = "") -> str | None:
        if not (unit := self.statement.unit(field)):
            return None
        found = self.statement.fetch(
            f"SELECT list_sort(list(DISTINCT {unit})) AS units FROM data "
            f"WHERE {self.where} AND {self.statement.value(field)} IS NOT NULL {grouping} "
            f"HAVING count(DISTINCT {unit}) > 1 ORDER BY units LIMIT 1"
        )
        return listed(found[0][0], 10) if found else None

    def _note_units(self, field: Field) -> None:
        if units := self._mixed_units(field):
            self.notes.append(f'Values of "{field.name}" in different units were compared as bare numbers: {units}.')

    def _note_undecided(self, tests: list[Test]) -> None:
        """Counts the rows that only a cell with no order keeps out: "<5" may well be under 10."""
        possible = " AND ".join(f"({test.sql} OR {test.undecided or 'false'})" for test in tests)
        for test in tests:
            if test.undecided:
                self._note_cells(test.field, f"{possible} AND {test.undecided}", "Left out by where", "not comparable")

    def _note_cells(self, field: Field, condition: str, outcome: str, why: str) -> None:
        example = f"arg_min({self.statement.value(field)}, {ROW})"
        [(count, first)] = self.statement.fetch(f"SELECT count(*), {example} FROM data WHERE {condition}")
        if count:
            cells = "1 cell" if count == 1 else f"{count} cells"
            self.notes.append(f'{outcome}: {cells} of "{field.name}" ({why}), such as "{str(first)[:60]}".')


def _cells(rows: Rows) -> list[list[Any]]:
    return [[cell for name, cell in row.items() if name != "_ref"] for row in rows]


def _tidy(rows: Rows, name: str) -> None:
    """Digits past the fifteenth come from binary arithmetic, not from the data."""
    for row in rows:
        if isinstance(figure := row[name], float) and not figure.is_integer():
            if not math.isfinite(figure):
                raise Problem(422, "overflow", f"{name} is too large for a number.", "Filter out the extreme values.")
            row[name] = float(f"{figure:.15g}")


def _orderings(query: Query, table: Table | None = None) -> list[Ordering]:
    orderings = []
    for given in query.order_by if isinstance(query.order_by, list) else [query.order_by]:
        if isinstance(given, Ordering):
            orderings.append(given)
        elif given.startswith("-") and not (table and given in table.fields):
            orderings.append(Ordering(field=given[1:], direction="desc"))
        else:
            orderings.append(Ordering(field=given))
    return orderings


def _named_fields(query: Query) -> list[str]:
    names = [condition.field for condition in query.where] + query.group_by
    if query.group_by or query.aggregate:
        return names + [aggregate.field for aggregate in query.aggregate if aggregate.field]
    return names + query.select + [ordering.field for ordering in _orderings(query)]


def _fingerprint(table: Table, query: Query) -> str:
    """Covers the table's description too, so that a cursor does not carry over to data that was stored again."""
    asked = query.model_dump(exclude={"cursor", "limit", "table"})
    return hashlib.sha256(ascii((table.source, table.info, asked)).encode()).hexdigest()[:12]


def _offset(cursor: str | None, fingerprint: str) -> int:
    if not cursor:
        return 0
    if found := re.fullmatch(rf"([0-9]{{1,12}})\.{fingerprint}", cursor):
        return int(found[1])
    raise Problem(
        422,
        "bad_cursor",
        "The cursor is not from this query on this data.",
        "Send the same query with the next_cursor of its last page, or start again without a cursor.",
    )
