"""Figures over a group of rows. Each digest says exactly which rows it covers, and none is worded as an answer."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clearhead.core.types.evidence import Line, Reading, Slice, Statistic
from shared.data.catalog import Field
from shared.data.query.aggregates import CLOCKS
from shared.data.sql.engine import exact_sum, fetch, quoted
from shared.data.totals import possible_totals
from shared.evidence.groups import Condition, Group, one_of
from shared.evidence.rows import cut, is_private, plain_number, row_lines, title_of

_MAX_MEASURES, _MAX_SERIES = 3, 8
_PICKS: tuple[Statistic, ...] = ("latest", "previous", "first", "lowest", "highest")
_FIGURES = {
    "numbers": "count(number)",
    "dated": "count(moment)",
    "moments": "count(DISTINCT moment)",
    "sum": exact_sum("number"),
    "wordy": "max(row) FILTER (number IS NULL)",
    "latest": "max(row) FILTER (moment = closing)",
    "latest ties": "count(*) FILTER (moment = closing)",
    "previous": "arg_max(row, moment) FILTER (moment < closing)",
    "first": "min(row) FILTER (moment = opening)",
    "first ties": "count(*) FILTER (moment = opening)",
    "lowest": "min(row) FILTER (number = least)",
    "lowest ties": "count(*) FILTER (number = least)",
    "highest": "min(row) FILTER (number = most)",
    "highest ties": "count(*) FILTER (number = most)",
}
_ENDS = "SELECT min(number) AS least, max(number) AS most, min(moment) AS opening, max(moment) AS closing FROM cells"


def digests(group: Group, named: Sequence[Field]) -> Iterator[Slice]:
    """One for each series in the named columns of numbers, or else in the one that the table is about."""
    table = group.view.table
    measures = [column for column in table.used_as("measure") if not column.inherited]
    chosen = [one for one in named if one in measures] or [one for one in measures if table.is_nameless(one)]
    if not chosen and len(measures) == 1 and group.conditions and table.info.parent is None:
        chosen = measures
    for measure in chosen[:_MAX_MEASURES]:
        for series in _series(group, measure):
            yield from _readings(series, measure)


def count_of(group: Group) -> Slice:
    table = group.view.table
    name = " ".join([table.title, *(str(value) for one in group.conditions for value in one.values)])
    line = Line(ref=table.ref(), readings=(Reading(label=name, value=str(len(group.rows)), statistic="count"),))
    return group.view.ref.slice("digest", [line], ref=table.ref(), heading=f"Computed on {group.describe()}")


def _series(group: Group, measure: Field) -> list[Group]:
    """Rows with another unit are another series, and so are readings of another thing."""
    view, table = group.view, group.view.table
    is_by_label = table.time and any(one.column == table.label for one in group.conditions)
    label = table.label if is_by_label or table.is_nameless(measure) else None
    splits = [column for column in (label, table.fields.get(measure.unit_field or "")) if column]
    is_filled = np.asarray(table.values[measure.name].is_valid())
    if not len(rows := group.rows[is_filled[group.rows]]):
        return []
    cells = pa.table({one.name: table.values[one.name].take(rows) for one in splits})
    kinds = cells.group_by(cells.column_names, use_threads=False).aggregate([]).to_pylist() if splits else [{}]
    found = []
    for kind in kinds if len(kinds) <= _MAX_SERIES else ():
        own = [one_of(view, column, [kind[column.name]]) for column in splits]
        own += [one for one in group.conditions if one.column not in splits]
        if not is_filled[Group(view, tuple(own)).rows].all():
            own.append(Condition(measure, "is filled", np.flatnonzero(is_filled)))
        found.append(Group(view, tuple(own)))
    return found


def _readings(series: Group, measure: Field) -> list[Slice]:
    """Two if only some of the rows may be totals: without those, and with them."""
    totals = possible_totals(series.view.table)
    if totals is None or not 0 < totals.rows[series.rows].sum() < len(series.rows):
        return [_digest(series, measure)]
    others = Condition(measure, "is not in a row that may be a total", np.flatnonzero(~totals.rows))
    return [
        _digest(Group(series.view, (*series.conditions, others)), measure, totals.note),
        _digest(series, measure, f"These figures include what may be a total. {totals.note}"),
    ]


def _digest(series: Group, measure: Field, *remarks: str) -> Slice:
    view, table, count = series.view, series.view.table, len(series.rows)
    figures = table.remembered(("figures", series.describe(), measure.name), lambda: _figures(series, measure))
    mixed = [
        column
        for column in (table.label, table.owner)
        if column and pc.count_distinct(table.values[column.name].take(series.rows)).as_py() > 1
    ]
    names = [str(value) for one in series.conditions if one.column.use != "unit" for value in one.values]
    name = " ".join([*names, title_of(table, measure)]).strip() or table.short_name(measure)
    beside = [one for one in dict.fromkeys([*mixed, table.key, table.clock]) if one and not is_private(table, one)]
    # Readings of several things, or at one moment, do not follow one another.
    has_previous = not mixed and figures["moments"] == figures["dated"]
    lines, unit = [], None
    for statistic in _PICKS[:1] if count == figures["dated"] == 1 else _PICKS:
        if (row := figures[statistic]) is not None and (has_previous or statistic != "previous"):
            cell, *others = next(row_lines(table, [row], [measure, *beside], longest=100)).readings
            if (ties := figures.get(f"{statistic} ties", 1)) > 1:
                others.append(Reading(label=f"{name} tied rows", value=str(ties), column="rows tied for this"))
            picked, unit = cell.model_copy(update={"label": name, "statistic": statistic}), cell.unit
            lines.append(Line(ref=table.ref(row), readings=(picked, *others)))
    computed = [Reading(label=name, value=str(count), statistic="count")]
    if figures["numbers"] > 1 and math.isfinite(total := figures["sum"]):
        computed.append(Reading(label=name, value=_rounded(total / figures["numbers"]), unit=unit, statistic="mean"))
        if not table.is_nameless(measure) and unit != "%":  # readings and percentages do not add up to anything
            computed.append(Reading(label=name, value=plain_number(float(f"{total:.15g}")), unit=unit, statistic="sum"))
    lines = [*(Line(ref=table.ref(), readings=(one,)) for one in computed), *lines]
    notes = [f"These rows have more than one {quoted(view.column(column))}." for column in mixed]
    if wordy := count - figures["numbers"]:
        example = cut(str(table.cell(measure, figures["wordy"])), 40)
        notes.append(f'Lowest, highest, mean and sum leave out {wordy} cells with no number, such as "{example}".')
    if table.time and (undated := count - figures["dated"]):
        notes.append(f"First and latest leave out {undated} rows with no date.")
    heading = f"Computed on {quoted(view.column(measure))} in {series.describe()}"
    return view.ref.slice("digest", lines, ref=table.ref(), heading=heading, notes=[*remarks, *notes])


def _figures(series: Group, measure: Field) -> dict[str, Any]:
    table, rows = series.view.table, pa.array(series.rows)
    columns = {"row": rows, "number": table.order(measure.name).take(rows).cast(pa.float64(), safe=False)}
    moment = "CAST(NULL AS DOUBLE)"
    if table.time:
        columns["time"] = table.order(table.time.name).take(rows)
        moment = "epoch(time)" if table.time.kind == "date" else "time"
    if table.clock:
        columns["clock"] = table.values[table.clock.name].take(rows)
        moment += f" + coalesce(epoch(CAST(try_strptime(clock, {CLOCKS}) AS TIME)), 0)"
    cells = f"WITH cells AS (SELECT row, number, {moment} AS moment FROM data)"
    [found] = fetch(f"{cells} SELECT {', '.join(_FIGURES.values())} FROM cells, ({_ENDS})", columns)
    return dict(zip(_FIGURES, found, strict=True))


def _rounded(number: float) -> str:
    """At least two decimals and three significant digits."""
    return f"{number:.{max(2, 2 - math.floor(math.log10(abs(number or 1))))}f}"
