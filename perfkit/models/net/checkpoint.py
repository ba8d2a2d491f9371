"""The state of a `train` call as plain arrays, from which it can go on to the very same nets."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perfkit.errors import PerfkitError
from perfkit.models.net.types import NetSpec, Problem

# Raise this when the arrays, the padding or a solver's arithmetic changes: older states could not go on exactly.
FORMAT = 1

State = dict[str, NDArray[Any]]
"""Numbers only, so `np.savez` stores it without pickle. Hand it back whole, with nothing added."""


@dataclass(frozen=True)
class Checkpoints:
    """`save` is given a copy of the state between iterations, at most once in `seconds`."""

    save: Callable[[State], None]
    seconds: float = 5.0


def fingerprint(problems: Sequence[Problem], seeds: Sequence[int], spec: NetSpec) -> NDArray[np.uint8]:
    """A SHA-256 of all that decides the nets of one `train` call."""
    digest = hashlib.sha256(repr((FORMAT, [int(seed) for seed in seeds], spec.key)).encode())
    for problem in problems:
        digest.update(repr((problem.x.shape, problem.y.shape, problem.stop_early)).encode())
        for values in problem.x, problem.y, problem.x_val, problem.y_val:
            if values is not None:
                digest.update(np.ascontiguousarray(values, float).tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def seal(state: State, work: NDArray[np.uint8]) -> State:
    """A copy of `state`, marked with the fingerprint of the work that it belongs to and a digest of itself."""
    copy = {name: values.copy() for name, values in state.items()} | {"fingerprint": work}
    return copy | {"digest": _digest(copy)}


def check(state: State, work: NDArray[np.uint8]) -> None:
    """Raise PerfkitError if the state is damaged, or belongs to work with another fingerprint."""
    if not np.array_equal(state.get("digest", ()), _digest(state)):
        raise PerfkitError("The checkpoint is damaged.", "Start the fit afresh.")
    if not np.array_equal(state.get("fingerprint", ()), work):
        raise PerfkitError(
            "The checkpoint was made with other data, other settings or another release of perfkit.",
            "Resume with the same ones, or start the fit afresh.",
        )


def _digest(state: State) -> NDArray[np.uint8]:
    digest = hashlib.sha256()
    for name in sorted(state.keys() - {"digest"}):
        digest.update(repr((name, state[name].dtype.str, state[name].shape)).encode() + state[name].tobytes())
    return np.frombuffer(digest.digest(), np.uint8)
