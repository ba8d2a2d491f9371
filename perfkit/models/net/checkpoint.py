"""The state of a `train` call as plain arrays, from which it can go on to the very same nets."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perfkit.errors import PerfkitError
from perfkit.models.net.types import NetSpec, Problem

# Raise this when the arrays, the padding or a solver's arithmetic changes: older states could not go on exactly.
FORMAT = 1

State = dict[str, NDArray[Any]]
"""Numbers only, so `np.savez` stores it without pickle."""


@dataclass(frozen=True)
class Checkpoints:
    """`save` is given a copy of the state between iterations, at most once in `seconds`."""

    save: Callable[[State], None]
    seconds: float = 5.0


def fingerprint(problems: Sequence[Problem], seeds: Sequence[int], spec: NetSpec) -> NDArray[np.uint8]:
    digest = hashlib.sha256(repr((FORMAT, [int(seed) for seed in seeds], astuple(spec))).encode())
    for problem in problems:
        digest.update(repr((problem.x.shape, problem.y.shape, problem.stop_early)).encode())
        for values in problem.x, problem.y, problem.x_val, problem.y_val:
            if values is not None:
                digest.update(np.ascontiguousarray(values, float).tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def check(state: State, expected: NDArray[np.uint8]) -> None:
    if not np.array_equal(state.get("fingerprint", ()), expected):
        raise PerfkitError(
            "The checkpoint was made with other data, other settings or another release of perfkit.",
            "Resume with the same ones, or start the fit afresh.",
        )


def stored(state: State, name: str, like: NDArray[Any]) -> NDArray[Any]:
    """A copy of one array, which may differ from `like` in its length only."""
    values = state.get(name)
    if values is None or (values.dtype, values.ndim, values.shape[1:]) != (like.dtype, like.ndim, like.shape[1:]):
        raise PerfkitError(f"The checkpoint is damaged: its {name} is missing or misshapen.", "Start the fit afresh.")
    return values.copy()
