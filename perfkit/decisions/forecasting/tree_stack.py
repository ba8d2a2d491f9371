"""Many extra trees, grown as one stack, and only along the branches that some new row goes down.

Nodes of about the same size are split together, whichever trees they belong to. That saves little on whole trees,
so a score's are scikit-learn's. A forecast asks each tree about a few rows, and most branches are never needed.

A branch is the same whatever else is grown, and on any processor: a node's random numbers follow from its path, and
the sums are of whole numbers, so they are exact.
"""

from functools import lru_cache

import numpy as np

from perfkit.arrays import Floats, Ints, Singles, single_precision
from perfkit.engine.compute import Tick

Paths = np.typing.NDArray[np.uint64]

LEAF = -1
EXACT = 2**24  # single precision holds every whole number up to this
TILE = 120_000  # values that are compared at once, so that they stay in a core's own cache
FEW = 20_000  # values, below which a call costs more than padding every node to the largest
ALIKE = 0.6  # of the largest node's size: nodes above this are split with it
DRAW_BITS = 10  # a node takes one of 2 ** DRAW_BITS prepared sets of random numbers
MIXER = np.uint64(0x9E3779B97F4A7C15)
TIE = 1e-9  # of a gain is random, or the first input would win whenever several part the rows alike


class TreeStack:
    """Trees on `x` (rows, inputs) and `y` (rows, outputs). The first `sizes[0]` rows are the first tree's, and so on.

    The first nodes are the roots. Node n holds `rows[start[n] : start[n] + size[n]]`. Once it is split, a row goes to
    node `left[n]` if its `input[n]` is at most `threshold[n]`, and otherwise to the node after that.
    """

    def __init__(self, x: Floats, y: Floats, sizes: Ints) -> None:
        self._x, above = single_precision(x), y - y.min(axis=0)
        steps = EXACT // sizes.max()  # that the range of the targets is cut into
        # A first column of ones counts the rows, and a last row of zeros pads a node.
        self._y = np.zeros((len(y) + 1, 1 + y.shape[1]), np.float32)
        self._y[:-1, 0], self._y[:-1, 1:] = 1, np.rint(above * (steps / (above.max() or 1.0)))
        self.rows, self._nodes, most = np.arange(len(x)), len(sizes), 2 * len(x)
        self.start, self.size, self._input = np.zeros((3, most), np.intp)
        self._left, self._threshold = np.full(most, LEAF, np.intp), np.zeros(most, np.float32)
        self._path = np.zeros(most, np.uint64)
        roots = slice(len(sizes))
        self.start[roots], self.size[roots] = np.cumsum(sizes) - sizes, sizes
        self._path[roots] = _mixed(np.arange(len(sizes), dtype=np.uint64))

    def leaves(self, new_x: Floats, rows: Ints, trees: Ints, tick: Tick, most_rows: int = 1) -> Ints:
        """The leaf that each of those `rows` of `new_x` reaches, in the tree given beside it. Call it once.

        A node of `most_rows` is not split further, unless it is a root.
        """
        single, reached, waiting = single_precision(new_x), trees.copy(), np.unique(trees)
        while len(waiting):
            waiting = self._split_largest(waiting, tick)
            moving = np.flatnonzero(self._left[reached] != LEAF)
            node = reached[moving]
            reached[moving] = self._left[node] + (single[rows[moving], self._input[node]] > self._threshold[node])
            is_reached = np.zeros(self._nodes, bool)
            is_reached[reached] = True
            waiting = waiting[is_reached[waiting] & (self.size[waiting] > most_rows)]
        return reached

    def _split_largest(self, waiting: Ints, tick: Tick) -> Ints:
        """The nodes that still wait, once the largest have been split. Their children are among them."""
        sizes, first_child = self.size[waiting], self._nodes
        values = int(sizes.max()) * self._x.shape[1]
        is_due = (sizes > ALIKE * sizes.max()) | (len(waiting) * values < FEW)
        due, step = waiting[is_due], max(1, TILE // values)
        for first in range(0, len(due), step):
            tick()
            self._split(due[first : first + step])
        return np.concatenate([waiting[~is_due], np.arange(first_child, self._nodes)])

    def _split(self, nodes: Ints) -> None:
        """Arrays here are (place in the node, node). A smaller node is padded with copies of its last row."""
        start, size, path = self.start[nodes], self.size[nodes], self._path[nodes]
        place = np.arange(size.max())[:, None]
        is_real = place < size
        rows = self.rows.take(start + np.minimum(place, size - 1))
        x, y = self._x.take(rows, axis=0), self._y.take(np.where(is_real, rows, -1), axis=0)
        gains, inputs, thresholds = _best_cuts(x, y, path)

        goes_left = (x[:, np.arange(len(nodes)), inputs] <= thresholds) & is_real
        so_far = goes_left.cumsum(axis=0)
        on_left = so_far[-1]
        moved_to = start + np.where(goes_left, so_far - 1, on_left + place - so_far)
        self.rows[moved_to[is_real]] = rows[is_real]

        cut = np.flatnonzero(gains > 0)
        parents, start, size, path, on_left = nodes[cut], start[cut], size[cut], path[cut], on_left[cut]
        end = self._nodes + 2 * len(cut)
        left, right = slice(self._nodes, end, 2), slice(self._nodes + 1, end, 2)
        self._left[parents] = np.arange(self._nodes, end, 2)
        self._input[parents], self._threshold[parents] = inputs[cut], thresholds[cut]
        self.start[left], self.size[left], self._path[left] = start, on_left, _mixed(path)
        self.start[right], self.size[right], self._path[right] = start + on_left, size - on_left, _mixed(~path)
        self._nodes = end


def _best_cuts(x: Singles, y: Singles, paths: Paths) -> tuple[Floats, Ints, Singles]:
    """Each node's gain, input and threshold. Every input is cut at random, and the cut that removes most squared error
    wins. `x` is (place, node, input), and `y` is (place, node, 1 + outputs).
    """
    draws = (paths >> np.uint64(64 - DRAW_BITS)).astype(np.intp)
    shares, luck = _random_tables(x.shape[2])
    low, high = x.min(axis=0), x.max(axis=0)
    thresholds = low + shares[draws] * (high - low)
    thresholds = np.where(thresholds < high, thresholds, low)
    goes_left = (x <= thresholds).astype(np.float32)
    sums = (y.transpose(1, 2, 0) @ goes_left.swapaxes(0, 1)).astype(float)  # (node, 1 + outputs, input)
    totals = y.sum(axis=0).astype(float)[..., None]
    on_left, size = sums[:, 0], totals[:, 0]
    # In whole numbers, with no division, so that a cut that parts nothing gains exactly nothing.
    apart = sums[:, 1:] * size[:, None] - on_left[:, None] * totals[:, 1:]
    gains = np.square(apart, out=apart).sum(axis=1) * luck[draws] / np.maximum(on_left * (size - on_left), 1)
    nodes, inputs = np.arange(len(paths)), gains.argmax(axis=1)
    return gains[nodes, inputs], inputs, thresholds[nodes, inputs]


def _mixed(paths: Paths) -> Paths:
    """Other 64-bit numbers, whose highest bits depend on all the bits of these."""
    product = (paths + MIXER) * MIXER
    mixed: Paths = (product ^ (product >> np.uint64(32))) * MIXER
    return mixed


@lru_cache(16)
def _random_tables(inputs: int) -> tuple[Singles, Floats]:
    """Both of shape (draws, inputs): how far up its range each input is cut, and a factor on its gain."""
    random, shape = np.random.default_rng(0), (2**DRAW_BITS, inputs)
    return random.random(shape, np.float32), 1 + TIE * random.random(shape)
