"""The one cache of fold results: bounded in bytes, and shared by every thread of a process."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, Protocol, TypeVar


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


V = TypeVar("V", bound=Sized)
OVERHEAD = 1000  # bytes for a key and the objects around the arrays


class Cache(Generic[V]):
    """When it is full, what has gone unused for longest goes first."""

    def __init__(self, most_bytes: int = 256 * 2**20) -> None:
        self._most_bytes = most_bytes
        self._bytes = 0
        self._entries: OrderedDict[Hashable, V] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> V | None:
        with self._lock:
            if key in self._entries:
                self._entries.move_to_end(key)
            return self._entries.get(key)

    def put(self, key: Hashable, value: V) -> None:
        with self._lock:
            if key in self._entries:
                return
            self._entries[key] = value
            self._bytes += value.nbytes + OVERHEAD
            while self._bytes > self._most_bytes:
                self._bytes -= self._entries.popitem(last=False)[1].nbytes + OVERHEAD
