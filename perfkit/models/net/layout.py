"""Where a net's weights lie in its row of a stack, and how a fold is padded to share a stack with others.

Padding depends on a fold's own shape and never on its neighbours'. Each net therefore meets the same BLAS calls, with
the same rounding, in whatever company it is trained. That matters because lbfgs amplifies rounding.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from perfkit.arrays import Floats
from perfkit.models.net.types import Net, NetSpec, Problem, widths

BATCH = 200  # scikit-learn's mini-batch

Layers = tuple[Floats, ...]  # each layer's weights and then its biases, from the first hidden layer to the output


@dataclass(frozen=True)
class WeightLayout:
    """Padded sizes. Input 0 and each hidden layer's last unit are the constants that carry the biases."""

    rows: int
    inputs: int
    widths: tuple[int, ...]  # of the hidden layers
    outputs: int

    @classmethod
    def of(cls, problem: Problem, spec: NetSpec) -> "WeightLayout":
        rows, features = problem.x.shape
        rows = _round_up(rows, BATCH // 2) if rows > BATCH else min(BATCH, _round_up(rows, 16))
        hidden = widths(spec.hidden)
        # Coarse padding lets tiny folds share one stack's overhead. On larger ones, the wasted arithmetic costs more.
        inputs = _round_up(features + 1, 12 if rows * hidden[0] < 1000 else 2)
        return cls(rows, inputs, hidden, problem.outputs)

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        """For each layer, its units and what each of them is fed, with the constant."""
        fed = (self.inputs, *(width + 1 for width in self.widths))
        return list(zip((*self.widths, self.outputs), fed, strict=True))

    @cached_property
    def size(self) -> int:
        return sum(units * fed for units, fed in self.shapes)

    def matrices(self, weights: Floats) -> list[Floats]:
        """View (nets, size) as one (nets, units, fed) for each layer."""
        views, start = [], 0
        for units, fed in self.shapes:
            views.append(weights[:, start : start + units * fed].reshape(-1, units, fed))
            start += units * fed
        return views

    def layers(self, row: Floats, features: int) -> Layers:
        """View one net's row without the padding."""
        first, *later = (matrix[0] for matrix in self.matrices(row[None]))
        views = [first[:, 1 : features + 1].T, first[:, 0]]
        for matrix in later:
            views += [matrix[:, :-1].T, matrix[:, -1]]
        return tuple(views)

    def pack(self, layers: Layers) -> Floats:
        row = np.zeros(self.size)
        for view, values in zip(self.layers(row, len(layers[0])), layers, strict=True):
            view[...] = values
        return row

    def penalised(self) -> Floats:
        """1 for each weight and 0 for each bias."""
        row = np.ones((1, self.size))
        first, *later = self.matrices(row)
        first[..., 0] = 0.0
        for matrix in later:
            matrix[..., -1] = 0.0
        return row


def draw_layers(random: np.random.RandomState, features: int, hidden: tuple[int, ...], outputs: int) -> Layers:
    """Glorot's initialisation, drawn in scikit-learn's order."""
    layers = []
    for below, above in pairwise((features, *hidden, outputs)):
        bound = (6 / (below + above)) ** 0.5
        layers += [random.uniform(-bound, bound, (below, above)), random.uniform(-bound, bound, above)]
    return tuple(layers)


def initial_net(features: int, outputs: int, seed: int, spec: NetSpec) -> Net:
    """The net that training starts from. With one output, its predictions are one-dimensional."""
    w1, b1, *middle, w2, b2 = draw_layers(np.random.RandomState(seed), features, widths(spec.hidden), outputs)
    if outputs == 1:
        w2, b2 = w2[:, 0], b2.reshape(())
    return Net(w1, b1, w2, b2, spec.activation, 0, "untrained", np.nan, np.empty(0), tuple(middle))


def _round_up(number: int, step: int) -> int:
    return (number + step - 1) // step * step
