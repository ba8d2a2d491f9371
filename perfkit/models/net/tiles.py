"""The forward and backward pass of some nets on some rows: one form tuned for one hidden layer, and one for several."""

from typing import TYPE_CHECKING

import numpy as np

from perfkit.arrays import Floats
from perfkit.models.net.types import Activation, activate

if TYPE_CHECKING:  # it imports this module
    from perfkit.models.net.objective import Objective


class Tile:
    """Nets of one hidden layer.

    The units are stored as (unit, net, row), so that elementwise work runs in a few long loops, and are viewed as
    (net, unit, row) for the matrix products. The last unit is the constant.
    """

    def __init__(self, owner: "Objective", nets: slice, rows: slice, x: Floats, y: Floats) -> None:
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
    """Nets of several hidden layers. Each layer's units are (net, unit, row), and its last unit is the constant."""

    def __init__(self, owner: "Objective", nets: slice, rows: slice, x: Floats, y: Floats) -> None:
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
