"""Confirm or change how the files were read, and what each column is."""

import pandas as pd
import streamlit as st

from perfkit.runs.notes import left_out_table, run_notes, summary
from perfkit.ui.pages.data import column_roles, files
from perfkit.ui.shell import state
from perfkit.ui.widgets import parts, text, upload

st.title("Data")
view = state.view()
if view is None:
    text.lead("Start with a table of runs.")
    upload.uploader()
else:
    table, runs = view.table, view.runs
    with st.container():
        if view.problem:
            text.error(view.problem)
        elif runs:
            text.lead(" ".join([summary(runs), *run_notes(runs)]))
        files.offer_fold(view)
    with st.container():
        columns = column_roles.controls(table, view.settings.data, runs) if table else ()
        column_roles.undo_buttons(view)

    repairs = [*table.notes, *(f"Skipped {name}: {why}" for name, why in table.skipped)] if table else []
    names = ["Column roles", f"Files and repairs ({len(repairs)})", f"Left out ({len(runs.left_out) if runs else 0:,})"]
    roles, reading, left_out, features, rows = st.tabs([*names, "Features", "Table"], default=names[not table])
    with reading:
        text.bullets(repairs[:200] or ["Nothing needed repair."] * bool(table))
        files.pattern(view)
        files.options(view)
    if table:
        with roles:
            column_roles.roles(table, columns, view.settings.data)
        with rows:
            parts.table(table.frame.head(100))
            parts.download_table("Download the whole table", table.frame, "runs")
    if runs:
        with left_out:
            parts.table(left_out_table(runs)) if runs.left_out else text.body("Every row is in use.")
        with features:
            text.body(f"The model learns log10 of {runs.target.formula}, from these.")
            parts.table(pd.DataFrame([(f.name, f.formula) for f in runs.features], columns=["feature", "formula"]))

    with st.expander("Open other data", expanded="refused" in st.session_state):
        upload.uploader()
