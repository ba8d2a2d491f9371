"""The runs that a member is fitted on, and how they are thinned and ordered. A held-out run is never among them."""

import hashlib
import threading
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from cachetools import LRUCache, cached

from perfkit.arrays import Floats, Ints, Mask

TURN_BYTES = 16 * 2**20  # for the thinning of recent training sets, in each process


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Raw features `x` of shape (runs, features), the log target `y`, and the number of each run's group."""

    x: Floats
    y: Floats
    groups: Ints
    is_config: Mask
    held_out: str = ""  # the name of the fold, for messages
    columns: Ints | None = None  # set by `in_order`: the order in which an estimator is given the features

    def only(self, rows: Ints | Mask) -> Self:
        """The training set of just these rows, given as numbers or as a mask."""
        if rows.dtype == bool:
            rows = np.flatnonzero(rows)
        x = self.x.take(rows, axis=0)  # several times faster than indexing, on narrow tables
        return type(self)(x, self.y[rows], self.groups[rows], self.is_config, self.held_out, self.columns)

    @cached_property
    def digest(self) -> bytes:
        """A SHA-256 of all that a fit can depend on."""
        digest = hashlib.sha256(repr(self.x.shape).encode())
        for array in self.x, self.y, self.groups, self.is_config, self.columns:
            if array is not None:
                digest.update(np.ascontiguousarray(array).data)
        return digest.digest()

    def ordered(self, x: Floats) -> Floats:
        """`x` with its features in the order of `columns`."""
        if self.columns is None:
            return x
        return x.take(self.columns, axis=1)


def inner_blocks(groups: Ints, blocks: int, random: np.random.RandomState | None = None) -> list[Mask]:
    """The rows that each fold of an inner validation holds out. Whole groups are dealt into at most `blocks` folds.

    `groups` are numbered from 0, and are dealt in that order unless `random` shuffles them.
    """
    number = int(groups.max()) + 1
    if random is not None:
        groups = random.permutation(number)[groups]
    return [groups % blocks == block for block in range(min(blocks, number))]


def even_sample(groups: Ints, most: int | None) -> Ints:
    """The numbers of at most `most` rows, rising. Each group gives one in turn, so only the largest lose any."""
    if most is None or len(groups) <= most:
        return np.arange(len(groups))
    return np.sort(_in_turn(groups)[:most])


@cached(
    LRUCache(TURN_BYTES, getsizeof=lambda rows: 1000 + 2 * rows.nbytes),  # the key is as large as the rows
    key=lambda groups: groups.astype(np.intp, copy=False).tobytes(),
    lock=threading.Lock(),
)
def _in_turn(groups: Ints) -> Ints:
    """All rows, in the order in which they are given. Every member of a blend asks, each to thin to its own size."""
    by_group, place = shuffled_within(groups, np.arange(len(groups)), np.random.default_rng(0))
    return by_group[order_of_codes(place)]


def shuffled_within(groups: Ints, rows: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The rows group by group, in random order within each, and each one's place in its group."""
    shuffled = rng.permutation(rows)
    by_group = shuffled[order_of_codes(groups[shuffled])]
    sizes = np.bincount(groups[rows])
    return by_group, np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def order_of_codes(codes: Ints) -> Ints:
    """A stable argsort of numbers from 0 up. NumPy sorts those of up to 16 bits in linear time."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")


@dataclass(frozen=True, eq=False)
class Order:
    """An order of rows, groups and columns that comes from the values, so that how a file was sorted cannot change a
    fit.

    Thinning, random starts and random splits all go by position.
    """

    rows: Ints
    groups: Ints  # each run's new number for its application, before the rows are moved
    columns: Ints

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.groups.nbytes + self.columns.nbytes

    def apply(self, training: TrainingSet) -> TrainingSet:
        return replace(training, groups=self.groups, columns=self.columns).only(self.rows)


def in_order(training: TrainingSet) -> TrainingSet:
    """The same set with its runs sorted by target, its groups numbered by their mean target, and `columns` set."""
    if training.columns is not None:
        return training
    return order_of(training).apply(training)


def order_of(training: TrainingSet) -> Order:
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
    """Column numbers, sorted by how high and low values go with the target. No unit or rounding can change that."""
    rank = np.searchsorted(np.sort(y), y) + 1.0
    middle = np.sort(x, axis=0)[len(x) // 2]
    above, below = x > middle, x < middle
    return np.lexsort((x.max(axis=0), middle, rank**2 % 65521 @ (above | below), rank @ below, rank @ above))
