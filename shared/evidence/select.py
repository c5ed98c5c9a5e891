"""Chooses what a prompt shows of stored data: all of it if that fits, or else a map and what matches."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf

from shared.data.catalog import DataRef
from shared.data.database import Database
from shared.data.dataset import Dataset
from shared.evidence import map as mapping
from shared.evidence.matches import Match, match_tables
from shared.evidence.passages import Ranked, rank_passages
from shared.evidence.tables import TableEvidence
from shared.evidence.whole import may_fit, whole_slice
from shared.profiles.schema import Profile
from shared.search.vectors import Meanings
from shared.text.question import Question
from shared.types.evidence import Line, Slice

Cost = Callable[[Slice], int]
"""In tokens, as a prompt would write it."""

_LEAST_ROOM_TOKENS = 2000
_MAP_SHARE = 0.3
"""Kept for the map. A question that names no value may need the inventory most, so it keeps twice that."""
_FIGURES_SHARE = 0.6
_NARROWEST, _WIDER = slice(1), slice(1, None)
_BESIDE_WHOLE_SHARE = 0.25
_SHORTEST_PASSAGE_TOKENS = 25


@dataclass
class _Room:
    left: int
    cost: Cost

    def whole(self, piece: Slice | None, most: float = inf) -> list[Slice]:
        if piece is None or (tokens := self.cost(piece)) > min(self.left, most):
            return []
        self.left -= tokens
        return [piece]

    def part(self, piece: Slice | None, most: float = inf) -> list[Slice]:
        """As many of its first lines as fit."""
        if piece is None or not piece.lines:
            return []
        if found := self.whole(piece, most):
            return found
        counts = range(1, len(piece.lines))
        count = bisect_right(counts, min(self.left, most), key=lambda count: self.cost(piece.first(count)))
        return self.whole(piece.first(count)) if count else []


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
        items, whole_tokens = self.database.items, min(self.profile.evidence.whole_tokens, limit_tokens)
        room = _Room(min(max(whole_tokens, _LEAST_ROOM_TOKENS), limit_tokens), self.cost)
        tables = self._tables()
        if sum(ref.tokens for ref in items.values()) <= 3 * whole_tokens:
            allowed = _Room(whole_tokens, self.cost)
            if len(wholes := self._wholes(items, allowed)) == len(items):
                room.left = max(room.left - whole_tokens + allowed.left, int(_BESIDE_WHOLE_SHARE * room.left))
                maps = self._map(room, tables, set(items), 0.5 * room.left)
                return _once(
                    [*wholes, *self._figures(tables, _NARROWEST, room), *self._figures(tables, _WIDER, room), *maps]
                )
        return self._parts(tables, room, whole_tokens)

    def map(self, limit_tokens: int) -> list[Slice]:
        return self._map(_Room(limit_tokens, self.cost), self._tables(), set(), limit_tokens)

    def _parts(self, tables: list[TableEvidence], room: _Room, whole_tokens: int) -> list[Slice]:
        items, total = self.database.items, room.left
        passages = self._passages(total)
        map_share = _MAP_SHARE * (1 if any(hit.stands for one in tables for hit in one.match.values) else 2)
        wanted_map = sum(map(self.cost, self._map(_Room(total, self.cost), tables, set(), map_share * total)))

        # Data that came with the question has first claim. Other matched items leave room for the map and the figures.
        fresh = [dataset for dataset, ref in items.items() if ref.key in self.fresh]
        allowed = _Room(whole_tokens, self.cost)
        wholes = self._wholes(fresh, allowed)
        room.left = max(total - whole_tokens + allowed.left, int(_BESIDE_WHOLE_SHARE * total))
        kept_for_map = min(wanted_map, int((_MAP_SHARE if passages else map_share) * room.left))
        room.left -= kept_for_map
        figures = self._figures(tables, _NARROWEST, room, _FIGURES_SHARE * room.left)
        matched = [*(one.view.dataset for one in tables), *(one.dataset for one in passages[:3])]
        matched = [dataset for dataset in dict.fromkeys(matched) if dataset in items and dataset not in fresh]
        wholes += self._wholes(matched, room, min(allowed.left, room.left))
        shown = {dataset for dataset, ref in items.items() if any(piece.dataset_id == ref.key for piece in wholes)}

        passages = [one for one in passages if one.dataset not in shown]
        listed = [one for one in tables if one.view.dataset not in shown and one.view.dataset.catalog.read_as != "text"]
        kept_for_text = room.left // 2 if passages else 0
        room.left -= kept_for_text
        rows = self._rows(listed[:1], room, (0.8 if len(listed) > 1 else 0.9) * room.left, figures)
        figures += self._figures(tables, _WIDER, room)
        rows += self._rows(listed[1:], room, room.left, [*figures, *rows])
        room.left += kept_for_text
        texts = self._texts(passages or self._openings(fresh or ([] if tables or wholes else list(items)), shown), room)
        room.left += kept_for_map
        maps = self._map(room, tables, shown, room.left)
        rest = [dataset for dataset in items if dataset not in shown and dataset not in matched]
        if not (figures or rows or passages) and self.question.weights:  # what no word found may be what is meant
            wholes += self._wholes([one for one in reversed(rest) if one.tables], room, min(allowed.left, room.left))
        return _once([*wholes, *figures, *rows, *texts, *maps])

    def _tables(self) -> list[TableEvidence]:
        """A question that names no value goes on with the values that the last one to name any had named."""
        views, question = self.database.searched, self.question
        own = self._match(question)
        found = [TableEvidence.of(match, question) for match in own]
        if views and (question.weights or question.dates) and not any(hit.stands for one in own for hit in one.values):
            found = self._inherited(found)
        if not found and question.dates:
            dated = (
                TableEvidence.of(Match(view), question)
                for view in views
                if view.table.time and not view.table.time.inherited
            )
            found = [replace(one, groups=one.groups[:-1]) for one in dated if len(one.groups) > 1][:4]
        tops = [view for view in views if view.table.info.parent is None or view.table.info.subset]
        if not found and len(tops) == 1 and question.telling and tops[0].dataset.catalog.read_as != "text":
            found = [TableEvidence.of(Match(tops[0]), question)]
        return found

    def _inherited(self, own: list[TableEvidence]) -> list[TableEvidence]:
        question, fallback = self.question, None
        for before in self.earlier:
            matches = self._match(before, by_meaning=False)
            fallback = fallback or ((before, matches) if matches else None)
            if any(match.values for match in matches):
                break
        else:
            if own or fallback is None:
                return own
            before, matches = fallback
        asked = replace(question, dates=question.dates or before.dates)
        named = {one.view: [hit for hit in one.match.hits if hit.value is None] for one in own}
        inherited = [
            TableEvidence.of(Match(match.view, [*named.get(match.view, ()), *match.hits], match.entries), asked)
            for match in matches[:2]
        ]
        leads = [one for one in own if one.match.is_named or one.match.values or one.match.entries]
        about_a_record = [one for one in inherited if one.groups and one.groups[0].identifies and one.view in named]
        return [*about_a_record, *leads, *(one for one in inherited if one not in about_a_record)]

    def _match(self, question: Question, *, by_meaning: bool = True) -> list[Match]:
        meanings = self.meanings if by_meaning else Meanings(None)
        return match_tables(question, self.database.searched, self.profile.all_synonyms, meanings)

    def _wholes(self, datasets: Iterable[Dataset], room: _Room, most: int | None = None) -> list[Slice]:
        found: list[Slice] = []
        floor = 0 if most is None else room.left - most
        for dataset in datasets:
            if may_fit(dataset, ref := self.database.items[dataset], room.left - floor):
                piece = whole_slice(self.database.vault, dataset, ref)
                as_rows = piece.model_copy(update={"verbatim": None}) if dataset.tables else None
                found += room.whole(piece, room.left - floor) or room.whole(as_rows, room.left - floor)
        return found

    def _figures(self, tables: Sequence[TableEvidence], groups: slice, room: _Room, most: float = inf) -> list[Slice]:
        floor, found = room.left - most, list[Slice]()
        for table in tables:
            if groups == _NARROWEST:
                found += room.part(table.entries(), (room.left - floor) / (2 if table.match.values else 1))
            for piece in table.figures(groups):
                found += room.whole(piece, room.left - floor) if found else room.part(piece, room.left - floor)
        return found

    def _rows(self, tables: Sequence[TableEvidence], room: _Room, most: float, figures: Sequence[Slice]) -> list[Slice]:
        floor, found = room.left - most, list[Slice]()
        for at, table in enumerate(tables):
            share = (room.left - floor) * (0.6 if at < len(tables) - 1 else 1)
            fitting = None
            for fitting in table.row_choices(int(share)):
                if self.cost(fitting) <= share:
                    break
            if fitting and fitting not in (*figures, *found):
                found += room.part(fitting, share)
            for piece in table.nested(self.database.views, int(share)):
                found += room.part(piece, room.left - floor)
        return found

    def _passages(self, room_tokens: int) -> list[Ranked]:
        limit = self.profile.evidence.passages or room_tokens // _SHORTEST_PASSAGE_TOKENS
        earlier = next(iter(self.earlier), None)
        return rank_passages(
            self.question, earlier, self.database.items, self.profile.all_synonyms, self.meanings, limit
        )

    def _openings(self, datasets: Sequence[Dataset], shown: set[Dataset]) -> list[Ranked]:
        """Where nothing matches, as for "Summarize it", a text is shown from its start."""
        texts = [
            one for one in datasets if one.catalog.read_as == "text" and one not in shown and self.question.weights
        ]
        return [Ranked(one, one.passage(n)) for n in range(100) for one in texts[-3:] if n < len(one.passages)]

    def _texts(self, ranked: Sequence[Ranked], room: _Room) -> list[Slice]:
        def slices(chosen: Sequence[Ranked]) -> Iterator[Slice]:
            for dataset in dict.fromkeys(one.dataset for one in chosen):
                lines = [one.line for one in chosen if one.dataset is dataset]
                yield self.database.items[dataset].slice("text", lines, total=len(dataset.passages))

        def cost(count: int) -> int:
            return sum(map(self.cost, slices(ranked[:count])))

        count = bisect_right(range(1, len(ranked) + 1), room.left, key=cost)
        room.left -= cost(count)
        # Even the best passage may be too long. The compiler then says that it did not fit.
        return list(slices(ranked[: max(count, 1)]))

    def _map(self, room: _Room, tables: Sequence[TableEvidence], shown: set[Dataset], most: float) -> list[Slice]:
        """Names and sizes, the matched tables' columns, the inventory, and then the other tables' columns."""
        items, floor = self.database.items, room.left - most
        matched = [one.view for one in tables]
        views = sorted(self.database.searched, key=lambda view: (view not in matched, mapping.is_nested(view)))
        texts = [(d, ref) for d, ref in list(items.items())[::-1] if d not in shown and d.catalog.read_as == "text"]

        def listing(detailed: int) -> Slice:
            lines = [mapping.table_line(view, views, columns=at < detailed) for at, view in enumerate(views)]
            return _joint("map", [*lines, *(mapping.text_line(*text) for text in texts)], ())

        def most_detailed(tokens: float) -> int:
            return bisect_right(range(1, min(len(views), 100) + 1), tokens, key=lambda count: self.cost(listing(count)))

        hidden = [view for view in views if view.dataset not in shown]
        labels, others = mapping.inventory(hidden)
        least = min(most_detailed(0.6 * most), max(len(matched), 3))
        spare = _Room(int(most - min(self.cost(listing(least)), 0.6 * most)), self.cost)
        inventories = self._inventory(labels, others, [view.ref for view in hidden], spare)
        for text in texts[:3]:
            inventories += spare.part(mapping.outline(*text), min(spare.left, most / 3) / min(len(texts), 3))
        room.left -= sum(map(self.cost, inventories))
        # The best table's columns matter more than the names of the last.
        detailed = max(most_detailed(room.left - floor), int(self.cost(listing(1).first(1)) <= (room.left - floor) / 2))
        return [*room.part(listing(detailed), room.left - floor), *inventories]

    def _inventory(self, labels: list[Line], others: list[Line], refs: list[DataRef], room: _Room) -> list[Slice]:
        """Labels lose their counts and dates before any label goes."""
        most = room.left // 2
        if self.cost(_joint("inventory", labels[:most], refs)) > room.left:
            labels = list(map(mapping.without_figures, labels))
        return room.part(_joint("inventory", [*labels, *others], refs).first(most))


def _joint(kind: str, lines: Sequence[Line], refs: Iterable[DataRef]) -> Slice:
    keys = tuple(dict.fromkeys(key for ref in refs for key in ref.item_keys))
    return Slice.model_validate(
        {"source": kind, "ref": kind, "heading": "", "kind": kind, "lines": lines, "pooled_ids": keys}
    )


def _once(pieces: Iterable[Slice]) -> list[Slice]:
    """Two matches may lead to the same rows, and every slice of an item comes with its caveats."""
    found: dict[tuple[str, str, str], Slice] = {}
    told: set[tuple[str, str]] = set()
    for piece in pieces:
        new = tuple(caveat for caveat in piece.caveats if (piece.source, caveat) not in told)
        found.setdefault((piece.kind, piece.ref, piece.heading), piece.model_copy(update={"caveats": new}))
        told.update((piece.source, caveat) for caveat in new)
    return list(found.values())
