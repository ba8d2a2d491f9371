"""Copying and checking a store while a server is using it."""

import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from perfkit.errors import PerfkitError
from perfkit.files import PARTIAL, sync_folder
from perfkit.storage import nodes
from perfkit.storage.database import FILE_NAME, create, explained, require_library, transaction, version
from perfkit.storage.files import Files, damaged
from perfkit.storage.items import Kind, content_files
from perfkit.wording import count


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
            create(copy)
            _copy_database(folder, copy)
            _copy_files(folder, copy)
            counts = _count(copy)
            nodes.release(copy)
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
        wanted = content_files(db)
    for dataset_id, name, _, _, sha256 in wanted:
        if (target.folder / sha256).exists():
            continue
        with explained(folder):
            content = source.read(sha256)
        if content is not None:
            with target.staged(content) as partial:
                target.keep(partial, sha256)
            continue
        with transaction(folder) as db:
            still_there = {row["sha256"] for row in content_files(db) if row["id"] == dataset_id}
        if sha256 in still_there:
            raise damaged(name)
        with transaction(copy, write=True) as db:
            if still_there:  # only this table has expired
                db.execute("DELETE FROM tables WHERE dataset_id = ? AND sha256 = ?", (dataset_id, sha256))
            else:
                db.execute("DELETE FROM datasets WHERE id = ?", (dataset_id,))


# Checking a store: its database against itself, and each file against its digest.


@dataclass(frozen=True)
class Damage:
    id: str
    name: str
    owner: str


@dataclass(frozen=True)
class Integrity:
    files: int
    damaged: list[Damage]  # the items whose file is missing, or does not match its digest
    database: list[str]  # SQLite's complaints

    @property
    def ok(self) -> bool:
        return not self.damaged and not self.database

    @property
    def sentence(self) -> str:
        if self.ok:
            return f"The store is sound. Checked: the database and {count(self.files, 'file')}."
        if self.database:
            return "The database is damaged. Restore a backup."
        return (
            f"The files of {count(len(self.damaged), 'item')} are missing or damaged. "
            "Upload the same files again to repair them, or restore a backup."
        )


def check(folder: Path) -> Integrity:
    """What is damaged in the database or the files. Changes nothing, and holds no lock while it reads the files."""
    with transaction(folder) as db:
        complaints = [row[0] for row in db.execute("PRAGMA integrity_check") if row[0] != "ok"]
        if db.execute("PRAGMA foreign_key_check").fetchone():
            complaints.append("An analysis refers to a data set that is not there.")
        digests = {row["sha256"] for row in content_files(db)}
    with explained(folder):
        bad = {sha256 for sha256 in digests if Files(folder).read(sha256) is None}
    with transaction(folder) as db:  # read again, since a file may have gone with its item
        stored = {row["id"]: row for row in content_files(db) if row["sha256"] in bad}
    damaged = [
        Damage(row["id"], row["name"] if row["saved"] else "an unsaved upload", row["owner"]) for row in stored.values()
    ]
    return Integrity(len(digests), damaged, complaints)
