"""Learn one quantity's curves from the training cases. It is given nothing of the cases to forecast but features."""

from dataclasses import dataclass

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.compute import Tick
from perfkit.forecasting.averages import error_pct, mean_by, mean_of_known, median_of_known
from perfkit.forecasting.curves import FEWEST_TO_LEARN_FROM
from perfkit.forecasting.lines import line_curves
from perfkit.forecasting.neighbours import neighbour_curves, with_balances

TREES = 100  # in each of the two forests
FEWEST_FOR_COUNTERS = 4  # groups; with fewer, inner errors cannot tell a gain from luck
SHARES = np.linspace(0, 2, 9)
RESAMPLES = 200


@dataclass(frozen=True, eq=False)
class Estimate:
    """Log ratios, one column a configuration. Where too few training cases were run, they are NaN."""

    curves: Floats  # of the cases to forecast
    inner: Floats  # of each training case, from the other training groups


@dataclass(frozen=True, eq=False)
class Learnt:
    forecast: Estimate
    typical: Estimate
    share: float  # how much of the counters' departure from the typical curve is taken


def learn(x: Floats, ratios: Floats, groups: Ints, new_x: Floats, trees: int, tick: Tick) -> Learnt:
    """The last feature is the run's length. With no `trees`, only the lines are fitted, which is far quicker."""
    runs_there = np.isfinite(mean_by(ratios, groups)).sum(axis=0)
    known = runs_there >= FEWEST_TO_LEARN_FROM
    useful = np.isfinite(ratios[:, known]).sum(axis=1) > 1  # more than the given run itself
    cases = int(useful.sum())

    def estimate(rows: Floats) -> Estimate:
        full = np.full((len(ratios) + len(new_x), len(known)), np.nan)
        full[np.ix_(np.append(useful, np.ones(len(new_x), bool)), known)] = rows
        return Estimate(full[len(ratios) :], full[: len(ratios)])

    if not cases:
        nothing = estimate(np.full((len(new_x), known.sum()), np.nan))
        return Learnt(nothing, nothing, 0.0)
    truth, owners = ratios[np.ix_(useful, known)], np.unique(groups[useful], return_inverse=True)[1]
    typical = _typical(truth, owners, len(new_x))
    features, has_length = _usable_features(x[useful], new_x)
    if owners.max() + 1 < FEWEST_FOR_COUNTERS or not features.size:
        return Learnt(estimate(typical), estimate(typical), 0.0)

    filled = _without_gaps(truth)
    members = [line_curves(features, filled, owners)]
    if trees:
        rates = features[:, :-1] if has_length and features.shape[1] > 1 else features
        members.append(neighbour_curves(features, filled, owners, trees, tick))
        members.append(neighbour_curves(with_balances(rates, cases), filled, owners, trees, tick))
    departure = np.median(members, axis=0) - typical
    share = _share(typical[:cases], departure[:cases], truth, owners)
    return Learnt(estimate(typical + share * departure), estimate(typical), share)


def _typical(truth: Floats, groups: Ints, new_cases: int) -> Floats:
    rows = np.tile(median_of_known(truth), (len(truth) + new_cases, 1))
    for group in np.unique(groups):
        rows[np.flatnonzero(groups == group)] = median_of_known(truth[groups != group])
    return rows


def _usable_features(x: Floats, new_x: Floats) -> tuple[Floats, bool]:
    """The training rows and then the new ones, and whether the run's length is still the last column.

    A feature that the new runs lack is dropped, so that the inner errors are those of a forecast without it.
    """
    rows = np.vstack([x, new_x])
    rows = np.where(np.isfinite(rows), rows, median_of_known(x))
    seen = rows[: len(x)]
    kept = seen.std(axis=0) > 1e-9 * np.abs(seen).max(axis=0)
    if len(new_x):
        kept &= np.isfinite(new_x).any(axis=0)
    return rows[:, kept], bool(kept[-1])


def _without_gaps(truth: Floats) -> Floats:
    """A gap takes the typical value, moved as far along the curves' main shape as the case's measured values are."""
    gaps, typical = np.isnan(truth), median_of_known(truth)
    if not gaps.any():
        return truth
    departures = np.where(gaps, 0.0, truth - typical)
    shape = np.linalg.svd(departures, full_matrices=False)[2][0]
    seen_share = ~gaps @ shape**2
    along = departures @ shape / np.maximum(seen_share, 0.5)  # less than half of a shape is not stretched further
    return np.where(gaps, typical + np.outer(along, shape), truth)


def _share(typical: Floats, departure: Floats, truth: Floats, groups: Ints) -> float:
    """The share with the least inner error, averaged over resamples of the groups so that a doubtful gain gets less."""
    errors = np.array([error_pct(typical + share * departure, truth) for share in SHARES])
    by_group = np.nan_to_num(mean_by(errors.T, groups))
    if mean_of_known(by_group, axis=0).argmin() == 0:
        return 0.0
    resamples = np.random.default_rng(0).dirichlet(np.ones(len(by_group)), RESAMPLES)
    return min(1.0, float(SHARES[(resamples @ by_group).argmin(axis=1)].mean()))
