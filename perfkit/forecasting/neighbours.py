"""Extra trees, used to find the training cases that resemble a run. The forecast is a middle of their curves.

Every member takes the training cases' rows followed by the rows to forecast, and gives a curve for each. A training
case's own curve comes from trees that never saw its group, so it is a held-out forecast at no extra cost.
"""

from itertools import combinations

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.compute import Tick

BLOCKS = 10  # each tree leaves out a tenth of the groups
SHAPES = 5  # the curves' main components, which are all that a split needs to see
MOST_BALANCES = 30


def neighbour_curves(x: Floats, curves: Floats, groups: Ints, trees: int, tick: Tick) -> Floats:
    import sklearn  # slow to load, and `perfkit predict` imports this module whatever its model
    from sklearn.tree import ExtraTreeRegressor

    cases = len(curves)
    directions, sizes, _ = np.linalg.svd(curves - curves.mean(axis=0), full_matrices=False)
    shapes = np.ascontiguousarray((directions * sizes)[:, :SHAPES])
    single = np.ascontiguousarray(x, np.float32)
    random, blocks = np.random.RandomState(0), min(BLOCKS, int(groups.max()) + 1)
    tree = ExtraTreeRegressor(max_features=None, random_state=random)
    weights = np.zeros((len(x), cases))
    with sklearn.config_context(skip_parameter_validation=True):
        for _ in range(max(1, trees // blocks)):
            tick()
            block_of_case = random.permutation(int(groups.max()) + 1)[groups] % blocks
            for block in range(blocks):
                seen = block_of_case != block
                tree.fit(single[:cases][seen], shapes[seen], check_input=False)
                leaves = tree.tree_.apply(single)
                together = (leaves[:, None] == leaves[:cases]) & seen
                together[:cases][seen] = False
                weights += together / np.maximum(1, together.sum(axis=1, keepdims=True))
    return middle(weights, curves)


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
