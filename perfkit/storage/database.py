"""The SQLite half of a store: its transactions, its upgrade and its failures."""

import errno
import logging
import os
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from perfkit.errors import PerfkitError
from perfkit.log import error_named
from perfkit.migrations.library import MIGRATIONS
from perfkit.storage import nodes

FILE_NAME = "library.sqlite3"
BUSY_S = 30
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)
LOCK_FAILURES = (sqlite3.SQLITE_IOERR_LOCK, sqlite3.SQLITE_IOERR_RDLOCK, sqlite3.SQLITE_IOERR_UNLOCK)


class StorageError(PerfkitError):
    """The disk or the database failed, rather than the request."""


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Turn failures of the disk or the database into something the user can act on."""
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise _full(folder) from error
        raise _unusable(folder, error.strerror or str(error)) from error
    except sqlite3.DatabaseError as error:
        full_code = getattr(error, "sqlite_errorcode", 0)
        if full_code in LOCK_FAILURES:
            raise _no_locks(folder) from error
        code = full_code & 0xFF  # the low byte is the kind of error; the rest is detail
        if code == sqlite3.SQLITE_FULL or (code == sqlite3.SQLITE_IOERR and _has_no_room(folder)):
            raise _full(folder) from error
        if code == sqlite3.SQLITE_BUSY:
            raise StorageError("The library is busy, so nothing was changed.", "Try again in a moment.") from error
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise _damaged(folder) from error
        if code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise _unusable(folder, str(error)) from error
        raise


def _has_no_room(folder: Path) -> bool:
    """SQLite reports a used-up quota as any other failure to write."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(os.urandom(1 << 16))
            os.fsync(probe.fileno())
    except OSError as error:
        return error.errno in NO_ROOM
    return False


def _full(folder: Path) -> StorageError:
    return StorageError(
        f"The disk that holds {folder} is full, so nothing was saved.",
        "Everything saved earlier is safe. Free some space, or some of your quota on that disk, and try again.",
    )


def _unusable(folder: Path, reason: str) -> StorageError:
    return StorageError(
        f"The folder {folder} cannot be used: {reason}.", "Check its permissions and free space, or choose another."
    )


def _no_locks(folder: Path) -> StorageError:
    return StorageError(
        f"The file system that holds {folder} does not offer file locks, which the library needs.",
        "Give a folder on a local disk with --data-dir, or have this one mounted with locks.",
    )


def require_locks(folder: Path) -> None:
    """SQLite takes some refusals to lock for another writer's lock, and would wait for it in vain."""
    if sys.platform == "win32":
        return
    import fcntl

    try:
        # Not the database itself: closing it would release the locks that other threads hold on it.
        with tempfile.TemporaryFile(dir=folder) as probe:
            fcntl.lockf(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in NO_LOCKS:  # a store on a full or read-only disk can still be read
            raise _no_locks(folder) from error


@contextmanager
def transaction(folder: Path, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """All or nothing, and on disk before it returns. Writers take turns, across threads and processes.

    The rollback journal is kept, not WAL, which needs shared memory that network home folders do not offer.
    """
    with explained(folder), _connected(folder) as db:
        db.row_factory = sqlite3.Row
        if write:
            for pragma in ("foreign_keys = ON", "synchronous = EXTRA", "secure_delete = ON"):
                db.execute(f"PRAGMA {pragma}")
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield db
        db.execute("COMMIT")  # after an exception, closing rolls back


def _connected(folder: Path) -> closing[sqlite3.Connection]:
    nodes.hold(folder)
    return closing(sqlite3.connect(folder / FILE_NAME, BUSY_S, isolation_level=None))


def create(folder: Path) -> None:
    """Make an empty database, if there is none, that only its owner can read. Its journals get the same mode."""
    if not (folder / FILE_NAME).exists():
        with suppress(FileExistsError):
            (folder / FILE_NAME).touch(mode=0o600, exist_ok=False)


def compact(folder: Path) -> None:
    """Write the database afresh, so that no free page, nor the unused part of one, holds what was deleted."""
    with explained(folder), _connected(folder) as db:
        db.executescript("PRAGMA temp_store = MEMORY; PRAGMA synchronous = EXTRA; VACUUM")


def require_library(folder: Path) -> None:
    """For commands that must not start a new library in a misspelt folder."""
    with explained(folder):
        if not (folder / FILE_NAME).is_file():
            raise PerfkitError(f"There is no library in {folder}.", "Give the server's folder with --data-dir.")
    require_locks(folder)


def require_sound(folder: Path) -> None:
    """Read the whole database, which is small: the files are kept beside it."""
    require_library(folder)
    with transaction(folder) as db:
        is_sound = version(db, folder) > 0 and db.execute("PRAGMA quick_check").fetchone()[0] == "ok"
    if not is_sound:
        raise _damaged(folder)


def _damaged(folder: Path) -> StorageError:
    return StorageError(f"The library's database in {folder} is damaged.", "Restore a backup.")


def migrate(folder: Path) -> None:
    """Bring a store, or an empty folder, to the current version in one transaction."""
    with transaction(folder) as db:
        if version(db, folder) == len(MIGRATIONS):
            return
    with transaction(folder, write=True) as db:
        for statements in MIGRATIONS[version(db, folder) :]:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def version(db: sqlite3.Connection, folder: Path) -> int:
    """The number of migrations that the database has had. Raises PerfkitError if a newer perfkit wrote it."""
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > len(MIGRATIONS):
        raise PerfkitError(
            f"The library in {folder} has format {found}, and this perfkit reads up to format {len(MIGRATIONS)}.",
            "Upgrade perfkit, or restore a backup from before the upgrade.",
        )
    return found


# The log's lines about the library. They hold ids and sizes, never an item's name, contents or notes.


LOG = logging.getLogger("perfkit.library")


@contextmanager
def recorded(action: str, user: str, **details: object) -> Iterator[dict[str, object]]:
    """Log that an action was done, or why not. Put it around the transaction, and add details to what it gives."""
    try:
        yield details
    except StorageError as error:
        LOG.error("failed %s user=%r%s reason=%r", action, user, _fields(details), error.cause)
        raise
    except PerfkitError as error:
        LOG.warning("refused %s user=%r%s error=%s", action, user, _fields(details), error_named(error))
        raise
    LOG.info("%s user=%r%s", action, user, _fields(details))


def _fields(details: dict[str, object]) -> str:
    return "".join(f" {name}={value!r}" for name, value in details.items())  # repr keeps each event on one line
