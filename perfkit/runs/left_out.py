"""The rows that are not used, each with the first reason that was found against it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from perfkit.arrays import Mask, Names

Code = Literal["unfinished", "no_application", "excluded", "no_runtime", "no_target", "impossible"]


@dataclass(frozen=True)
class LeftOut:
    row: int  # of the table, from 0
    code: Code
    why: str  # for people


class Sieve:
    """Takes rows out of use, one reason after another."""

    def __init__(self, rows: int) -> None:
        self.in_use: Mask = np.ones(rows, bool)
        self._left_out: dict[int, LeftOut] = {}

    def leave_out(self, rows: Mask, code: Code, why: str | Names) -> None:
        """`why` is one text, or one for each row of the table. A row that is already out keeps its reason."""
        for row in np.flatnonzero(rows & self.in_use).tolist():
            self._left_out[row] = LeftOut(row, code, why if isinstance(why, str) else why[row])
        self.in_use = self.in_use & ~rows

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        return tuple(self._left_out[row] for row in sorted(self._left_out))
