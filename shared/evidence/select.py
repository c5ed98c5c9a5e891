"""Chooses what a prompt shows of stored data: all of it if that fits, or else what matches, and a map."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from clearhead.core.types.evidence import Slice
from shared.data.database import Database
from shared.data.dataset import Dataset
from shared.evidence import tables
from shared.evidence.groups import Group, groups_of, log_entries
from shared.evidence.map import fitted_map
from shared.evidence.matches import Match, match_tables
from shared.evidence.passages import RankedPassage, openings, rank_passages
from shared.evidence.room import Cost, Room
from shared.evidence.whole import caveats, may_fit, whole_slice
from shared.profiles.schema import Profile
from shared.search.vectors import Meanings
from shared.text.question import Question

_LEAST_ROOM_TOKENS = 2000
_BESIDE_WHOLE_SHARE = 0.25
_MAP_SHARE = 0.15
"""Kept from the matches, so that the model at least learns the names of tables."""
_MAP_FACTOR = 1.5
"""A map is sent once, so it may take more than a turn's matches."""
_MAX_TABLES = 4
_MAX_DATED = 100
"""So many tables are searched for a date, since records that arrive in batches make many that are alike."""
_FEW_ROWS = 3
_SHORTEST_PASSAGE_TOKENS = 25


@dataclass(frozen=True)
class Search:
    """One question against all that a turn may see."""

    database: Database
    question: Question
    profile: Profile
    meanings: Meanings
    cost: Cost
    earlier: Sequence[Question] = ()
    """The questions before it, the newest first."""
    fresh: frozenset[str] = frozenset()
    """The keys of the data that came with the question."""

    def evidence(self, limit_tokens: int) -> list[Slice]:
        """The most needed first. `limit_tokens` is what the ceiling can spare, and the profile may allow less."""
        items, whole_tokens = self.database.items, self.profile.evidence.whole_tokens
        allowance = min(max(whole_tokens, _LEAST_ROOM_TOKENS), limit_tokens)
        whole_room, passages = Room(min(whole_tokens, limit_tokens), self.cost), list[RankedPassage]()
        may_all_fit = sum(ref.tokens for ref in items.values()) <= 3 * whole_room.left
        if not may_all_fit or len(wholes := self._wholes(items, replace(whole_room))) < len(items):
            passages = self._passages(allowance)
            fresh = [dataset for dataset, ref in items.items() if ref.key in self.fresh]
            matched = [*(one.view.dataset for one, _ in self._groups), *(one.dataset for one in passages[:3])]
            wholes = self._wholes([one for one in dict.fromkeys([*fresh, *matched]) if one in items], whole_room)
        spent = sum(map(self.cost, wholes.values()))

        for_matches = min(max(allowance - spent, int(_BESIDE_WHOLE_SHARE * allowance)), limit_tokens - spent)
        if any(view.dataset not in wholes for view in self.database.searched):
            for_matches = min(for_matches, int((1 - _MAP_SHARE) * (limit_tokens - spent)))
        passages = [one for one in passages if one.dataset not in wholes]
        room = Room(for_matches // 2 if passages else for_matches, self.cost)
        matches = list(self._of_tables(room, set(wholes)))
        texts = self._texts(passages, for_matches - sum(map(self.cost, matches)))
        found = [*wholes.values(), *matches, *texts]
        if found and len(wholes) < len(items) and (passed_over := len(self._matches) - _MAX_TABLES) > 0:
            note = f"{passed_over} more tables match the question, and were not looked into."
            found[0] = found[0].model_copy(update={"notes": (*found[0].notes, note)})

        # With no match, only the labels let a model see what the question's words may stand for.
        room = Room(min(limit_tokens - sum(map(self.cost, found)), int(_MAP_FACTOR * allowance)), self.cost)
        found += fitted_map(
            self.database, room, [one.view for one in self._matches], set(wholes), labels_first=not matches
        )
        return _with_caveats_once(found)

    def map(self, limit_tokens: int) -> list[Slice]:
        """For a model that writes SQL, and sees nothing else of the data."""
        return fitted_map(self.database, Room(limit_tokens, self.cost), [one.view for one in self._matches], set())

    @cached_property
    def _named(self) -> list[Match]:
        return match_tables(self.question, self.database.searched, self.profile.all_synonyms)

    @cached_property
    def _asked(self) -> Question:
        """A question with no word to search for, such as "And in 2018?", goes on with the last that had one."""
        question = self.question
        if (question.weights or question.dates) and not self._named:
            for one in (question, *self.earlier):
                if one.telling - {date.text for date in one.dates}:
                    return replace(one, dates=question.dates or one.dates)
        return question

    @cached_property
    def _matches(self) -> list[Match]:
        """A date alone names rows if only one table has dates."""
        views = self.database.searched
        is_follow_up = self._asked != self.question
        found = match_tables(self._asked, views, self.profile.all_synonyms) if is_follow_up else self._named
        dated = [view for view in views if view.table.time and not view.table.is_nested]
        dated = [view for view in dated if not view.dataset.is_shown_elsewhere(view.table)]
        return [Match(dated[0])] if not found and self.question.dates and len(dated) == 1 else found

    @cached_property
    def _groups(self) -> list[tuple[Match, list[Group]]]:
        """The narrowest group of each table comes first. Of tables that match alike, so do those with a named date."""
        dates = self._asked.dates
        found = [(match, groups_of(match, dates)) for match in self._matches[: _MAX_DATED if dates else _MAX_TABLES]]
        found.sort(key=lambda one: (one[0].rank, one[1][0].is_of_a_period), reverse=True)
        del found[_MAX_TABLES:]
        named = {term for match in self._matches for term in match.asked}
        logs = (log_entries(view, self._asked, named) for view in self.database.searched)
        return found + [(Match(group.view), [group]) for group in filter(None, logs)][:_MAX_TABLES]

    def _of_tables(self, room: Room, shown: set[Dataset]) -> Iterator[Slice]:
        """Table by table: the figures, and then the rows, which leave half of the room if another table follows."""
        crowded_out = set()
        for at, (match, groups) in enumerate(self._groups):
            if match.rank in crowded_out:  # alone beside the question, an older batch would pass for the answer
                continue
            is_shown, kept = match.view.dataset in shown, room.left // 2 if at < len(self._groups) - 1 else 0
            figures = [piece for group in groups for piece in tables.figures(match, group)]
            # A few rows that are named outright are needed more than figures over the rest of their series.
            first, last = ([], figures) if len(groups[0].rows) <= _FEW_ROWS else (figures, [])
            found = [one for piece in first for one in room.whole(piece)]
            # A stray row of a lesser table would pass for the answer.
            for number, piece in enumerate(() if at and first and not found else self._rows(at, is_shown=is_shown)):
                # If not one of the best rows fits, the prompt and the receipt must still say that there are some.
                is_best = at == number == 0 and not is_shown
                found += room.part(piece, room.left - kept) or [piece.first(0)] * is_best
            found += [one for piece in last for one in room.whole(piece)]
            if figures and not found:
                crowded_out.add(match.rank)
            caption = match.view.table.info.caption
            doubts = (*[f"{match.view.name} is headed: {caption}"] * bool(caption), *caveats(match.view.dataset))
            yield from (piece.model_copy(update={"caveats": doubts}) for piece in found)

    def _rows(self, at: int, *, is_shown: bool) -> Iterator[Slice]:
        (match, [group, *_]), (best, [narrowest, *_]) = self._groups[at], self._groups[0]
        if narrowest.is_of_a_period and match.rank == best.rank and not group.is_of_a_period:
            return iter(())  # those of other days would stand beside the ones that were asked for
        rows = tables.rows(match, group, self.database.views)
        # Even beside the whole table, a weak model takes a value from the row next to the one that is named.
        is_picked = len(group.rows) == 1 and match.view.table.info.rows > _FEW_ROWS
        return islice(rows, is_picked) if is_shown else rows

    def _wholes(self, datasets: Iterable[Dataset], room: Room) -> dict[Dataset, Slice]:
        found = {}
        for dataset in datasets:
            if may_fit(dataset, self.database.items[dataset], room.left):
                piece = whole_slice(self.database, dataset)
                as_rows = piece.model_copy(update={"verbatim": None}) if dataset.tables else None
                for fitting in room.whole(piece) or room.whole(as_rows):
                    found[dataset] = fitting
        return found

    def _passages(self, room_tokens: int) -> list[RankedPassage]:
        limit = self.profile.evidence.passages or room_tokens // _SHORTEST_PASSAGE_TOKENS
        found = rank_passages(self._asked, self.database.items, self.profile.all_synonyms, self.meanings, limit)
        return found if found or self._groups or not self.question.weights else openings(self.database.items, limit)

    def _texts(self, ranked: Sequence[RankedPassage], room_tokens: int) -> list[Slice]:
        def slices(chosen: Sequence[RankedPassage]) -> Iterator[Slice]:
            for dataset in dict.fromkeys(one.dataset for one in chosen):
                lines = [one.line for one in chosen if one.dataset is dataset]
                yield self.database.items[dataset].slice("text", lines, total=len(dataset.passages))

        counts = range(1, len(ranked) + 1)
        count = bisect_right(counts, room_tokens, key=lambda count: sum(map(self.cost, slices(ranked[:count]))))
        # Even the best passage may be too long. The prompt then says that it did not fit.
        return list(slices(ranked[: max(count, 1)]))


def _with_caveats_once(pieces: Iterable[Slice]) -> list[Slice]:
    found, told = [], set[tuple[str, str]]()
    for piece in pieces:
        new = tuple(caveat for caveat in piece.caveats if (piece.source, caveat) not in told)
        found.append(piece.model_copy(update={"caveats": new}))
        told.update((piece.source, caveat) for caveat in new)
    return found
