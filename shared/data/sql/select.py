"""Runs a statement that a caller or a model wrote, and says what qualifies its result."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from clearhead.core.text.cuts import listed
from clearhead.core.types.problem import Problem
from shared.data.database import Database
from shared.data.sql import guard
from shared.data.sql.companions import STAR_OPTIONS, Companions, add_companions
from shared.data.sql.engine import quoted
from shared.data.sql.literals import Origin, constants, origins
from shared.data.sql.sandbox import sandbox
from shared.data.sql.views import ITEM, PARENT_ROW, ROW, SPELLED, UTC, WRITTEN, View
from shared.data.totals import possible_totals, second_reading

_UNITS_LISTED = 6
_RENAMES = ("column_name_alias", "aliases")


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[list[Any]]
    """Each cell as it is to be returned or shown."""
    typed: list[list[Any]]
    units: list[list[str | None]]
    mixed: list[set[int]]
    """For each row, the places of its figures over values in different units."""
    cut: bool
    """There are more rows."""
    origins: list[Origin]
    views: list[View]
    """The tables that the statement names."""
    filters: list[str]
    """The texts that it picks rows by."""
    notes: list[str]


def run_select(database: Database, sql: str, max_rows: int, *, as_written: bool = False) -> Result:
    try:
        return _run(database, sql, max_rows, as_written=as_written)
    except Problem as problem:
        if problem.code not in ("bad_sql", "unknown_table", "sql_refused"):
            raise
        if (mended := _with_quoted_tables(sql, database.views)) == sql:
            bare = (view.name for view in database.views if quoted(view.name) not in sql and view.name in sql)
            if name := next((name for name in bare if not name.isidentifier() or "syntax" in problem.cause), None):
                problem.remedy = f"{problem.remedy} A table's name may need double quotes: {quoted(name)}."
            raise
    return _run(database, mended, max_rows, as_written=as_written)


def _with_quoted_tables(sql: str, views: Sequence[View]) -> str:
    """A table is named after a file, so its name may be a keyword, or hold a dash or a space."""
    names = "|".join(re.escape(view.name) for view in sorted(views, key=lambda view: -len(view.name)))
    pattern = rf"""--[^\n]*|/\*.*?\*/|\$\$.*?\$\$|'[^']*'|"[^"]*"|\b((?:from|join)\s+)({names or "(?!)"})(?![\w.-])"""
    return re.sub(pattern, lambda found: found[1] + quoted(found[2]) if found[1] else found[0], sql, flags=re.I | re.S)


def _run(database: Database, sql: str, max_rows: int, *, as_written: bool) -> Result:
    with sandbox(database.session) as worker:
        tree = guard.read_tree(worker.parse(sql), sql)
        own = guard.own_names(tree)
        wanted = [name for name in guard.table_names(tree) if name.lower() not in own or database.find(name)]
        views = {name.lower(): database.view(name) for name in wanted}
        fields = {name.lower() for view in views.values() for name in view.fields}
        parsed = json.dumps(tree)
        _join_dotted_names(tree, fields)
        query, named = tree["statements"][0]["node"], guard.column_names(tree)
        extras = {form.format(name) for name in fields for form in (WRITTEN, UTC)} | {ROW, PARENT_ROW, ITEM}
        rewritten = json.loads(json.dumps(tree))
        added = add_companions(rewritten["statements"][0]["node"], views, as_written=as_written)
        _return_extras_once(rewritten["statements"][0]["node"], extras - fields)
        tables = {view.name: view.arrow(named, added.spelled, as_written=as_written) for view in views.values()}
        changed = json.dumps(rewritten)
        run_on = partial(worker.run, sql, changed if changed != parsed else None, max_rows=max_rows)
        try:
            columns, rows = run_on(tables)
        except Problem as problem:
            if problem.code == "bad_sql":
                problem.cause = problem.cause.replace(SPELLED.format(""), "")
                problem.remedy = " ".join([problem.remedy, *map(_columns_of, views.values())])
            raise
        shown = _places(columns, added)
        doubts = {view.name: totals for view in views.values() if (totals := possible_totals(view.table))}
        without = None
        if doubts:
            with suppress(Problem):
                _, without = run_on(tables | {name: tables[name].filter(~doubts[name].rows) for name in doubts})
    cut, rows = len(rows) > max_rows, rows[:max_rows]
    cells = _cells(rows, shown)
    notes = second_reading([*doubts.values()], cells, without and _cells(without[:max_rows], shown)) if doubts else []
    units = [_units(row, added, len(shown)) for row in rows]
    names = [columns[typed].replace(SPELLED.format(""), "") for typed, _ in shown]
    if any(node.get("class") == "STAR" for node in guard.nodes(query)):
        named |= {name.lower() for name in names}
    return Result(
        columns=names,
        rows=cells,
        typed=[[_tidy(row[typed]) for typed, _ in shown] for row in rows],
        units=units,
        mixed=[{at for at, found in _units_held(row, added).items() if len(found) > 1} for row in rows],
        cut=cut,
        origins=origins(query, names, fields | extras if views else set()),
        views=list(views.values()),
        filters=[text for node in guard.nodes(query) for text in constants(node.get("where_clause")) if text],
        notes=[*notes, *dict.fromkeys(_notes(list(views.values()), named, added, names, rows))],
    )


