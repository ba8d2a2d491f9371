"""Monitors that watch training, and early stopping, the one monitor that changes it.

Use a fresh monitor for each call of `train`. They number its nets by problem, then seed.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.models.net.stack import Memory, Monitor, NetStack


class Series:
    """Values recorded for a whole stack at each iteration, and sorted out by net afterwards.

    Adding is one list append, since it happens inside the training loop. The arrays given must not change.
    """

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
        """The values of every net, oldest first."""
        ids, values = self.flat()
        return np.split(values[np.argsort(ids, kind="stable")], np.bincount(ids, minlength=nets).cumsum()[:-1])


@dataclass(frozen=True)
class Epoch:
    """One net's iteration, counted from 1. `seconds` have passed since the log was made."""

    problem: int
    seed: int
    iteration: int
    loss: float
    seconds: float


class EpochLog(Monitor):
    """Keeps each iteration's loss and time, and hands each to `write` as it happens.

    After a resume, the iterations between the checkpoint and the break are written again, with the same losses.
    """

    def __init__(self, write: Callable[[Epoch], None] | None = None) -> None:
        self.loss, self.seconds = Series(), Series()
        self._write, self._began = write, time.perf_counter()

    def watch(self, stack: NetStack, memory: Memory) -> None:
        seconds = time.perf_counter() - self._began
        self.loss.add(stack.ids, stack.stepped, stack.loss)
        self.seconds.add(stack.ids, stack.stepped, np.full(len(stack.ids), seconds))
        if self._write:
            for row in np.flatnonzero(stack.stepped).tolist():
                problem = int(stack.ids[row]) // len(stack.seeds)
                self._write(
                    Epoch(problem, stack.seed(row), int(stack.iterations[row]), float(stack.loss[row]), seconds)
                )


class Validation(Monitor):
    """Half the mean squared error on each problem's validation rows, after each iteration."""

    def __init__(self) -> None:
        self.loss = Series()

    def watch(self, stack: NetStack, memory: Memory) -> None:
        self.loss.add(stack.ids, stack.stepped, stack.validation_loss(stack.weights))


class WeightAverage(Monitor):
    """An exponential moving average of the weights, corrected for its short start. With `scored`, `loss` holds the
    validation loss of the average after each iteration. `final` holds each net's last average, layer by layer.
    """

    def __init__(self, decay: float = 0.9, scored: bool = False) -> None:
        self.decay, self.scored = decay, scored
        self.loss = Series()
        self.final: dict[int, tuple[Floats, ...]] = {}

    def start(self, stack: NetStack, memory: Memory) -> None:
        memory["average"] = stack.weights.copy()

    def watch(self, stack: NetStack, memory: Memory) -> None:
        share = (1 - self.decay) / (1 - self.decay ** np.maximum(stack.iterations, 1))
        share[~stack.stepped] = 0.0
        gap = stack.weights - memory["average"]
        gap *= share[:, None]
        memory["average"] += gap
        if self.scored:
            self.loss.add(stack.ids, stack.stepped, stack.validation_loss(memory["average"]))

    def finish(self, stack: NetStack, memory: Memory, done: Mask) -> None:
        for row in np.flatnonzero(done).tolist():
            average = memory["average"][row].copy()
            self.final[int(stack.ids[row])] = stack.layout.layers(average, stack.problem(row).x.shape[1])


