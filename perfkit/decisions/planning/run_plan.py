"""The runs to make next with a budget of core-hours."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from perfkit.decisions.campaigns.slurm import slurm_script
from perfkit.decisions.planning.candidates import (
    KINDS,
    MOST_RUNS,
    MOST_WEIGHED,
    PLURALS,
    USUAL_SLOTS,
    PlannedRun,
    candidates,
    counted,
    gaps_in,
    most_useful_first,
    uncountable,
)
from perfkit.decisions.planning.counter_choice import check_slots
from perfkit.decisions.planning.plan_campaign import PlanFile, plan_campaign, unmeasurable
from perfkit.decisions.planning.survey import Survey, survey
from perfkit.errors import PerfkitError
from perfkit.results import ChartSpec, Result, Section, with_headings
from perfkit.runs import Role, Runs
from perfkit.runs.costs import OBJECTIVES, costs_of
from perfkit.runs.measured import label
from perfkit.runs.settings import COUNTS
from perfkit.tables.columns.plain import configuration_in_words
from perfkit.wording import cell, count, listing

MOST_CORE_HOURS = 1e9
RESULTS = "plan-results"  # where the script's runs go
COLUMNS = ("app", "configuration", "events", "passes", "core_hours", "cost_from", "kind", "why")


@dataclass(frozen=True, eq=False, repr=False)
class RunPlan(Result):
    budget: float
    runs: tuple[PlannedRun, ...]  # most useful first
    offered: int  # the runs that it chose from
    measured: Runs
    notes: tuple[str, ...]
    slots: int = USUAL_SLOTS

    @property
    def core_hours(self) -> float:
        return sum(run.core_hours for run in self.runs)

    @property
    def needs(self) -> tuple[str, ...]:
        """The target's columns that perfkit cannot measure. With any, there is no campaign and no script."""
        return self.runs[0].needs

    @property
    def summary(self) -> str:
        tally = Counter(run.kind for run in self.runs)
        kinds = [count(tally[kind], words, PLURALS.get(kind)) for kind, words in KINDS.items() if tally[kind]]
        text = "Make"
        if self.needs:
            text = f"perfkit cannot measure {listing(self.needs)}, so it has no run to make. "
            text += "Only if a tool of your own records that, make"
        text += f" {count(len(self.runs), 'run')} for {cell(self.core_hours)} of your {cell(self.budget)} core-hours"
        text += f": {listing(kinds)}."
        if len(self.runs) == self.offered:
            text += " That is all there is to propose: spend the rest on new applications."
        elif len(self.runs) == MOST_RUNS and self.runs[-1].kind == "repeat":
            text += " A plan holds no more, and is down to repeats: spend the rest on new applications."
        elif len(self.runs) == MOST_RUNS:
            text += " A plan holds no more: add its results, and plan again."
        return text

    @property
    def frame(self) -> pd.DataFrame:
        """One row for each run, as in the CSV file."""
        rows = [
            (r.app, label(r.configuration), " ".join(r.events), len(r.passes), r.core_hours, r.cost_from, r.kind, r.why)
            for r in self.runs
        ]
        return pd.DataFrame(rows, columns=list(COLUMNS))

    def campaign(self, command: str) -> PlanFile:
        """A file for `perfkit measure`. In `command`, {app} and each {setting} stand for a run's values."""
        campaign, notes = plan_campaign(self.measured, self.runs, command, self.budget, self.slots)
        return PlanFile(campaign.text, notes)

    def script(self, command: str) -> PlanFile:
        """The same campaign as a script that submits Slurm job arrays."""
        campaign, notes = plan_campaign(self.measured, self.runs, command, self.budget, self.slots)
        return PlanFile(slurm_script(campaign, Path(RESULTS)), notes)

    def to_dict(self) -> dict[str, Any]:
        runs = [{key: getattr(run, key) for key in COLUMNS} | {"passes": len(run.passes)} for run in self.runs]
        document = {"budget": self.budget, "core_hours": self.core_hours, "runs": runs, "notes": list(self.notes)}
        return document | {"needs": list(self.needs)}

    def sections(self) -> Iterator[Section]:
        yield Section(text=self.summary, simulated=self.measured.simulated)
        title = "Where the budget goes"
        yield Section(title, charts=[ChartSpec(title, "spending", self)])
        shown = self.frame[["app", "configuration", "core_hours", "cost_from", "passes", "why"]]
        shown = shown.assign(configuration=[configuration_in_words(run.configuration) for run in self.runs])
        table = with_headings(shown, {"core_hours": "core-hours", "cost_from": "cost"})
        yield Section("The runs, most useful first", table=table, terminal_rows=20)


