"""How much each user keeps in a store, and how much they may."""

import sqlite3
from dataclasses import dataclass

from perfkit.errors import PerfkitError
from perfkit.storage import items as rows
from perfkit.storage.items import EVERYONE

DEFAULT_BYTES = 5 * 10**9
MAX_MB = 10**9


@dataclass(frozen=True)
class Usage:
    """Sizes are in bytes. Equal files count once, under the first of saved, bin and uploads that holds them."""

    owner: str
    items: int  # outside the bin
    saved: int
    bin: int
    uploads: int
    quota: int

    @property
    def used(self) -> int:
        return self.saved + self.bin + self.uploads


def size_in_words(size: int) -> str:
    if size >= 1e9:
        return f"{size / 1e9:,.1f} GB"
    if size >= 1e6:
        return f"{size / 1e6:,.1f} MB"
    return f"{max(1, size / 1e3):.0f} kB" if size else "0 kB"


def limit(db: sqlite3.Connection, owner: str) -> int:
    """The owner's quota in bytes. That of EVERYONE is the default."""
    limits: dict[str, int] = dict(db.execute("SELECT owner, size FROM quotas").fetchall())
    return limits.get(owner, limits.get(EVERYONE, DEFAULT_BYTES))


def usage(db: sqlite3.Connection, owner: str) -> Usage:
    files = _files(db, owner)
    saved = sum(file["size"] for file in files if file["is_saved"])
    binned = sum(file["size"] for file in files if file["in_bin"] and not file["is_saved"])
    uploads = sum(file["size"] for file in files) - saved - binned
    items = len(rows.items(db, "owner = ? AND deleted IS NULL", owner))
    return Usage(owner, items, saved, binned, uploads, limit(db, owner))


def require_room(db: sqlite3.Connection, owner: str, name: str, sha256: str, size: int) -> None:
    """Only files that are new to their owner are ever refused, so someone over quota keeps working with theirs."""
    if owner == EVERYONE or any(file["sha256"] == sha256 for file in _files(db, owner)):
        return
    now = usage(db, owner)
    if now.used + size > now.quota:
        raise PerfkitError(
            f"{name} ({size_in_words(size)}) was not kept: you already use {size_in_words(now.used)} "
            f"of your quota of {size_in_words(now.quota)}.",
            "Free some space under Library, Bin, or ask an admin to raise your quota (perfkit library quota).",
        )


def _files(db: sqlite3.Connection, owner: str) -> list[sqlite3.Row]:
    """One row for each distinct file that the owner keeps: uploads, and the tables parsed from them."""
    return db.execute(
        "SELECT sha256, size, max(saved IS NOT NULL AND deleted IS NULL) AS is_saved, "
        "max(deleted IS NOT NULL) AS in_bin "
        "FROM (SELECT sha256, size, owner, saved, deleted, used FROM datasets UNION ALL "
        "SELECT t.sha256, t.size, owner, saved, deleted, d.used FROM tables t JOIN datasets d ON id = dataset_id) "
        "WHERE owner = ? AND (saved IS NOT NULL OR used >= ?) GROUP BY sha256",
        (owner, rows.upload_expiry()),
    ).fetchall()
