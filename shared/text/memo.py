"""Keeps what was read from a text for some minutes, since an agent sends the same history with every call."""

from collections.abc import Callable
from functools import wraps
from threading import Lock

from cachetools import TTLCache

_KEPT_S = 600
_ENTRY_CHARS = 100


def memo[T](most_chars: int) -> Callable[[Callable[[str], T]], Callable[[str], T]]:
    """For a pure function whose result nobody changes. It keeps the results for `most_chars` of text."""

    def decorate(read: Callable[[str], T]) -> Callable[[str], T]:
        kept: TTLCache[int, tuple[T, int]] = TTLCache(most_chars, _KEPT_S, getsizeof=lambda held: held[1])
        lock = Lock()

        @wraps(read)
        def remembered(text: str) -> T:
            with lock:
                held = kept.get(hash(text))
            if held is None:
                held = read(text), len(text) + _ENTRY_CHARS
                if held[1] <= most_chars:
                    with lock:
                        kept[hash(text)] = held
            return held[0]

        return remembered

    return decorate
