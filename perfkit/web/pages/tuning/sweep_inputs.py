"""Bring a sweep in, and say what its columns mean. What cannot be used never replaces the table that is open."""

from contextlib import suppress

import streamlit as st

from perfkit.decisions.tuning import Sweep, SweepColumns
from perfkit.decisions.tuning.example import example_sweep
from perfkit.decisions.tuning.sweep_columns import complete
from perfkit.errors import PerfkitError
from perfkit.runs.costs import OBJECTIVES, costs_of
from perfkit.tables.columns import Term, meaning
from perfkit.tables.columns.plain import with_unit
from perfkit.tables.table import Source, Table
from perfkit.web.pages.tuning import open_sweep
from perfkit.web.pages.tuning.open_sweep import TuningOptions
from perfkit.web.shell import address, state, uploads
from perfkit.web.widgets import choices, parts, text, upload

UPLOADER = "sweep"


def chooser() -> None:
    """The three ways in: an upload, the example, and the runs that are open."""
    label = "Times or throughputs: a column per candidate, or a row per measurement (CSV, xlsx, Parquet or a zip)"
    with st.container():  # a refusal must not move the buttons
        upload.uploader(UPLOADER, label, _accept)
    view = state.view()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Try a simulated sweep", type="primary", help="Four imaginary sparse kernels on 288 matrices."):
            upload.attempt(UPLOADER, lambda: _accept([example_sweep()]))
        parts.download("Download it as a template", example_sweep().data, "example-sweep.csv")
    if view and view.runs and (columns := view.runs.config_columns()):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            # Nobody picks their problem's size, so such columns come last.
            likeliest = sorted(columns, key=lambda name: meaning(name).says(Term.PROBLEM_FEATURE))
            column = choices.select(
                "tuning-column", "Or use the open runs, and pick their", likeliest, format_func=with_unit, width=280
            )
            if st.button("Tune the open runs"):
                costs = costs_of(view.runs.data, view.runs.rows)
                first = next(
                    (name for name, one in OBJECTIVES.items() if one.is_possible(costs)), TuningOptions.minimise
                )
                upload.attempt(UPLOADER, lambda: _open(TuningOptions(from_runs=column, minimise=first)))


def objective() -> None:
    """Every objective is offered: one that the runs cannot serve says what they lack."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Least", width="content")
        choices.segments(
            open_sweep.MINIMISE, "Objective", list(OBJECTIVES), format_func=lambda name: OBJECTIVES[name].label
        )
        choices.slowdown_limit(open_sweep.MAX_SLOWDOWN, label_visibility="collapsed")


def twins() -> None:
    """Draw the choice of how twin problems are held out."""
    options = open_sweep.TWINS_CHOICES
    choices.select(
        open_sweep.TWINS, "Twins", list(options), format_func=options.get, label_visibility="collapsed", width=230
    )


def _accept(sources: list[Source]) -> None:
    upload_id = uploads.keep(sources)
    open_sweep.table(upload_id)  # naming columns cannot help a file that holds no table
    wanted = TuningOptions(upload_id)
    try:
        _open(wanted)
    except PerfkitError as problem:
        raise upload.Mendable(problem, "Open it and name its columns", "tuning", open_sweep.opening(wanted)) from None


def _open(wanted: TuningOptions) -> None:
    open_sweep.load(wanted)  # raises if it is no sweep
    address.change(open_sweep.opening(wanted))


def columns(current: TuningOptions, sweep: Sweep | None) -> None:
    """Nothing is drawn for runs, whose roles are on the Data page, or for a table that can no longer be opened."""
    if not current.upload:
        return
    try:
        table = open_sweep.table(current.upload)
    except PerfkitError:
        return
    shown = current.layout
    with suppress(PerfkitError):
        shown = sweep.layout if sweep else complete(table, shown)
    if layout := _form(table, shown):
        try:
            opened = open_sweep.load(TuningOptions(current.upload, layout=layout, twins=current.twins))
        except PerfkitError as problem:
            text.error(problem)
        else:
            address.change(open_sweep.with_layout(layout))
            if opened and current.default in opened.sweep.candidates:
                choices.remember(open_sweep.DEFAULT, current.default)
            st.rerun()


def _form(table: Table, shown: SweepColumns) -> SweepColumns | None:
    names = list(table.frame.columns)

    def one(label: str, chosen: str | None, without: str) -> str | None:
        # An empty entry, because a select box that starts with a value cannot be cleared.
        options = ["", *names]
        index = options.index(chosen) if chosen in options else 0
        return st.selectbox(label, options, index, format_func=lambda name: name or f"({without})") or None

    def several(label: str, chosen: tuple[str, ...], hint: str) -> tuple[str, ...]:
        return tuple(st.multiselect(label, names, [name for name in chosen if name in names], help=hint))

    with st.form(f"tuning_columns_{table.sha256}_{hash(shown)}"):
        with st.container(horizontal=True):
            problem = one("Problem", shown.problem, "guess")
            family = one("Family", shown.family, "from the names")
            value = one("Value", shown.value, "a column per candidate")
        candidates = several("Candidates", shown.candidates, "A column each, or those that name a row’s candidate.")
        features = several("Features", shown.features, "What is known of a problem before any candidate is run.")
        with st.container(horizontal=True, vertical_alignment="center"):
            kinds = ["Times: lower is better", "Throughputs: higher is better"]
            index = 1 if shown.lower_is_better is False else 0
            kind = st.radio("The values are", kinds, index, horizontal=True, label_visibility="collapsed")
            applied = st.form_submit_button("Apply")
    return SweepColumns(problem, features, candidates, value, family or "", kind == kinds[0]) if applied else None
