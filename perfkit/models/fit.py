"""The runs that a member is fitted on, and how they are thinned. A held-out run is never among them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from perfkit.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Training:
    x: Floats
    y: Floats
    groups: Ints
    is_config: Mask
    held_out: str = ""  # the name of the fold, for messages
    columns: Ints | None = None  # set by `in_order`: the order in which an estimator is given the features

    def only(self, rows: Ints | Mask) -> Self:
        return replace(self, x=self.x[rows], y=self.y[rows], groups=self.groups[rows])

    def ordered(self, x: Floats) -> Floats:
        return x if self.columns is None else x.take(self.columns, axis=1)


def even_sample(groups: Ints, most: int | None) -> Ints:
    """At most that many rows, in order. Each application gives one in turn, so only the largest lose any."""
    if most is None or len(groups) <= most:
        return np.arange(len(groups))
    by_group, place = shuffled_within(groups, np.arange(len(groups)), np.random.default_rng(0))
    return np.sort(by_group[np.argsort(place, kind="stable")[:most]])


def shuffled_within(groups: Ints, rows: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The rows group by group, in random order within each, and each one's place in its group."""
    shuffled = rng.permutation(rows)
    by_group = shuffled[np.argsort(groups[shuffled], kind="stable")]
    return by_group, np.arange(len(rows)) - np.searchsorted(groups[by_group], groups[by_group])
