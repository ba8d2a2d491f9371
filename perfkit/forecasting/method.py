"""Learn one quantity's curves from the training cases. It is given nothing of the cases to forecast but features."""

from dataclasses import dataclass

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.compute import Tick
from perfkit.forecasting.averages import error_pct, mean_of_each, median_of_known
from perfkit.forecasting.curves import FEWEST_TO_LEARN_FROM
from perfkit.forecasting.neighbours import middle, middle_with_slopes, neighbour_weights, with_balances

TREES = 100  # in each of the two forests
FEWEST_FOR_COUNTERS = 4  # groups; with fewer, inner errors cannot tell a gain from luck
BLENDS = 3  # made-up cases for each real one, in the second forest
RESAMPLES = 200
UNLIKELY = 0.1  # at this chance that the counters help, the forecast is the typical curve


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
    """The last feature is the run's length."""
    runs_there = np.isfinite(mean_of_each(ratios, groups)).sum(axis=0)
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
    rates = features[:, :-1] if has_length and features.shape[1] > 1 else features
    plain = neighbour_weights(features, filled, owners, trees, 0, tick)
    blended = neighbour_weights(with_balances(rates, cases), filled, owners, trees, BLENDS, tick)
    departure = (middle(plain, filled) + middle_with_slopes(blended, features, filled, owners)) / 2 - typical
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
    """All of the departure, unless the inner errors lean against it; none where they clearly do.

    Inner errors of a few applications are noisy, and the share with the least of them forecasts worse than this.
    """
    gain = error_pct(typical, truth) - error_pct(typical + departure / 2, truth)
    by_group = np.nan_to_num(mean_of_each(gain, groups))
    resamples = np.random.default_rng(0).dirichlet(np.ones(len(by_group)), RESAMPLES)
    chance_of_gain = float((resamples @ by_group > 0).mean())
    return float(np.interp(chance_of_gain, [UNLIKELY, 0.5], [0.0, 1.0]))
