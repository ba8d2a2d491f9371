"""Values recorded for a whole stack at each iteration, and sorted out by net afterwards."""

import numpy as np

from perfkit.arrays import Floats, Ints, Mask


class Series:
    """Adding is one list append, since it happens inside the training loop. The arrays given must not change."""

    def __init__(self) -> None:
        self._parts: list[tuple[Ints, Mask, Floats]] = []

    def add(self, ids: Ints, counts: Mask, values: Floats) -> None:
        """Record a value, or a row of values, for each net where `counts` is true."""
        self._parts.append((ids, counts, values))

    def flat(self) -> tuple[Ints, Floats]:
        """Every record's net and value, oldest first."""
        if not self._parts:
            return np.empty(0, np.intp), np.empty(0)
        ids, counts, values = (np.concatenate(column) for column in zip(*self._parts, strict=True))
        ids, values = ids[counts], values[counts]
        self._parts = [(ids, np.ones(len(ids), bool), values)]
        return ids, values

    def of(self, net: int) -> Floats:
        """One net's values, oldest first. Nets are numbered by problem, then seed."""
        ids, values = self.flat()
        mine: Floats = values[ids == net]
        return mine

    def split(self, nets: int) -> list[Floats]:
        """The same for every net."""
        ids, values = self.flat()
        return np.split(values[np.argsort(ids, kind="stable")], np.bincount(ids, minlength=nets).cumsum()[:-1])
