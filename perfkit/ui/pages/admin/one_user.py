"""One user's items and quota, and handing them over or deleting them."""

from collections.abc import Sequence

import streamlit as st

from perfkit.library import EVERYONE, Item, listings
from perfkit.library.admin import Admin, checked_owner
from perfkit.library.bin import consequence, dependants
from perfkit.library.quota import MAX_MB, Usage, size_in_words
from perfkit.library.rows import BIN_DAYS
from perfkit.server import resources
from perfkit.ui.pages.library import bin_list
from perfkit.ui.pages.library.changes import changing, fresh
from perfkit.ui.widgets import choices, parts, text
from perfkit.wording import count


def show(admin: Admin, users: Sequence[Usage]) -> None:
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
        bin_list.cards(admin.bin, [item for item in admin.bin.items() if item.owner == owner], "admin-shown")


def _transfer(admin: Admin, owner: str) -> None:
    with (
        st.form(fresh(f"transfer_{owner}"), border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        typed = st.text_input("New owner", placeholder="The address that they sign in with", width=320)
        submitted = st.form_submit_button("Transfer all", type="primary")
    if submitted:
        with changing() as done:
            moved = admin.transfer(owner, typed)
            done(f"Transferred {count(len(moved), 'item')} to {checked_owner(typed)}.")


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
