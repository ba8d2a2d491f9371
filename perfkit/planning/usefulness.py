"""Order runs by how much each would tell about a new application, for what it costs.

The yardstick is a Gaussian process on the model's features. How far a run lowers its uncertainty depends only on
where the run lies, so no target value is read.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.spatial.distance import cdist

from perfkit.arrays import Floats, Ints
from perfkit.planning.campaign import Campaign
from perfkit.planning.candidates import REPAIRS, PlannedRun

MOST_RUNS = 1000  # in a plan. Slurm's arrays end there, unless a site allows more
MOST_WEIGHED = 4000  # candidates
MOST_KNOWN = 1500  # measured cells that are taken into account
MOST_PROBES = 300  # places at which the uncertainty is measured
# Variances, beside 1 for what the features explain.
OWN_TO_APP = 0.3  # what only that application does, which tells nothing about another
NOISE = 0.05


def most_useful_first(campaign: Campaign, offered: list[PlannedRun], budget: float) -> list[PlannedRun]:
    """Repairs come first. Each run is the best of those that still fit, given the ones before it."""
    offered = _shortlist([run for run in offered if run.core_hours <= budget])
    cells = np.array([run.cell for run in offered], np.intp)
    costs = np.array([run.core_hours for run in offered])
    is_repair = np.array([run.kind in REPAIRS for run in offered], bool)
    doubt = _Uncertainty(campaign, cells)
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

    def __init__(self, campaign: Campaign, cells: Ints) -> None:
        self._cells, self._points = cells, _points(campaign)
        self._apps = campaign.cells.groupby(campaign.runs.app_column).ngroup().to_numpy()
        sound_runs = campaign.sound_runs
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


def _points(campaign: Campaign) -> Floats:
    """The features, scaled so that the settings weigh as much together as the counters do."""
    spread = campaign.features.std(axis=0)
    varies = spread > 1e-9
    points = campaign.features[:, varies] / spread[varies]
    is_config = campaign.runs.is_config[varies]
    scaled: Floats = points / np.sqrt(np.where(is_config, is_config.sum(), (~is_config).sum()))
    return scaled
