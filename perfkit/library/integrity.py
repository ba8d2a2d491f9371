"""Checking a store: its database against itself, and each file against its digest."""

from dataclasses import dataclass
from pathlib import Path

from perfkit.library.database import explained, transaction
from perfkit.library.files import Files
from perfkit.wording import count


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
    """Changes nothing, and holds no lock while it reads the files."""
    with transaction(folder) as db:
        complaints = [row[0] for row in db.execute("PRAGMA integrity_check") if row[0] != "ok"]
        if db.execute("PRAGMA foreign_key_check").fetchone():
            complaints.append("An analysis refers to a data set that is not there.")
        digests = {row["sha256"] for row in db.execute("SELECT sha256 FROM datasets")}
    with explained(folder):
        bad = {sha256 for sha256 in digests if Files(folder).read(sha256) is None}
    with transaction(folder) as db:  # read again, since a file may have gone with its item
        stored = db.execute("SELECT id, name, owner, sha256, saved FROM datasets").fetchall()
    damaged = [
        Damage(row["id"], row["name"] if row["saved"] else "an unsaved upload", row["owner"])
        for row in stored
        if row["sha256"] in bad
    ]
    return Integrity(len(digests), damaged, complaints)
