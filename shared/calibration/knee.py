"""Finds the longest prompt, or history, that a model still answers as well as a short one."""

import random
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Literal

from pydantic import Field

from clearhead.core.types.base import Value
from shared.calibration.scores import Score, chance_of_drop

MIN_SAMPLES = 5
SIGNIFICANCE = 0.05
_RESAMPLES = 400


class Point(Value):
    size: int
    score: Score


class Curve(Value):
    points: tuple[Point, ...]
    finding: Literal["knee found", "no knee found", "too few samples", "short prompts fail too"]
    knee: int | None = None
    knee_interval: tuple[int, int | None] | None = Field(None, description="95%. Null is past all that was tried.")
    p_value: float | None = Field(None, description="Of the drop past the knee, corrected for the choice of knee.")
    clear: bool = False


def find_knee(scores: Mapping[int, Score], holds: float) -> Curve:
    points = tuple(Point(size=size, score=scores[size]) for size in sorted(scores))
    if len(points) < 2 or min(point.score.total for point in points) < MIN_SAMPLES:
        return Curve(points=points, finding="too few samples")
    if not points[0].score.right:
        return Curve(points=points, finding="short prompts fail too")
    last, totals = len(points) - 1, [point.score.total for point in points]
    if (at := _last_holding([point.score.share for point in points], totals, holds)) == last:
        return Curve(points=points, finding="no knee found")
    within, past = (sum((point.score for point in side), Score()) for side in (points[: at + 1], points[at + 1 :]))
    # The split was picked by looking at the data, so the test pays for every split that could have been picked.
    p_value = min(chance_of_drop(within, past) * last, 1)
    low, high = _resampled(points, holds)
    return Curve(
        points=points,
        finding="knee found",
        knee=points[at].size,
        knee_interval=(points[min(low, at)].size, None if high == last else points[max(high, at)].size),
        p_value=float(f"{p_value:.3g}"),
        clear=p_value < SIGNIFICANCE,
    )


def _last_holding(shares: Sequence[float], totals: Sequence[int], holds: float) -> int:
    return max(at for at, share in enumerate(_never_rising(shares, totals)) if share >= holds * shares[0] - 1e-9)


def _never_rising(shares: Sequence[float], totals: Sequence[int]) -> list[float]:
    """Pools a length that did better with the shorter ones before it, so that one lucky length hides no drop."""
    pools: list[range] = []

    def share_of(pool: range) -> float:
        return fmean([shares[at] for at in pool], [totals[at] for at in pool])

    for at in range(len(shares)):
        pools.append(range(at, at + 1))
        while len(pools) > 1 and share_of(pools[-1]) > share_of(pools[-2]):
            pools[-2:] = [range(pools[-2].start, at + 1)]
    return [share_of(pool) for pool in pools for _ in pool]


def _resampled(points: Sequence[Point], holds: float) -> tuple[int, int]:
    """Each accuracy is drawn from its Jeffreys posterior, so that five of five is not taken for certainty."""
    chance = random.Random(0)
    counts = [(point.score.right + 0.5, point.score.total - point.score.right + 0.5) for point in points]
    totals = [point.score.total for point in points]
    draws = ([chance.betavariate(*pair) for pair in counts] for _ in range(_RESAMPLES))
    knees = sorted(_last_holding(shares, totals, holds) for shares in draws)
    return knees[_RESAMPLES // 40], knees[-1 - _RESAMPLES // 40]
