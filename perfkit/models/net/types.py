"""What goes into the trainer and what comes out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from perfkit.arrays import Floats
from perfkit.errors import PerfkitError
from perfkit.wording import count

# The size of a net: a number of hidden units, or one such number for each of several layers.
Hidden = int | tuple[int, ...]

MOST_LAYERS = 4
MOST_UNITS = 512  # in all layers together
HOW = f"Use 1 to {MOST_UNITS} units in all, in up to {MOST_LAYERS} layers, such as 8 or 64,32."


def widths(hidden: Hidden) -> tuple[int, ...]:
    if isinstance(hidden, tuple):
        return hidden
    return (hidden,)


def checked(hidden: Hidden) -> Hidden:
    """The size with one layer as a plain number, so that it has one key. Raises PerfkitError if out of range."""
    layers = widths(hidden)
    if not 1 <= len(layers) <= MOST_LAYERS or min(layers) < 1 or sum(layers) > MOST_UNITS:
        raise PerfkitError(f"The setting hidden is {as_text(hidden)[:40] or 'empty'}.", HOW, option="hidden")
    if len(layers) == 1:
        return layers[0]
    return layers


def as_text(hidden: Hidden) -> str:
    return ",".join(map(str, widths(hidden)))


def read(text: str) -> Hidden:
    """The size that "8" or "64,32" states, not checked yet. Raises ValueError for other text."""
    return tuple(int(width) for width in text.split(","))


def units(hidden: Hidden) -> str:
    """The size for a sentence: "8 units", or "64 + 32 units"."""
    if isinstance(hidden, tuple):
        return f"{' + '.join(map(str, hidden))} units"
    return count(hidden, "unit")


def weight_count(inputs: int, hidden: Hidden) -> int:
    """The number of weights and biases in a net with one output."""
    return sum((below + 1) * above for below, above in pairwise((inputs, *widths(hidden), 1)))


Activation = Literal["relu", "tanh"]
StopReason = Literal["untrained", "converged", "no_improvement", "early_stopping", "max_iter", "diverged"]


@dataclass(frozen=True)
class NetSpec:
    """How to train. `l2`, `max_iter` and `tol` mean what `alpha`, `max_iter` and `tol` do in MLPRegressor."""

    hidden: Hidden = 8
    activation: Activation = "relu"
    solver: str = "lbfgs"
    l2: float = 1.0
    max_iter: int = 20000
    tol: float = 1e-4

    @property
    def key(self) -> tuple[object, ...]:
        """Checkpoints on disk are matched by this. Append a new field only where it departs from earlier behaviour."""
        return (self.hidden, self.activation, self.solver, self.l2, self.max_iter, self.tol)


@dataclass(frozen=True, eq=False)
class Problem:
    """One fold: `x` is (rows, features), and `y` is (rows,) or (rows, outputs).

    The validation rows should be whole applications that are not in `x`. With `stop_early`, training stops when
    their loss does not improve, and the best weights are kept.
    """

    x: Floats
    y: Floats
    x_val: Floats | None = None
    y_val: Floats | None = None
    stop_early: bool = False

    def __post_init__(self) -> None:
        if self.stop_early and self.x_val is None:
            raise ValueError("Stopping early needs validation rows.")
        if (self.x_val is None) != (self.y_val is None):
            raise ValueError("x_val and y_val go together.")
        for x, y in (self.x, self.y), (self.x_val, self.y_val):
            if x is None or y is None:
                continue
            if x.ndim != 2 or not 0 < len(x) == len(y) or x.shape[1] != self.x.shape[1]:
                raise ValueError(f"Cannot train on features of shape {x.shape} and targets of shape {y.shape}.")
            if not (np.isfinite(x).all() and np.isfinite(y).all()):
                raise ValueError("Features and targets must be finite.")

    @property
    def outputs(self) -> int:
        if self.y.ndim == 1:
            return 1
        return int(self.y.shape[1])


@dataclass(frozen=True, eq=False)
class Net:
    """A trained net. One that diverged predicts the training mean.

    `w1` is (features, hidden) and `b1` is (hidden,). `w2` is (hidden, outputs) and `b2` is (outputs,), or they are
    (hidden,) and () for a one-dimensional target. `loss_curve` has one value for each iteration.
    With several hidden layers, `middle` holds the weights and then the biases of each one after the first.
    """

    w1: Floats
    b1: Floats
    w2: Floats
    b2: Floats
    activation: Activation
    iterations: int
    stop_reason: StopReason
    loss: float
    loss_curve: Floats
    middle: tuple[Floats, ...] = ()

    @property
    def layers(self) -> tuple[Floats, ...]:
        return (self.w1, self.b1, *self.middle, self.w2, self.b2)

    def predict(self, x: Floats) -> Floats:
        return forward(x, self.layers, self.activation)


def forward(x: Floats, layers: Sequence[Floats], activation: Activation) -> Floats:
    """One net's outputs. `layers` holds each layer's weights and then its biases."""
    for weights, biases in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        x = activate(x @ weights + biases, activation)
    return x @ layers[-2] + layers[-1]


def activate(values: Floats, activation: Activation) -> Floats:
    """Apply the hidden layer's function in place."""
    if activation == "relu":
        np.maximum(values, 0.0, out=values)
    else:
        np.tanh(values, out=values)
    return values
