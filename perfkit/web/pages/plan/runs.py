"""The Runs tab of the Plan page: what to run with a budget, and the campaign that makes those runs."""

from contextlib import suppress
from dataclasses import replace

import streamlit as st

from perfkit.decisions.planning.plan_campaign import FILE_NAME
from perfkit.decisions.planning.run_plan import MOST_CORE_HOURS, RunPlan, plan_runs, usual_budget
from perfkit.engine.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.tables.csv import csv_bytes
from perfkit.web.pages.plan.counters import choose_slots
from perfkit.web.shell import address, state
from perfkit.web.widgets import choices, jobs, parts, sections, text
from perfkit.wording import listing

BUDGET, COMMAND = "plan-core-hours", "plan-command"
REPLAY = (
    "Expect a small gain. Replayed on five measured tables, plans left a little less error on new applications than "
    "random runs of the same cost, and about as much as the cheapest runs. That was not tested on your table, nor for "
    "flagged runs, missing passes or repeats."
)
METHOD = """
**Order.** Flagged runs and missing passes come first. Then comes the run that most lowers the uncertainty about a new
application for each core-hour, given the runs before it. The uncertainty is that of a Gaussian process on the model's
features, so it favours cheap runs that are unlike those you have. Only configurations that some application was run at
are proposed, and a new application never is.

**Cost.** Cores × wall time × passes. A pass counts as many events as there are slots. A time is *measured*
where that run has finished before. Otherwise it is *forecast*, from the application's other runs and how the other
applications change between configurations.
"""


def show() -> None:
    view, runs = state.require()
    headline = st.container()
    try:
        with st.container(horizontal=True):
            budget, slots = _budget(runs), choose_slots(width=160)
        plan = jobs.result_of((view.runs_key, budget, slots), _plan, runs, budget, slots, doing="Planning the runs")
    except PerfkitError as problem:
        with headline:
            text.error(problem)
        return
    if plan is None:
        return
    answer, spending, listed = plan.sections()
    with headline:
        sections.headline(answer)
    sections.draw(spending)
    frame = plan.frame
    sections.draw(replace(listed, table=listed.table.assign(events=frame["events"])))  # too wide for a terminal
    text.bullets([*plan.notes, REPLAY])
    parts.download("Download the plan", csv_bytes(frame), "plan.csv")
    if not plan.needs:
        _campaign(plan)
    parts.method(METHOD)


def _plan(runner: Runner, runs: Runs, budget: float, slots: int) -> RunPlan:
    return plan_runs(runs, budget, slots)


def _budget(runs: Runs) -> float:
    budget = step = usual_budget(runs)
    with suppress(ValueError):
        if 0 <= (typed := float(address.get(BUDGET) or "")) <= MOST_CORE_HOURS:
            budget = typed
    kept = choices.showing(BUDGET, budget, lambda new: choices.remember(BUDGET, new))
    st.number_input("Budget, in core-hours", 0.0, MOST_CORE_HOURS, step=step, format="%g", width=240, **kept)
    return budget


def _campaign(plan: RunPlan) -> None:
    text.name("Make these runs")
    fields = [f"{{{name}}}" for name in plan.runs[0].configuration]
    template = choices.words(COMMAND, "Command for one run", placeholder=" ".join(["./bin/{app}", *fields]))
    if not template:
        named = listing(["{app}", *fields], 20)
        text.small(f"Type your command to get a campaign file. {named} stand for each run's values.")
        return
    try:
        campaign = plan.campaign(template)
    except PerfkitError as problem:
        text.error(problem)
        return
    if campaign.notes:
        text.bullets(campaign.notes)
    parts.download("Download the campaign", campaign.text.encode(), FILE_NAME)
    text.small(
        "Give it to “perfkit measure FILE -o results”, with --sbatch for Slurm. Then add that folder's files on the "
        "Data page, under Add runs."
    )
