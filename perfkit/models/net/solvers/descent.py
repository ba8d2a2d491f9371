"""What every solver but lbfgs shares: scikit-learn's epochs, mini-batches and stopping rule."""

import math
from abc import abstractmethod
from collections.abc import Callable
from functools import reduce
from typing import ClassVar

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.models.net.layout import BATCH
from perfkit.models.net.monitors import PATIENCE
from perfkit.models.net.objective import NetObjective
from perfkit.models.net.stack import Memory, NetStack, Solver

RATE = 1e-3


class Descent(Solver):
    """A subclass names its `averages` and gives its `step`."""

    averages: ClassVar[tuple[str, ...]]
    """Arrays in `memory` that are shaped like the weights and start at zero."""

    def __init__(self, stack: NetStack, tick: Callable[[], None]) -> None:
        super().__init__(stack, tick)
        self.batches = math.ceil(stack.layout.rows / BATCH)
        self._shufflers: dict[int, _Shuffler] = {}

    @staticmethod
    @abstractmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        """Take step `number`, from 1, in place. Arrays are (nets, size), and rows must not affect each other."""

    @classmethod
    def new_memory(cls, weights: Floats) -> Memory:
        stopping: Memory = {"best": np.full(len(weights), np.inf), "waited": np.zeros(len(weights), np.intp)}
        return stopping | {name: np.zeros_like(weights) for name in cls.averages}

    def bind(self) -> None:
        stack = self.stack
        self.objective = NetObjective(stack.data, stack.fold, stack.weights, stack.spec, self.tick, self.batches > 1)
        stack.gradient = self.objective.gradient
        self._everyone = np.ones(len(stack.ids), bool)
        rows = self.objective.rows
        self._half = 0.5 / rows
        self._last_share = 1 / (rows - BATCH * (self.batches - 1))[:, None]

    def advance(self) -> Mask:
        stack, objective = self.stack, self.objective
        order = self._shuffle() if self.batches > 1 else None
        losses = []
        for batch in range(self.batches):
            rows = None if order is None else order[:, batch * BATCH : (batch + 1) * BATCH]
            errors, penalty = objective.evaluate(stack.lap, rows)
            # As in scikit-learn, the loss reported is the mean over outputs, and the gradient is that of their sum.
            losses.append(penalty + (errors if stack.layout.outputs == 1 else errors / stack.layout.outputs))
            is_last = batch == self.batches - 1  # and so perhaps shorter
            stack.gradient *= self._last_share if is_last else 1 / BATCH
            self.step(stack.weights, stack.gradient, self.memory, stack.rounds * self.batches + batch + 1)
            if order is not None and stack.lap:
                stack.lap("update")
        stack.loss = loss = reduce(np.add, losses) * self._half
        stack.stepped = self._everyone
        if stack.stops_early:
            # The validation loss decides instead, so only a net that has overflowed is stopped here.
            overflowed: Mask = ~np.isfinite(loss)
            return overflowed
        best, waited = self.memory["best"], self.memory["waited"]
        waited += 1
        waited[best - loss >= stack.spec.tol] = 0
        np.fmin(best, loss, best)
        return waited > PATIENCE

    def converged(self) -> Mask:
        """All false: these solvers have no test of convergence, and stop when the loss ceases to improve."""
        return np.zeros(len(self.stack.ids), bool)

    def _shuffle(self) -> Ints:
        """Each net's rows for this epoch, filled up to whole batches with a padding row."""
        stack = self.stack
        order = np.empty((len(stack.ids), self.batches * BATCH), np.intp)
        for row, id_ in enumerate(stack.ids.tolist()):
            if id_ not in self._shufflers:
                self._shufflers[id_] = _Shuffler(stack, row)
            rows = self._shufflers[id_].order(stack.rounds, self.tick)
            order[row, : len(rows)] = rows
            order[row, len(rows) :] = len(rows)
        order += stack.fold[:, None] * stack.data.x.shape[1]
        return order


class _Shuffler:
    """The row orders that scikit-learn would use. After a checkpoint they are replayed, so none need be stored."""

    def __init__(self, stack: NetStack, row: int) -> None:
        self._random = np.random.RandomState(0)
        stack.draw(row, self._random)
        self._rows = np.arange(len(stack.problem(row).x))
        self._epoch = -1

    def order(self, epoch: int, tick: Callable[[], None]) -> Ints:
        while self._epoch < epoch:
            self._rows = self._rows[self._random.permutation(len(self._rows))]
            self._epoch += 1
            tick()
        return self._rows


MOMENTUM = 0.9


class Sgd(Descent):
    """Gradient descent with Nesterov's momentum, as in scikit-learn."""

    summary = "Steps down the gradient, with momentum 0.9."
    averages = ("velocity",)

    @staticmethod
    def step(weights: Floats, gradient: Floats, memory: Memory, number: int) -> None:
        velocity, push = memory["velocity"], RATE * gradient
        velocity *= MOMENTUM
        velocity -= push
        weights -= push
        weights += MOMENTUM * velocity
