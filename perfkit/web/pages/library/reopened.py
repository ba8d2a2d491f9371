"""The box above a page that says which saved analysis is open, and whether it still gives its stored score."""

import streamlit as st

from perfkit.engine.score import Score
from perfkit.errors import PerfkitError
from perfkit.storage.scores import drift
from perfkit.web.server import resources
from perfkit.web.shell import state
from perfkit.web.widgets import text
from perfkit.wording import percent

SHORT_NOTE = 300


def show(view: state.View, analysis_id: str, score: Score | None) -> None:
    """`score` is that of the view, or None while there is none."""
    try:
        analysis = resources.store().analysis(analysis_id)
        if analysis is None or analysis.dataset_id != view.dataset_id:
            text.small("The saved analysis in this link is no longer in the library. Its data and settings are open.")
            return
        found = drift(analysis, view.settings, score) if score else None
    except PerfkitError as problem:
        text.error(problem)
        return
    with st.container(border=True, gap="xxsmall", key="reopened"):
        text.name(analysis.name)
        owner = "" if analysis.owner == resources.LOCAL_USER else f" by {analysis.owner}"
        error = "" if found else f", with an error of {percent(analysis.scores.error_pct)}"
        text.small(f"An analysis saved{owner} in the library{error}.")
        notes(analysis.notes)
        if found and found.by_choice:
            text.body(" ".join([found.sentence, *(reason.text for reason in found.reasons)]))
        elif found:
            text.callout(found.sentence, *(reason.text for reason in found.reasons), tone="warn")


def notes(words: str) -> None:
    if len(words) > SHORT_NOTE or "\n" in words:
        with st.expander("Notes"):
            st.text(words)
    elif words:
        text.body(f"“{words}”")
