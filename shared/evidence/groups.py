"""Narrows a table's rows by named values and periods, and a log's by words. Each group says which rows it has."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clearhead.core.text.dates import DateMention
from clearhead.core.text.periods import Period
from clearhead.core.text.terms import stems, words
from shared.data.catalog import Field
from shared.data.sql.engine import quoted
from shared.data.sql.views import View
from shared.evidence.matches import Match
from shared.search.term_index import Ids, bm25
from shared.text.question import Question

_MAX_PERIODS = 3


@dataclass(frozen=True, eq=False)
class Condition:
    column: Field
    test: str
    """In words, as in `is "fog"`."""
    rows: Ids
    values: tuple[object, ...] = ()
    is_period: bool = False


@dataclass(frozen=True)
class Group:
    view: View
    conditions: tuple[Condition, ...] = ()

    @cached_property
    def rows(self) -> Ids:
        each = sorted((one.rows for one in self.conditions), key=len) or [np.arange(self.view.table.info.rows)]
        return reduce(lambda rows, more: rows[np.isin(rows, more)], each)

    @property
    def is_of_a_period(self) -> bool:
        return any(one.is_period for one in self.conditions)

    def describe(self) -> str:
        count = len(self.rows)
        rows = f"{'the' if self.conditions or count == 1 else 'all'} {count} row{'s' * (count != 1)}"
        where = " and ".join(f"{quoted(self.view.column(one.column))} {one.test}" for one in self.conditions)
        return f"{rows} of {quoted(self.view.name)}" + (f" where {where}" if where else "")


def groups_of(match: Match, dates: Sequence[DateMention]) -> list[Group]:
    """The named values in each named period, and then at any time, since "before" and "since" are not read."""
    view, kept = match.view, tuple[Condition, ...]()
    for column in dict.fromkeys(one.column for one in match.values):
        condition = one_of(view, column, [one.value for one in match.values if one.column == column])
        if len(Group(view, (*kept, condition)).rows):
            kept += (condition,)
    groups = [Group(view, (*kept, period)) for period in _periods(match, dates)]
    groups = [group for group in groups if len(group.rows)]
    widest = Group(view, kept)
    return groups if groups and len(groups[0].rows) == len(widest.rows) else [*groups, widest]


def one_of(view: View, column: Field, values: Sequence[object]) -> Condition:
    """None stands for an empty cell."""
    cells = view.table.values[column.name]
    listed = " or ".join("empty" if value is None else f'"{value}"' for value in values)
    key = ("one of", column.name, *values)
    rows = view.table.remembered(key, lambda: _rows(pc.is_in(cells, pa.array(values, cells.type))))
    return Condition(column, f"is ({listed})" if len(values) > 1 else f"is {listed}", rows, tuple(values))


def log_entries(view: View, question: Question, named: set[str]) -> Group | None:
    """The best entry says which words are sought, and all that have those are taken, so that their count is exact."""
    table, lexicon = view.table, view.dataset.lexicon
    column, said = next(filter(table.is_whole_row, table.info.fields), None), words(question.text)
    sought = {term: word for word, term in zip(said, stems(said), strict=True) if term in question.telling - named}
    if column is None or view.dataset.catalog.read_as != "log" or table is not view.dataset.tables[0]:
        return None
    are_lines = view.dataset.running_text & (lexicon.tables == 0) & (lexicon.fields == table.info.fields.index(column))
    if not (scores := bm25([lexicon.index], dict.fromkeys(sought, 1.0), are_lines)).any():
        return None
    holders = {word: lexicon.index.texts_with(term) for term, word in sought.items()}
    holders = {word: entries for word, entries in holders.items() if scores.argmax() in entries}
    entries, cells = reduce(np.intersect1d, holders.values()), table.values[column.name]
    rows = _rows(pc.is_in(cells, cells.take(lexicon.rows[entries[are_lines[entries]]])))
    test = "has " + " and ".join(f'"{word}"' for word in holders) + " (with any ending)"
    return Group(view, (Condition(column, test, rows),))


def _periods(match: Match, dates: Sequence[DateMention]) -> Iterator[Condition]:
    """Several dates may be the ends of one period, so that comes first."""
    table = match.view.table
    column = next((one for one in match.columns if one.kind == "date"), table.time)
    periods = [period for one in dates for period in one.periods]
    if len(periods) == len(dates) > 1 and not any(period.yearless for period in periods):
        periods.insert(0, Period(min(one.first for one in periods), max(one.last for one in periods)))
    if column is None:
        return
    for period in list(dict.fromkeys(periods))[:_MAX_PERIODS]:
        start, end = 5 * period.yearless, 10 if column.kind == "date" or period.yearless else 4
        first, last = period.first.isoformat()[start:end], period.last.isoformat()[start:end]
        # A month alone stands for its first day.
        days = pc.binary_join_element_wise(table.values[column.name].cast(pa.string()), "-01", "")
        days = pc.utf8_slice_codeunits(days, start, end)
        within = pc.and_(pc.greater_equal(days, first), pc.less_equal(days, last))
        test = (f"is {first}" if first == last else f"is from {first} to {last}") + " of any year" * period.yearless
        yield Condition(column, test, _rows(pc.and_(within, table.order(column.name).is_valid())), is_period=True)


def _rows(mask: pa.Array) -> Ids:
    return np.asarray(pc.indices_nonzero(mask), np.int64)
