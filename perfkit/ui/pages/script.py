"""Scores page: the model as a script to download."""

from contextlib import suppress

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.evaluation.score import Score
from perfkit.exporting import export_score
from perfkit.ui.widgets import parts, text


def show(score: Score) -> None:
    try:
        exported = export_score(score)
    except PerfkitError as problem:
        text.body(str(problem))
        return
    text.body(f"{exported.glance().sentence} It comes with its runs, and needs NumPy 2, pandas and scikit-learn.")
    button(score)
    st.code(exported.script, "python", height=420)


def button(score: Score) -> None:
    """Nothing, for a model that has no script: the tab says why."""
    with suppress(PerfkitError):
        made_from = repr((score.runs.table.sha256, score.runs.key, score.runs.settings, score.settings))
        parts.download("Download as a script", export_score(score).to_zip, "script.zip", made_from=made_from)
