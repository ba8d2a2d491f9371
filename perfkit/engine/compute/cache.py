"""Where results are kept: in memory, or as bytes on disk. Whatever goes wrong on disk is only a miss.

Each data set has one SQLite file, because clusters limit the number of a user's files. diskcache would not do: it
unpickles whatever its file marks as a pickle, and neither notices altered bytes nor survives a damaged file.
"""

import hashlib
import pickle
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

from cachetools import LRUCache

from perfkit.log import LOG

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


R = TypeVar("R")

RESERVE_BYTES = 500 * 10**6  # of the disk is left for work that cannot be done again
LARGEST_SHARE = 0.25  # of the bound, so that one entry cannot push out all the others
MOST_FILES = 500
TRIM_SHARE = 0.01  # of the bound is written between two looks at the whole folder
LOCK_WAIT_S = 0.5
PAUSE_S = 30  # after a failure, so that a stuck disk is not waited for at every fold
FRESH_S = 3600  # a use within this time of the last is not noted, so that most hits write nothing
SCHEMA = """
    PRAGMA auto_vacuum = FULL;
    CREATE TABLE IF NOT EXISTS entries (name TEXT UNIQUE, used REAL, checksum BLOB, content BLOB);
    CREATE INDEX IF NOT EXISTS by_use ON entries (used);
"""
# The other errors are those of a full, read-only or locked disk, where the file itself is sound.
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class DiskStore:
    """One file, for any number of threads and processes. When it is full, the longest unused entry goes first."""

    def __init__(self, file: Path, most_bytes: int) -> None:
        self.file, self.most_bytes = file, most_bytes
        self._db: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self._paused_until = {"read": 0.0, "written": 0.0}

    def get(self, name: str) -> bytes | None:
        query = "SELECT used, checksum, content FROM entries WHERE name = ?"
        match self._attempt("read", lambda db: db.execute(query, (name,)).fetchone()):
            case (float(used), checksum, bytes(content)) if checksum == _checksum(name, content):
                if time.time() - used > FRESH_S:
                    self._write("UPDATE entries SET used = ? WHERE name = ?", (time.time(), name))
                return content
        return None

    def put(self, name: str, content: bytes) -> None:
        if len(content) <= LARGEST_SHARE * self.most_bytes:
            self._write(
                "REPLACE INTO entries VALUES (?, ?, ?, ?)", (name, time.time(), _checksum(name, content), content)
            )

    def trim(self) -> None:
        """Meet a bound that has been lowered, without waiting for the next entry."""
        with suppress(OSError):  # there may be no file yet
            if self.file.stat().st_size > self.most_bytes:
                self._attempt("written", self._make_room)

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _write(self, statement: str, values: tuple[object, ...]) -> None:
        def work(db: sqlite3.Connection) -> None:
            if shutil.disk_usage(self.file.parent).free < RESERVE_BYTES:
                raise OSError(f"its disk has less than {RESERVE_BYTES // 10**6} MB free")
            db.execute(statement, values)
            self._make_room(db)

        self._attempt("written", work)

    def _make_room(self, db: sqlite3.Connection) -> None:
        oldest = "DELETE FROM entries WHERE rowid = (SELECT rowid FROM entries ORDER BY used LIMIT 1)"
        while _bytes_in_use(db) > self.most_bytes and db.execute(oldest).rowcount:
            continue

    def _attempt(self, action: str, work: Callable[[sqlite3.Connection], R]) -> R | None:
        """As one transaction. None if it fails."""
        with self._lock:
            if time.monotonic() < self._paused_until[action]:
                return None
            try:
                with self._connected() as db:
                    return work(db)
            except (sqlite3.Error, OSError, UnicodeError) as error:
                self._disconnect()
                if _is_damage(error) and self._discard():
                    LOG.warning("The cache %s was damaged, and starts afresh.", self.file)
                else:
                    self._paused_until[action] = time.monotonic() + PAUSE_S
                    LOG.warning(
                        "The cache %s cannot be %s, so some folds will be refitted: %s", self.file, action, error
                    )
                return None

    def _connected(self) -> sqlite3.Connection:
        if self._db is None:
            if not self.file.exists():
                self.file.parent.mkdir(mode=0o700, exist_ok=True)
                self.file.touch(mode=0o600)
            self._db = sqlite3.connect(self.file, timeout=LOCK_WAIT_S, check_same_thread=False)
            # A power cut may then damage the file, which costs less than waiting for the disk at every fold.
            self._db.execute("PRAGMA synchronous = OFF")
            if not self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'by_use'").fetchall():
                self._db.executescript(SCHEMA)
        return self._db

    def _disconnect(self) -> None:
        if self._db is not None:
            self._db.close()
            self._db = None

    def _discard(self) -> bool:
        with suppress(OSError):
            self.file.unlink()
            return True
        return False


class DiskCaches:
    """A DiskStore for each data set, named by its SHA-256. Beyond the bound, those unused for longest go first."""

    def __init__(self, folder: Path, most_bytes: int) -> None:
        self.folder, self.most_bytes = folder, most_bytes
        self._stores: dict[str, DiskStore] = {}
        self._written = 0  # bytes since the last trim

    def get(self, dataset: str, name: str) -> bytes | None:
        if not self._file(dataset).exists():  # so that looking makes no file
            return None
        return self._store(dataset).get(name)

    def put(self, dataset: str, name: str, content: bytes) -> None:
        self._store(dataset).put(name, content)
        self._written += len(content)
        if self._written > TRIM_SHARE * self.most_bytes:
            self.trim()

    def delete(self, dataset: str) -> None:
        """Remove all that is kept for a data set. Raises OSError if its file cannot be removed."""
        store = self._stores.pop(dataset, None)
        if store:
            store.close()
        self._file(dataset).unlink(missing_ok=True)

    def trim(self) -> None:
        """Meet the bounds on bytes and files, and close the files, which open again when they are used."""
        self._written = 0
        for store in list(self._stores.values()):
            store.close()
        with suppress(OSError):  # another server may be trimming too, or the disk may be read-only
            files = [(file.stem, file.stat()) for file in self.folder.glob("*.sqlite")]
            files.sort(key=lambda entry: entry[1].st_mtime_ns, reverse=True)
            total = 0
            for place, (dataset, status) in enumerate(files):
                total += status.st_size
                if place == 0:  # the one in use gives up its oldest entries instead
                    with closing(DiskStore(self._file(dataset), self.most_bytes)) as newest:
                        newest.trim()
                elif total > self.most_bytes or place >= MOST_FILES:
                    self.delete(dataset)

    def _file(self, dataset: str) -> Path:
        return self.folder / f"{dataset}.sqlite"

    def _store(self, dataset: str) -> DiskStore:
        store = self._stores.get(dataset)
        if store is None:
            self.trim()
            store = self._stores.setdefault(dataset, DiskStore(self._file(dataset), self.most_bytes))
        return store


def _is_damage(error: Exception) -> bool:
    if isinstance(error, OSError):
        return False
    # An error with no code is Python's own, about stored text that cannot be decoded. The low byte is the main code.
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in DAMAGE


def _bytes_in_use(db: sqlite3.Connection) -> int:
    pages, free, size = (
        db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)


def _checksum(name: str, content: bytes) -> bytes:
    """SQLite does not notice altered content, nor an index that leads to another row."""
    return hashlib.sha256(name.encode() + content).digest()
