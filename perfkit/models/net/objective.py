"""The loss and gradient of every net in a stack: scikit-learn's, on zero-padded data.

A padding row is zero in every input, the constant one too, so its prediction, target and error are all zero and it
needs no mask. The work is cut into tiles that fit the cache, and every view is made once, ahead of the loop."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from math import prod

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.models.net.layout import BATCH, WeightLayout
from perfkit.models.net.types import Activation, NetSpec, Problem, activate


class Tile:
    """The forward and backward pass of some nets of one hidden layer, on some rows.

    The units are stored as (unit, net, row), so that elementwise work runs in a few long loops, and are viewed as
    (net, unit, row) for the matrix products. The last unit is the constant.
    """

    def __init__(self, owner: "NetObjective", nets: slice, rows: slice, x: Floats, y: Floats) -> None:
        layout, count, width = owner.layout, nets.stop - nets.start, x.shape[-2]
        self.nets, self.relu, self.single = nets, owner.relu, layout.outputs == 1
        self.x, self.x_t, self.ones, self.y = x, x.mT, x[..., 0], y
        self.adds = rows.start > 0  # to the gradient from earlier rows
        self.w1, self.w2 = layout.matrices(owner.weights[nets])
        self.w2_t = self.w2[..., :-1].mT
        self.g1, self.g2 = layout.matrices((owner.partial if self.adds else owner.gradient)[nets])
        units = owner.scratch("units", layout.widths[0] + 1, count, width)
        self.hidden, self.constant = units[:-1], units[-1]
        self.units, self.units_t = units.swapaxes(0, 1), units.transpose(1, 2, 0)
        self.hidden_by_net = self.units[:, :-1]
        self.delta = owner.scratch("delta", layout.widths[0], count, width)
        self.delta_by_net = self.delta.swapaxes(0, 1)
        self.error = owner.error[nets, :, rows]
        self.first_error = self.error[:, 0]

    def forward(self) -> None:
        hidden = self.hidden
        np.matmul(self.w1, self.x_t, self.hidden_by_net)
        if self.relu:
            np.maximum(hidden, 0.0, out=hidden)
        else:
            # Without AVX-512, NumPy's tanh takes twice as long as this, which is as exact in absolute terms.
            hidden += hidden
            np.exp(hidden, hidden)
            hidden += 1.0
            np.divide(-2.0, hidden, hidden)
            hidden += 1.0
        self.constant[...] = self.ones
        np.matmul(self.w2, self.units, self.error)
        self.error -= self.y

    def backward(self) -> None:
        slope = self.hidden
        np.matmul(self.error, self.units_t, self.g2)
        if self.relu:
            slope[...] = slope > 0.0
        else:
            np.square(slope, slope)
            np.subtract(1.0, slope, slope)
        if self.single:
            # With one output, a unit's outgoing weight is the same factor on every row, so it can come last.
            slope *= self.first_error
            np.matmul(self.hidden_by_net, self.x, self.g1)
            self.g1 *= self.w2_t
        else:
            np.matmul(self.w2_t, self.error, self.delta_by_net)
            self.delta *= slope
            np.matmul(self.delta_by_net, self.x, self.g1)


class DeepTile:
    """The same for several hidden layers. Their units are (net, unit, row), and the last of each is the constant."""

    def __init__(self, owner: "NetObjective", nets: slice, rows: slice, x: Floats, y: Floats) -> None:
        layout, count, width = owner.layout, nets.stop - nets.start, x.shape[-2]
        self.nets, self.x, self.y = nets, x, y
        self.activation: Activation = "relu" if owner.relu else "tanh"
        self.adds = rows.start > 0  # to the gradient from earlier rows
        self.weights = layout.matrices(owner.weights[nets])
        self.gradients = layout.matrices((owner.partial if self.adds else owner.gradient)[nets])
        self.units = [owner.scratch(f"units {n}", count, size + 1, width) for n, size in enumerate(layout.widths)]
        self.error = owner.error[nets, :, rows]

    def forward(self) -> None:
        below = self.x.mT
        for weights, units in zip(self.weights[:-1], self.units, strict=True):
            activate(np.matmul(weights, below, units[:, :-1]), self.activation)
            units[:, -1] = self.x[..., 0]
            below = units
        np.matmul(self.weights[-1], below, self.error)
        self.error -= self.y

    def backward(self) -> None:
        delta = self.error
        for layer in range(len(self.units), 0, -1):
            units = self.units[layer - 1]
            np.matmul(delta, units.mT, self.gradients[layer])
            delta = self.weights[layer][..., :-1].mT @ delta
            delta *= units[:, :-1] > 0.0 if self.activation == "relu" else 1.0 - units[:, :-1] ** 2
        np.matmul(delta, self.x, self.gradients[0])


TILE = 40_000  # values in one of a tile's arrays, so that it fits a core's own cache
SMALL_FOLD = 2_000  # values in a fold so small that a copy for each net costs less than a call for each fold


class StackData:
    """The folds of a stack, padded: `x` is (folds, rows, inputs), and `y` is (folds, rows, outputs).

    There is one row more than the layout has, so that even a full fold has a padding row to fill its last batch with.
    """

    def __init__(self, problems: Sequence[Problem], layout: WeightLayout) -> None:
        self.layout = layout
        self.rows = np.array([len(problem.x) for problem in problems])
        self.x = np.zeros((len(problems), layout.rows + 1, layout.inputs))
        self.y = np.zeros((len(problems), layout.rows + 1, layout.outputs))
        for x, y, problem in zip(self.x, self.y, problems, strict=True):
            rows, features = problem.x.shape
            x[:rows, 0] = 1.0
            x[:rows, 1 : features + 1] = problem.x
            y[:rows] = problem.y.reshape(rows, -1)


class NetObjective:
    """Evaluates `weights`, (nets, size), into `gradient`. `fold` is each net's place in `data`, in rising order."""

    def __init__(
        self,
        data: StackData,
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
