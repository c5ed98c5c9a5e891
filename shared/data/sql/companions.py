"""Makes a plain SELECT also return how its cells were written, and the units of what it computes on.

Typing loses something: `<5` has no number, and `1.1` and `1.10` share one. SQL computes on the typed column, and where
a statement only returns or matches a column, these hidden companions put the cell's own spelling in its place. That is
done only for one SELECT straight from stored tables, where it is certain which column a name means.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from shared.data.catalog import Field
from shared.data.sql.guard import Node, is_aggregate, nodes
from shared.data.sql.literals import constants
from shared.data.sql.views import SPELLED, View

_MATCHES = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN"}
_EMPTINESS = {"OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"}
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_STAR_OPTIONS = ("exclude_list", "replace_list", "columns", "qualified_exclude_list", "rename_list")


@dataclass(frozen=True)
class Column:
    """A stored column that a statement names."""

    alias: str
    view: View
    name: str

    @property
    def field(self) -> Field:
        return self.view.fields[self.name]


@dataclass
class Companions:
    spelled: set[str] = field(default_factory=set)
    """The lower-case names of the columns whose spellings the tables must hold."""
    spellings_of: list[int] = field(default_factory=list)
    """For each hidden column of spellings, the select item that it stands for."""
    units_of: list[tuple[int, Column]] = field(default_factory=list)
    """The same for the hidden columns of units, which come last."""
    items: list[Column | None] = field(default_factory=list)
    """For each select item, the stored column that it returns as it is. Empty if there is a star."""


def add_companions(query: Node, views: Mapping[str, View], *, as_written: bool) -> Companions | None:
    """Changes `query`. `views` are by lower-case name. None if the statement is not plain."""
    if not _is_plain(query):
        return None
    scope = {
        (source["alias"] or source["table_name"]).lower(): views[source["table_name"].lower()]
        for source in _sources(query["from_table"])
    }
    items, found = list(query["select_list"]), Companions()
    aliases = {item["alias"].lower() for item in items}

    def column_of(node: Node) -> Column | None:
        if node.get("class") != "COLUMN_REF":
            return None
        *owner, wanted = map(str.lower, node["column_names"])
        holders = [
            Column(alias, view, name)
            for alias, view in scope.items()
            for name in view.fields
            if name.lower() == wanted and owner in ([], [alias])
        ]
        return holders[0] if len(holders) == 1 else None

    def spelling_of(column: Column) -> Node:
        found.spelled.add(column.name.lower())
        return _reference(column.alias, SPELLED.format(column.name))

    for node in list(nodes([query["where_clause"], items])):
        for tested in _tested_as_text(node):
            if (column := column_of(tested)) and _is_text_at_heart(column, node) and column.name.lower() not in aliases:
                tested.update(spelling_of(column))
    if any(item["class"] == "STAR" for item in items):
        found.spelled |= {name.lower() for view in scope.values() for name in view.fields}
    else:
        found.items = [column_of(item) for item in items]
    if not found.items:
        return found

    grouped = bool(query["group_sets"]) or query["aggregate_handling"] != "STANDARD_HANDLING"
    grouped = grouped or any(map(is_aggregate, nodes(items)))
    distinct = any(modifier["type"] == "DISTINCT_MODIFIER" for modifier in query["modifiers"])
    for at, column in enumerate(found.items):
        if column is None or column.view.spelling(column.field, as_written=as_written) is None:
            continue
        if (grouped or distinct) and not column.view.loses_cells(column.field):
            continue  # two spellings of one date are one group
        found.spellings_of.append(at)
        query["select_list"].append(spelling_of(column))
        if query["group_sets"]:
            query["group_sets"][0].append(len(query["group_expressions"]))
            query["group_expressions"].append(spelling_of(column))
    for at, item in enumerate([] if distinct else items):
        if measure := _measure_in(item, column_of, grouped=grouped):
            unit = _reference(
                measure.alias, measure.view.column(measure.view.table.fields[str(measure.field.unit_field)])
            )
            query["select_list"].append(_call("list", unit, distinct=True) if grouped else _call("list_value", unit))
            found.units_of.append((at, measure))
    return found


def _is_plain(query: Node) -> bool:
    if query["type"] != "SELECT_NODE" or query["cte_map"]["map"] or len(query["group_sets"]) > 1:
        return False
    if any(one["type"] != "BASE_TABLE" or one["column_name_alias"] for one in _sources(query["from_table"])):
        return False
    stars = [item for item in query["select_list"] if item["class"] == "STAR"]
    for node in nodes(query):
        if node.get("class") == "STAR" and (node not in stars or any(node[option] for option in _STAR_OPTIONS)):
            return False
        if node.get("ref_type") == "NATURAL" or (stars and node.get("using_columns")):
            return False
    # Beside a star, hidden columns would shift the positions that these count.
    positions = [order["expression"] for modifier in query["modifiers"] for order in modifier.get("orders", ())]
    return not (stars and (query["group_sets"] or any(one["class"] == "CONSTANT" for one in positions)))


def _sources(source: Node) -> Iterator[Node]:
    if source["type"] == "JOIN":
        yield from _sources(source["left"])
        yield from _sources(source["right"])
    else:
        yield source


def _tested_as_text(node: Node) -> list[Node]:
    """The operand that a test compares with quoted text, or finds empty."""
    if node.get("type") in _EMPTINESS:
        return list(node["children"])
    if node.get("type") not in _MATCHES:
        return []
    tested, *others = node.get("children") or [node["left"], node["right"]]
    return [tested] if all(other.get("literal", {}).get("kind") == "STRING" for other in others) else []


def _is_text_at_heart(column: Column, test: Node) -> bool:
    """Where "7.20" can only mean 7.2, a number in quotes is still compared as a number."""
    table, tested = column.view.table, column.field
    if test["type"] in _EMPTINESS:
        return table.has_words(tested)
    if tested.kind == "number" and table.has_words(tested) and not all(map(_NUMBER.fullmatch, constants(test))):
        return True
    return table.merges_spellings(tested) or (tested.kind == "text" and tested.name in table.orders)


def _measure_in(item: Node, column_of: Callable[[Node], Column | None], *, grouped: bool) -> Column | None:
    """The column with a unit in each row that a select item returns or computes on."""
    if any(node.get("class") in ("SUBQUERY", "WINDOW") or node.get("filter") for node in nodes(item)):
        return None
    if any(node.get("class") == "CASE" or node.get("function_name") == "count" for node in nodes(item)):
        return None
    if grouped and not any(map(is_aggregate, nodes(item))):
        return None
    return next((one for one in map(column_of, nodes(item)) if one and one.field.unit_field), None)


def _reference(table: str, column: str) -> Node:
    return {"class": "COLUMN_REF", "type": "COLUMN_REF", "alias": "", "column_names": [table, column]}


def _call(function: str, argument: Node, *, distinct: bool = False) -> Node:
    return {
        "class": "FUNCTION",
        "type": "FUNCTION",
        "function_name": function,
        "qualified_name": {"path": [function]},
        "arguments": [{"expression": argument}],
        "order_bys": {"type": "ORDER_MODIFIER", "orders": []},
        "distinct": distinct,
    }
