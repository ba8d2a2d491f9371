"""Where the results of tasks are kept."""

import pickle
import threading
from collections.abc import Hashable
from typing import Any, Protocol

from cachetools import LRUCache

MOST_BYTES = 384 * 2**20
OVERHEAD = 1000  # bytes for a key and the objects around the arrays


class Cache(Protocol):
    """Any number of threads may use it at once. It may forget or decline whatever it likes."""

    def get(self, key: Hashable) -> Any | None: ...

    def put(self, key: Hashable, value: Any) -> None: ...


class MemoryCache:
    """Bounded in bytes. When it is full, what has gone unused for longest goes first."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        # Each value is kept beside its size, so that measuring it does not hold the lock.
        self._entries: LRUCache[Hashable, tuple[Any, int]] = LRUCache(most_bytes, getsizeof=lambda entry: entry[1])
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any | None:
        with self._lock:
            entry = self._entries.get(key)
        return entry[0] if entry else None

    def put(self, key: Hashable, value: Any) -> None:
        size = len(pickle.dumps(value, pickle.HIGHEST_PROTOCOL)) + OVERHEAD
        if size <= self._entries.maxsize:
            with self._lock:
                self._entries[key] = value, size


SHARED_CACHE = MemoryCache()
