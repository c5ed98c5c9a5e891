"""The identifiers and paths that stubs name: those that a later step is most likely to need."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from clearhead.core.text.memo import memo
from clearhead.core.text.terms import TOKEN
from clearhead.core.window.odd_lines import odd_lines

_WORD = re.compile(rf"[/#]?{TOKEN.pattern}")
_TELLING = re.compile(r"[_/@#]|[^\W\d]-?\d|\d[A-Z]|[a-z][A-Z]|[A-Z]{5}|\w\w\.[^\W\d]")
_NUMBER = re.compile(r"[\d.,:/_TZ-]+[^\W\d]{0,4}(?:/\w+)?|\W?\d{1,2}")
"""Without what it counts, measures or dates, a number could only be misread."""
_KEYED_NUMBER = re.compile(
    r"""(?<![\w\\])([^\W\d]\w{0,40})\\?["']? ?[:=] ?\\?["']?(\d{5,}|(?<=")\d{4}|\d{4}-\d\d-\d\d)(?![\w:-]|[.,]\d)"""
)
"""A date, a long whole number, or digits that are given as text. Each is often an identifier, and keeps its key."""
_KEY = re.compile(r'"([A-Za-z_]+\d?)\\?":')
_ESCAPE = re.compile(r"\\[nrt]")
_SHORTEST, _LONGEST = 4, 120
_FADES_IN_MESSAGES = 30
_SAID_WEIGHT = 3
_ODD_WEIGHT = 10
"""The other lines of a listing recur at every run, and the odd one must still outweigh them."""
_MANY, _ODD_LINES = 20, 3


class Hidden(NamedTuple):
    """A folded text."""

    place: int
    text: str
    was_said: bool
    """By the user or the assistant, as against a tool."""


class Names(NamedTuple):
    values: tuple[str, ...]
    keys: tuple[str, ...]
    """Of fields. In a tool's output they are the same in every record, and tell nothing."""


@memo(4_000_000)
def names_in(text: str) -> Names:
    text = _ESCAPE.sub(" ", text)
    numbers = dict.fromkeys(f"{key}={number}" for key, number in _KEYED_NUMBER.findall(text))
    return Names((*_telling(_WORD.findall(_KEY.sub(" ", text))), *numbers), _telling(_KEY.findall(text)))


def _telling(words: Iterable[str]) -> tuple[str, ...]:
    sized = (word for word in dict.fromkeys(words) if _SHORTEST <= len(word) <= _LONGEST)
    return tuple(word for word in sized if _TELLING.search(word) and not _NUMBER.fullmatch(word))


def ranked_names(hidden: Sequence[Hidden], shown: Iterable[str]) -> list[tuple[str, int]]:
    """Those that are not shown, best first, each with the place where it last stood.

    A name counts for more if it is recent, recurs, was said, is one of few in its text, or is short. In a long
    listing it does if its line is unlike the rest, as that of the one test that failed is.
    """
    scores: defaultdict[str, float] = defaultdict(float)
    places: dict[str, int] = {}
    for place, text, was_said in hidden:
        values, keys = names_in(text)
        if names := values + keys * was_said:
            age = (hidden[-1].place - place) / _FADES_IN_MESSAGES
            weight = (_SAID_WEIGHT if was_said else 1) / (1 + age) ** 2 / len(names) ** 0.25
            for name in names:
                scores[name] += weight
            for name in _odd_names(text) if len(names) > _MANY and age < 1 else ():
                scores[name] += _ODD_WEIGHT * weight
            places |= dict.fromkeys(names, place)
    for text in shown:
        for name in chain(*names_in(text)):
            scores.pop(name, None)
    return [(name, places[name]) for name in sorted(scores, key=lambda name: -scores[name] / (8 + len(name)))]


def _odd_names(text: str) -> set[str]:
    return {name for start, end in odd_lines(text)[:_ODD_LINES] for name in names_in(text[start:end]).values}