def _join_dotted_names(tree: guard.Node, fields: set[str]) -> None:
    """A nested field is one column, named by its path. Unquoted, that name would be read as a table and its column."""
    named = [node for node in guard.nodes(tree) if "alias" in node]
    tables = {(node["alias"] or node.get("table_name", "")).lower() for node in named if "class" not in node}
    # A column that the statement makes may be a struct, and a path into that means what it says.
    made = {node["alias"].lower() for node in named if "class" in node}
    made |= {name.lower() for node in guard.nodes(tree) for key in _RENAMES for name in node.get(key, ())}
    for node in guard.nodes(tree):
        if node.get("class") == "COLUMN_REF":
            path = node["column_names"]
            start = int(path[0].lower() in tables)
            if (name := ".".join(path[start:])).lower() in fields and path[start].lower() not in made:
                node["column_names"] = [*path[:start], name]


def _return_extras_once(query: guard.Node, extras: set[str]) -> None:
    """Naming such a column brings it into the table, and so into a star beside it too."""
    items = query.get("select_list", ())
    paths = [[step.lower() for step in item["column_names"]] for item in items if item["class"] == "COLUMN_REF"]
    for star in items:
        if star["class"] == "STAR" and not any(star[option] for option in STAR_OPTIONS):
            own = (path[-1] for path in paths if star["relation_name"].lower() in ("", *path[:-1]))
            star["exclude_list"] = sorted(extras.intersection(own))


def _places(columns: Sequence[str], added: Companions) -> list[tuple[int, int]]:
    """For each column that was asked for, where its typed value is in a row, and where its spelling is."""
    if added.items:
        spellings = {item: len(added.items) + at for at, item in enumerate(added.spellings_of)}
        return [(at, spellings.get(at, at)) for at in range(len(added.items))]
    following = [*columns[1:], None]
    asked = (at for at, name in enumerate(columns) if not at or name != SPELLED.format(columns[at - 1]))
    return [(at, at + (following[at] == SPELLED.format(columns[at]))) for at in asked]


def _cells(rows: Sequence[Sequence[Any]], shown: Sequence[tuple[int, int]]) -> list[list[Any]]:
    return [[_tidy(row[spelling]) for _, spelling in shown] for row in rows]


def _units_held(row: Sequence[Any], added: Companions) -> dict[int, list[str]]:
    return {at: found for (at, _), found in zip(reversed(added.units_of), reversed(row), strict=False) if found}


def _units(row: Sequence[Any], added: Companions, width: int) -> list[str | None]:
    held = _units_held(row, added)
    return [held[at][0] if at in added.in_own_unit and len(held.get(at, ())) == 1 else None for at in range(width)]


def _tidy(cell: Any) -> Any:
    """A sum such as 0.30000000000000004 owes its last digits to binary arithmetic, not to the data."""
    noisy = isinstance(cell, float) and re.search(r"\.\d*(?:0{6}|9{6})\d{1,5}$", repr(cell)) and len(repr(cell)) > 16
    return float(f"{cell:.12g}") if noisy and abs(cell) < 1e6 else float(f"{cell:.15g}") if noisy else cell


def _columns_of(view: View) -> str:
    return f"{quoted(view.name)} has: {listed(map(quoted, view.fields))}."


def _notes(
    views: Sequence[View], named: set[str], added: Companions, names: Sequence[str], rows: Sequence[Sequence[Any]]
) -> Iterator[str]:
    for at, (item, measure) in enumerate(added.units_of, -len(added.units_of)):
        within = next((row[at] for row in rows if len(row[at] or ()) > 1), None)
        across = {unit for row in rows for unit in row[at] or ()}
        unit_field = str(measure.field.unit_field)
        if within:
            yield f"{names[item]} mixes values in different units ({_some(within)}). Group by {quoted(unit_field)}."
        elif len(across) > 1:
            yield f"The rows of {names[item]} are in different units ({_some(across)}), given by {quoted(unit_field)}."
    measured = {(measure.view, measure.name) for _, measure in added.units_of}
    for view in views:
        if caption := view.table.info.caption:
            yield f"{quoted(view.name)} is headed: {caption}"
        for name, field in view.fields.items():
            if name.lower() not in named:
                continue
            column, written = quoted(name), quoted(WRITTEN.format(name))
            units = view.table.fields.get(field.unit_field or "")
            if units and units.distinct > 1 and (view, name) not in measured:
                yield f"{column} is in different units, given by {quoted(units.name)}. A figure may mix them."
            if field.ambiguity:
                yield f"{column} is text, so it sorts and compares letter by letter. {field.ambiguity}"
            elif view.table.has_words(field):
                count, example = view.table.words_in(field)
                yield (
                    f'{column} has {count} cell{"s" * (count > 1)} with no {field.kind}, such as "{example[:60]}", '
                    "which figures and comparisons leave out, and a result may give as NULL. "
                    f"{written} has each cell as text."
                )
            if view.table.merges_spellings(field):
                yield f"Some cells of {column} are written apart and are the same number. {written} has each as text."
            if len(view.offsets(field)) > 1:
                yield (
                    f"{column} is local time, written with different offsets ({_some(view.offsets(field))}). "
                    f"{quoted(UTC.format(name))} has the instants."
                )


def _some(units: Any) -> str:
    names = sorted(str(unit or "none") for unit in units)
    return ", ".join(names[:_UNITS_LISTED]) + (", …" if len(names) > _UNITS_LISTED else "")
