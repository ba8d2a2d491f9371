"""The queries and checks that the parts of a store share. Each runs inside its caller's transaction."""

import json
import secrets
import sqlite3
import time

from perfkit.errors import PerfkitError
from perfkit.library.items import EVERYONE, DatasetInfo, Item, SavedAnalysis, SavedScores, Shape
from perfkit.wording import encodable

UPLOAD_DAYS = 7  # an upload that is neither saved nor opened for this long is deleted
BIN_DAYS = 30
MAX_NAME = 120
MAX_NOTES = 10_000

INFO = "SELECT id, name, owner, sha256, size, saved, settings, shape, kind, previous FROM datasets"
# Takes the values of `viewer`.
MAY_OPEN = "deleted IS NULL AND (saved IS NOT NULL OR (owner IN (?, ?) AND used >= ?))"
ANALYSES = """SELECT a.id, a.name, a.owner, a.saved, d.id AS dataset_id, d.name AS dataset_name, a.sha256, a.settings,
    a.notes, a.scores, a.resolved, a.version
    FROM analyses a LEFT JOIN datasets d ON d.id = a.dataset_id AND d.deleted IS NULL WHERE a.deleted IS NULL"""
_ITEMS = """SELECT * FROM (
    SELECT id, kind, name, owner, size, saved, deleted FROM datasets WHERE saved IS NOT NULL
    UNION ALL SELECT id, 'analysis', name, owner, 0, saved, deleted FROM analyses)"""


class Conflict(PerfkitError):
    """An item changed after its editor read it."""


def viewer(user: str) -> tuple[str, str, float]:
    return user, EVERYONE, upload_expiry()


def items(db: sqlite3.Connection, condition: str = "TRUE", *values: object) -> list[Item]:
    """Saved things of every kind, those in the bin included, newest first."""
    return [Item(**row) for row in db.execute(f"{_ITEMS} WHERE {condition} ORDER BY saved DESC", values)]


def item(db: sqlite3.Connection, item_id: str, *, in_bin: bool = False) -> Item:
    found = items(db, "id = ? AND (deleted IS NOT NULL) = ?", encodable(item_id), in_bin)
    if not found:
        raise PerfkitError(
            f"That item is no longer in the {'bin' if in_bin else 'library'}.", "Reload the page to see what is."
        )
    return found[0]


def table(of: Item) -> str:
    return "analyses" if of.kind == "analysis" else "datasets"


def require_owner(of: Item | DatasetInfo, user: str) -> None:
    if of.owner != user:
        raise PerfkitError(
            f"Only {of.owner} can change or delete {of.name}.", "Ask them or an admin, or save an analysis of your own."
        )


def new_id() -> str:
    return secrets.token_hex(16)


def upload_expiry() -> float:
    return time.time() - UPLOAD_DAYS * 86400


def visible(db: sqlite3.Connection, dataset_id: str, user: str) -> DatasetInfo:
    row = db.execute(f"{INFO} WHERE id = ? AND {MAY_OPEN}", (encodable(dataset_id), *viewer(user))).fetchone()
    if row is None:
        # One message for every reason, so that it does not tell a stranger which ids exist.
        raise PerfkitError(
            "This link leads to no data set that you can open. It may have been deleted, or be an upload that "
            f"was never saved: those are private, and expire after {UPLOAD_DAYS} days without use.",
            "Upload the runs again, or ask their owner to save them in the Library or restore them from its bin.",
        )
    return to_info(row)


def parts(db: sqlite3.Connection, info: DatasetInfo) -> list[tuple[str, int]]:
    row = db.execute("SELECT parts FROM datasets WHERE id = ?", (info.id,)).fetchone()
    return [(name, size) for name, size in json.loads(row["parts"])]


def to_info(row: sqlite3.Row) -> DatasetInfo:
    shape = Shape(**json.loads(row["shape"])) if row["shape"] else None
    return DatasetInfo(**{**row, "shape": shape})


def to_analysis(row: sqlite3.Row) -> SavedAnalysis:
    values = dict(row)
    values["scores"] = SavedScores.from_json(row["scores"], values.pop("resolved"))
    return SavedAnalysis(**values)


def checked_name(text: str) -> str:
    name = " ".join(encodable(text).split())
    if not name:
        raise PerfkitError("The name is empty.", "Type a name that your colleagues will recognise.")
    if len(name) > MAX_NAME:
        raise PerfkitError(f"The name has {len(name):,} characters.", f"Shorten it to {MAX_NAME}.")
    return name


def checked_notes(text: str) -> str:
    if len(text) > MAX_NOTES:
        raise PerfkitError(f"The notes have {len(text):,} characters.", f"Shorten them to {MAX_NOTES:,}.")
    return encodable(text).strip()
