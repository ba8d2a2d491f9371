"""The runs that could be made: flagged runs again, missing passes, unmeasured configurations and repeats."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from perfkit.arrays import Floats, Ints
from perfkit.decisions.campaigns.campaign import EVENT
from perfkit.decisions.planning.survey import Survey
from perfkit.runs import Role, Runs
from perfkit.runs.costs import SECONDS_PER_HOUR
from perfkit.runs.roles import with_role
from perfkit.tables.collectors.planned import UNCOUNTABLE
from perfkit.tables.columns.events import perf_name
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
USUAL_SLOTS = 6  # events in a pass, with cycles and instructions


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
    needs: tuple[str, ...] = ()  # the target's columns that only the user's own tools can measure

    @property
    def events(self) -> list[str]:
        return list(dict.fromkeys(event for one in self.passes for event in one))

    @property
    def core_hours(self) -> float:
        return self.cores * self.seconds * len(self.passes) / SECONDS_PER_HOUR


def counted(runs: Runs, *roles: Role) -> list[str]:
    """The columns of these roles that some run has. An event that none has is one that the machine cannot count."""
    return [name for name in with_role(runs.data.columns, *roles) if runs.data.numbers[name].notna().any()]


def candidates(surveyed: Survey, slots: int = USUAL_SLOTS) -> list[PlannedRun]:
    """One for each cell whose cost is known."""
    runs, cells = surveyed.runs, surveyed.cells
    always, counters = counted(runs, Role.CYCLES, Role.INSTRUCTIONS), counted(runs, Role.COUNTER)
    # A target that is a count comes first, so that it is never what a short pass leaves out.
    counters.sort(key=lambda name: name not in runs.target.columns)
    sound_runs = surveyed.sound_runs
    usual_repeats = np.median(sound_runs[sound_runs > 0]) if sound_runs.any() else 1
    flagged = {int(surveyed.cell_of_row[row]): (row, why) for row, why in surveyed.flags.items()}
    beyond = uncountable(runs)
    gaps = gaps_in(surveyed, [name for name in counters if name not in beyond])
    categories = with_role(runs.data.columns, Role.CONFIG_CATEGORY)
    apps = cells[runs.app_column].to_numpy(object)
    measured_at = cells[runs.app_column][sound_runs > 0].value_counts().to_dict()
    possible_at = cells[runs.app_column].value_counts().to_dict()
    settings = cells.drop(columns=runs.app_column)
    names, levels = list(settings.columns), settings.to_numpy(object)

    found = []
    for cell in np.flatnonzero(np.isfinite(surveyed.seconds * surveyed.cores)).tolist():
        kind: Kind
        events, app = counters, apps[cell]
        if cell in flagged and sound_runs[cell] < usual_repeats:  # otherwise it has been made up for
            row, fault = flagged[cell]
            kind, why = "flagged", f"Row {row + 1} was flagged: {fault}."
        elif cell in gaps and slots > len(always):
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
                passes=_passes(always, events, slots),
                cores=int(surveyed.cores[cell]),
                seconds=float(surveyed.seconds[cell]),
                cost_from="measured" if surveyed.is_timed[cell] else "forecast",
                kind=kind,
                why=why,
                cell=cell,
            )
        )
    return found


def gaps_in(surveyed: Survey, counters: list[str]) -> dict[int, list[str]]:
    """For each measured cell that has a gap, those of these counters that none of its sound runs has."""
    in_cell = surveyed.cell_of_row[surveyed.sound]
    has = surveyed.runs.data.numbers[counters].notna()[surveyed.sound].groupby(in_cell).any()
    has = has[~has.all(axis=1)]
    return {cell: list(has.columns[~row]) for cell, row in zip(has.index.tolist(), has.to_numpy(bool), strict=True)}


def perf_lacks(event: str) -> bool:
    """Whether no perf counts it: a PAPI preset with no equivalent, an Nsight metric, or no event's name at all."""
    return not perf_name(event) and (event.startswith("PAPI_") or "__" in event or not EVENT.fullmatch(event))


def uncountable(runs: Runs) -> list[str]:
    """The counters that perf lacks, or that an earlier plan's runs found it to lack on this machine."""
    found: set[str] = set()
    if UNCOUNTABLE in runs.table.frame:
        found.update(" ".join(runs.table.labels(UNCOUNTABLE).dropna().unique()).split())
    return [name for name in counted(runs, Role.COUNTER) if name in found or perf_lacks(name)]


def _passes(always: list[str], events: list[str], slots: int) -> tuple[tuple[str, ...], ...]:
    free = slots - len(always)
    if free < 1:
        return (tuple(always),)
    number = max(1, math.ceil(len(events) / free))
    return tuple((*always, *events[at * free : (at + 1) * free]) for at in range(number))


