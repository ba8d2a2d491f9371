"""The Admin page."""

from collections.abc import Sequence
from dataclasses import asdict

import pandas as pd
import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.storage import EVERYONE, Item, backup
from perfkit.storage import admin as listings
from perfkit.storage.admin import Admin, checked_owner
from perfkit.storage.bin import consequence, dependants
from perfkit.storage.items import BIN_DAYS
from perfkit.storage.people import address_of
from perfkit.storage.quota import MAX_MB, Usage, size_in_words
from perfkit.views.charts.basic import bars
from perfkit.web.pages.library import item_lists, saving
from perfkit.web.pages.library.saving import changing, fresh
from perfkit.web.server import resources
from perfkit.web.widgets import choices, parts, text
from perfkit.wording import count

MOST_BARS = 12
METHOD = f"""
A **transfer** changes only who may edit and delete an item: its links keep working. A **deleted** item waits in its
owner's bin for {BIN_DAYS} days.

A **quota** covers a user's saved files, bin and unsaved uploads, with equal files counted once. Beyond it new files
are refused, and what is there still opens. Admins see the size of unsaved uploads, but not their names or contents.

`perfkit library` does the same from the command line.
"""


def show_user(admin: Admin, users: Sequence[Usage]) -> None:
    if not users:
        text.body("Nobody keeps anything here yet.")
        return
    quotas = {one.owner: one.quota for one in users}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        owner = choices.select("admin-user", "User", sorted(quotas), width=320)
        items = admin.items(owner)
        in_use = [item for item in items if item.deleted is None]
        with st.popover("Quota", key=fresh(f"quota_{owner}")):
            quota_form(admin, owner, quotas[owner])
        if in_use:
            _delete(admin, owner, in_use)
    if not items:
        text.body(f"{owner} has no saved items.")
        return
    _transfer(admin, owner)
    if in_use:
        parts.table(listings.item_table(in_use).drop(columns=["Owner", "In the bin since"]))
    if len(items) > len(in_use):
        text.name("In the bin")
        item_lists.cards(admin.bin, [item for item in admin.bin.items() if item.owner == owner], "admin-shown")


def _transfer(admin: Admin, owner: str) -> None:
    with (
        st.form(fresh(f"transfer_{owner}"), border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        typed = st.text_input("New owner", placeholder="The address that they sign in with", width=320)
        submitted = st.form_submit_button("Transfer all", type="primary")
    if submitted:
        with changing() as done:
            new_owner, sessions = checked_owner(typed), resources.sessions()
            if sessions and sessions.why_not_allowed(address_of(new_owner)):
                raise PerfkitError(
                    f"{new_owner} may not sign in here, so nothing was transferred.",
                    "Check the spelling, or have the address allowed first.",
                )
            moved = admin.transfer(owner, new_owner)
            done(f"Transferred {count(len(moved), 'item')} to {new_owner}.")


def _delete(admin: Admin, owner: str, items: Sequence[Item]) -> None:
    ids = [item.id for item in items]
    with st.popover("Delete all", key=fresh(f"delete_{owner}")), st.container(width=420):
        text.name(f"Move {count(len(ids), 'item')} of {owner} to the bin?")
        text.body(f"{consequence(dependants(resources.store().analyses(), ids))} The bin keeps items {BIN_DAYS} days.")
        if st.button("Yes, delete them", type="primary", key=f"confirm_{owner}"):
            with changing() as done:
                admin.bin.put(*ids)
                done(f"Moved {count(len(ids), 'item')} to the bin.")


def quota_form(admin: Admin, owner: str, now: int) -> None:
    whose = "The default quota" if owner == EVERYONE else f"The quota of {owner}"
    key = fresh(f"quota_form_{owner}")
    with st.form(key, border=False, width=320):
        megabytes = st.number_input("Quota (MB)", 0, MAX_MB, now // 10**6, step=100, key=f"{key}_size")
        with st.container(horizontal=True):
            wanted = st.form_submit_button("Set the quota", type="primary")
            reset = st.form_submit_button("Back to the default")
    if wanted or reset:
        with changing() as done:
            admin.set_quota(owner, None if reset else megabytes * 10**6)
            done(f"{whose} is now {size_in_words(resources.store().usage(owner).quota)}.")


def show_overview() -> None:
    admin = Admin(resources.store().folder, resources.user())
    users = admin.usage()
    text.lead(listings.usage_sentence(users))
    with saving.reported():
        if users:
            _usage(users)
        choices.lazy_tabs(
            "admin-tab",
            {
                "One user": lambda: show_user(admin, users),
                "Default quota": lambda: quota_form(admin, EVERYONE, admin.default_quota()),
                "Check the store": _check,
            },
        )


def _usage(users: Sequence[Usage]) -> None:
    largest = users[:MOST_BARS]
    if len(largest) > 1:
        chart = bars([one.owner for one in largest], [one.used / 1e6 for one in largest], "Space used (MB)")
        if len(users) > MOST_BARS:
            title = f"The {MOST_BARS} largest of {len(users):,} users"
        else:
            title = None
        parts.chart(chart, title, simulated=False)
    parts.table(listings.usage_table(users))


def _check() -> None:
    text.body("Reads every stored file and compares it with its SHA-256, and has SQLite check the database.")
    if not st.button("Check now", type="primary"):
        return
    with st.spinner("Checking…"):
        found = backup.check(resources.store().folder)
    text.callout(found.sentence, *found.database, tone="good" if found.ok else "bad")
    if found.damaged:
        parts.table(pd.DataFrame([asdict(one) for one in found.damaged]).rename(columns=str.capitalize))
