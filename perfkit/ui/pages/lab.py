"""Parts of the Solvers and Training pages."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import pandas as pd
import streamlit as st

from perfkit.charts import lab as charts
from perfkit.compute import Runner
from perfkit.lab.monitor_cost import measure_overhead
from perfkit.lab.solvers import SolverComparison
from perfkit.lab.step_times import FEATURES, PARAMETERS, ROWS, measure_step_times, step_times_table
from perfkit.lab.subject import with_solver
from perfkit.lab.watch import Watched
from perfkit.ui.shell import state
from perfkit.ui.widgets import live, parts, text

T = TypeVar("T")


def adopt_button(solver: str, *, key: str, primary: bool = False) -> None:
    wanted = with_solver(state.model(), solver)
    in_use = wanted == state.model()
    st.button(
        f"{solver} is in use" if in_use else f"Use {solver}",
        key=f"adopt_{key}",
        type="primary" if primary else "secondary",
        disabled=in_use,
        on_click=state.use_model,
        args=(wanted,),
        width="stretch",
    )


def awards(comparison: SolverComparison) -> None:
    """A row for each purpose: the best solver, its rule, and a button that adopts it."""
    for purpose, award in comparison.awards.items():
        with st.container(border=True):
            words, button = st.columns([4, 1], vertical_alignment="center")
        with words, st.container(gap="xxsmall"):
            text.name(f"{purpose.capitalize()}: {comparison.verdict(purpose)}")
            text.small(award.rule)
        with button:
            adopt_button(award.best, key=purpose)


def _on_request(label: str, key: Hashable, measure: Callable[[Runner], T]) -> T | None:
    """A timing that is made when its button is pressed, and is shown for as long as `key` stays the same."""
    if st.button(label):
        with live.runner("Timing") as runner:
            st.session_state[label] = key, measure(runner)
    known, result = st.session_state.get(label, (None, None))
    return result if known == key else None


def growth() -> None:
    sizes = f"{PARAMETERS[0]:,} to {PARAMETERS[-1]:,} parameters"
    text.small(f"Times one net of {sizes}, on {ROWS} simulated runs of {FEATURES} features.")
    if growths := _on_request("Time larger nets", (), measure_step_times):
        parts.chart(charts.step_times(growths))
        parts.table(step_times_table(growths))
        text.small("Step time grows as parameters to the power of the exponent. Below 1, fixed costs still matter.")


def overhead(watched: Watched) -> None:
    text.small("Trains this net with no monitors, with each alone, and with several together.")
    key = watched.runs.key, watched.fold.key, watched.spec, watched.problem.x.shape
    if found := _on_request("Time the monitors", key, lambda e: measure_overhead(e, watched.problem, watched.spec)):
        text.body(found.summary)
        parts.chart(charts.monitor_costs(found))
        headings = ["monitors", "extra time (%)", "lower quartile", "upper quartile"]
        parts.table(pd.DataFrame(found.costs).set_axis(headings, axis=1))
