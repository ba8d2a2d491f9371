"""Data page: its opening sentence and its tabs."""

import pandas as pd

from perfkit.runs import Runs
from perfkit.runs.notes import left_out_table, run_notes, summary
from perfkit.runs.roles import Column
from perfkit.ui.pages.data import column_roles, files, formulas, versions
from perfkit.ui.shell import state
from perfkit.ui.widgets import choices, parts, text

ROLES, READING, LEFT_OUT = "Column roles", "Files and repairs", "Left out"
MOST_REPAIRS = 200
FIRST_ROWS = 100


def headline(view: state.View) -> None:
    if view.problem:
        text.error(view.problem)
    elif view.runs:
        text.lead(summary(view.runs))
        text.small(" ".join(run_notes(view.runs)))


def tabs(view: state.View, columns: tuple[Column, ...]) -> None:
    table, runs = view.table, view.runs
    repairs = [*table.notes, *(f"Skipped {name}: {why}" for name, why in table.skipped)] if table else []
    roles, reading, left_out, features, own, rows, more = choices.tabs(
        "data-tab",
        [ROLES, READING, LEFT_OUT, "Features", formulas.TITLE, "Table", versions.TITLE],
        default=ROLES if table else READING,
        counts={READING: len(repairs), LEFT_OUT: len(runs.left_out) if runs else 0},
    )
    with reading:
        if table:
            text.bullets(repairs[:MOST_REPAIRS] or ["Nothing needed repair."])
        files.pattern(view)
        files.options(view)
    if table:
        with roles:
            column_roles.roles(table, columns, view.settings.data)
        with own:
            formulas.editor(view)
        with rows:
            parts.table(table.frame.head(FIRST_ROWS))
            parts.download_table("Download the whole table", table.frame, "runs")
        if more.open:  # it may score both versions
            with more:
                versions.show(view, table)
    if runs:
        with left_out:
            _left_out(runs)
        with features:
            text.body(f"The model learns log10 of {runs.target.formula}, from these.")
            made_of = [(feature.name, feature.formula) for feature in runs.features]
            parts.table(pd.DataFrame(made_of, columns=["feature", "formula"]))


def _left_out(runs: Runs) -> None:
    if runs.left_out:
        parts.table(left_out_table(runs))
    else:
        text.body("Every row is in use.")
