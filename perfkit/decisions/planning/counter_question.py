"""What counters are chosen for, a target or the forecast, in the one form that the search takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from perfkit.arrays import Floats, Ints, Mask, digest
from perfkit.decisions.forecasting import Curves
from perfkit.decisions.forecasting.report import Setting, settings_in
from perfkit.decisions.forecasting.task import cases_at
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.loading import notes_of
from perfkit.runs import Role, Runs

ALWAYS = (Role.CYCLES, Role.INSTRUCTIONS)
# A metric is most often made of counters, so it cannot be had for free.
OPTIONAL = (Role.COUNTER, Role.RATE, Role.METRIC)


@dataclass(frozen=True, eq=False)
class Cases:
    """Runs, or the cases of a forecast."""

    x: Floats  # (cases, features)
    y: Floats  # (cases, outputs): natural logs of what the error is measured on, NaN where it was not measured
    apps: Ints
    groups: Ints  # what is held out together

    def only(self, rows: Ints) -> "Cases":
        return replace(self, x=self.x[rows], y=self.y[rows], apps=self.apps[rows], groups=self.groups[rows])


@dataclass(frozen=True, eq=False)
class Question:
    table_name: str
    subject: str  # what the error is of, for sentences
    cases: Cases
    is_config: Mask  # for each feature
    events: tuple[str, ...]
    always: tuple[str, ...]  # the events that every set has
    needs: Mask  # (features, events). A ratio needs both of its events
    roles: dict[str, Role]  # of all the table's columns
    simulated: bool
    notes: tuple[str, ...]  # on how the table was read

    @property
    def optional(self) -> list[str]:
        return [event for event in self.events if event not in self.always]

    @cached_property
    def key(self) -> str:
        """A digest of everything that a search can depend on."""
        cases = self.cases
        shapes = (cases.x.shape, cases.y.shape)
        return digest(shapes, cases.x, cases.y, cases.apps, cases.groups, self.is_config, self.needs)


def target_question(runs: Runs) -> Question:
    roles = {column.name: column.role for column in runs.data.columns}
    reads = [feature.columns for feature in runs.features]
    events, always, needs = _events(runs.table.name, runs.target.name, roles, reads, runs.target.columns)
    if problem := why_no_score(runs):
        raise problem
    y = runs.target.sign * np.log(10) * runs.y
    cases = Cases(runs.x, y[:, None], runs.app_codes, runs.group_codes)
    subject = runs.target.quantity
    notes = notes_of(runs)
    return Question(
        runs.table.name, subject, cases, runs.is_config, events, always, needs, roles, runs.simulated, notes
    )


def origin_of(curves: Curves, setting: Setting | None) -> int | None:
    return None if setting is None else curves.grid.find(settings_in(setting))


def forecast_question(curves: Curves, origin: int | None = None) -> Question:
    """The outputs are the time and power at every other configuration, as ratios to those of the run at `origin`."""
    origin = curves.usual_origin if origin is None else origin
    curves.require_origin(origin)
    roles = dict(curves.layout.roles)
    x = curves.features(origin)
    reads: list[tuple[str, ...]] = [(name,) for name in curves.counters]
    reads += [()] * (x.shape[1] - len(reads))  # the run's own power and time take no slot
    events, always, needs = _events(curves.name, "the forecast", roles, reads, ())
    y = np.hstack([np.delete(ratios, origin, axis=1) for ratios in curves.ratios(origin).values()])
    rows = cases_at(curves, origin)
    rows = rows[np.isfinite(y[rows]).any(axis=1)]
    cases = Cases(x, y, curves.app_codes, curves.groups).only(rows)
    subject = f"the forecast from {curves.grid.label(origin)}"
    is_config = np.zeros(x.shape[1], bool)
    return Question(
        curves.name, subject, cases, is_config, events, always, needs, roles, curves.simulated, curves.notes
    )


def _events(
    table_name: str, purpose: str, roles: dict[str, Role], reads: list[tuple[str, ...]], of_target: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...], Mask]:
    """All the events, those that are always taken, and which each feature needs, from the columns that it `reads`."""
    always = [name for role in ALWAYS for name in roles if roles[name] is role]
    always += [name for name in of_target if roles.get(name) in OPTIONAL]
    read = {name for columns in reads for name in columns}
    optional = [name for name, role in roles.items() if role in OPTIONAL and name in read and name not in always]
    if not optional:
        besides = " besides cycles and instructions" if always else ""
        raise PerfkitError(
            f"{table_name} has no counters{besides} that {purpose} can use, so there are none to choose from.",
            "Measure a few applications with every counter that you might want, or give a column the role “counter”.",
            option="roles",
        )
    events = (*always, *optional)
    return events, tuple(always), np.array([[event in columns for event in events] for columns in reads], bool)
