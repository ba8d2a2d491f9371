"""One order for any table's rows, columns and applications, so that how a file was sorted cannot change a fit.

Thinning, random starts and random splits all go by position. Here the positions come from the values.
"""

from dataclasses import dataclass, replace

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.models.fit import Training


@dataclass(frozen=True, eq=False)
class Order:
    rows: Ints
    groups: Ints  # each run's new number for its application, before the rows are moved
    columns: Ints

    def apply(self, training: Training) -> Training:
        return replace(training, groups=self.groups, columns=self.columns).only(self.rows)


def in_order(training: Training) -> Training:
    """The runs by target, and the applications numbered from 0 by their mean target. `columns` is set."""
    return training if training.columns is not None else order_of(training).apply(training)


def order_of(training: Training) -> Order:
    x, y = np.nan_to_num(training.x, nan=-1.0), training.y
    columns = _column_order(x, y)
    # One number that tells runs with the same target apart.
    mark = (np.ascontiguousarray(x[:, columns]) * np.sqrt(2 + np.arange(len(columns)))).sum(axis=1)
    rows = np.lexsort((mark, y))
    group = np.unique(training.groups, return_inverse=True)[1]
    means = [np.bincount(group[rows], values[rows]) / np.bincount(group) for values in (mark, y)]
    groups = np.argsort(np.lexsort(means))[group]
    return Order(np.lexsort((groups, mark, y)), groups, columns)


def _column_order(x: Floats, y: Floats) -> Ints:
    """By how a column's high and low values go with the target. That is the same in any unit, and is never rounded."""
    rank = np.searchsorted(np.sort(y), y) + 1.0
    middle = np.sort(x, axis=0)[len(x) // 2]
    above, below = x > middle, x < middle
    return np.lexsort((x.max(axis=0), middle, rank**2 % 65521 @ (above | below), rank @ below, rank @ above))
