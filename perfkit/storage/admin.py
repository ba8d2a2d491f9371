"""What an admin can do to everyone's items. The caller has established that `by` is one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.storage import items as rows
from perfkit.storage import quota
from perfkit.storage.bin import Bin
from perfkit.storage.database import recorded, transaction
from perfkit.storage.items import EVERYONE, LOCAL_USER, NOUNS, Item
from perfkit.storage.quota import Usage, size_in_words
from perfkit.wording import count, encodable, listing


@dataclass(frozen=True)
class Admin:
    folder: Path
    by: str

    @property
    def bin(self) -> Bin:
        return Bin(self.folder, self.by, as_admin=True)

    def items(self, owner: str | None = None) -> list[Item]:
        """Saved items, newest first, with those in the bin. Unsaved uploads are private even from admins."""
        with transaction(self.folder) as db:
            return rows.items(db) if owner is None else rows.items(db, "owner = ?", encodable(owner))

    def usage(self) -> list[Usage]:
        """The usage of everyone who keeps something or has a quota of their own, largest first."""
        owners = "SELECT owner FROM datasets UNION SELECT owner FROM analyses UNION SELECT owner FROM quotas"
        with transaction(self.folder) as db:
            found = [quota.usage(db, owner) for (owner,) in db.execute(owners).fetchall() if owner != EVERYONE]
        return sorted(found, key=lambda one: (-one.used, one.owner))

    def default_quota(self) -> int:
        with transaction(self.folder) as db:
            return quota.limit(db, EVERYONE)

    def set_quota(self, owner: str, size: int | None) -> None:
        """In bytes. That of EVERYONE is the default, which None goes back to."""
        owner = owner if owner == EVERYONE else checked_owner(owner)
        with recorded("set quota", self.by, owner=owner, size=size), transaction(self.folder, write=True) as db:
            db.execute("DELETE FROM quotas WHERE owner = ?", (owner,))
            if size is not None:
                db.execute("INSERT INTO quotas VALUES (?, ?)", (owner, size))

    def transfer(self, owner: str, new_owner: str, item_ids: tuple[str, ...] = ()) -> list[Item]:
        """The items that were handed over: these of `owner`, or all of them, bin included. No quota stops this."""
        new_owner = checked_owner(new_owner)
        if new_owner == owner:
            raise PerfkitError(f"These items already belong to {owner}.", "Name somebody else as the new owner.")
        with (
            recorded("transfer", self.by, owner=owner, to=new_owner) as event,
            transaction(self.folder, write=True) as db,
        ):
            moved = _among(rows.items(db, "owner = ?", encodable(owner)), owner, item_ids)
            event["ids"] = [item.id for item in moved]
            for item in moved:
                db.execute(
                    f"UPDATE {rows.table(item)} SET transferred_from = nullif(ifnull(transferred_from, owner), :new), "
                    "owner = :new WHERE id = :id",
                    {"new": new_owner, "id": item.id},
                )
        return moved

    def deletable(self, owner: str, item_ids: tuple[str, ...] = ()) -> list[Item]:
        """These items of `owner`, or all that are not yet in the bin, for `bin.put`."""
        return _among([item for item in self.items(owner) if item.deleted is None], owner, item_ids)


def checked_owner(text: str) -> str:
    """The owner's name as sign-in spells it. Raises PerfkitError if it is no address."""
    name = text.strip().lower()
    address = re.sub(r" \(\d{1,6}\)$", "", name)
    local, _, domain = address.partition("@")
    is_plain = address.isascii() and address.isprintable() and " " not in address and len(address) <= 254
    if address != LOCAL_USER and not (local and domain and "@" not in domain and is_plain):
        raise PerfkitError(
            f"“{encodable(text[:100])}” is not an email address.",
            f"Give the address that the person signs in with, or {LOCAL_USER} where there is no sign-in.",
        )
    return name


def _among(items: list[Item], owner: str, item_ids: tuple[str, ...]) -> list[Item]:
    remedy = "The Admin page and `perfkit library list` show who owns what."
    if unknown := set(item_ids) - {item.id for item in items}:
        raise PerfkitError(f"{owner} has no saved item with the id {min(unknown)}.", remedy)
    if not items:
        raise PerfkitError(f"{owner} has no saved items.", remedy)
    return [item for item in items if item.id in item_ids or not item_ids]


# Items and usage as tables, for the Admin page and the command line.


def day(when: float) -> str:
    return f"{datetime.fromtimestamp(when).astimezone():%Y-%m-%d}"


def item_table(items: Sequence[Item]) -> pd.DataFrame:
    lines = [
        (
            item.name,
            NOUNS[item.kind],
            item.owner,
            "" if item.kind == "analysis" else size_in_words(item.size),
            day(item.saved),
            day(item.deleted) if item.deleted else "",
            item.id,
        )
        for item in items
    ]
    return pd.DataFrame(lines, columns=["Name", "Kind", "Owner", "Size", "Saved", "In the bin since", "Id"])


def usage_table(users: Sequence[Usage]) -> pd.DataFrame:
    lines = [
        (one.owner, one.items, *map(size_in_words, (one.saved, one.bin, one.uploads, one.used, one.quota)))
        for one in users
    ]
    return pd.DataFrame(lines, columns=["User", "Items", "Saved", "Bin", "Unsaved uploads", "In all", "Quota"])


def usage_sentence(users: Sequence[Usage]) -> str:
    if not users:
        return "The store is empty."
    items, size = sum(one.items for one in users), sum(one.used for one in users)
    over = [one.owner for one in users if one.used > one.quota]
    return (
        f"The store holds {count(items, 'saved item')} and {size_in_words(size)} for {count(len(users), 'user')}. "
        f"{f'Over quota: {listing(over)}.' if over else 'Nobody is over quota.'}"
    )
