"""Who owns what. A person is their provider's issuer and subject, since an address may change or be given out again.

Items still carry a readable name: the address, or "ada@example.org (2)" for the second person to have it.
"""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

from perfkit.errors import PerfkitError
from perfkit.storage.database import recorded, transaction


def owner_name(folder: Path, issuer: str, subject: str, address: str) -> tuple[str, str | None]:
    """The name under which this person owns items, and their name until now, if any. Items follow a change."""
    with transaction(folder) as db:  # a full disk must not keep out those who are known
        name, before = _names(db, issuer, subject, address)
    if name == before:
        return name, before
    with recorded("name", name, before=before), transaction(folder, write=True) as db:
        name, before = _names(db, issuer, subject, address)
        db.execute("UPDATE people SET is_current = 0 WHERE owner = ?", (before,))
        db.execute("REPLACE INTO people VALUES (?, ?, ?, 1)", (name, issuer, subject))
        for table in ("datasets", "analyses", "quotas"):
            db.execute(f"UPDATE OR REPLACE {table} SET owner = ? WHERE owner = ?", (name, before))
    return name, before


def _names(db: sqlite3.Connection, issuer: str, subject: str, address: str) -> tuple[str, str | None]:
    person, name, number = (issuer, subject), address, 1
    while db.execute(
        "SELECT 1 FROM people WHERE owner = ? AND (issuer, subject) != (?, ?)", (name, *person)
    ).fetchone():
        number += 1
        name = f"{address} ({number})"
    row = db.execute("SELECT owner FROM people WHERE (issuer, subject) = (?, ?) AND is_current", person).fetchone()
    return name, row["owner"] if row else None


def address_of(owner: str) -> str:
    """The address in an owner's name."""
    return owner.partition(" (")[0]


def current_names(folder: Path) -> set[str]:
    """The names of those who have signed in."""
    with transaction(folder) as db:
        return {row["owner"] for row in db.execute("SELECT owner FROM people WHERE is_current")}


def forget(folder: Path, owners: Sequence[str] | None, by: str) -> int:
    """Free these names, or all for None, for whoever next signs in with each address. Returns how many."""
    with recorded("forget", by, owners=owners), transaction(folder, write=True) as db:
        if owners is None:
            return db.execute("DELETE FROM people").rowcount
        for owner in owners:
            if not db.execute("DELETE FROM people WHERE owner = ?", (owner,)).rowcount:
                raise PerfkitError(f"Nobody has signed in as {owner}.", "`perfkit library usage` lists the users.")
    return len(owners)
