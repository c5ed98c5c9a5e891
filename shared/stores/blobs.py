"""Typed access to immutable blobs, through a bounded cache."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from cachetools import TTLCache

from clearhead.core.types.base import Stored
from clearhead.core.types.problem import Problem
from shared.stores.memory import MemoryBlobStore
from shared.stores.protocols import BlobStore

_PARSED_BYTES_PER_BYTE = 8  # what a blob is taken to weigh once it is parsed
_CACHED_FOR_S = 3600  # an instance is not told of what another erases


class BlobGone(Problem):
    def __init__(self, key: str) -> None:
        super().__init__(
            410,
            "blob_gone",
            "Part of this session is no longer in the blob store.",
            "If the session was deleted, start a new one. Otherwise restore the store from its backup.",
        )
        self.key = key


class Blobs:
    """A key never changes its content, so a cached value cannot be stale. A `cache_bytes` of 0 turns the cache off."""

    def __init__(self, raw: BlobStore, cache_bytes: int) -> None:
        self.raw = raw
        self._cache: TTLCache[str, tuple[Any, int]] = TTLCache(
            cache_bytes, _CACHED_FOR_S, getsizeof=lambda item: item[1]
        )
        self._lock = threading.Lock()

    @property
    def lasting(self) -> "Blobs":
        """Where to write what is made from stored blobs, and is worth keeping even if a draft is dropped."""
        return self

    def save[T: Stored](self, key: str, value: T) -> T:
        """Returns what the key holds: an earlier delivery of the same work may have got there first."""
        content = value.model_dump_json().encode()
        if not self.raw.create(key, content):
            return self.load(key, type(value))
        self._remember(key, value, len(content) * _PARSED_BYTES_PER_BYTE)
        return value

    def save_parsed(self, key: str, content: bytes, parsed: object, size_bytes: int) -> None:
        """`parsed` is what `open` would make of the content, which spares this instance reading it back."""
        if self.raw.create(key, content):
            self._remember(key, parsed, size_bytes)

    def find[T: Stored](self, key: str, kind: type[T]) -> T | None:
        return self._parsed(key, kind.model_validate_json, None)

    def load[T: Stored](self, key: str, kind: type[T]) -> T:
        return self.open(key, kind.model_validate_json)

    def open[T](self, key: str, parse: Callable[[bytes], T], weigh: Callable[[T], int] | None = None) -> T:
        value = self._parsed(key, parse, weigh)
        if value is None:
            raise BlobGone(key)
        return value

    def derived[T](self, key: str, make: Callable[[], T], weigh: Callable[[T], int]) -> T:
        """For what is computed from blobs and never stored. A key under theirs is erased with them."""
        with self._lock:
            if hit := self._cache.get(key):
                return cast(T, hit[0])
        value = make()
        self._remember(key, value, weigh(value))
        return value

    def cached(self, key: str) -> object | None:
        with self._lock:
            return self._cache.get(key, (None,))[0]

    def read(self, key: str) -> bytes:
        content = self.raw.read(key)
        if content is None:
            raise BlobGone(key)
        return content

    def remove(self, key: str) -> None:
        self.raw.remove(key)
        with self._lock:
            self._cache.pop(key, None)

    def erase(self, prefix: str) -> None:
        self.raw.delete(prefix)
        with self._lock:
            for key in [key for key in self._cache if key.startswith(prefix)]:
                del self._cache[key]

    def _parsed[T](self, key: str, parse: Callable[[bytes], T], weigh: Callable[[T], int] | None) -> T | None:
        with self._lock:
            if hit := self._cache.get(key):
                return cast(T, hit[0])
        content = self.raw.read(key)
        if content is None:
            return None
        value = parse(content)
        self._remember(key, value, weigh(value) if weigh else len(content) * _PARSED_BYTES_PER_BYTE)
        return value

    def _remember(self, key: str, value: object, size_bytes: int) -> None:
        with self._lock, suppress(ValueError):  # larger than the whole cache
            self._cache[key] = (value, max(size_bytes, 1))


class _DraftStore(MemoryBlobStore):
    def __init__(self, real: BlobStore) -> None:
        super().__init__()
        self._real = real

    def keys(self, prefix: str) -> list[str]:
        return sorted({*super().keys(prefix), *self._real.keys(prefix)})


class DraftBlobs(Blobs):
    """Reads through to the real blobs, and keeps what is written to itself."""

    def __init__(self, real: Blobs) -> None:
        super().__init__(_DraftStore(real.raw), 2**40)
        self._real = real

    @property
    def lasting(self) -> Blobs:
        return self._real

    def read(self, key: str) -> bytes:
        own = self.raw.read(key)
        return self._real.read(key) if own is None else own

    def _parsed[T](self, key: str, parse: Callable[[bytes], T], weigh: Callable[[T], int] | None) -> T | None:
        own = super()._parsed(key, parse, weigh)
        return self._real._parsed(key, parse, weigh) if own is None else own
