"""The user's bin, and the space that they use."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from perfkit.library import Item
from perfkit.library.bin import Bin
from perfkit.library.items import NOUNS
from perfkit.library.listings import day
from perfkit.library.quota import size_in_words
from perfkit.library.rows import BIN_DAYS
from perfkit.server import resources
from perfkit.ui.pages.library import cards as card_list
from perfkit.ui.pages.library.changes import changing, fresh
from perfkit.ui.shell import address
from perfkit.ui.widgets import text


def own_bin() -> Bin:
    return Bin(resources.store().folder, resources.user())


def show() -> None:
    usage, mine = resources.store().usage(resources.user()), own_bin()
    with st.container(horizontal=True, vertical_alignment="center"):
        text.body(
            f"You use {size_in_words(usage.used)} of your {size_in_words(usage.quota)}: "
            f"{size_in_words(usage.saved)} saved, {size_in_words(usage.bin)} in the bin and "
            f"{size_in_words(usage.uploads)} in unsaved uploads."
        )
        if usage.uploads:
            _discard_uploads(mine)
    items = mine.items()
    if not items:
        text.body(f"Your bin is empty. It keeps what you delete for {BIN_DAYS} days.")
    cards(mine, items, "library-shown")


def cards(where: Bin, items: Sequence[Item], parameter: str) -> None:
    card_list.show(items, partial(_card, where), parameter)


def _card(where: Bin, item: Item) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        with st.container():
            text.name(item.name)
        if st.button("Restore", key=f"restore_{item.id}"):
            with changing() as done:
                where.restore(item.id)
                done(f"Restored {item.name}.")
        with st.popover("Delete for good", key=fresh(f"erase_{item.id}")), st.container(width=420):
            text.body("This cannot be undone.")
            if st.button("Yes, delete it for good", type="primary", key=f"confirm_erase_{item.id}"):
                with changing() as done:
                    where.erase(item.id)
                    done(f"Deleted {item.name} for good.")
    text.small(f"{NOUNS[item.kind].capitalize()} · kept until {day((item.deleted or 0) + BIN_DAYS * 86400)}")


def _discard_uploads(mine: Bin) -> None:
    with st.popover("Discard unsaved uploads", key=fresh("discard")), st.container(width=420):
        text.body("All go for good, except those that are open in this tab. Your own copies are not touched.")
        if st.button("Yes, discard them", type="primary"):
            with changing() as done:
                mine.discard_uploads(keep=[value for values in address.current().values() for value in values])
                done("Discarded your other unsaved uploads.")
