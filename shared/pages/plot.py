"""Draws line charts of shares as SVG: panels side by side, over one legend."""

import math
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import count
from typing import Literal

Point = tuple[float, float]

_WIDTH, _HEIGHT = 960, 320
_TOP, _BOTTOM, _LEFT, _RIGHT = 30, 245, 58, 26
_CHAR_WIDTH = 7
_DOTTED_UNDER = 40
_INK, _GRID = "#1f2328", "#e6e9ed"


@dataclass(frozen=True)
class Mark:
    """An `area` is the outline through its points. `flags` are points with no line between them."""

    kind: Literal["line", "dashes", "area", "flags"]
    points: Sequence[Point]
    colour: str
    label: str = ""


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    marks: Sequence[Mark]
    top: float | None = None
    """The share at the top of the panel. None fits it to the marks."""
    x_ticks: Sequence[int] = ()
    log_x: bool = False


class Chart:
    def __init__(self, *panels: Panel) -> None:
        width = _WIDTH / len(panels)
        drawn = [part for at, panel in enumerate(panels) for part in _Axes(panel, at * width, width).draw()]
        self.svg = "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
                f'viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" font-size="13" fill="{_INK}">',
                '<rect width="100%" height="100%" fill="#fff"/>',
                *drawn,
                *_legend(panels),
                "</svg>\n",
            ]
        )

    @property
    def url(self) -> str:
        return f"data:image/svg+xml;base64,{b64encode(self.svg.encode()).decode()}"


class _Axes:
    def __init__(self, panel: Panel, left: float, width: float) -> None:
        self._panel, self._left, self._right = panel, left + _LEFT, left + width - _RIGHT
        points = [point for mark in panel.marks for point in mark.points] or [(1, 0)]
        xs = [x for x, _ in points] + list(panel.x_ticks)
        self._first, self._last = min(xs), max(xs)
        self._top = panel.top or 1.08 * max(y for _, y in points) or 1

    def draw(self) -> Iterator[str]:
        panel, middle = self._panel, (self._left + self._right) / 2
        step = _round_step(self._top / 6)
        for share in (n * step for n in range(int(self._top / step) + 1)):
            y = self._y(share)
            yield _path([(self._left, y), (self._right, y)], f'stroke="{_GRID}"')
            yield _text(self._left - 7, y + 4, f"{100 * share:,g}%", "end")
        corner = [(self._left, _TOP), (self._left, _BOTTOM), (self._right, _BOTTOM)]
        yield _path(corner, f'fill="none" stroke="{_INK}"')
        free_from = -math.inf
        for tick in panel.x_ticks or self._whole_ticks():
            x, half = self._x(tick), _CHAR_WIDTH * len(f"{tick:,}") / 2 + 3
            yield _path([(x, _BOTTOM), (x, _BOTTOM + 4)], f'stroke="{_INK}"')
            if x - half >= free_from:
                yield _text(x, _BOTTOM + 19, f"{tick:,}", "middle")
                free_from = x + half
        for mark in panel.marks:
            yield from _shapes(mark, [(self._x(x), self._y(y)) for x, y in mark.points])
        yield f'<g font-size="15">{_text(middle, _TOP - 11, panel.title, "middle")}</g>'
        yield _text(middle, _BOTTOM + 38, panel.x_label, "middle")

    def _whole_ticks(self) -> range:
        step = int(_round_step(max((self._last - self._first) / 8, 1)))
        return range(math.ceil(self._first / step) * step, int(self._last) + 1, step)

    def _x(self, value: float) -> float:
        first, last, at = (math.log(x) if self._panel.log_x else x for x in (self._first, self._last, value))
        along = (at - first) / (last - first) if last > first else 0.5
        return self._left + (0.04 + 0.92 * along) * (self._right - self._left)

    def _y(self, share: float) -> float:
        return _BOTTOM - share / self._top * (_BOTTOM - _TOP)


def _round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is at least this."""
    steps = (digit * 10.0**power for power in count(math.floor(math.log10(least))) for digit in (1, 2, 5))
    return next(step for step in steps if step >= least)


def _shapes(mark: Mark, points: Sequence[Point], *, dotted: bool = True) -> Iterator[str]:
    if not points:
        return
    colour = mark.colour
    if mark.kind == "area":
        yield _path(points, f'fill="{colour}" fill-opacity="0.12"')
    elif mark.kind == "flags":
        yield from (_path([(x - 5, y - 5), (x + 5, y - 5), (x, y + 5)], f'fill="{colour}"') for x, y in points)
    elif mark.kind == "dashes":
        if len(set(points)) == 1:  # a level that is known at one place only
            points = [(points[0][0] + reach, points[0][1]) for reach in (-14, 14)]
        yield _path(points, f'fill="none" stroke="{colour}" stroke-width="1.4" stroke-dasharray="6 4"')
    else:
        yield _path(points, f'fill="none" stroke="{colour}" stroke-width="1.8" stroke-linejoin="round"')
        if dotted and len(points) < _DOTTED_UNDER:
            yield from (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points)


def _legend(panels: Sequence[Panel]) -> Iterator[str]:
    named = {mark.label: mark for panel in panels for mark in panel.marks if mark.label and mark.points}
    widths = [48 + _CHAR_WIDTH * len(label) for label in named]
    x, y = (_WIDTH - sum(widths)) / 2, _HEIGHT - 14
    for mark, width in zip(named.values(), widths, strict=True):
        box = [(x, y - 6), (x + 26, y - 6), (x + 26, y + 6), (x, y + 6)]
        sample = {"area": box, "flags": [(x + 13, y)]}.get(mark.kind, [(x, y), (x + 26, y)])
        yield from _shapes(mark, sample, dotted=False)
        yield _text(x + 32, y + 4, mark.label, "start")
        x += width


def _path(points: Sequence[Point], style: str) -> str:
    return f'<path d="M{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}" {style}/>'


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
