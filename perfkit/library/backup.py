"""Copying a store while a server is using it."""

import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from perfkit.errors import PerfkitError
from perfkit.formats.files import PARTIAL, sync_folder
from perfkit.library.database import FILE_NAME, explained, require_library, transaction, version
from perfkit.library.files import Files, damaged
from perfkit.library.items import Kind


def back_up(folder: Path, destination: Path) -> Counter[Kind]:
    """Write a data folder holding everything saved, bin included, and return how many items of each kind that is.

    The destination appears only once it is whole. Private uploads are left out, and the source is never migrated.
    """
    require_library(folder)
    if destination.exists():
        raise PerfkitError(f"{destination} already exists.", "Name a new folder: a backup never overwrites another.")
    with explained(destination):
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(PARTIAL, f"{destination.name}.", destination.parent) as scratch:
            copy = Path(scratch) / "store"
            copy.mkdir(mode=0o700)
            _copy_database(folder, copy)
            _copy_files(folder, copy)
            counts = _count(copy)
            sync_folder(copy)
            copy.rename(destination)
        sync_folder(destination.parent)
    return counts


def _count(copy: Path) -> Counter[Kind]:
    with transaction(copy) as db:
        # A store that has not been migrated yet holds only runs, and has no column for the kind.
        counts: Counter[Kind] = Counter(dict(row).get("kind", "runs") for row in db.execute("SELECT * FROM datasets"))
        counts["analysis"] = db.execute("SELECT count(*) FROM analyses").fetchone()[0]
    return counts


def _copy_database(folder: Path, copy: Path) -> None:
    with transaction(folder) as source, explained(copy), closing(sqlite3.connect(copy / FILE_NAME)) as target:
        version(source, folder)
        source.backup(target)
    with transaction(copy, write=True) as db:
        db.execute("DELETE FROM datasets WHERE saved IS NULL")


def _copy_files(folder: Path, copy: Path) -> None:
    """No lock is held meanwhile, so that saves go on. A data set deleted in that time is left out."""
    source, target = Files(folder), Files(copy)
    target.folder.mkdir(mode=0o700)
    with transaction(copy) as db:
        wanted = db.execute("SELECT id, name, sha256 FROM datasets").fetchall()
    for dataset_id, name, sha256 in wanted:
        if (target.folder / sha256).exists():
            continue
        with explained(folder):
            content = source.read(sha256)
        if content is not None:
            with target.staged(content) as partial:
                target.keep(partial, sha256)
            continue
        with transaction(folder) as db:
            if db.execute("SELECT 1 FROM datasets WHERE id = ?", (dataset_id,)).fetchone():
                raise damaged(name)
        with transaction(copy, write=True) as db:
            db.execute("DELETE FROM datasets WHERE id = ?", (dataset_id,))
