"""What counters are chosen for, a target or the forecast, as a task of the engine."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask, Names
from perfkit.decisions.forecasting import Curves
from perfkit.decisions.forecasting.report import Setting, settings_in
from perfkit.decisions.forecasting.task import cases_at
from perfkit.engine.task import PercentError, Task, why_no_score
from perfkit.errors import PerfkitError
from perfkit.loading import notes_of
from perfkit.models.training_set import even_sample
from perfkit.runs import Role, Runs
from perfkit.settings import Settings

ALWAYS = (Role.CYCLES, Role.INSTRUCTIONS)
# A metric is most often made of counters, so it cannot be had for free.
OPTIONAL = (Role.COUNTER, Role.RATE, Role.METRIC)
MOST_VALUES = 50_000  # that are scored. Each is predicted with about 70 sets of events


@dataclass(frozen=True)
class ErrorOfSets(PercentError):
    """The percentage error, averaged over sets of events. Predictions have shape (rows, sets, outputs)."""

    base: float = math.e

    def per_row(self, predicted: Floats, truth: Floats) -> Floats:
        errors: Floats = super().per_row(predicted, truth[:, None]).mean(axis=1)
        return errors


@dataclass(frozen=True, eq=False)
class CounterQuestion:
    """A task, and the events that its features are worked out from."""

    table_name: str
    subject: str  # what the error is of, for sentences
    task: Task  # `y` is (rows, outputs): natural logs of what the error is measured on
    events: tuple[str, ...]
    always: tuple[str, ...]  # the events that every set has
    needs: Mask  # (features, events). A ratio needs both of its events
    roles: dict[str, Role]  # of all the table's columns
    simulated: bool
    notes: tuple[str, ...]  # on how the table was read
    why_flattered: str | None  # set where twins are held out apart

    @property
    def optional(self) -> list[str]:
        return [event for event in self.events if event not in self.always]


def with_every_counter(settings: Settings) -> Settings:
    """The settings before "Keep only these counters". A choice among an earlier one's winners would not be held out."""
    return replace(settings, data=replace(settings.data, dropped_counters=()))


def target_question(runs: Runs) -> CounterQuestion:
    """Which counters predict the runs' target best?"""
    roles = {column.name: column.role for column in runs.data.columns}
    reads = [feature.columns for feature in runs.features]
    events, always, needs = _events(runs.table.name, runs.target.name, roles, reads, runs.target.columns)
    if problem := why_no_score(runs):
        raise problem
    y = runs.target.sign * np.log(10) * runs.y
    task = _task(runs.x, y[:, None], runs.is_config, runs.apps, runs.group_codes)
    name, subject, notes = runs.table.name, runs.target.quantity, notes_of(runs)
    return CounterQuestion(name, subject, task, events, always, needs, roles, runs.simulated, notes, runs.twins.caveat)


def origin_of(curves: Curves, setting: Setting | None) -> int | None:
    """The place in the grid of the configuration that the user names, if they name one."""
    if setting is None:
        return None
    return curves.grid.find(settings_in(setting))


def forecast_question(curves: Curves, origin: int | None = None) -> CounterQuestion:
    """Which counters of the run at `origin` best predict the time and power elsewhere, as ratios to that run's?"""
    if origin is None:
        origin = curves.usual_origin
    curves.require_origin(origin)
    roles = dict(curves.layout.roles)
    x = curves.features(origin)
    reads: list[tuple[str, ...]] = [(name,) for name in curves.counters]
    reads += [()] * (x.shape[1] - len(reads))  # the run's own power and time take no slot
    events, always, needs = _events(curves.name, "the forecast", roles, reads, ())
    y = np.hstack([np.delete(ratios, origin, axis=1) for ratios in curves.ratios(origin).values()])
    rows = cases_at(curves, origin)
    rows = rows[np.isfinite(y[rows]).any(axis=1)]
    apps = np.array(curves.apps, object)
    task = _task(x[rows], y[rows], np.zeros(x.shape[1], bool), apps[rows], curves.groups[rows])
    subject = f"the forecast from {curves.grid.in_words(origin)}"
    return CounterQuestion(
        curves.name, subject, task, events, always, needs, roles, curves.simulated, curves.notes, curves.twins.caveat
    )


def _task(x: Floats, y: Floats, is_config: Mask, apps: Names, groups: Ints) -> Task:
    """The task of these rows. Of very many, each application keeps an equal share."""
    codes, names = pd.factorize(apps)
    rows = even_sample(codes, max(len(names), MOST_VALUES // y.shape[1]))
    groups = np.unique(groups, return_inverse=True)[1]
    return Task(x[rows], y[rows], is_config, codes[rows], list(names), groups[rows], ErrorOfSets())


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
