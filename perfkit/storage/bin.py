"""Deleted items wait in a bin, from which they can be restored with their links."""

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from perfkit.storage import items
from perfkit.storage.database import LOG, StorageError, recorded, transaction
from perfkit.storage.files import Files
from perfkit.storage.items import LOCAL_USER, Item, SavedAnalysis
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
        self._change("delete", item_ids, "UPDATE {} SET deleted = ? WHERE id = ?", time.time(), in_bin=False)

    def restore(self, *item_ids: str) -> None:
        self._change("restore", item_ids, "UPDATE {} SET deleted = NULL WHERE id = ?", in_bin=True)

    def erase(self, *item_ids: str) -> None:
        """Delete for good."""
        self._change("erase", item_ids, "DELETE FROM {} WHERE id = ?", in_bin=True)
        self._free_space()

    def discard_uploads(self, keep: Iterable[str] = ()) -> None:
        """Delete the user's unsaved uploads for good, except those with these ids."""
        with recorded("discard uploads", self.user), transaction(self.folder, write=True) as db:
            uploads = db.execute("SELECT id FROM datasets WHERE saved IS NULL AND owner = ?", (self.user,))
            for upload_id in {row["id"] for row in uploads} - set(keep):
                db.execute("DELETE FROM datasets WHERE id = ?", (upload_id,))
        self._free_space()

    def _change(self, action: str, item_ids: tuple[str, ...], statement: str, *values: object, in_bin: bool) -> None:
        """All of the items, or none."""
        with recorded(action, self.user, ids=list(item_ids)), transaction(self.folder, write=True) as db:
            for item in [items.item(db, item_id, in_bin=in_bin) for item_id in item_ids]:
                if not self.as_admin:
                    items.require_owner(item, self.user)
                db.execute(statement.format(items.table(item)), (*values, item.id))

    def _free_space(self) -> None:
        with suppress(StorageError):  # the deletion stands, and the next sweep will free the space
            sweep(self.folder)


def sweep(folder: Path) -> None:
    """Delete the uploads, tables and binned items that have expired, then the files that nothing refers to."""
    with transaction(folder, write=True) as db:
        db.execute("DELETE FROM datasets WHERE saved IS NULL AND used < ?", (items.upload_expiry(),))
        db.execute("DELETE FROM tables WHERE used < ?", (items.upload_expiry(),))
        expired = items.items(db, "deleted < ?", time.time() - items.BIN_DAYS * 86400)
        for item in expired:
            db.execute(f"DELETE FROM {items.table(item)} WHERE id = ?", (item.id,))
    if expired:
        LOG.info("expired from the bin ids=%r", [item.id for item in expired])
    with transaction(folder, write=True) as db:  # the lock keeps out an upload of the same content
        Files(folder).remove_all_but({row["sha256"] for row in items.content_files(db)})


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
    loss = "notes and scores, but cannot be opened."
    if owners.total() == 1:
        return f"1 analysis depends on this{whose}. It keeps its {loss}"
    return f"{owners.total():,} analyses depend on this{whose}. They keep their {loss}"
