"""The scikit-learn families. Their inputs are standardised, so one set of hyperparameters serves every table."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import sklearn
from sklearn.linear_model import Ridge
from sklearn.svm import SVR
from sklearn.tree import ExtraTreeRegressor

from perfkit.arrays import Floats

TREES = 50
MOST_FEATURES_PER_SPLIT = 20
ROWS_PER_LEAF_UP_TO = 300  # beyond this many runs, leaves hold several, so that trees stop growing with the table


class Estimator(Protocol):
    def predict(self, x: Floats) -> Floats: ...


class ExtraTrees:
    """The mean of scikit-learn's extra trees.

    ExtraTreesRegressor is the same model, but on a small table it spends most of its time copying and checking
    its settings for each tree, and it cannot be interrupted.
    """

    def __init__(self, x: Floats, y: Floats, tick: Callable[[], None]) -> None:
        random, single = np.random.RandomState(0), _single(x)
        leaf, tried = max(1, len(y) // ROWS_PER_LEAF_UP_TO), min(x.shape[1], MOST_FEATURES_PER_SPLIT)
        self.trees = []
        with sklearn.config_context(skip_parameter_validation=True):
            for _ in range(TREES):
                tick()
                tree = ExtraTreeRegressor(min_samples_leaf=leaf, max_features=tried, random_state=random)
                self.trees.append(tree.fit(single, y, check_input=False).tree_)

    def predict(self, x: Floats) -> Floats:
        single = _single(x)
        total: Floats = sum((tree.predict(single).ravel() for tree in self.trees), np.zeros(len(x)))
        return total / len(self.trees)


def _single(x: Floats) -> np.typing.NDArray[np.float32]:
    return np.ascontiguousarray(x.clip(-1e30, 1e30), dtype=np.float32)


def fit_ridge(x: Floats, y: Floats, tick: Callable[[], None]) -> Estimator:
    fitted: Estimator = Ridge(alpha=10.0).fit(x, y)
    return fitted


def fit_svr(x: Floats, y: Floats, tick: Callable[[], None]) -> Estimator:
    # Four times the usual kernel width, because a new application is far from every training one.
    fitted: Estimator = SVR(C=3.0, epsilon=0.05, gamma=0.25 / x.shape[1]).fit(x, y)
    return fitted


FITTERS: dict[str, Callable[[Floats, Floats, Callable[[], None]], Estimator]] = {
    "ridge": fit_ridge,
    "svr": fit_svr,
    "trees": ExtraTrees,
}
