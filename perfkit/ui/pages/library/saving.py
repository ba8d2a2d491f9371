"""Saving the open data set, or an analysis of it."""

from functools import partial

import streamlit as st

from perfkit.analysis.scored import ScoreReport
from perfkit.errors import PerfkitError
from perfkit.evaluation.folds import why_no_score
from perfkit.library import EVERYONE, DatasetInfo, Shape
from perfkit.library.rows import MAX_NAME, MAX_NOTES
from perfkit.library.scores import to_saved
from perfkit.server import resources
from perfkit.ui.pages.library.changes import changing, edit_form, fresh
from perfkit.ui.shell import navigation, state
from perfkit.ui.widgets import live, open_data, text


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
    try:
        score = live.score(with_chart=False)
    except PerfkitError as problem:
        text.error(problem)
        return
    if score is None:
        return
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
        with changing() as done:
            scores, settings = to_saved(ScoreReport(score)), view.settings.to_json()
            saved = resources.store().save_analysis(view.dataset_id, name, settings, notes, scores, resources.user())
            state.open_view(saved.dataset_id or view.dataset_id, view.settings, saved.id)
            done(f"Saved {name}.")


def _save_dataset(view: state.View, was: DatasetInfo, name: str, _notes: str) -> None:
    shape = Shape(len(view.runs.y), len(view.runs.app_names), view.runs.simulated) if view.runs else None
    saved = resources.store().save_dataset(was.id, name, view.settings.to_json(), resources.user(), shape, was)
    state.open_view(saved, view.settings)
