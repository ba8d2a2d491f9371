"""Nets of one padded shape in training together, and the two things that plug into them: solvers and monitors."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from perfkit.arrays import Floats, Ints, Mask
from perfkit.models.net.layout import Layers, WeightLayout, draw_layers
from perfkit.models.net.objective import StackData
from perfkit.models.net.types import NetSpec, Problem, activate

Memory = dict[str, NDArray[Any]]
"""Arrays with one row for each net. The trainer drops the rows of finished nets, and saves the rest in checkpoints."""


class NetStack:
    """Every array here has one row for each net. `ids` numbers the nets of one `train` call by problem, then seed.

    A round is one epoch, or for lbfgs one trial step. After it, `stepped` marks the nets that completed an iteration,
    and `loss` and `gradient` are those last measured. Finished nets linger for a few rounds, with `live` false.
    Monitors may keep `ids`, `stepped` and `loss`, which are replaced; the other arrays are changed in place.
    """

    PER_NET = ("ids", "fold", "weights", "loss", "iterations", "live")

    def __init__(self, ids: Ints, problems: Sequence[Problem], seeds: Sequence[int], spec: NetSpec) -> None:
        used, self.fold = np.unique(ids // len(seeds), return_inverse=True)
        self.ids, self.spec, self.seeds = ids, spec, seeds
        self.problems: list[Problem] = [problems[index] for index in used]
        self.layout = WeightLayout.of(self.problems[0], spec)
        self.stops_early = self.problems[0].stop_early
        self.data = StackData(self.problems, self.layout)
        self.weights = self._initial_weights()
        self.gradient = np.zeros_like(self.weights)
        self.loss = np.full(len(ids), np.inf)
        self.iterations = np.zeros(len(ids), np.intp)
        self.live = np.ones(len(ids), bool)
        self.stepped = np.zeros(len(ids), bool)
        self.rounds = 0
        self.lap: Callable[[str], None] | None = None
        """If set, called with a phase's name as it ends: forward, backward or update."""

    def problem(self, row: int) -> Problem:
        return self.problems[int(self.fold[row])]

    def seed(self, row: int) -> int:
        return self.seeds[int(self.ids[row]) % len(self.seeds)]

    def draw(self, row: int, random: np.random.RandomState) -> Layers:
        """Seed `random` for one net and draw its first weights."""
        random.seed(self.seed(row))
        return draw_layers(random, self.problem(row).x.shape[1], self.layout.widths, self.layout.outputs)

    def validation_loss(self, weights: Floats) -> Floats:
        """Half the mean squared error of `weights` on each net's validation rows, or NaN where it has none."""
        loss = np.full(len(weights), np.nan)
        first, *later = self.layout.matrices(weights)
        stop = 0
        for fold, nets in groupby(self.fold.tolist()):
            start, stop = stop, stop + len(list(nets))
            x, y = self.problems[fold].x_val, self.problems[fold].y_val
            if x is None or y is None:
                continue
            w1, w2 = first[start:stop], later[-1][start:stop]
            hidden = w1[..., 1 : x.shape[1] + 1] @ x.T
            hidden += w1[..., :1]
            for middle in later[:-1]:
                hidden = middle[start:stop, :, :-1] @ activate(hidden, self.spec.activation)
                hidden += middle[start:stop, :, -1:]
            error = w2[..., :-1] @ activate(hidden, self.spec.activation)
            error += w2[..., -1:] - y.T
            error = error.reshape(stop - start, -1)
            loss[start:stop] = np.vecdot(error, error) / (2 * y.size)
        return loss

    def _initial_weights(self) -> Floats:
        """The starting weights, (nets, size). Nets with the same features and seed start alike, and are drawn once."""
        random = np.random.RandomState(0)
        keys = [(self.problem(row).x.shape[1], self.seed(row)) for row in range(len(self.ids))]
        rows = {key: row for row, key in enumerate(keys)}
        drawn = {key: self.layout.pack(self.draw(row, random)) for key, row in rows.items()}
        return np.array([drawn[key] for key in keys])


class Solver(ABC):
    """Moves a stack's weights. Whatever it must remember between rounds belongs in `memory`."""

    summary: ClassVar[str]
    """The rule, in a line."""

    def __init__(self, stack: NetStack, tick: Callable[[], None]) -> None:
        self.stack, self.tick = stack, tick
        self.memory = self.new_memory(stack.weights)

    @classmethod
    @abstractmethod
    def new_memory(cls, weights: Floats) -> Memory:
        """The state to start from, for weights of shape (nets, size)."""

    @abstractmethod
    def bind(self) -> None:
        """Make views and scratch space. Called before the first round, and whenever the arrays were replaced."""

    @abstractmethod
    def advance(self) -> Mask:
        """Do one round, set the stack's `loss`, `gradient` and `stepped`, and mark the nets that are done."""

    @abstractmethod
    def converged(self) -> Mask:
        """Which of the nets just marked as done met a test of convergence, rather than ceasing to improve."""


class Monitor:
    """Watches training. Override any of the three methods; `memory` is this monitor's own for this stack."""

    def start(self, stack: NetStack, memory: Memory) -> None:
        """Called before a stack's first round."""

    def watch(self, stack: NetStack, memory: Memory) -> Mask | None:
        """Called after each round. May mark nets to stop early."""
        return None

    def finish(self, stack: NetStack, memory: Memory, done: Mask) -> None:
        """Called as nets stop. What is then in their rows of the stack's `weights` and `loss` is their result."""
