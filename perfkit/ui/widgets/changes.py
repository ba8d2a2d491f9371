"""The one list of what the user has changed or fixed, and settings that come from a file."""

import streamlit as st

from perfkit.intake import Source
from perfkit.settings import Settings
from perfkit.settings.changes import changes_in, reset
from perfkit.ui.shell import state
from perfkit.ui.widgets import model_fixes, text
from perfkit.wording import count, listing


def made(view: state.View) -> None:
    with st.container():  # always there, so that what follows keeps its place
        _imported(view)
        changes = changes_in(view.settings)
        if not changes and not model_fixes.in_place():
            return
        with st.container(border=True, key="changes", gap="xxsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                text.name("Changes that you made")
                if changes:
                    st.button("Forget my choices", on_click=state.use, args=(reset(view.settings),), type="tertiary")
            for number, change in enumerate(changes):
                with st.container(horizontal=True, vertical_alignment="center"):
                    text.body(change.words)
                    st.button("Undo", f"undo {number}", on_click=state.use, args=(change.undone,))
            model_fixes.undo_buttons()


def import_settings(dataset_id: str, file: Source) -> None:
    """Open a data set with the settings in a file. Raises if they do not suit it."""
    settings, before = Settings.from_json(file.data, file.name), state.settings().flat()
    view = state.load(dataset_id, settings)
    if view.problem:
        raise view.problem
    changed = [name.replace("_", " ") for name, value in settings.flat().items() if value != before.get(name)]
    report = [f"{file.name} changed {listing(changed, 12) or 'nothing'}."]
    if view.table and (rows := settings.data.exclude_rows):
        places = listing([f"({view.table.place(row - 1)})" for row in rows], 3)
        report.append(
            f"It leaves out {count(len(rows), 'row')} by number: {places}. If it was made for another table, "
            "other runs were meant, so undo that below."
        )
    st.session_state["imported"] = (dataset_id, settings, report)
    state.open_view(dataset_id, settings)


def _imported(view: state.View) -> None:
    dataset_id, settings, report = st.session_state.get("imported", (None, None, None))
    if (dataset_id, settings) == (view.dataset_id, view.settings):
        text.callout("Settings imported", *report, tone="warn" if settings.data.exclude_rows else "info")
