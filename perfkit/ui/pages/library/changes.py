"""Changing the library from a page. Success is reported only once it is on disk, and a failure keeps what was typed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.library import DatasetInfo, SavedAnalysis
from perfkit.library.rows import MAX_NAME, MAX_NOTES, Conflict
from perfkit.ui.widgets import text

Edited = TypeVar("Edited", SavedAnalysis, DatasetInfo)

_COUNT, _DONE, _FAILED = "library_changes", "library_done", "library_failed"


def fresh(key: str) -> str:
    """A widget key that changes with each change to the library, which closes pop-overs and empties their forms."""
    return f"library_{key}_{st.session_state.get(_COUNT, 0)}"


def _done(message: str) -> None:
    st.session_state[_COUNT] = st.session_state.get(_COUNT, 0) + 1
    st.session_state[_DONE] = message


@contextmanager
def changing() -> Iterator[Callable[[str], None]]:
    """Gives the function to call last, with what was done. A failure is shown in place."""
    try:
        yield _done
    except PerfkitError as problem:
        text.error(problem)
        return
    st.rerun()


def take_done() -> str | None:
    message: str | None = st.session_state.pop(_DONE, None)
    return message


@contextmanager
def reported() -> Iterator[None]:
    """Says above its contents what was just done, or why an edit failed whose form has gone with its item."""
    place = st.container()  # always there, so that what follows keeps its place
    yield
    with place:
        if message := take_done():
            text.callout(message, tone="good")
        if _FAILED in st.session_state:
            _, problem, typed = st.session_state.pop(_FAILED)
            text.callout(problem.cause, "Your edit was not saved. You typed:", tone="bad")
            st.code(typed, language=None, wrap_lines=True)


def edit_form(key: str, item: Edited, save: Callable[[Edited, str, str], object], hint: str = "") -> None:
    """Edit a name, and an analysis's notes. `save` gets the item as it was first shown, the name and the notes."""
    key = fresh(key)
    name_key, notes_key, seen_key = f"{key}_name", f"{key}_notes", f"{key}_seen"
    failed_key, problem, _ = st.session_state.get(_FAILED, (None, None, None))
    # Once a conflict has been shown, saving again is a choice to replace the other change.
    if name_key not in st.session_state or (failed_key == key and isinstance(problem, Conflict)):
        st.session_state[seen_key] = item

    def submit() -> None:
        """A callback, so that it runs even if another tab has taken the item out of the list."""
        name, notes = st.session_state[name_key], st.session_state.get(notes_key, "")
        try:
            save(st.session_state[seen_key], name, notes)
        except PerfkitError as failure:
            st.session_state[_FAILED] = (key, failure, f"{name}\n{notes}")
        else:
            _done(f"Saved {name}.")

    with st.form(key, border=False, width=420):
        if failed_key == key:
            del st.session_state[_FAILED]
            text.error(problem)
            if isinstance(problem, Conflict) and isinstance(item, SavedAnalysis):
                text.small(f"Its notes now read: {item.notes or '(none)'}")
        st.text_input("Name", item.name, MAX_NAME, key=name_key)
        if isinstance(item, SavedAnalysis):
            st.text_area("Notes", item.notes, max_chars=MAX_NOTES, key=notes_key)
        if hint:
            text.small(hint)
        st.form_submit_button("Save", type="primary", on_click=submit)
