"""A list of items, one card each, that grows on request."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.library import DatasetInfo, Item, SavedAnalysis
from perfkit.ui.widgets import choices, text

PER_PAGE = 10

Listed = TypeVar("Listed", SavedAnalysis, DatasetInfo, Item)


def show(items: Sequence[Listed], draw: Callable[[Listed], None], parameter: str = "library-shown") -> None:
    shown = choices.chosen(parameter, range(PER_PAGE, len(items) + PER_PAGE + 1, PER_PAGE))
    for item in items[:shown]:
        with st.container(border=True, key=f"item_{item.id}", gap="xsmall"):
            try:
                draw(item)
            except PerfkitError as problem:  # one unreadable item must not hide the others
                text.error(problem)
    if len(items) > shown:
        label = f"Show more ({len(items) - shown:,} left)"
        st.button(label, on_click=choices.remember, args=(parameter, shown + PER_PAGE))