def _number(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


# Order runs by how much each would tell about a new application, for what it costs.
#
# The yardstick is a Gaussian process on the model's features. How far a run lowers its uncertainty depends only on
# where the run lies, so no target value is read.


MOST_RUNS = 1000  # in a plan. Slurm's arrays end there, unless a site allows more
MOST_WEIGHED = 4000  # candidates
MOST_KNOWN = 1500  # measured cells that are taken into account
MOST_PROBES = 300  # places at which the uncertainty is measured
# Variances, beside 1 for what the features explain.
OWN_TO_APP = 0.3  # what only that application does, which tells nothing about another
NOISE = 0.05


def most_useful_first(surveyed: Survey, offered: list[PlannedRun], budget: float) -> list[PlannedRun]:
    """Repairs come first. Each run is the best of those that still fit, given the ones before it."""
    offered = _shortlist([run for run in offered if run.core_hours <= budget])
    cells = np.array([run.cell for run in offered], np.intp)
    costs = np.array([run.core_hours for run in offered])
    is_repair = np.array([run.kind in REPAIRS for run in offered], bool)
    doubt = _Uncertainty(surveyed, cells)
    is_open, left = np.ones(len(offered), bool), budget
    chosen: list[PlannedRun] = []
    while len(chosen) < MOST_RUNS and (fits := is_open & (costs <= left)).any():
        if (fits & is_repair).any():
            fits &= is_repair
        best = int(np.argmax(np.where(fits, doubt.gains() / costs, -np.inf)))
        chosen.append(offered[best])
        doubt.measure(best)
        is_open[best], left = False, left - costs[best]
    return chosen


def _shortlist(offered: list[PlannedRun]) -> list[PlannedRun]:
    """Of too many, the repairs and a sample of the rest."""
    if len(offered) <= MOST_WEIGHED:
        return offered
    shuffled = [offered[place] for place in np.random.default_rng(0).permutation(len(offered))]
    return sorted(shuffled, key=lambda run: (run.kind not in REPAIRS, run.kind == "repeat"))[:MOST_WEIGHED]


def _sample(cells: Ints, most: int) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(cells)[:most])


class _Uncertainty:
    """The covariances of the candidates and the probes, given what was measured and what has been chosen."""

    def __init__(self, surveyed: Survey, cells: Ints) -> None:
        self._cells, self._points = cells, _points(surveyed)
        self._apps = surveyed.cells.groupby(surveyed.runs.app_column).ngroup().to_numpy()
        sound_runs = surveyed.sound_runs
        known = _sample(np.flatnonzero(sound_runs), MOST_KNOWN)
        probes = _sample(np.arange(len(sound_runs)), MOST_PROBES)
        root = cholesky(self._between_runs(known, known) + np.diag(NOISE / sound_runs[known]), lower=True)
        explained = solve_triangular(root, self._between_runs(known, cells), lower=True)
        at_probes = solve_triangular(root, self._alike(known, probes), lower=True)
        self._with_probes = self._alike(probes, cells) - at_probes.T @ explained
        self._variances = 1 + OWN_TO_APP + NOISE - (explained**2).sum(axis=0)
        self._explained = np.vstack([explained, np.zeros((min(MOST_RUNS, len(cells)), len(cells)))])
        self._used = len(known)

    def gains(self) -> Floats:
        """How far each candidate would lower the variance, summed over the probes."""
        gains: Floats = np.einsum("pc,pc->c", self._with_probes, self._with_probes) / self._variances
        return gains

    def measure(self, place: int) -> None:
        explained, spread = self._explained[: self._used], np.sqrt(self._variances[place])
        shared = self._between_runs(self._cells[[place]], self._cells)[0] - explained[:, place] @ explained
        shared /= spread
        self._with_probes -= np.outer(self._with_probes[:, place] / spread, shared)
        self._variances -= shared**2
        self._explained[self._used] = shared
        self._used += 1

    def _alike(self, some: Ints, others: Ints) -> Floats:
        """A probe stands for a new application, so it shares only its features with any run."""
        alike: Floats = np.exp(-cdist(self._points[some], self._points[others], "sqeuclidean") / 2)
        return alike

    def _between_runs(self, some: Ints, others: Ints) -> Floats:
        same_app = self._apps[some][:, None] == self._apps[others]
        covariance: Floats = self._alike(some, others) * (1 + OWN_TO_APP * same_app)
        return covariance


def _points(surveyed: Survey) -> Floats:
    """The features, scaled so that the settings weigh as much together as the counters do."""
    spread = surveyed.features.std(axis=0)
    varies = spread > 1e-9
    points = surveyed.features[:, varies] / spread[varies]
    is_config = surveyed.runs.is_config[varies]
    scaled: Floats = points / np.sqrt(np.where(is_config, is_config.sum(), (~is_config).sum()))
    return scaled
