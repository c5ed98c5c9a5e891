"""Tells the cells of a result that come from the data from those that the statement itself spelled out."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from shared.data.sql.guard import Node, is_aggregate, nodes, table_names

_GENERATED = re.compile(r"col\d+|range|generate_series|unnest")
_COUNTERS = {"count_star", "count", "row_number", "rank", "dense_rank"}
PICKERS = {"min", "max", "first", "last", "any_value", "arg_min", "arg_max", "min_by", "max_by", "mode", "median"}


class Origin(NamedTuple):
    """Of one column."""

    reads_data: bool = False
    constants: frozenset[object] = frozenset()
    """Those that can come out as a cell."""

    def is_literal(self, cell: object) -> bool:
        return not self.reads_data or _comparable(cell) in self.constants


def origins(query: Node, result_columns: Sequence[str], stored_columns: set[str]) -> list[Origin]:
    """Names are followed across the whole statement, whatever their scope. That errs towards calling a cell literal."""
    tracer = _Tracer(query, stored_columns)
    lists = [select["select_list"] for select in _branches(query)]
    if any(len(items) != len(result_columns) or any(item["class"] == "STAR" for item in items) for items in lists):
        return [tracer.named(name.lower()) for name in result_columns]
    return [_merged(map(tracer.origin, items)) for items in zip(*lists, strict=True)]


def constants(tree: object) -> list[str]:
    return [node["literal"].get("text", "") for node in nodes(tree) if node.get("class") == "CONSTANT"]


class _Tracer:
    def __init__(self, query: Node, stored: set[str]) -> None:
        self._stored, self._has_tables = stored, bool(stored and table_names(query))
        self._defined: defaultdict[str, list[object]] = defaultdict(list)
        self._traced: dict[str, Origin] = {}
        self._loose: set[object] = set()
        for node in nodes(query):
            for item in node.get("select_list", ()):
                self._loose.update(map(_comparable, constants(item)))
                for named in (
                    item,
                    *(entry["value"] | {"alias": entry["key"]} for entry in item.get("replace_list", ())),
                ):
                    self._defined[named["alias"].lower()].append(named)
            self._loose.update(map(_comparable, constants(node.get("values"))))
            if renames := node.get("aliases") or node.get("column_name_alias"):
                inner = node.get("query_node") or (node.get("subquery") or {}).get("node") or node
                for at, name in enumerate(renames):
                    self._defined[name.lower()] += _at(inner, at)

    def named(self, name: str) -> Origin:
        if name not in self._traced:
            self._traced[name] = own = Origin(reads_data=name in self._stored)  # also ends a name that uses itself
            if name in self._defined:
                self._traced[name] = _merged([own, *map(self.origin, self._defined[name])])
            elif not own.reads_data:  # an inner expression that was given no name
                reads = self._has_tables and not _GENERATED.fullmatch(name) and any(map(str.isalpha, name))
                self._traced[name] = Origin(reads, frozenset(self._loose))
        return self._traced[name]

    def origin(self, part: object) -> Origin:
        if isinstance(part, list):
            return _merged(map(self.origin, part))
        if not isinstance(part, dict):
            return Origin()
        if part.get("class") == "CONSTANT":
            return Origin(constants=frozenset(map(_comparable, constants(part))))
        if part.get("class") == "COLUMN_REF":
            return self.named(part["column_names"][-1].lower())
        if part.get("class") == "STAR" or part.get("type") == "BASE_TABLE":
            return Origin(reads_data=self._has_tables)
        if part.get("type") == "SELECT_NODE":
            return self.origin(part["select_list"])
        if "when_expr" in part:
            return _merged([Origin(self.origin(part["when_expr"]).reads_data), self.origin(part["then_expr"])])
        if part.get("function_name") in _COUNTERS:
            return Origin(reads_data=self._has_tables)
        below = self.origin([value for key, value in part.items() if key != "filter"])
        # The 1 of sum(CASE WHEN … THEN 1 END) is used up, and the 2 of round(x, 2) is no value.
        used_up = (is_aggregate(part) and part["function_name"] not in PICKERS) or part.get("function_name") == "round"
        return Origin(below.reads_data) if used_up else below


def _branches(query: Node) -> Iterator[Node]:
    if "select_list" in query:
        yield query
        return
    for child in filter(None, (*query.get("children", ()), query.get("left"), query.get("right"), query.get("child"))):
        yield from _branches(child)


def _at(source: Node, position: int) -> Iterator[object]:
    """The expressions behind a column that is renamed by its position."""
    if source.get("type") in ("BASE_TABLE", "TABLE_FUNCTION"):
        yield source
    for select in _branches(source):
        for items in select["from_table"].get("values") or [select["select_list"]]:
            yield items[min(position, len(items) - 1)]


def _merged(found: Iterable[Origin]) -> Origin:
    found = list(found)
    return Origin(any(one.reads_data for one in found), frozenset().union(*(one.constants for one in found)))


def _comparable(cell: object) -> object:
    with suppress(ValueError):
        return abs(float(str(cell)))
    return str(cell)
