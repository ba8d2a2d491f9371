"""The forecast's learner, and the correction of its curves by further runs.

Extra trees find the training cases that resemble a run, and the forecast is a middle of their curves. Below, `x` has
the training cases' rows followed by the rows to forecast, and each row gets a curve. A training case's own curve
comes from trees that never saw its group, so inner validation costs nothing more.
"""

import math
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from cachetools import LRUCache, cached

from perfkit.arrays import Floats, Ints, Mask
from perfkit.decisions.forecasting.curves import FEWEST_TO_LEARN_FROM, mean_of_each, median_of_known
from perfkit.decisions.forecasting.grid import Grid
from perfkit.decisions.forecasting.tree_stack import TILE, TreeStack
from perfkit.engine.compute import Tick
from perfkit.engine.task import Learner, PercentError, Split, mean_of_known
from perfkit.models.member import Key, SetSize
from perfkit.models.training_set import inner_blocks

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BLOCKS = 10  # each tree leaves out a tenth of the groups
SHAPES = 5  # the curves' main components, which are all that a split needs to see
DECIMALS = 6  # of a shape, which is a log ratio: far finer than any measurement
MOST_ROWS = 500  # that one tree sees, about: real cases first, then made-up ones. Time so grows only with the cases
LEAF_ROWS = 2  # with one, an unlikely neighbour gets a vote or none by luck, and where curves differ tenfold that shows
MOST_IN_LEAF = 50  # that count as neighbours. A leaf has so many only where nothing tells its cases apart
RECENT_SAMPLES = 24  # kept in each process, of up to 3 MB each
MOST_BALANCES = 30
MOST_DIRECTIONS = 20  # of the features, for the slopes. The penalty would flatten those along the rest
SLOPE_PENALTY = 0.3  # beside a variance of 1 for each feature
EVERYONE = 0.1  # of a slope's weight goes to all the cases, since two or three neighbours do not fix a line
FENCE = 1.5  # interquartile ranges below the lower quartile, beyond which a neighbour is an outlier
QUARTER = 0.25 + 1e-9  # so that rounding does not choose between equal weights


