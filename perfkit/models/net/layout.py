"""Where a net's weights lie in its row of a stack, and how a fold is padded to share a stack with others.

Padding depends on a fold's own shape and never on its neighbours'. Each net therefore meets the same BLAS calls, with
the same rounding, in whatever company it is trained. That matters because lbfgs amplifies rounding.
"""

from dataclasses import dataclass

import numpy as np

from perfkit.arrays import Floats
from perfkit.models.net.types import Net, NetSpec, Problem

BATCH = 200  # scikit-learn's mini-batch

Layers = tuple[Floats, Floats, Floats, Floats]


@dataclass(frozen=True)
class Layout:
    """Padded sizes. Input 0 and the last hidden unit are the constants that carry the biases."""

    rows: int
    inputs: int
    hidden: int
    outputs: int

    @classmethod
    def of(cls, problem: Problem, spec: NetSpec) -> "Layout":
        rows, features = problem.x.shape
        rows = _round_up(rows, BATCH // 2) if rows > BATCH else min(BATCH, _round_up(rows, 16))
        # Coarse padding lets tiny folds share one stack's overhead. On larger ones, the wasted arithmetic costs more.
        inputs = _round_up(features + 1, 12 if rows * spec.hidden < 1000 else 2)
        return cls(rows, inputs, spec.hidden, problem.outputs)

    @property
    def size(self) -> int:
        return self.hidden * self.inputs + self.outputs * (self.hidden + 1)

    def split(self, weights: Floats) -> tuple[Floats, Floats]:
        """View (nets, size) as (nets, hidden, inputs) and (nets, outputs, hidden + 1)."""
        cut = self.hidden * self.inputs
        return (
            weights[:, :cut].reshape(-1, self.hidden, self.inputs),
            weights[:, cut:].reshape(-1, self.outputs, self.hidden + 1),
        )

    def layers(self, row: Floats, features: int) -> Layers:
        """View one net's row as w1, b1, w2 and b2, without the padding."""
        (first,), (second,) = self.split(row[None, : self.size])
        return first[:, 1 : features + 1].T, first[:, 0], second[:, :-1].T, second[:, -1]

    def pack(self, layers: Layers) -> Floats:
        row = np.zeros(self.size)
        for view, values in zip(self.layers(row, len(layers[0])), layers, strict=True):
            view[...] = values
        return row

    def penalised(self) -> Floats:
        """1 for each weight and 0 for each bias."""
        row = np.ones((1, self.size))
        first, second = self.split(row)
        first[..., 0] = second[..., -1] = 0.0
        return row


def draw_layers(random: np.random.RandomState, features: int, hidden: int, outputs: int) -> Layers:
    """Glorot's initialisation, drawn in scikit-learn's order."""
    first, second = (6 / (features + hidden)) ** 0.5, (6 / (hidden + outputs)) ** 0.5
    return (
        random.uniform(-first, first, (features, hidden)),
        random.uniform(-first, first, hidden),
        random.uniform(-second, second, (hidden, outputs)),
        random.uniform(-second, second, outputs),
    )


def initial_net(features: int, outputs: int, seed: int, spec: NetSpec) -> Net:
    """The net that training starts from. With one output, its predictions are one-dimensional."""
    w1, b1, w2, b2 = draw_layers(np.random.RandomState(seed), features, spec.hidden, outputs)
    if outputs == 1:
        w2, b2 = w2[:, 0], b2.reshape(())
    return Net(w1, b1, w2, b2, spec.activation, 0, "untrained", np.nan, np.empty(0))


def _round_up(number: int, step: int) -> int:
    return (number + step - 1) // step * step
