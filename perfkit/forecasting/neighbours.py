"""Extra trees, used to find the training cases that resemble a run. The forecast is a middle of their curves.

The features are the training cases' rows followed by the rows to forecast, and each row gets a curve. A training
case's own curve comes from trees that never saw its group, so it is a held-out forecast at no extra cost.
"""

from itertools import combinations

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.compute import Tick

BLOCKS = 10  # each tree leaves out a tenth of the groups
SHAPES = 5  # the curves' main components, which are all that a split needs to see
DECIMALS = 6  # of a shape, which is a log ratio: far finer than any measurement
MOST_BALANCES = 30
MOST_DIRECTIONS = 20  # of the features, for the slopes. The penalty would flatten those along the rest
SLOPE_PENALTY = 0.3  # beside a variance of 1 for each feature
EVERYONE = 0.1  # of a slope's weight goes to all the cases, since two or three neighbours do not fix a line


def neighbour_weights(x: Floats, curves: Floats, groups: Ints, trees: int, blends: int, tick: Tick) -> Floats:
    """For each row of `x`, the weight of each training case. A tree also sees `blends` made-up cases for each real one.

    A code that spends part of its time as one case does, and the rest as another, has rates and a curve between theirs.
    Such blends let a tree answer between the few cases that there are.
    """
    import sklearn  # slow to load, and `perfkit predict` imports this module whatever its model
    from sklearn.tree import ExtraTreeRegressor

    cases = len(curves)
    directions, sizes, _ = np.linalg.svd(curves - curves.mean(axis=0), full_matrices=False)
    # The last digits depend on the processor, and would decide between splits that are equally good.
    shapes = (directions * sizes)[:, :SHAPES].round(DECIMALS)
    single = np.ascontiguousarray(x, np.float32)
    random, blocks = np.random.RandomState(0), min(BLOCKS, int(groups.max()) + 1)
    tree = ExtraTreeRegressor(max_features=None, random_state=random)
    weights = np.zeros((len(x), cases))
    with sklearn.config_context(skip_parameter_validation=True):
        for _ in range(max(1, trees // blocks)):
            tick()
            block_of_case = random.permutation(int(groups.max()) + 1)[groups] % blocks
            for block in range(blocks):
                seen = np.flatnonzero(block_of_case != block)
                unseen = np.append(np.flatnonzero(block_of_case == block), np.arange(cases, len(x)))
                pairs, shares = _blends(seen, blends, random)
                blended = np.ascontiguousarray((x[pairs] * shares[..., None]).sum(axis=0), np.float32)
                tree.fit(blended, (shapes[pairs] * shares[..., None]).sum(axis=0), check_input=False)
                together = tree.tree_.apply(single[unseen])[:, None] == tree.tree_.apply(blended)
                row, blend = np.nonzero(together)
                np.add.at(weights, (unseen[row], pairs[:, blend]), shares[:, blend] / together.sum(axis=1)[row])
    normalised: Floats = weights / weights.sum(axis=1, keepdims=True)
    return normalised


def _blends(seen: Ints, blends: int, random: np.random.RandomState) -> tuple[Ints, Floats]:
    """Two cases and their shares in each column: first each real case with itself, then random pairs."""
    pairs = np.hstack([[seen, seen], random.choice(seen, (2, blends * len(seen)))])
    share = np.append(np.ones(len(seen)), random.beta(0.5, 0.5, blends * len(seen)))
    return pairs, np.array([share, 1 - share])


def middle_with_slopes(weights: Floats, x: Floats, curves: Floats, groups: Ints) -> Floats:
    """As `middle`, after moving each neighbour's curve to the row's own features, along a line through the neighbours.

    Trees alone cannot follow a code that is a little more extreme than any they have seen.
    """
    cases = len(curves)
    scores = _standardised(x, cases)
    scores = scores @ np.linalg.svd(scores[:cases], full_matrices=False)[2][:MOST_DIRECTIONS].T
    penalty = SLOPE_PENALTY * np.eye(scores.shape[1])
    middles = np.empty((len(weights), curves.shape[1]))
    for row, near in enumerate(weights):
        others = groups != groups[row] if row < cases else np.ones(cases, bool)
        spread = (1 - EVERYONE) * near + EVERYONE * others / others.sum()
        centred = scores[:cases] - spread @ scores[:cases]
        slopes = np.linalg.solve(centred.T * spread @ centred + penalty, centred.T * spread @ curves)
        used = near > 0
        moved = curves[used] + (scores[row] - scores[:cases][used]) @ slopes
        middles[row] = middle(near[None, used], moved)[0]
    return middles


def _standardised(x: Floats, cases: int) -> Floats:
    """A feature is followed for one standard deviation beyond what was seen, and no further."""
    seen = x[:cases]
    spread = seen.std(axis=0)
    scores: Floats = (x.clip(seen.min(axis=0) - spread, seen.max(axis=0) + spread) - seen.mean(axis=0)) / spread
    return scores


def middle(weights: Floats, curves: Floats) -> Floats:
    """For each row of weights, the mean of the middle half of the curves, so that one odd neighbour cannot spoil it.

    A value counts in inverse proportion to its size. The median so weighted has the least percentage error, since
    a forecast that is too high can be off by any percentage, and one that is too low by 100 at most.
    """
    order = np.argsort(curves, axis=0, kind="stable")
    ordered = np.take_along_axis(curves, order, axis=0)
    inverse = np.exp(ordered[0] - ordered)
    middles = np.empty((len(weights), curves.shape[1]))
    for row, one in enumerate(weights):
        reached = np.cumsum(one[order] * inverse, axis=0)
        shares = np.diff((reached / reached[-1]).clip(0.25, 0.75), axis=0, prepend=0.25)
        middles[row] = 2 * (shares * ordered).sum(axis=0)
    return middles


def with_balances(x: Floats, cases: int) -> Floats:
    """Add a / (a + b) for pairs of features. What bounds a code is a balance, such as that of arithmetic and memory
    traffic, and a tree can only split on one column at a time.
    """
    sizes = np.abs(x) / np.abs(x[:cases]).mean(axis=0) + 1e-3  # so that two zeros are in balance
    pairs = list(combinations(range(x.shape[1]), 2))
    chosen = [pairs[place] for place in np.random.default_rng(0).permutation(len(pairs))[:MOST_BALANCES]]
    return np.column_stack([x, *(sizes[:, a] / (sizes[:, a] + sizes[:, b]) for a, b in chosen)])
