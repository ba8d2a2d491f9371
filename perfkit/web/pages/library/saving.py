"""Saving and editing from a page. Success is reported only once it is on disk, and a failure keeps what was typed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import streamlit as st

from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.storage import EVERYONE, DatasetInfo, SavedAnalysis, Shape
from perfkit.storage.items import MAX_NAME, MAX_NOTES, Conflict
from perfkit.storage.scores import to_saved
from perfkit.web.server import resources
from perfkit.web.shell import navigation, state
from perfkit.web.widgets import live, open_data, resume, text

Edited = TypeVar("Edited", SavedAnalysis, DatasetInfo)

_DONE, _FAILED, _WAITING = "library_done", "library_failed", "library_waiting"


def fresh(key: str) -> str:
    """A widget key that changes with each change to the library, which closes pop-overs and empties their forms."""
    return f"library_{key}_{resume.generation('library')}"


def _done(message: str) -> None:
    resume.renew("library")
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


def offer() -> None:
    view = state.view()
    with st.container(horizontal=True, vertical_alignment="center"):
        if view is None:
            open_data.example_button()
            navigation.link("overview", "or upload runs to save →")
        else:
            _save_buttons(view)


def _save_buttons(view: state.View) -> None:
    info = resources.store().describe(view.dataset_id, resources.user())
    private = info.saved is None
    if view.runs and not why_no_score(view.runs):
        with st.popover("Save this analysis", type="primary", key=fresh("save_analysis")):
            _analysis_form(view, private)
    if info.kind == "runs" and info.owner in (resources.user(), EVERYONE):
        with st.popover("Save the data set" if private else "Update the data set", key=fresh("save_dataset")):
            hint = "Saves the files with their current column roles and settings, for everyone on this server to open."
            edit_form(f"dataset_{info.id}", info, partial(_save_dataset, view), hint)
    if not private:
        text.small(f"{view.name} is in the library.")
    else:
        text.small(f"{view.name} is {'not saved' if info.owner == EVERYONE else 'private until you save it'}.")


def _analysis_form(view: state.View, private: bool) -> None:
    """The form is there before the score, which a restarted server must work out again. A save waits for it."""
    with st.form(fresh("analysis_form"), border=False, width=420):
        suggestion = f"{view.name}, {view.settings.model.preset or 'custom'} settings"
        # The key leaves out the data set's name, or renaming that in another tab would drop what is typed here.
        key = fresh(f"analysis_name_{view.dataset_id}_{view.settings.model.preset}")
        name = st.text_input("Name", suggestion[-MAX_NAME:], MAX_NAME, key=key)
        notes = st.text_area("Notes", max_chars=MAX_NOTES, placeholder="What did you try, and what did you find?")
        if private:
            text.small("This also saves the data set, for everyone on this server to open.")
        submitted = st.form_submit_button("Save", type="primary")
    if submitted:
        st.session_state[_WAITING] = (view.dataset_id, view.settings, name, notes)
    try:
        score = live.score(with_chart=False)
    except PerfkitError as problem:
        text.error(problem)
        return
    if st.session_state.get(_WAITING, ())[:2] != (view.dataset_id, view.settings):
        st.session_state.pop(_WAITING, None)
    elif score is None:
        text.body("Not saved yet. Stay on this page until the score is in.", "waiting")
    else:
        *_, name, notes = st.session_state.pop(_WAITING)
        with changing() as done:
            scores, settings = to_saved(ScoreReport(score)), view.settings.to_json()
            saved = resources.store().save_analysis(view.dataset_id, name, settings, notes, scores, resources.user())
            state.open_view(saved.dataset_id or view.dataset_id, view.settings, saved.id)
            done(f"Saved {name}.")


def _save_dataset(view: state.View, was: DatasetInfo, name: str, _notes: str) -> None:
    shape = Shape(len(view.runs.y), len(view.runs.app_names), view.runs.simulated) if view.runs else None
    saved = resources.store().save_dataset(was.id, name, view.settings.to_json(), resources.user(), shape, was)
    state.open_view(saved, view.settings)
