"""Saving the open data set, and reporting any change to the library."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from perfkit.analysis.scored import ScoreReport
from perfkit.errors import PerfkitError
from perfkit.evaluation.folds import why_no_score
from perfkit.library import EVERYONE, Shape
from perfkit.library.rows import MAX_NAME, MAX_NOTES
from perfkit.library.scores import to_saved
from perfkit.server import resources
from perfkit.ui.shell import navigation, state
from perfkit.ui.widgets import live, open_data, text


def fresh(key: str) -> str:
    """A widget key that changes with each change to the library, which closes pop-overs and empties their forms."""
    return f"library_{key}_{st.session_state.get('library_changes', 0)}"


@contextmanager
def changing(done: str) -> Iterator[None]:
    """Say `done` only once the change is on disk. After a failure the form stays, with what was typed."""
    try:
        yield
    except PerfkitError as problem:
        text.error(problem)
        return
    st.session_state["library_changes"] = st.session_state.get("library_changes", 0) + 1
    st.session_state["library_done"] = done
    st.rerun()


def offer() -> None:
    view = state.view()
    with st.container(horizontal=True, vertical_alignment="center"):
        if view is None:
            open_data.example_button()
            navigation.link("overview", "or upload runs to save →")
        else:
            _save_buttons(view)
    with st.container():  # always there, so that what follows keeps its place
        if done := st.session_state.pop("library_done", None):
            text.callout(done, tone="good")


def _save_buttons(view: state.View) -> None:
    info = resources.store().describe(view.dataset_id, resources.user())
    private = info.saved is None
    if view.runs and not why_no_score(view.runs):
        with st.popover("Save this analysis", type="primary", key=fresh("save_analysis")):
            _analysis_form(view, private)
    if info.owner in (resources.user(), EVERYONE):
        with st.popover("Save the data set" if private else "Update the data set", key=fresh("save_dataset")):
            _dataset_form(view)
    if not private:
        text.small(f"{view.name} is in the library.")
    else:
        text.small(f"{view.name} is {'not saved' if info.owner == EVERYONE else 'private until you save it'}.")


def _analysis_form(view: state.View, private: bool) -> None:
    try:
        score = live.score(with_chart=False)
    except PerfkitError as problem:
        text.error(problem)
        return
    if score is None:
        return
    with st.form(fresh("analysis_form"), border=False, width=420):
        suggestion = f"{view.name}, {view.settings.model.preset or 'custom'} settings"
        name = st.text_input("Name", suggestion[-MAX_NAME:], MAX_NAME)
        notes = st.text_area("Notes", max_chars=MAX_NOTES, placeholder="What did you try, and what did you find?")
        if private:
            text.small("This also saves the data set, for everyone on this server to open.")
        submitted = st.form_submit_button("Save", type="primary")
    if submitted:
        with changing(f"Saved {name}."):
            scores, settings = to_saved(ScoreReport(score)), view.settings.to_json()
            saved = resources.store().save_analysis(view.dataset_id, name, settings, notes, scores, resources.user())
            state.open_view(saved.dataset_id or view.dataset_id, view.settings, saved.id)


def _dataset_form(view: state.View) -> None:
    with st.form(fresh("dataset_form"), border=False, width=420):
        name = st.text_input("Name", view.name, MAX_NAME, key=fresh(f"name_{view.dataset_id}"))
        text.small("Saves the files with their current column roles and settings, for everyone on this server to open.")
        submitted = st.form_submit_button("Save", type="primary")
    if submitted:
        with changing(f"Saved {name}."):
            shape = Shape(len(view.runs.y), len(view.runs.app_names), view.runs.simulated) if view.runs else None
            saved = resources.store().save_dataset(
                view.dataset_id, name, view.settings.to_json(), resources.user(), shape
            )
            state.open_view(saved, view.settings)
