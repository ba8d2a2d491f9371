"""Deleted items wait in a bin, from which they can be restored with their links."""

import json
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from perfkit.storage import items
from perfkit.storage.database import LOG, StorageError, compact, recorded, transaction
from perfkit.storage.files import Files
from perfkit.storage.items import LOCAL_USER, Item, SavedAnalysis, SavedScores
from perfkit.wording import listing


@dataclass(frozen=True)
class Bin:
    """One user's bin, or for an admin everyone's."""

    folder: Path
    user: str
    as_admin: bool = False

    def items(self) -> list[Item]:
        """What is in the bin, the last to be deleted first."""
        with transaction(self.folder) as db:
            found = items.items(db, "deleted IS NOT NULL AND (owner = ? OR ?)", self.user, self.as_admin)
        return sorted(found, key=lambda item: item.deleted or 0, reverse=True)

    def put(self, *item_ids: str) -> None:
        with self._changing("delete", item_ids, in_bin=False) as (db, found):
            for item in found:
                db.execute(f"UPDATE {items.table(item)} SET deleted = ? WHERE id = ?", (time.time(), item.id))

    def restore(self, *item_ids: str) -> None:
        with self._changing("restore", item_ids, in_bin=True) as (db, found):
            for item in found:
                db.execute(f"UPDATE {items.table(item)} SET deleted = NULL WHERE id = ?", (item.id,))

    def erase(self, *item_ids: str) -> None:
        """Delete for good, with all that was made from them and is no saved item itself."""
        with self._changing("erase", item_ids, in_bin=True) as (db, found):
            for item in found:
                _erase(db, item)
        self._free_space()

    def discard_uploads(self, keep: Iterable[str] = ()) -> None:
        """Delete the user's unsaved uploads for good, except those with these ids."""
        with recorded("discard uploads", self.user), transaction(self.folder, write=True) as db:
            uploads = db.execute("SELECT id FROM datasets WHERE saved IS NULL AND owner = ?", (self.user,))
            for upload_id in {row["id"] for row in uploads} - set(keep):
                db.execute("DELETE FROM datasets WHERE id = ?", (upload_id,))
        self._free_space()

    @contextmanager
    def _changing(
        self, action: str, item_ids: tuple[str, ...], *, in_bin: bool
    ) -> Iterator[tuple[sqlite3.Connection, Sequence[Item]]]:
        """A transaction and the items, so that all of them change or none."""
        with recorded(action, self.user, ids=list(item_ids)), transaction(self.folder, write=True) as db:
            found = [items.item(db, item_id, in_bin=in_bin) for item_id in item_ids]
            if not self.as_admin:
                for item in found:
                    items.require_owner(item, self.user)
            yield db, found

    def _free_space(self) -> None:
        with suppress(StorageError):  # the deletion stands, and the next sweep will free the space
            sweep(self.folder)
            compact(self.folder)


def _erase(db: sqlite3.Connection, item: Item) -> None:
    if item.kind != "analysis":
        _strip_analyses(db, item)
        # Its unsaved later versions go too, and so do its owner's other uploads of these files, unless used since.
        db.execute(
            """WITH RECURSIVE going (id) AS (
                SELECT id FROM datasets WHERE id = :id OR (saved IS NULL AND owner = :owner AND used <= :deleted
                    AND sha256 = (SELECT sha256 FROM datasets WHERE id = :id AND kind != 'sweep'))
                UNION SELECT d.id FROM datasets d JOIN going ON d.previous = going.id WHERE d.saved IS NULL)
            DELETE FROM datasets WHERE id IN going""",
            {"id": item.id, "owner": item.owner, "deleted": item.deleted},
        )
    db.execute(f"DELETE FROM {items.table(item)} WHERE id = ?", (item.id,))


def _strip_analyses(db: sqlite3.Connection, dataset: Item) -> None:
    """Leave each of its analyses what a person typed, its model and its overall errors. The rest names the data."""
    for row in db.execute("SELECT * FROM analyses WHERE dataset_id = ?", (dataset.id,)).fetchall():
        name = row["name"]
        if name.startswith(f"{dataset.name}, "):  # as the form suggests it
            name = "Deleted data" + name.removeprefix(dataset.name)
        settings = {key: part for key, part in json.loads(row["settings"]).items() if key not in ("read", "data")}
        scores = replace(SavedScores.from_json(row["scores"]), target="", per_app={}, held_out_as={})
        db.execute(
            "UPDATE analyses SET name = ?, settings = ?, scores = ?, resolved = NULL WHERE id = ?",
            (name, json.dumps(settings), scores.to_json(), row["id"]),
        )


def sweep(folder: Path) -> None:
    """Delete the uploads, tables and binned items that have expired, then the files that nothing refers to."""
    with transaction(folder, write=True) as db:
        db.execute("DELETE FROM datasets WHERE saved IS NULL AND used < ?", (items.upload_expiry(),))
        db.execute("DELETE FROM tables WHERE used < ?", (items.upload_expiry(),))
        expired = items.items(db, "deleted < ?", time.time() - items.BIN_DAYS * 86400)
        for item in expired:
            _erase(db, item)
    with transaction(folder, write=True) as db:  # the lock keeps out an upload of the same content
        Files(folder).remove_all_but({row["sha256"] for row in items.content_files(db)})
    if expired:
        LOG.info("expired from the bin ids=%r", [item.id for item in expired])
        compact(folder)


def dependants(analyses: Iterable[SavedAnalysis], item_ids: Iterable[str]) -> Counter[str]:
    """How many analyses of each owner would be left without their data set if these items were deleted."""
    going = set(item_ids)
    return Counter(item.owner for item in analyses if item.dataset_id in going and item.id not in going)


def consequence(owners: Counter[str]) -> str:
    """`dependants` in words."""
    if not owners:
        return "No other analysis depends on this."
    whose = ""
    if set(owners) != {LOCAL_USER}:
        whose = f" ({listing([f'{number:,} of {owner}' for owner, number in owners.most_common()], len(owners))})"
    loss = "notes and overall error, but cannot be opened."
    if owners.total() == 1:
        return f"1 analysis depends on this{whose}. It keeps its {loss}"
    return f"{owners.total():,} analyses depend on this{whose}. They keep their {loss}"