class GradientNorms(Monitor):
    """The length of each layer's gradient after each iteration (on its last mini-batch, where there are several)."""

    VANISHED = 1e-7  # a hidden layer whose gradient is shorter than this has ceased to learn
    EXPLODED = 100.0  # times the first iteration's length

    def __init__(self) -> None:
        self.hidden, self.output = Series(), Series()

    def watch(self, stack: NetStack, memory: Memory) -> None:
        outputs, fed = stack.layout.shapes[-1]
        cut = stack.layout.size - outputs * fed  # several hidden layers are measured together
        for series, part in (self.hidden, stack.gradient[:, :cut]), (self.output, stack.gradient[:, cut:]):
            series.add(stack.ids, stack.stepped, np.sqrt(np.vecdot(part, part)))

    def vanishes_at(self, net: int) -> int | None:
        return _first(self.hidden.of(net) < self.VANISHED)

    def explodes_at(self, net: int) -> int | None:
        length = np.maximum(self.hidden.of(net), self.output.of(net))
        return _first(~np.isfinite(length) | (length / self.EXPLODED > length[:1]))


class WeightHistograms(Monitor):
    """Each net's weights at iterations 0, 1, 4, 16 and so on, and at its last: `weights[net][iteration]`.

    They are binned afterwards, when the range that they cover is known. Biases and padding are left out.
    """

    def __init__(self) -> None:
        self.weights: defaultdict[int, dict[int, Floats]] = defaultdict(dict)

    def start(self, stack: NetStack, memory: Memory) -> None:
        memory["due"] = np.ones(len(stack.ids), np.intp)
        self._keep(stack, stack.live)

    def watch(self, stack: NetStack, memory: Memory) -> None:
        due = stack.iterations == memory["due"]
        if np.count_nonzero(due):
            memory["due"][due] *= 4
            self._keep(stack, due)

    def finish(self, stack: NetStack, memory: Memory, done: Mask) -> None:
        self._keep(stack, done)

    def _keep(self, stack: NetStack, chosen: Mask) -> None:
        first, *later = stack.layout.matrices(stack.weights)
        for row in np.flatnonzero(chosen).tolist():
            parts = first[row, :, 1 : stack.problem(row).x.shape[1] + 1], *(matrix[row, :, :-1] for matrix in later)
            self.weights[int(stack.ids[row])][int(stack.iterations[row])] = np.concatenate(parts, axis=None)


class PhaseTimes(Monitor):
    """Seconds spent, by all the nets together, going forward, going backward, updating and in monitors."""

    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._last = 0.0

    def start(self, stack: NetStack, memory: Memory) -> None:
        earlier = stack.lap

        def lap(phase: str) -> None:
            now = time.perf_counter()
            self.seconds[phase] += now - self._last
            self._last = now
            if earlier:
                earlier(phase)

        stack.lap, self._last = lap, time.perf_counter()


def _first(flags: Mask) -> int | None:
    """The first iteration that is flagged, counted from 1, or None."""
    if flags.any():
        return int(flags.argmax()) + 1
    return None


PATIENCE = 10  # scikit-learn's n_iter_no_change


class EarlyStopping(Monitor):
    """Stops a net whose validation loss has not fallen by a share `tol` for over `patience` iterations."""

    def __init__(self, patience: int = PATIENCE) -> None:
        self.patience = patience

    def start(self, stack: NetStack, memory: Memory) -> None:
        memory["best"] = np.full(len(stack.ids), np.inf)
        memory["waited"] = np.zeros(len(stack.ids), np.intp)
        memory["weights"] = stack.weights.copy()
        memory["loss"] = stack.loss.copy()

    def watch(self, stack: NetStack, memory: Memory) -> Mask:
        loss, best, waited = stack.validation_loss(stack.weights), memory["best"], memory["waited"]
        better = stack.stepped & (loss < best)
        waited += stack.stepped & ~np.isnan(loss)
        waited[better & (loss < best * (1 - stack.spec.tol))] = 0
        np.copyto(best, loss, where=better)
        np.copyto(memory["loss"], stack.loss, where=better)
        np.copyto(memory["weights"], stack.weights, where=better[:, None])
        return waited > self.patience

    def finish(self, stack: NetStack, memory: Memory, done: Mask) -> None:
        restored = done & np.isfinite(memory["best"])
        stack.weights[restored] = memory["weights"][restored]
        stack.loss = np.where(restored, memory["loss"], stack.loss)
