"""The runs that could be made: flagged runs again, missing passes, unmeasured configurations and repeats."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from perfkit.planning.campaign import Campaign
from perfkit.runs import Role, Runs
from perfkit.runs.costs import SECONDS_PER_HOUR
from perfkit.runs.roles import with_role
from perfkit.wording import count, listing

Kind = Literal["flagged", "missing_pass", "unmeasured", "repeat"]
KINDS: dict[Kind, str] = {
    "flagged": "flagged run",
    "missing_pass": "missing pass",
    "unmeasured": "unmeasured configuration",
    "repeat": "repeat",
}
PLURALS: dict[Kind, str] = {"missing_pass": "missing passes"}
REPAIRS = ("flagged", "missing_pass")
EVENTS_PER_PASS = 4  # beside cycles and instructions


@dataclass(frozen=True)
class PlannedRun:
    app: str
    configuration: dict[str, float | str]
    passes: tuple[tuple[str, ...], ...]  # for each execution, the columns to count
    cores: int
    seconds: float  # of one execution
    cost_from: Literal["measured", "forecast"]
    kind: Kind
    why: str  # for people
    cell: int

    @property
    def events(self) -> list[str]:
        return list(dict.fromkeys(event for one in self.passes for event in one))

    @property
    def core_hours(self) -> float:
        return self.cores * self.seconds * len(self.passes) / SECONDS_PER_HOUR

    @property
    def setting(self) -> str:
        return ", ".join(f"{name}={level}" for name, level in self.configuration.items())


def counted(runs: Runs, *roles: Role) -> list[str]:
    """The columns of these roles that some run has. An event that none has is one that the machine cannot count."""
    return [name for name in with_role(runs.data.columns, *roles) if runs.data.numbers[name].notna().any()]


def candidates(campaign: Campaign) -> list[PlannedRun]:
    """One for each cell whose cost is known."""
    runs, cells = campaign.runs, campaign.cells
    always, counters = counted(runs, Role.CYCLES, Role.INSTRUCTIONS), counted(runs, Role.COUNTER)
    sound_runs = campaign.sound_runs
    usual_repeats = np.median(sound_runs[sound_runs > 0]) if sound_runs.any() else 1
    flagged = {int(campaign.cell_of_row[row]): (row, why) for row, why in campaign.flags.items()}
    in_cell = campaign.cell_of_row[campaign.sound]
    has = runs.data.numbers.loc[campaign.sound, counters].notna().groupby(in_cell).any()
    gaps = {cell: list(row.index[~row]) for cell, row in has[~has.all(axis=1)].iterrows()}
    categories = with_role(runs.data.columns, Role.CONFIG_CATEGORY)
    apps = cells[runs.app_column].to_numpy(object)
    measured_at = cells[runs.app_column][sound_runs > 0].value_counts().to_dict()
    possible_at = cells[runs.app_column].value_counts().to_dict()
    settings = cells.drop(columns=runs.app_column)
    names, levels = list(settings.columns), settings.to_numpy(object)

    found = []
    for cell in np.flatnonzero(np.isfinite(campaign.seconds * campaign.cores)).tolist():
        kind: Kind
        events, app = counters, apps[cell]
        if cell in flagged and sound_runs[cell] < usual_repeats:  # otherwise it has been made up for
            row, fault = flagged[cell]
            kind, why = "flagged", f"Row {row + 1} was flagged: {fault}."
        elif cell in gaps:
            events = gaps[cell]
            kind, why = "missing_pass", f"A pass is missing: no run here counted {listing(events, 3)}."
        elif sound_runs[cell] == 0:
            share = f"{measured_at.get(app, 0):,} of {count(possible_at[app], 'configuration')}"
            kind, why = "unmeasured", f"Not measured yet: the application has {share}."
        else:
            kind, why = "repeat", f"A repeat, to tell noise from error: it has {count(int(sound_runs[cell]), 'run')}."
        found.append(
            PlannedRun(
                app=app,
                configuration={
                    name: level if name in categories else _number(level)
                    for name, level in zip(names, levels[cell], strict=True)
                },
                passes=_passes(always, events),
                cores=int(campaign.cores[cell]),
                seconds=float(campaign.seconds[cell]),
                cost_from="measured" if campaign.is_timed[cell] else "forecast",
                kind=kind,
                why=why,
                cell=cell,
            )
        )
    return found


def _passes(always: list[str], events: list[str]) -> tuple[tuple[str, ...], ...]:
    number = max(1, math.ceil(len(events) / EVENTS_PER_PASS))
    return tuple((*always, *events[at * EVENTS_PER_PASS : (at + 1) * EVENTS_PER_PASS]) for at in range(number))


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number
