"""Makes a plain SELECT also return how its cells were written, and the units of what it computes on.

Typing loses something: `<5` has no number, and `1.1` and `1.10` share one. SQL computes on the typed column, and where
a statement only returns or matches a column, these hidden companions put the cell's own spelling in its place. That is
done only in a SELECT straight from stored tables, where it is certain which column a name means.
"""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field

from shared.data.catalog import Field
from shared.data.sql.guard import Node, is_aggregate, nodes, own_names
from shared.data.sql.literals import PICKERS, constants
from shared.data.sql.views import SPELLED, View

_MATCHES = {"COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN"}
_EMPTINESS = {"OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"}
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_KEEP_UNITS = {*PICKERS, "sum", "avg", "mean", "round", "abs"}
_DIGIT = re.compile(r"\d")
STAR_OPTIONS = ("exclude_list", "replace_list", "columns", "qualified_exclude_list", "rename_list")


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
    in_own_unit: set[int] = field(default_factory=set)
    """Those of these items that are still in that unit, as a sum is and a product may not be."""
    items: list[Column | None] = field(default_factory=list)
    """For each select item, the stored column that it returns as it is. Empty if there is a star."""


@dataclass(frozen=True)
class _Scope:
    """The stored tables of one SELECT, by their lower-case aliases."""

    views: Mapping[str, View]
    spelled: set[str]

    def column_of(self, node: Node) -> Column | None:
        if node.get("class") != "COLUMN_REF":
            return None
        *owner, wanted = map(str.lower, node["column_names"])
        holders = [
            Column(alias, view, name)
            for alias, view in self.views.items()
            for name in view.fields
            if name.lower() == wanted and owner in ([], [alias])
        ]
        return holders[0] if len(holders) == 1 else None

    def spelling_of(self, column: Column) -> Node:
        self.spelled.add(column.name.lower())
        return _reference(column.alias, SPELLED.format(column.name))

    def test_spellings(self, part: object, unless: Container[str] = ()) -> None:
        """A name in a subquery is that subquery's own."""
        inner = {id(node) for outer in nodes(part) for node in nodes(outer.get("subquery"))}
        for node in [node for node in nodes(part) if id(node) not in inner]:
            for tested in _tested_as_text(node):
                column = self.column_of(tested)
                if column and _is_text_at_heart(column, node) and column.name.lower() not in unless:
                    tested.update(self.spelling_of(column))


def add_companions(query: Node, views: Mapping[str, View], *, as_written: bool) -> Companions:
    """Changes `query`. `views` are by lower-case name."""
    found, scope, defined = Companions(), None, own_names(query)
    if _would_show_hidden_columns(query):
        return found
    for select in [node for node in nodes(query) if node.get("type") == "SELECT_NODE"]:
        if sources := _stored_sources(select, views, defined):
            own = _Scope(sources, found.spelled)
            own.test_spellings([select["where_clause"], select["from_table"]])
            scope = own if select is query else scope
    if scope is None or not _is_plain(query):
        return found
    items, column_of, spelling_of = list(query["select_list"]), scope.column_of, scope.spelling_of
    renamed = {item["alias"].lower() for item in items if item.get("column_names", [""])[-1] != item["alias"]}
    later = [query[clause] for clause in ("group_expressions", "having", "qualify", "modifiers")]
    scope.test_spellings([items, later], unless=renamed)
    if any(item["class"] == "STAR" for item in items):
        found.spelled |= {name.lower() for view in scope.views.values() for name in view.fields}
        return found
    found.items = [column_of(item) for item in items]

    def group_by(column: Column) -> None:
        if query["group_sets"]:
            query["group_sets"][0].append(len(query["group_expressions"]))
            query["group_expressions"].append(spelling_of(column))

    for column in map(column_of, list(query["group_expressions"])):
        if column and column.view.loses_cells(column.field):
            group_by(column)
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
        group_by(column)
    for at, item in enumerate([] if distinct else items):
        if measure := _measure_in(item, column_of, grouped=grouped):
            unit = _reference(
                measure.alias, measure.view.column(measure.view.table.fields[str(measure.field.unit_field)])
            )
            query["select_list"].append(_call("list", unit, distinct=True) if grouped else _call("list_value", unit))
            found.units_of.append((at, measure))
            found.in_own_unit |= {at} if column_of(_measured(item)) == measure else set()
    return found


def _would_show_hidden_columns(query: Node) -> bool:
    """Only a bare star in the outermost SELECT may take them in, since there they can be told from the others."""
    stars = [item for item in query.get("select_list", ()) if item["class"] == "STAR"]
    bare = [star for star in stars if not any(star[option] for option in STAR_OPTIONS)]
    for node in nodes(query):
        if node.get("class") == "STAR" and node not in (*bare, *_orders(query)):  # the star of ORDER BY ALL
            return True
        if node.get("ref_type") == "NATURAL" or node.get("type") == "PIVOT" or node.get("column_name_alias"):
            return True
    joins_by_name = any(node.get("using_columns") for node in nodes(query))
    return bool(stars and (joins_by_name or query["group_sets"] or _positions(query)))


def _is_plain(query: Node) -> bool:
    """A position past the last column must stay an error, and not count a hidden one."""
    beyond = any(one.isdigit() and int(one) > len(query["select_list"]) for one in _positions(query))
    return len(query["group_sets"]) <= 1 and not beyond


def _orders(query: Node) -> list[Node]:
    return [order["expression"] for modifier in query["modifiers"] for order in modifier.get("orders", ())]


def _positions(query: Node) -> list[str]:
    return constants([one for one in _orders(query) if one["class"] == "CONSTANT"])


def _stored_sources(select: Node, views: Mapping[str, View], defined: set[str]) -> dict[str, View]:
    """Empty unless all its sources are stored tables."""
    sources = list(_sources(select["from_table"]))
    if any(one["type"] != "BASE_TABLE" or one["table_name"].lower() in defined for one in sources):
        return {}
    return {(one["alias"] or one["table_name"]).lower(): views[one["table_name"].lower()] for one in sources}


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
    if tested.kind == "date" and table.has_words(tested) and not any(map(_DIGIT.search, constants(test))):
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


def _measured(item: Node) -> Node:
    """What is inside the functions that keep a unit."""
    while item.get("function_name", "").lower() in _KEEP_UNITS and item["arguments"]:
        item = item["arguments"][0]["expression"]
    return item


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
