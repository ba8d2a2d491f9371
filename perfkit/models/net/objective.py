"""The loss and gradient of every net in a stack: scikit-learn's, on zero-padded data.

A padding row is zero in every input, the constant one too, so its prediction, target and error are all zero and it
needs no mask. The work is cut into tiles that fit the cache, and every view is made once, ahead of the loop.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perfkit.models.net.layout import BATCH, Layout
from perfkit.models.net.types import Floats, Ints, NetSpec, Problem

TILE = 24_000  # values in one of a tile's arrays: a few such arrays fit a core's own cache
SMALL_FOLD = 3_000  # values in a fold so small that a copy for each net costs less than a call for each fold


class Data:
    """The folds of a stack, padded: `x` is (folds, rows, inputs), and `y` is (folds, rows, outputs).

    There is one row more than the layout has, so that even a full fold has a padding row to fill its last batch with.
    """

    def __init__(self, problems: Sequence[Problem], layout: Layout) -> None:
        self.rows = np.array([len(problem.x) for problem in problems])
        self.x = np.zeros((len(problems), layout.rows + 1, layout.inputs))
        self.y = np.zeros((len(problems), layout.rows + 1, layout.outputs))
        for x, y, problem in zip(self.x, self.y, problems, strict=True):
            rows, features = problem.x.shape
            x[:rows, 0] = 1.0
            x[:rows, 1 : features + 1] = problem.x
            y[:rows] = problem.y.reshape(rows, -1)


class Tile(NamedTuple):
    """Some nets on some rows. Rows lie along the last axis, where NumPy's loops are longest."""

    nets: slice
    adds: bool  # to the gradient of earlier rows
    x: Floats
    x_t: Floats
    y: Floats
    w1: Floats
    w2: Floats
    w2_t: Floats
    units: Floats  # the hidden units, then the constant
    units_t: Floats
    hidden: Floats
    error: Floats
    delta: Floats
    spare: Floats
    g1: Floats
    g2: Floats


class Objective:
    """Evaluates `weights`, (nets, size), into `gradient`. `fold` is each net's place in `data`, in rising order."""

    def __init__(self, data: Data, fold: Ints, weights: Floats, layout: Layout, spec: NetSpec, batched: bool) -> None:
        self.data, self.fold, self.weights, self.layout = data, fold, weights, layout
        self.relu = spec.activation == "relu"
        self.rows = data.rows[fold].astype(float)
        self.gradient = np.empty_like(weights)
        self._partial = np.empty_like(weights)
        self._l2 = spec.l2 * layout.penalised()
        self._width = BATCH if batched else layout.rows
        self._error = np.empty((len(fold), layout.outputs, self._width))
        self._flat_error = self._error.reshape(len(fold), -1)
        self._scratch: dict[tuple[str, tuple[int, ...]], Floats] = {}
        self._tiles = self._batch_tiles() if batched else self._whole_tiles()

    def evaluate(self, lap: Callable[[str], None] | None, batch: Ints | None = None) -> tuple[Floats, Floats]:
        """Each net's sum of squared errors and its penalty. `gradient` is left as that of half their total.

        `batch` is (nets, BATCH): places in the data's rows, all folds end to end. `lap` is told as each phase ends.
        """
        matmul, layout = np.matmul, self.layout
        for nets, adds, x, x_t, y, w1, w2, w2_t, units, units_t, hidden, error, delta, spare, g1, g2 in self._tiles:
            if batch is not None:
                self.data.x.reshape(-1, layout.inputs).take(batch[nets], 0, x, "clip")
                y = self.data.y.reshape(-1, layout.outputs).take(batch[nets], 0).mT
            matmul(w1, x_t, hidden)
            if self.relu:
                np.maximum(hidden, 0.0, out=hidden)
            else:
                np.tanh(hidden, hidden)
            units[:, -1] = x[..., 0]
            matmul(w2, units, error)
            error -= y
            if lap:
                lap("forward")
            matmul(error, units_t, g2)
            if layout.outputs == 1:
                np.multiply(w2_t, error, delta)
            else:
                matmul(w2_t, error, delta)
            if self.relu:
                delta *= hidden > 0.0
            else:
                np.multiply(hidden, hidden, spare)
                np.subtract(1.0, spare, spare)
                delta *= spare
            matmul(delta, x, g1)
            if adds:
                self.gradient[nets] += self._partial[nets]
            if lap:
                lap("backward")
        pull = np.multiply(self.weights, self._l2, self._partial)
        self.gradient += pull
        return np.vecdot(self._flat_error, self._flat_error), np.vecdot(pull, self.weights)

    def _whole_tiles(self) -> list[Tile]:
        layout, fold = self.layout, self.fold
        block = min(layout.rows, max(BATCH, TILE // max(layout.inputs, layout.hidden) // 8 * 8))
        most = max(1, TILE // (block * layout.hidden))
        copied = layout.rows * layout.inputs <= SMALL_FOLD
        edges = [0, len(fold)] if copied else [0, *(np.flatnonzero(np.diff(fold)) + 1).tolist(), len(fold)]
        y = np.ascontiguousarray(self.data.y[fold].mT)
        tiles = []
        for first, last in pairwise(edges):
            for start in range(0, layout.rows, block):
                rows = slice(start, min(start + block, layout.rows))
                for net in range(first, last, most):
                    nets = slice(net, min(net + most, last))
                    x = self.data.x[fold[nets] if copied else fold[net], rows]
                    tiles.append(self._tile(nets, rows, x, y[nets, :, rows]))
        return tiles

    def _batch_tiles(self) -> list[Tile]:
        layout, count = self.layout, len(self.fold)
        most = max(1, 2 * TILE // (BATCH * max(layout.inputs, layout.hidden)))
        tiles = []
        for net in range(0, count, most):
            nets = slice(net, min(net + most, count))
            x = self._shared("x", nets.stop - net, BATCH, layout.inputs)
            tiles.append(self._tile(nets, slice(0, BATCH), x, np.empty(0)))
        return tiles

    def _tile(self, nets: slice, rows: slice, x: Floats, y: Floats) -> Tile:
        count, hidden, width = nets.stop - nets.start, self.layout.hidden, x.shape[-2]
        adds = rows.start > 0
        w1, w2 = self.layout.split(self.weights[nets])
        g1, g2 = self.layout.split((self._partial if adds else self.gradient)[nets])
        units = self._shared("units", count, hidden + 1, width)
        delta, spare = self._shared("delta", count, hidden, width), self._shared("spare", count, hidden, width)
        error = self._error[nets, :, rows]
        return Tile(
            nets, adds, x, x.mT, y, w1, w2, w2[..., :-1].mT, units, units.mT, units[:, :-1], error, delta, spare, g1, g2
        )

    def _shared(self, name: str, count: int, *shape: int) -> Floats:
        """Scratch space that tiles take turns with, so that it stays in the cache."""
        held = self._scratch.get((name, shape))
        if held is None or len(held) < count:
            held = self._scratch[name, shape] = np.empty((count, *shape))
        return held[:count]
