"""The loss and gradient of every net in a stack: scikit-learn's, on zero-padded data.

A padding row is zero in every input, the constant one too, so its prediction, target and error are all zero and it
needs no mask. The work is cut into tiles that fit the cache, and every view is made once, ahead of the loop.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import prod

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.models.net.layout import BATCH, Layout
from perfkit.models.net.tiles import DeepTile, Tile
from perfkit.models.net.types import NetSpec, Problem

TILE = 40_000  # values in one of a tile's arrays, so that it fits a core's own cache
SMALL_FOLD = 2_000  # values in a fold so small that a copy for each net costs less than a call for each fold


class Data:
    """The folds of a stack, padded: `x` is (folds, rows, inputs), and `y` is (folds, rows, outputs).

    There is one row more than the layout has, so that even a full fold has a padding row to fill its last batch with.
    """

    def __init__(self, problems: Sequence[Problem], layout: Layout) -> None:
        self.layout = layout
        self.rows = np.array([len(problem.x) for problem in problems])
        self.x = np.zeros((len(problems), layout.rows + 1, layout.inputs))
        self.y = np.zeros((len(problems), layout.rows + 1, layout.outputs))
        for x, y, problem in zip(self.x, self.y, problems, strict=True):
            rows, features = problem.x.shape
            x[:rows, 0] = 1.0
            x[:rows, 1 : features + 1] = problem.x
            y[:rows] = problem.y.reshape(rows, -1)


class Objective:
    """Evaluates `weights`, (nets, size), into `gradient`. `fold` is each net's place in `data`, in rising order."""

    def __init__(
        self,
        data: Data,
        fold: Ints,
        weights: Floats,
        spec: NetSpec,
        tick: Callable[[], None],
        batched: bool = False,
    ) -> None:
        layout, self._tick = data.layout, tick
        self.data, self.fold, self.weights, self.layout = data, fold, weights, layout
        self.relu = spec.activation == "relu"
        self.rows = data.rows[fold].astype(float)
        self.gradient = np.empty_like(weights)
        self.partial = np.empty_like(weights)
        self._l2 = spec.l2 * layout.penalised()
        self.error = np.empty((len(fold), layout.outputs, BATCH if batched else layout.rows))
        self._flat_error = self.error.reshape(len(fold), -1)
        self._scratch: dict[str, Floats] = {}
        self._tile: type[Tile | DeepTile] = DeepTile if len(layout.widths) > 1 else Tile
        self._tiles = self._batch_tiles() if batched else self._whole_tiles()

    def evaluate(self, lap: Callable[[str], None] | None, batch: Ints | None = None) -> tuple[Floats, Floats]:
        """Each net's sum of squared errors and its penalty. `gradient` is left as that of half their total.

        `batch` is (nets, BATCH): places in the data's rows, all folds end to end. `lap` is told as each phase ends.
        """
        for tile in self._tiles:
            if batch is not None:
                self.data.x.reshape(-1, self.layout.inputs).take(batch[tile.nets], 0, tile.x, "clip")
                tile.y = self.data.y.reshape(-1, self.layout.outputs).take(batch[tile.nets], 0).mT
            tile.forward()
            if lap:
                lap("forward")
            tile.backward()
            if tile.adds:
                self.gradient[tile.nets] += self.partial[tile.nets]
            if lap:
                lap("backward")
            self._tick()
        pull = np.multiply(self.weights, self._l2, self.partial)
        self.gradient += pull
        return np.vecdot(self._flat_error, self._flat_error), np.vecdot(pull, self.weights)

    def _whole_tiles(self) -> list[Tile | DeepTile]:
        layout, fold = self.layout, self.fold
        block = min(layout.rows, max(BATCH, TILE // max(layout.inputs, *layout.widths) // 8 * 8))
        most = max(1, TILE // (block * max(layout.widths)))
        copied = layout.rows * layout.inputs <= SMALL_FOLD
        # A tile shares one fold's data among its nets, so it must end where the fold does, unless each has a copy.
        fold_starts = [] if copied else (np.flatnonzero(np.diff(fold)) + 1).tolist()
        edges = [0, *fold_starts, len(fold)]
        y = np.ascontiguousarray(self.data.y[fold].mT)
        tiles = []
        for first, last in pairwise(edges):
            for start in range(0, layout.rows, block):
                rows = slice(start, min(start + block, layout.rows))
                for net in range(first, last, most):
                    nets = slice(net, min(net + most, last))
                    x = self.data.x[fold[nets] if copied else fold[net], rows]
                    tiles.append(self._tile(self, nets, rows, x, y[nets, :, rows]))
        return tiles

    def _batch_tiles(self) -> list[Tile | DeepTile]:
        layout, count = self.layout, len(self.fold)
        most = max(1, TILE // (BATCH * max(layout.inputs, *layout.widths)))
        tiles = []
        for net in range(0, count, most):
            nets = slice(net, min(net + most, count))
            x = self.scratch("x", nets.stop - net, BATCH, layout.inputs)
            tiles.append(self._tile(self, nets, slice(0, BATCH), x, np.empty(0)))
        return tiles

    def scratch(self, name: str, *shape: int) -> Floats:
        """Space that the tiles take turns with, so that it stays in the cache."""
        size = prod(shape)
        if len(self._scratch.get(name, ())) < size:
            self._scratch[name] = np.empty(size)
        return self._scratch[name][:size].reshape(shape)
