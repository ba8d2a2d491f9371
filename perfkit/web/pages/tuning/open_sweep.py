"""What the Tuning page has open, as the address gives it."""

from dataclasses import dataclass

import streamlit as st

from perfkit.decisions.tuning import SELECTORS, Selector, Sweep, SweepColumns, sweep_of_runs, sweep_of_table
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.runs.costs import OBJECTIVES
from perfkit.runs.settings import TwinsChoice
from perfkit.tables.reading import read
from perfkit.tables.table import ReadOptions, Table
from perfkit.web.shell import address, state, uploads
from perfkit.web.widgets import choices

DIRECTIONS = {"lower": True, "higher": False}
SELECTOR, DEFAULT, TAB, NEW_PROBLEMS = "selector", "default", "tuning-tab", "tuning-new"  # in the address
SWEEP, FROM_RUNS = "sweep", "from-runs"
MINIMISE, MAX_SLOWDOWN = "tuning-minimise", "tuning-max-slowdown"
TWINS = "tuning-twins"
TWINS_CHOICES: dict[TwinsChoice, str] = {"together": "Twins held out together", "apart": "Twins held out apart"}


@dataclass(frozen=True)
class TuningOptions:
    upload: str | None = None  # the id of a stored table
    from_runs: str | None = None  # or the configuration column of the open runs
    layout: SweepColumns = SweepColumns()
    selector: Selector = "cautious"
    default: str | None = None
    minimise: str = "time"  # these two are for runs
    max_slowdown: float | None = None
    twins: TwinsChoice = "together"  # for an upload; runs have theirs among their settings


@dataclass(frozen=True)
class OpenSweep:
    sweep: Sweep
    key: str  # equal wherever the same files become the same sweep


def choice() -> TuningOptions:
    layout = SweepColumns(
        problem=address.get("problem"),
        features=address.get_all("features"),
        candidates=address.get_all("candidates"),
        value=address.get("value"),
        family=address.get("family"),
        lower_is_better=DIRECTIONS.get(address.get("better") or ""),
    )
    selector = choices.chosen(SELECTOR, list(SELECTORS), TuningOptions.selector)
    return TuningOptions(
        address.get(SWEEP),
        address.get(FROM_RUNS),
        layout,
        selector,
        address.get(DEFAULT) or None,
        choices.chosen(MINIMISE, list(OBJECTIVES)),
        choices.chosen_limit(MAX_SLOWDOWN),
        choices.chosen(TWINS, list(TWINS_CHOICES)),
    )


def with_layout(layout: SweepColumns) -> address.Changes:
    """The changes to the address that give the columns these meanings."""
    words = {lower: word for word, lower in DIRECTIONS.items()}
    return {
        "problem": layout.problem,
        "features": layout.features,
        "candidates": layout.candidates,
        "value": layout.value,
        "family": layout.family,
        "better": None if layout.lower_is_better is None else words[layout.lower_is_better],
        DEFAULT: None,
    }


def opening(wanted: TuningOptions) -> address.Changes:
    """The changes to the address that open another table, at its result."""
    table = {SWEEP: wanted.upload, FROM_RUNS: wanted.from_runs, MINIMISE: wanted.minimise, MAX_SLOWDOWN: None}
    return {**table, **with_layout(wanted.layout), TWINS: None, TAB: None, NEW_PROBLEMS: None}


@st.cache_resource(max_entries=6, ttl="2h", show_spinner="Reading the files…")
def _table(key: str, _upload: str) -> Table:
    table = read(uploads.sources(_upload))
    if any(reading.option == "machine_columns" for reading in table.readings):  # here they are candidates
        return read(uploads.sources(_upload), ReadOptions(machine_columns=()))
    return table


@st.cache_resource(max_entries=12, ttl="2h", show_spinner=False)
def _sweep(key: str, _table: Table, _current: TuningOptions) -> Sweep:
    return sweep_of_table(_table, _current.layout, _current.twins)


@st.cache_resource(max_entries=6, ttl="2h", show_spinner=False)
def _runs_sweep(key: str, _runs: Runs, _column: str, _current: TuningOptions) -> Sweep:
    return sweep_of_runs(_runs, _column, _current.minimise, _current.max_slowdown)


def table(upload: str) -> Table:
    return _table(uploads.key(upload), upload)


def load(current: TuningOptions) -> OpenSweep | None:
    """The sweep that the address names, or None when nothing is open."""
    if current.upload:
        uploaded = table(current.upload)
        key = repr((uploaded.sha256, uploaded.name, current.layout, current.twins))  # saving gives it another id
        return OpenSweep(_sweep(key, uploaded, current), key)
    if not current.from_runs:
        return None
    view = state.view()
    if not view or not view.runs:
        raise PerfkitError("The runs that were being tuned are no longer open.", "Open them, or upload a sweep.")
    key = repr((view.runs_key, current.from_runs, current.minimise, current.max_slowdown))
    return OpenSweep(_runs_sweep(key, view.runs, current.from_runs, current), key)
