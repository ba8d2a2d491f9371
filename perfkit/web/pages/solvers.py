"""The parts of the Solvers page."""

import streamlit as st

from perfkit.diagnostics.lab.solvers import TEST, SolverComparison, compare_solvers
from perfkit.diagnostics.lab.timing import FEATURES, PARAMETERS, ROWS, measure_step_times, step_times_section
from perfkit.diagnostics.lab.trials import with_solver
from perfkit.models.net import SOLVERS
from perfkit.web.shell import state
from perfkit.web.widgets import jobs, live, sections, text

RULES = "\n".join(f"- **{name}**: {solver.summary}" for name, solver in SOLVERS.items())
METHOD = f"""
A solver is the method that adjusts the net's weights to fit the training runs. The **loss** is what it minimises: half
the mean squared error, plus the L2 penalty. An **iteration** is one pass over the training runs.

{RULES}

The **error** is that of the current model with only its solver changed. The **common loss** is the lowest that every
solver reached from the same start. Time is CPU time for one net, trained together with others as perfkit always does.
**State** is what a solver keeps between steps for one net. **Seed noise** is the standard deviation of one net's error
over random seeds, in points, averaged over applications.

{TEST}
"""


def compare() -> SolverComparison | None:
    return live.of_runs(compare_solvers, state.model(), doing="Training the net with each solver")


def headline(comparison: SolverComparison) -> None:
    sentence, button = st.columns([5, 1], vertical_alignment="center")
    with sentence:
        text.lead(comparison.summary)
    with button:
        adopt_button(comparison.awards["overall"].best, key="best", primary=True)


def adopt_button(solver: str, *, key: str, primary: bool = False) -> None:
    wanted = with_solver(state.model(), solver)
    in_use = wanted == state.model()
    st.button(
        f"{solver} is in use" if in_use else f"Use {solver}",
        key=f"adopt_{key}",
        type="primary" if primary else "secondary",
        disabled=in_use,
        on_click=state.use,
        args=(wanted,),
        width="stretch",
    )


def awards(comparison: SolverComparison) -> None:
    """A row for each purpose: the best solver, its rule, and a button that adopts it."""
    for purpose, award in comparison.awards.items():
        with st.container(border=True):
            words, button = st.columns([4, 1], vertical_alignment="center")
        with words, st.container(gap="xxsmall"):
            sections.draw(comparison.award_section(purpose))
        with button:
            adopt_button(award.best, key=purpose)


def step_times() -> None:
    sizes = f"{PARAMETERS[0]:,} to {PARAMETERS[-1]:,} parameters"
    text.small(f"Times one net of {sizes}, on {ROWS} simulated runs of {FEATURES} features.")
    timings = jobs.on_request("Time larger nets", (), measure_step_times, doing="Timing")
    if timings:
        sections.draw(step_times_section(timings), titled=False, simulated=True)
