"""Blobs in a dictionary, for work that need not outlive the process."""

import threading

from shared.stores.limits import check_key, check_prefix


class MemoryBlobStore:
    def __init__(self) -> None:
        self._blobs: dict[str, bytes] = {}
        self._lock = threading.RLock()

    def create(self, key: str, content: bytes) -> bool:
        with self._lock:
            if check_key(key) in self._blobs:
                return False
            self._blobs[key] = content
            return True

    def read(self, key: str) -> bytes | None:
        return self._blobs.get(check_key(key))

    def keys(self, prefix: str) -> list[str]:
        check_prefix(prefix)
        with self._lock:
            return sorted(key for key in self._blobs if key.startswith(prefix))

    def remove(self, key: str) -> None:
        self._blobs.pop(check_key(key), None)

    def delete(self, prefix: str) -> None:
        with self._lock:
            for key in self.keys(prefix):
                del self._blobs[key]
