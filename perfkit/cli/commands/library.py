"""`perfkit library`."""

import getpass
from dataclasses import asdict
from pathlib import Path

import click

from perfkit.cli.flags import data_dir_option, json_option
from perfkit.cli.printing import note, say, say_json, say_table
from perfkit.log import start_log
from perfkit.storage import EVERYONE, Store, backup, people
from perfkit.storage import admin as listings
from perfkit.storage.admin import Admin, checked_owner
from perfkit.storage.bin import consequence, dependants
from perfkit.storage.database import require_library
from perfkit.storage.items import BIN_DAYS
from perfkit.storage.quota import MAX_MB, size_in_words
from perfkit.wording import count

item_option = click.option(
    "--item", "item_ids", metavar="ID", multiple=True, help="Only this item of theirs. Repeatable."
)


def _admin(data_dir: Path) -> Admin:
    """Whoever can write to the folder is an admin."""
    require_library(data_dir)
    return Admin(Store(data_dir).folder, f"{getpass.getuser()} (command line)")


@click.group()
def library() -> None:
    """Manage everyone's saved items, safely even while they are being served."""
    start_log()


@library.command("list")
@click.option("--owner", metavar="USER", help="Only this user's items.")
@data_dir_option
@json_option
def list_items(owner: str | None, data_dir: Path, as_json: bool) -> None:
    """List the saved items, with those in the bin."""
    items = _admin(data_dir).items(checked_owner(owner) if owner else None)
    if as_json:
        say_json({"items": [asdict(item) for item in items]})
    elif items:
        say_table(listings.item_table(items))
    else:
        say("No saved items.")


@library.command()
@data_dir_option
@json_option
def usage(data_dir: Path, as_json: bool) -> None:
    """Show what each user keeps, against their quota."""
    admin = _admin(data_dir)
    users = admin.usage()
    if as_json:
        say_json({"default_quota": admin.default_quota(), "users": [asdict(one) | {"used": one.used} for one in users]})
        return
    say(listings.usage_sentence(users))
    if users:
        say_table(listings.usage_table(users))


@library.command()
@data_dir_option
@json_option
def check(data_dir: Path, as_json: bool) -> None:
    """Check the database, and each file against its SHA-256. Exits with 1 if anything is damaged."""
    require_library(data_dir)
    found = backup.check(data_dir)
    if as_json:
        say_json({"ok": found.ok, **asdict(found)})
    else:
        say("\n".join([found.sentence, *found.database, *(f"{x.id}  {x.owner}  {x.name}" for x in found.damaged)]))
    click.get_current_context().exit(0 if found.ok else 1)


@library.command()
@click.argument("owner")
@click.argument("new_owner")
@item_option
@data_dir_option
@json_option
def transfer(owner: str, new_owner: str, item_ids: tuple[str, ...], data_dir: Path, as_json: bool) -> None:
    """Give the items of OWNER to NEW_OWNER. Their links keep working."""
    owner, new_owner = checked_owner(owner), checked_owner(new_owner)
    moved = _admin(data_dir).transfer(owner, new_owner, item_ids)
    if as_json:
        say_json({"from": owner, "to": new_owner, "transferred": [item.id for item in moved]})
    else:
        say(f"Transferred {count(len(moved), 'item')} to {new_owner}.")
    known = people.current_names(data_dir)
    if known and new_owner not in known:
        note(f"Nobody signs in as {new_owner} so far. If that is a mistake, transfer the items again.")
    after = Store(data_dir).usage(new_owner)
    if after.used > after.quota:
        note(f"{new_owner} is now over quota, and cannot add files until it is raised.")


@library.command()
@click.argument("owner")
@item_option
@data_dir_option
@json_option
def delete(owner: str, item_ids: tuple[str, ...], data_dir: Path, as_json: bool) -> None:
    """Move the items of OWNER to the bin, and say whose analyses depend on them."""
    admin = _admin(data_dir)
    ids = [item.id for item in admin.deletable(checked_owner(owner), item_ids)]
    affected = dependants(Store(data_dir).analyses(), ids)
    admin.bin.put(*ids)
    if as_json:
        say_json({"deleted": ids, "dependent_analyses": dict(affected)})
    else:
        say(f"Moved {count(len(ids), 'item')} to the bin for {BIN_DAYS} days. {consequence(affected)}")


@library.command()
@click.argument("item_ids", metavar="ID...", nargs=-1, required=True)
@data_dir_option
@json_option
def restore(item_ids: tuple[str, ...], data_dir: Path, as_json: bool) -> None:
    """Take items out of the bin."""
    _admin(data_dir).bin.restore(*item_ids)
    if as_json:
        say_json({"restored": list(item_ids)})
    else:
        say(f"Restored {count(len(item_ids), 'item')}.")


@library.command()
@click.argument("owners", metavar="[USER]...", nargs=-1)
@click.option("--all", "everyone", is_flag=True, help="Everyone, as after a move to another provider.")
@data_dir_option
def forget(owners: tuple[str, ...], everyone: bool, data_dir: Path) -> None:
    """Forget which account USER is. Whoever next signs in with that address gets its items and any admin right."""
    if everyone == bool(owners):
        raise click.UsageError("Give either USER or --all.")
    names = [checked_owner(owner) for owner in owners]
    note(f"Forgot {count(people.forget(data_dir, names or None, _admin(data_dir).by), 'account')}.")


@library.command()
@click.argument("megabytes", type=click.IntRange(0, MAX_MB), required=False)
@click.option("--owner", metavar="USER", help="Set this user's own quota, not the default.")
@click.option("--reset", is_flag=True, help="Go back to the default.")
@data_dir_option
def quota(megabytes: int | None, owner: str | None, reset: bool, data_dir: Path) -> None:
    """Set how much each user may keep. It applies at once, and deletes nothing."""
    if reset == (megabytes is not None):
        raise click.UsageError("Give either MEGABYTES or --reset.")
    admin, whose = _admin(data_dir), checked_owner(owner) if owner else EVERYONE
    admin.set_quota(whose, None if megabytes is None else megabytes * 10**6)
    size = size_in_words(Store(data_dir).usage(whose).quota)
    note(f"The quota of {whose} is now {size}." if owner else f"The default quota is now {size}.")