def plan_runs(runs: Runs, core_hours: float, slots: int = USUAL_SLOTS) -> RunPlan:
    """The plan, with `slots` events in a pass. Raises PerfkitError if no cost is known or the budget buys no run."""
    if not 0 < core_hours <= MOST_CORE_HOURS:
        raise PerfkitError(
            f"A budget of {core_hours:g} core-hours cannot be planned for.",
            f"Give a number above 0 and up to {MOST_CORE_HOURS:,.0f}.",
            option="core_hours",
        )
    check_slots(slots)
    surveyed = survey(runs)
    offered = candidates(surveyed, slots)
    if not offered:
        cause = f"No run in {runs.table.name} finished with a wall time and a core count, so no cost is known."
        raise PerfkitError(cause, "Add a finished run of each application.")
    cheapest = min(offered, key=lambda run: run.core_hours)
    if cheapest.core_hours > core_hours:
        where = f" at {configuration_in_words(cheapest.configuration)}" if cheapest.configuration else ""
        raise PerfkitError(
            f"A budget of {core_hours:g} core-hours is too small for any run. The cheapest, {cheapest.app}{where}, "
            f"takes {cell(cheapest.core_hours)}.",
            # A hundredth more, so that rounding never names a budget that is still too small.
            f"Give at least {cell(cheapest.core_hours * 1.01)}.",
            option="core_hours",
        )
    chosen = most_useful_first(surveyed, offered, core_hours)
    if needs := tuple(unmeasurable(runs)):
        own_tool = f"Needs your own tool for {listing(needs)}."
        chosen = [replace(run, needs=needs, why=f"{own_tool} {run.why}") for run in chosen]
    notes = tuple(_notes(surveyed, offered, chosen))
    return RunPlan(float(core_hours), tuple(chosen), len(offered), runs, notes, slots)


def usual_budget(runs: Runs) -> float:
    """A round figure to start from: about a quarter of what one pass of every run has cost."""
    spent = float(np.nansum(OBJECTIVES["core-hours"].of(costs_of(runs.data, runs.rows))))
    return min(float(f"{spent / 4:.1g}"), MOST_CORE_HOURS) or 1.0


def _notes(surveyed: Survey, offered: list[PlannedRun], chosen: list[PlannedRun]) -> list[str]:
    runs = surveyed.runs
    notes = ["This data is simulated."] if runs.simulated else []
    if not counted(runs, *COUNTS):
        notes.append(
            f"{runs.table.name} has no counters, so the plan names no events, and its runs are only timed. If a column "
            "holds counts, give it the role “counter”."
        )
    if gaps := gaps_in(surveyed, uncountable(runs)):
        events = dict.fromkeys(event for lacking in gaps.values() for event in lacking)
        apps = surveyed.cells[runs.app_column].iloc[list(gaps)].unique()
        notes.append(
            f"No pass is planned for {listing(events)}, which perf cannot count. To fill the gaps, use your own tool "
            f"at {count(len(gaps), 'configuration')} of {listing(apps)}."
        )
    if not runs.data.column(Role.CORES):
        notes.append("No column gives the core count, so it is taken from the CPU time over the wall time.")
    if forecast := sum(run.cost_from == "forecast" for run in chosen):
        notes.append(
            f"The cost of {count(forecast, 'run')} is forecast, from the application's other runs and how the others "
            "change between configurations. What you are charged will differ."
        )
    if unpriced := sorted(set(surveyed.cells[runs.app_column]) - {run.app for run in offered}):
        notes.append(f"Nothing is planned for {listing(unpriced)}: no finished run says what one costs.")
    if len(offered) > MOST_WEIGHED:
        notes.append(f"Of {len(offered):,} possible runs, a sample of at most {MOST_WEIGHED:,} was weighed.")
    return notes
