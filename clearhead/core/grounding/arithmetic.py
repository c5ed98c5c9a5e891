"""Finds how a value follows from others. The search is small, and counts how much of it chance would pass."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import combinations, permutations
from typing import NamedTuple

from clearhead.core.grounding.claims import SMALL, Claim
from clearhead.core.text.periods import Period, add_months, covers, days_between
from clearhead.core.text.units import DAYS, PERCENT, Unit, agree, conversions, is_percent

_PAIRED = 6
"""Only this many of the nearest operands are combined with each other."""
_ADDED = 40
_DAYS_A_MONTH = 30.4375
_VIEWS = range(3)


class Operand(NamedTuple):
    text: str
    sizes: tuple[float, float, float]
    """As the answer rounds it, as the source has it, and in the source's other scale: a model may work from any."""
    unit: Unit | None
    ref: str | None
    """None if it is not itself verified."""
    place: int
    period: Period | None = None
    """Set for a date."""
    formula: str = ""
    """Set if it was itself worked out."""
    column: frozenset[str] | None = None


class Result(NamedTuple):
    size: float
    formula: str
    """With {} for each operand."""
    operands: Sequence[Operand]

    @property
    def written(self) -> str:
        return self.formula.format(*(one.text for one in self.operands))


class Search:
    """The results that were tried for one claim. Each further one makes a match more likely to be chance."""

    def __init__(self, claim: Claim, tries_means: bool) -> None:
        self._claim, self._said, self._tries_means = claim, claim.amount, tries_means
        self._tried: list[Result] = []

    def among(self, results: Iterable[Result]) -> Result | None:
        """One that gives the claim's number, from verified operands if there is such."""
        self._tried += (found := list(results))
        matching = (one for one in found if self._said.is_rounding_of(one.size) or self._is_whole_part(one))
        return max(matching, key=lambda one: all(operand.ref for operand in one.operands), default=None)

    def _is_whole_part(self, result: Result) -> bool:
        """An age, or "over 3 years", is not rounded up."""
        return bool(result.operands[0].period) and self._said.step == 1 and int(result.size) == self._said.size

    @property
    def chance(self) -> float:
        return self._said.chance_among(one.size for one in self._tried)

    @property
    def nearest(self) -> Result | None:
        """What the answer most likely meant to work out, to one more digit than it gives."""
        size, digit = abs(self._said.size), self._said.step / 10
        plain = (one for one in self._tried if len({(own.unit, bool(own.ref)) for own in one.operands}) == 1)
        close = [one for one in plain if one.operands[1:] and abs(abs(one.size) - size) < size / 4]
        found = min(close, key=lambda one: (-len(one.operands), abs(abs(one.size) - size)), default=None)
        return found and found._replace(size=round(found.size / digit) * digit)

    def simple(self, operands: Sequence[Operand]) -> Iterator[Result]:
        """One step: a conversion, sum, difference, mean, product, ratio, share, change or span of dates."""
        numbers = self._nearest([one for one in operands if not one.period], _ADDED)
        paired = self._nearest(numbers, _PAIRED)
        for view in _VIEWS:
            alike = self._alike(numbers, view)
            # A quoted value is not simply repeated, or else it could be under any name.
            for one in (one for one in alike if one.formula or not agree(one.unit, self._said.unit)):
                ways = conversions(one.unit, self._said.unit)
                yield from (Result(one.sizes[view] * factor + offset, "{}", [one]) for factor, offset in ways)
            for a, b in combinations([one for one in paired if one in alike], 2):
                yield Result(abs(alike[a] - alike[b]), "{} - {}", [a, b] if alike[a] > alike[b] else [b, a])
                yield from self._totals({a: alike[a], b: alike[b]})
            for run in self._runs(list(alike)):
                yield from self._totals({one: alike[one] for one in run})
            for a, b in permutations([one for one in paired if one.sizes[view]], 2):
                yield from self._shares(a, b, view) if is_percent(self._said.unit) else self._products(a, b, view)
        if self._said.unit or self._claim.mention.noun == "night":
            for a, b in combinations(self._nearest([one for one in operands if one.period], _PAIRED), 2):
                days = days_between(a.period, b.period) if a.period and b.period else 0
                yield from (Result(days * size, "{} to {}", [a, b]) for size, _ in conversions(DAYS, self._said.unit))

    def compound(self, operands: Sequence[Operand]) -> Iterator[Result]:
        """Two steps, with the one between left unsaid."""
        paired = self._nearest([one for one in operands if not one.period], _PAIRED)
        alike = self._alike(paired, 1)
        for a, b in combinations(paired, 2):
            x, y = a.sizes[1], b.sizes[1]
            for c, z in ((c, c.sizes[1]) for c in paired if c not in (a, b)):
                sizes = [x + y - z] if {a, b, c} <= alike.keys() else []
                sizes += [(x + y) * z, (x - y) * z] if {a, b} <= alike.keys() and not c.unit else []
                sizes += [100 * (x + y) / z] if is_percent(self._said.unit) and a.unit == b.unit == c.unit and z else []
                yield from (Result(size, "", [a, b, c]) for size in sizes)
            if is_percent(self._said.unit) and a.unit == b.unit and x + y and not (a.formula or b.formula):
                yield from (Result(100 * part / (x + y), "", [a, b]) for part in (x, y))
        yield from (Result(100 - size, "", [one]) for one, size in alike.items() if is_percent(one.unit))

    def totals(self, operands: Sequence[Operand]) -> Iterator[Result]:
        """Of all of these, such as a whole column."""
        for view in _VIEWS[1:]:
            yield from self._totals(alike) if len(alike := self._alike(operands, view)) > 1 else ()

    def shifted_date(self, operands: Sequence[Operand]) -> Result | None:
        """A date that is a stated length of time from another."""
        for start, length in permutations(self._nearest(operands, _PAIRED), 2):
            if not (start.period and length.unit and length.unit.is_duration):
                continue
            first, is_months = start.period.first, bool(length.unit.of & {"mo", "yr"})
            days = length.sizes[0] * max(conversions(length.unit, DAYS), default=(0, 0))[0]
            for sign, formula in ((1, "{} + {}"), (-1, "{} - {}")):
                with suppress(ValueError, OverflowError):
                    moved = add_months(first, sign * round(days / _DAYS_A_MONTH))
                    day = moved if is_months else first + timedelta(sign * days)
                    period = Period(day, day, start.period.yearless)
                    if any(covers(said, period) for said in self._claim.mention.periods):
                        return Result(0, formula, [start, length])
        return None

    def _nearest(self, operands: Sequence[Operand], count: int) -> list[Operand]:
        nearest = sorted(operands, key=lambda one: abs(one.place - self._claim.mention.start))[:count]
        return sorted(nearest, key=lambda one: one.place)

    def _alike(self, operands: Sequence[Operand], view: int) -> dict[Operand, float]:
        """Those that measure what the claim does, each in the claim's unit."""
        unit, found = self._said.unit, {}
        for one in operands:
            is_count = not one.unit and one.sizes[0] in range(SMALL + 1)
            is_other_kind = unit and (is_count or is_percent(unit) != is_percent(one.unit))
            if not is_other_kind and (ways := conversions(one.unit, unit)):
                found[one] = one.sizes[view] * min(ways)[0]
        return found

    def _runs(self, operands: Sequence[Operand]) -> Iterator[Sequence[Operand]]:
        """What may be added up: all of them, or those on one side of the claim, of all columns or of one."""
        start, columns = self._claim.mention.start, dict.fromkeys(one.column for one in operands)
        for own in (operands, *([one for one in operands if one.column == column] for column in columns)):
            before, after = [one for one in own if one.place < start], [one for one in own if one.place > start]
            runs = [own, before, after, *(run for size in range(3, _PAIRED) for run in (before[-size:], after[:size]))]
            yield from (run for run in dict.fromkeys(map(tuple, runs)) if len(run) > 2)

    def _totals(self, sizes: dict[Operand, float]) -> Iterator[Result]:
        total, formula = sum(sizes.values()), " + ".join(["{}"] * len(sizes))
        yield Result(total, formula, list(sizes))
        if self._tries_means:
            yield Result(total / len(sizes), f"({formula}) / {len(sizes)}", list(sizes))

    def _shares(self, a: Operand, b: Operand, view: int) -> Iterator[Result]:
        """A rise is measured from the lower value, and a fall from the higher, whether or not its size is stated."""
        direction, whole = self._claim.direction, 100 * min(conversions(PERCENT, self._said.unit), default=(0, 0))[0]
        for factor, _ in conversions(b.unit, a.unit) if is_percent(a.unit) == is_percent(b.unit) else ():
            x, y = a.sizes[view], b.sizes[view] * factor
            if not (direction and " - " in a.formula and b.text in a.formula):
                yield Result(whole * x / y, "{} / {}", [a, b])
            if (x - y) * direction >= 0 or min(x, y) < 0:
                yield Result(whole * (x - y) / y, "({0} - {1}) / {1}", [a, b])

    def _products(self, a: Operand, b: Operand, view: int) -> Iterator[Result]:
        if is_percent(a.unit) or a.text in b.formula:
            return
        size, y = self._alike([a], view).get(a), b.sizes[view] / (100 if is_percent(b.unit) else 1)
        ways = set() if is_percent(b.unit) else conversions(b.unit, a.unit)
        if not self._said.unit or not (ways or size):  # a ratio, or a rate in a unit of its own
            yield Result(a.sizes[view] / (y * min(ways, default=(1, 0))[0]), "{} / {}", [a, b])
        if size and (not b.unit or not ways):
            yield Result(size * y, "{} × {}", [a, b])
            yield Result(size / y, "{} / {}", [a, b])
        if size and is_percent(b.unit):
            is_fall = self._claim.direction < 0
            yield Result(size * (1 - y if is_fall else 1 + y), "{} - {}" if is_fall else "{} + {}", [a, b])