def neighbour_weights(x: Floats, curves: Floats, groups: Ints, trees: int, blends: int, tick: Tick) -> "csr_array":
    """For each row of `x`, the weight of each training case. A tree also sees `blends` made-up cases for each real one.

    A code that spends part of its time as one case does, and the rest as another, has rates and a curve between theirs.
    Such blends let a tree answer between the few cases that there are. A leaf may hold a case's worth of rows.
    """
    from scipy.sparse import csr_array  # slow to load, and a saved model predicts without it

    cases = len(curves)
    directions, sizes, _ = np.linalg.svd(curves - curves.mean(axis=0), full_matrices=False)
    # The last digits depend on the processor, and would decide between splits that are equally good.
    shapes = (directions * sizes)[:, :SHAPES].round(DECIMALS)
    held, lengths, mixes = _samples(groups, trees, blends)
    stack = TreeStack(mixes @ x[:cases], mixes @ shapes, lengths)
    unseen, tree = np.nonzero(np.vstack([held.T, np.ones((len(x) - cases, len(held)), bool)]))
    leaves = stack.leaves(x, unseen, tree, tick, most_rows=max(LEAF_ROWS, 1 + blends))

    counts = np.minimum(stack.size[leaves], MOST_IN_LEAF)
    leaf, count = np.repeat(leaves, counts), np.repeat(counts, counts)
    place = np.arange(len(leaf)) - np.repeat(np.cumsum(counts) - counts, counts)
    beside = stack.rows[stack.start[leaf] + place * stack.size[leaf] // count]
    row = np.repeat(unseen, counts)
    votes = 1 / (count * np.bincount(unseen)[row])
    starts = np.searchsorted(row, np.arange(len(x) + 1))
    weights = csr_array((votes, beside, starts), shape=(len(x), mixes.shape[0])) @ mixes
    weights.sort_indices()
    return weights


@cached(
    LRUCache(RECENT_SAMPLES),
    key=lambda groups, trees, blends: (groups.tobytes(), trees, blends),
    lock=threading.Lock(),
)
def _samples(groups: Ints, trees: int, blends: int) -> tuple[Mask, Ints, "csr_array"]:
    """The cases that each tree leaves out, its number of rows, and each case's share in all those rows.

    No measurement has a part in them, so quantities share them, and so do folds whose groups are of the same sizes.
    """
    from scipy.sparse import csr_array

    random, blocks = np.random.RandomState(0), min(BLOCKS, int(groups.max()) + 1)
    held = np.vstack([inner_blocks(groups, blocks, random) for _ in range(max(1, trees // blocks))])
    lengths, pairs, shares = _rows_of_trees(~held, blends, random)
    starts = np.arange(0, pairs.size + 1, 2)
    return held, lengths, csr_array((shares.ravel(), pairs.ravel(), starts), shape=(len(pairs), len(groups)))


def _rows_of_trees(seen: Mask, blends: int, random: np.random.RandomState) -> tuple[Ints, Ints, Floats]:
    """How many rows each tree has, and for all of them in turn, two cases and their shares. `seen` is (trees, cases).

    A tree's first rows are its real cases, each paired with itself. The rest are random pairs of those.
    """
    seen = seen & (random.random_sample(seen.shape) * seen.sum(axis=1, keepdims=True) < MOST_ROWS)
    real, case = seen.sum(axis=1), np.nonzero(seen)[1]
    lengths = np.maximum(real, np.minimum((1 + blends) * real, MOST_ROWS))
    tree = np.repeat(np.arange(len(seen)), lengths)
    place = np.arange(len(tree)) - (np.cumsum(lengths) - lengths)[tree]
    made_up = np.flatnonzero(place >= real[tree])
    places, share = np.column_stack([place, place]), np.ones(len(tree))
    places[made_up] = random.random_sample((len(made_up), 2)) * real[tree[made_up], None]
    share[made_up] = random.beta(0.5, 0.5, len(made_up))
    return lengths, case[places + (np.cumsum(real) - real)[tree, None]], np.column_stack([share, 1 - share])


def _neighbours(weights: "csr_array", columns: int) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Rows with about as many neighbours, a few at a time: their numbers, those cases and their weights.

    The last two are (row, neighbour). A shorter row is padded with neighbours of no weight.
    """
    counts = np.diff(weights.indptr)
    sizes = np.ceil(np.log2(counts))
    for size in np.unique(sizes):
        alike = np.flatnonzero(sizes == size)
        place = np.arange(counts[alike].max())
        step = max(1, TILE // (len(place) * columns))
        for first in range(0, len(alike), step):
            rows = alike[first : first + step]
            cells = weights.indptr[rows, None] + np.minimum(place, counts[rows, None] - 1)
            yield rows, weights.indices[cells], weights.data[cells] * (place < counts[rows, None])


def middle_with_slopes(weights: "csr_array", x: Floats, curves: Floats, groups: Ints) -> Floats:
    """As `middle`, after moving each neighbour's curve to the row's own features, along a line through the neighbours.

    Trees alone cannot follow a code that is a little more extreme than any they have seen.
    """
    cases = len(curves)
    scores = _standardised(x, cases)
    scores = scores @ np.linalg.svd(scores[:cases], full_matrices=False)[2][:MOST_DIRECTIONS].T
    design = np.column_stack([np.ones(len(scores)), scores])
    terms, both = design.shape[1], np.hstack([design[:cases], curves])
    penalty = np.diag([0.0, *[SLOPE_PENALTY] * (terms - 1)])
    of_all, owners = design[:cases].T @ both, np.append(groups, np.full(len(x) - cases, -1))

    @lru_cache(1)
    def mean_without(group: int) -> Floats:
        """The mean products of the other groups' cases. A new case's group is -1."""
        own = np.flatnonzero(groups == group)
        mean: Floats = (of_all - design[own].T @ both[own]) / (cases - len(own))
        return mean

    middles, fence = np.empty((len(x), curves.shape[1])), _fence(curves)
    for rows, near, shares in _neighbours(weights, both.shape[1]):
        of_near = (design[near] * shares[..., None]).mT @ both[near]
        products = (1 - EVERYONE) * of_near + EVERYONE * np.array([mean_without(one) for one in owners[rows]])
        lines = np.linalg.inv(products[..., :terms] + penalty) @ products[..., terms:]
        middles[rows] = _middle_half(shares, curves[near] + (design[rows, None] - design[near]) @ lines, fence)
    return middles


def _standardised(x: Floats, cases: int) -> Floats:
    """Z-scores by the first `cases` rows, clipped one standard deviation beyond the range of those."""
    seen = x[:cases]
    spread = seen.std(axis=0)
    scores: Floats = (x.clip(seen.min(axis=0) - spread, seen.max(axis=0) + spread) - seen.mean(axis=0)) / spread
    return scores


def middle(weights: "csr_array", curves: Floats) -> Floats:
    """For each row of weights, the mean of the middle half of the curves, so that one odd neighbour cannot spoil it."""
    middles, fence = np.empty((weights.shape[0], curves.shape[1])), _fence(curves)
    for rows, near, shares in _neighbours(weights, curves.shape[1]):
        middles[rows] = _middle_half(shares, curves[near], fence)
    return middles


def _fence(curves: Floats) -> Floats:
    """For each configuration, how far below the lower quartile a value may lie before it is an outlier (Tukey's rule).

    It goes by the spread of all the cases, since a row's neighbours are often too few to have one.
    """
    ordered, quarter = np.sort(curves, axis=0), len(curves) // 4
    fence: Floats = FENCE * (ordered[-1 - quarter] - ordered[quarter])
    return fence


def _middle_half(weights: Floats, curves: Floats, fence: Floats) -> Floats:
    """A curve for each row, from `weights` (row, neighbour) and `curves` (row, neighbour, configuration).

    A value counts in inverse proportion to its size, but an outlier only as one at the fence would. The median so
    weighted has the least percentage error, since a forecast that is too high can be off by any percentage, and one
    that is too low by 100 at most. With no fence, one code that gains tenfold would outvote nine that do not.
    """
    rows, neighbours, columns = curves.shape
    # From here on the neighbours are the first axis, and run from the lowest value to the highest.
    cells = np.ascontiguousarray(curves.argsort(axis=1).swapaxes(0, 1)) + neighbours * np.arange(rows)[:, None]
    ordered, votes = curves.take(cells * columns + np.arange(columns)), weights.take(cells)
    so_far = votes.cumsum(axis=0)
    low = np.where(so_far >= QUARTER * so_far[-1], ordered, np.inf).min(axis=0)
    reached = (votes * np.exp(np.minimum(low - ordered, fence))).cumsum(axis=0)
    shares = (reached / reached[-1] - 0.25).clip(0, 0.5)
    shares[1:] -= shares[:-1].copy()
    mean: Floats = 2 * (shares * ordered).sum(axis=0)
    return mean


def with_balances(x: Floats, cases: int) -> Floats:
    """Add a / (a + b) for pairs of features. What bounds a code is a balance, such as that of arithmetic and memory
    traffic, and a tree can only split on one column at a time.
    """
    sizes = np.abs(x) / np.abs(x[:cases]).mean(axis=0) + 1e-3  # so that two zeros are in balance
    pairs = list(combinations(range(x.shape[1]), 2))
    chosen = [pairs[place] for place in np.random.default_rng(0).permutation(len(pairs))[:MOST_BALANCES]]
    return np.column_stack([x, *(sizes[:, a] / (sizes[:, a] + sizes[:, b]) for a, b in chosen)])


TREES = 100  # in the first forest. Half as many do for the second, whose leaves hold more rows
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
class CurveFit:
    """One quantity's forecasts, and the typical curve that they are shrunk towards."""

    forecast: Estimate
    typical: Estimate
    share: float  # how much of the counters' departure from the typical curve is taken

    @property
    def held_out(self) -> Floats:
        return self.forecast.curves

    def arrays(self) -> dict[str, Floats]:
        """As a server's cache holds it on disk."""
        forecast, typical = self.forecast, self.typical
        return {
            "curves": np.array([forecast.curves, typical.curves]),
            "inner_curves": np.array([forecast.inner, typical.inner]),
            "share": np.array([self.share]),
        }

    @staticmethod
    def of(arrays: Mapping[str, Any]) -> "CurveFit | None":
        """The fit whose `arrays` these are, or None if they are something else's."""
        if arrays.keys() != {"curves", "inner_curves", "share"}:
            return None
        forecast, typical = map(Estimate, arrays["curves"], arrays["inner_curves"])
        return CurveFit(forecast, typical, float(arrays["share"][0]))


@dataclass(frozen=True)
class CurveForest(Learner[CurveFit]):
    """From the features of one run to a whole curve of log ratios. The last feature is the run's length."""

    trees: int = TREES
    least_share: float = 0.0  # of the departure from the typical curve, whatever the inner errors say

    @property
    def key(self) -> Key:
        return ("curve forests, by their harmonic mean", FENCE, self.trees, self.least_share)

    def seconds(self, shape: SetSize) -> float:
        return 5e-3 + 3e-4 * shape.rows + self.trees * min(shape.rows, MOST_ROWS) * (3e-6 + 6e-8 * shape.features)

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[CurveFit]:
        return [
            _fit_curves(one.training.x, one.training.y, one.training.groups, one.new_x, self, tick) for one in splits
        ]


def _fit_curves(x: Floats, ratios: Floats, groups: Ints, new_x: Floats, forest: CurveForest, tick: Tick) -> CurveFit:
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
        return CurveFit(nothing, nothing, 0.0)
    truth, owners = ratios[np.ix_(useful, known)], np.unique(groups[useful], return_inverse=True)[1]
    typical = _typical(truth, owners, len(new_x))
    features, has_length = _usable_features(x[useful], new_x)
    if owners.max() + 1 < FEWEST_FOR_COUNTERS or not features.size:
        return CurveFit(estimate(typical), estimate(typical), 0.0)

    filled = _without_gaps(truth)
    rates = features[:, :-1] if has_length and features.shape[1] > 1 else features
    plain = neighbour_weights(features, filled, owners, forest.trees, 0, tick)
    blended = neighbour_weights(with_balances(rates, cases), filled, owners, forest.trees // 2, BLENDS, tick)
    first, second = middle(plain, filled), middle_with_slopes(blended, features, filled, owners)
    # The harmonic mean: between the forests too, a value counts in inverse proportion to its size.
    departure = math.log(2) - np.logaddexp(-first, -second) - typical
    share = max(forest.least_share, _share(typical[:cases], departure[:cases], truth, owners))
    return CurveFit(estimate(typical + share * departure), estimate(typical), share)


def _typical(truth: Floats, groups: Ints, new_cases: int) -> Floats:
    """The median curve, for each training case without its own group, and then for each new case."""
    rows = np.tile(median_of_known(truth), (len(truth) + new_cases, 1))
    order, columns = truth.argsort(axis=0, kind="stable"), np.arange(truth.shape[1])  # NaN sorts last
    ordered, ranks, is_known = truth[order, columns], order.argsort(axis=0), np.isfinite(truth)
    known = is_known.sum(axis=0)
    by_group = groups.argsort()
    sizes = np.bincount(groups)[groups[by_group]]
    for size in np.unique(sizes):  # groups of one size are done together
        own = by_group[sizes == size].reshape(-1, size).T  # (member, group)
        left = known - is_known[own].sum(axis=0)
        halves = np.array([(left - 1) // 2, left // 2]).clip(0)
        # A place among the other groups' values moves up by one for each of this group's that comes before it.
        others_below = np.sort(ranks[own], axis=0) - np.arange(size)[:, None, None]
        places = halves + (others_below[:, None] <= halves).sum(axis=0)
        rows[own] = np.where(left > 0, ordered[places.clip(max=len(truth) - 1), columns].sum(axis=0) / 2, np.nan)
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
    """The curves, with each gap at the typical value, moved along their main shape as far as the case's own values."""
    gaps, typical = np.isnan(truth), median_of_known(truth)
    if not gaps.any():
        return truth
    departures = np.where(gaps, 0.0, truth - typical)
    shape = np.linalg.svd(departures, full_matrices=False)[2][0]
    seen_share = ~gaps @ shape**2
    along = departures @ shape / np.maximum(seen_share, 0.5)  # less than half of a shape is not stretched further
    return np.where(gaps, typical + np.outer(along, shape), truth)


def _share(typical: Floats, departure: Floats, truth: Floats, groups: Ints) -> float:
    """The share of the departure to take: all, unless the inner errors lean against it; none where they clearly do.

    Inner errors of a few applications are noisy, and the share with the least of them forecasts worse than this.
    """
    loss = PercentError(base=math.e)
    gain = loss.per_row(typical, truth) - loss.per_row(typical + departure / 2, truth)
    by_group = np.nan_to_num(mean_of_each(gain, groups))
    resamples = np.random.default_rng(0).dirichlet(np.ones(len(by_group)), RESAMPLES)
    chance_of_gain = float((resamples @ by_group > 0).mean())
    return float(np.interp(chance_of_gain, [UNLIKELY, 0.5], [0.0, 1.0]))


PRIOR_CASES = 0.5  # how many cases the covariance by distance is worth
NOISE = 0.005  # the share of a residual's variance that belongs to that one run
FEW_CASES = 10


def _covariance(grid: Grid, origin: int, residuals: Floats, places: Sequence[int]) -> Floats:
    """The residuals' covariance, shape (configurations, places).

    That of the training cases is mixed with one that falls with the distance between configurations, because a few
    applications cannot estimate it alone.
    """
    chosen = np.array(places, np.intp)
    spread = np.sqrt(np.nan_to_num(mean_of_known(residuals**2, axis=0))) + 1e-6
    # Among few cases each counts alike, or the one that was furthest off would decide how all residuals go together.
    scaled = residuals / spread
    sizes = np.sqrt(mean_of_known(scaled**2))[:, None] + 1e-6
    scaled = np.nan_to_num(scaled / sizes ** min(1, FEW_CASES / len(residuals)))
    # The residual at the origin is zero by construction, so it is taken as given.
    near_origin = np.exp(-grid.distances(np.array([origin]))[:, 0])
    free = np.sqrt(1 - near_origin**2) + 1e-6
    nearness = np.exp(-grid.distances(chosen)) - np.outer(near_origin, near_origin[chosen])
    together = scaled.T @ scaled[:, chosen] + PRIOR_CASES * nearness / np.outer(free, free[chosen])
    scale = spread / np.sqrt((scaled**2).sum(axis=0) + PRIOR_CASES)
    covariance: Floats = together * np.outer(scale, scale[chosen])
    return covariance


def further_places(origin: int, forecast: Floats, given: Floats) -> tuple[int, ...]:
    """The configurations but the origin that have both a forecast and a given run. `given` is NaN where none is."""
    return tuple(int(place) for place in np.flatnonzero(np.isfinite(given - forecast)) if place != origin)


def pulls(grid: Grid, origin: int, residuals: Floats, places: Sequence[int]) -> Floats:
    """How far a miss at each place moves the forecast, by kriging on other groups' residuals.

    The shape is (configurations, places).
    """
    if not places or not len(residuals):
        return np.zeros((len(grid), len(places)))
    covariance = _covariance(grid, origin, residuals, places)
    among_given = covariance[list(places)] * (1 + NOISE * np.eye(len(places)))
    return np.linalg.solve(among_given.T, covariance.T).T.astype(float)


def corrected(forecast: Floats, given: Floats, places: Sequence[int], pull: Floats) -> Floats:
    """The forecast's log ratios, moved by its misses at those places. A `given` ratio stands as it is."""
    return np.where(np.isfinite(given), given, forecast + pull @ (given - forecast)[list(places)])


def most_telling(grid: Grid, origin: int, residuals: Sequence[Floats], candidates: list[int], number: int) -> list[int]:
    """The candidates to measure next, in turn: each removes the most variance, in all quantities."""
    covariances = [_covariance(grid, origin, one, candidates)[candidates] for one in residuals]
    noises = [NOISE * np.diag(covariance) for covariance in covariances]
    chosen: list[int] = []
    for _ in range(min(number, len(candidates))):
        gains = np.zeros(len(candidates))
        for covariance, noise in zip(covariances, noises, strict=True):
            gains += (covariance**2).sum(axis=0) / (np.diag(covariance) + noise)
        gains[chosen] = -np.inf
        chosen.append(best := int(gains.argmax()))
        for covariance, noise in zip(covariances, noises, strict=True):
            covariance -= np.outer(covariance[best], covariance[best]) / (covariance[best, best] + noise[best])
    return [candidates[place] for place in chosen]
