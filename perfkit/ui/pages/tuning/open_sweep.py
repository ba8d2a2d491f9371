"""What the Tuning page has open. The session keeps it across pages, and the URL across a reload."""

from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.intake import Table, read
from perfkit.runs import Runs
from perfkit.server import resources
from perfkit.tuning import SELECTORS, Selector, Sweep, SweepColumns, sweep_of_runs, sweep_of_table
from perfkit.ui.shell import state

DIRECTIONS = {"lower": True, "higher": False}


@dataclass(frozen=True)
class Choice:
    upload: str | None = None  # the id of a stored table
    from_runs: str | None = None  # or the configuration column of the open runs
    layout: SweepColumns = SweepColumns()
    selector: Selector = "cautious"
    default: str | None = None


def choice() -> Choice:
    if "tuning" not in st.session_state:
        st.session_state["tuning"] = _from_link()
    current: Choice = st.session_state["tuning"]
    _to_link(current)
    return current


def change(**fields: Any) -> None:
    """Takes effect on the next run: use it as a callback, or follow it with st.rerun()."""
    st.session_state["tuning"] = replace(st.session_state["tuning"], **fields)
    st.session_state.pop("tuning_refused", None)


def open_table(upload: str | None = None, from_runs: str | None = None) -> None:
    change(upload=upload, from_runs=from_runs, layout=SweepColumns(), default=None)


def _from_link() -> Choice:
    link = st.query_params
    features, candidates = tuple(link.get_all("features")), tuple(link.get_all("candidates"))
    lower = DIRECTIONS.get(link.get("better", ""))
    layout = SweepColumns(link.get("problem"), features, candidates, link.get("value"), link.get("family"), lower)
    selector = next((name for name in SELECTORS if name == link.get("selector")), Choice.selector)
    return Choice(link.get("sweep"), link.get("from-runs"), layout, selector, link.get("default"))


def _to_link(current: Choice) -> None:
    layout = current.layout
    wanted: dict[str, str | tuple[str, ...] | None] = {
        "sweep": current.upload,
        "from-runs": current.from_runs,
        "problem": layout.problem,
        "features": layout.features,
        "candidates": layout.candidates,
        "value": layout.value,
        "family": layout.family,
        "better": next((word for word, lower in DIRECTIONS.items() if lower is layout.lower_is_better), None),
        "selector": None if current.selector == Choice.selector else current.selector,
        "default": current.default,
    }
    for name, value in wanted.items():
        values = [value] if isinstance(value, str) else list(value or ())
        if st.query_params.get_all(name) == values:
            continue
        if values:
            st.query_params[name] = values
        else:
            del st.query_params[name]


@st.cache_resource(max_entries=6, ttl="2h", show_spinner="Reading the files…")
def _table(upload: str) -> Table:
    return read(state.sources(upload))


@st.cache_resource(max_entries=12, ttl="2h", show_spinner=False)
def _sweep(upload: str, layout: str, _table: Table, _layout: SweepColumns) -> Sweep:
    return sweep_of_table(_table, _layout)


@st.cache_resource(max_entries=6, ttl="2h", show_spinner=False)
def _runs_sweep(dataset_id: str, link: str, column: str, _runs: Runs) -> Sweep:
    return sweep_of_runs(_runs, column)


def table(upload: str) -> Table:
    resources.store().describe(upload, resources.user())  # the cache is shared, so access is checked every time
    return _table(upload)


def sweep(current: Choice) -> Sweep | None:
    """None when nothing is open."""
    if current.upload:
        return _sweep(current.upload, repr(current.layout), table(current.upload), current.layout)
    if not current.from_runs:
        return None
    view = state.view()
    if not view or not view.runs:
        raise PerfkitError("The runs that were being tuned are no longer open.", "Open them, or upload a sweep.")
    return _runs_sweep(view.dataset_id, view.settings.to_link(), current.from_runs, view.runs)
