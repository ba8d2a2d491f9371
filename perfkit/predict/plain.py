"""Fitted families as plain arrays that predict in NumPy, so that a saved model needs nothing of scikit-learn.

The class and field names here are part of the model file's format. Each `Plain` lists the axes of its arrays, and
axes of one name must be of one length.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.svm import SVR

from perfkit.arrays import Floats, Ints, Mask
from perfkit.models.families import Estimator, ExtraTrees
from perfkit.models.fit import NetEnsemble
from perfkit.models.net.types import activate

Shapes = dict[str, tuple[type, str]]  # array -> (float, int or bool; the names of its axes)
LEAF = -1


class Plain(ABC):
    SHAPES: ClassVar[Shapes]

    @abstractmethod
    def predict(self, x: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Linear(Plain):
    SHAPES: ClassVar[Shapes] = {"weights": (float, "inputs"), "bias": (float, "")}
    weights: Floats
    bias: Floats

    def predict(self, x: Floats) -> Floats:
        return x @ self.weights + self.bias


@dataclass(frozen=True, eq=False)
class Kernels(Plain):
    """A weighted sum of radial basis functions. A flat target leaves none."""

    SHAPES: ClassVar[Shapes] = {
        "centres": (float, "centres inputs"),
        "weights": (float, "centres"),
        "gamma": (float, ""),
        "bias": (float, ""),
    }
    centres: Floats
    weights: Floats
    gamma: Floats
    bias: Floats

    def predict(self, x: Floats) -> Floats:
        squared = np.vecdot(x, x)[:, None] - 2 * x @ self.centres.T + np.vecdot(self.centres, self.centres)
        total: Floats = np.exp(-self.gamma * squared.clip(0)) @ self.weights + self.bias
        return total


@dataclass(frozen=True, eq=False)
class Nets(Plain):
    SHAPES: ClassVar[Shapes] = {
        "w1": (float, "nets inputs hidden"),
        "b1": (float, "nets hidden"),
        "w2": (float, "nets hidden"),
        "b2": (float, "nets"),
        "tanh": (bool, ""),
    }
    w1: Floats
    b1: Floats
    w2: Floats
    b2: Floats
    tanh: Mask

    def __post_init__(self) -> None:
        if not self.w1.size:
            raise ValueError("a net has no weights")

    def predict(self, x: Floats) -> Floats:
        layers = zip(self.w1, self.b1, self.w2, self.b2, strict=True)
        outputs = [activate(x @ w1 + b1, "tanh" if self.tanh else "relu") @ w2 + b2 for w1, b1, w2, b2 in layers]
        mean: Floats = np.mean(outputs, axis=0)
        return mean


@dataclass(frozen=True, eq=False)
class Forest(Plain):
    """One row a tree, padded with leaves. A node that is not a leaf sends a run left if its input <= the threshold."""

    SHAPES: ClassVar[Shapes] = {
        "left": (int, "trees nodes"),
        "right": (int, "trees nodes"),
        "input": (int, "trees nodes"),
        "threshold": (float, "trees nodes"),
        "value": (float, "trees nodes"),
    }
    left: Ints
    right: Ints
    input: Ints
    threshold: Floats
    value: Floats

    def __post_init__(self) -> None:
        # Children come after their parent, so every walk down a tree ends.
        node = np.arange(self.left.shape[1])
        onward = (np.minimum(self.left, self.right) > node) & (np.maximum(self.left, self.right) < len(node))
        if not self.left.size or not (onward | (self.left == LEAF)).all() or self.input.min() < 0:
            raise ValueError("a tree's nodes do not join up")

    def predict(self, x: Floats) -> Floats:
        x = x.clip(-1e30, 1e30).astype(np.float32).astype(float)  # the trees were grown on single precision
        trees, nodes = self.left.shape
        left, right, inputs, thresholds = (a.ravel() for a in (self.left, self.right, self.input, self.threshold))
        root, run = np.repeat(np.arange(trees) * nodes, len(x)), np.tile(np.arange(len(x)), trees)
        node = root.copy()
        walking = np.flatnonzero(left[node] != LEAF)
        while len(walking):
            at = node[walking]
            at = root[walking] + np.where(x[run[walking], inputs[at]] <= thresholds[at], left[at], right[at])
            node[walking] = at
            walking = walking[left[at] != LEAF]
        mean: Floats = self.value.ravel()[node].reshape(trees, len(x)).mean(axis=0)
        return mean


KINDS: dict[str, type[Plain]] = {"linear": Linear, "kernels": Kernels, "nets": Nets, "forest": Forest}


def plain(estimator: Estimator) -> Plain:
    """The same predictions from plain arrays. It reads only attributes that scikit-learn documents."""
    if isinstance(estimator, NetEnsemble):
        w1, b1, w2, b2 = (np.array([getattr(net, n) for net in estimator.nets]) for n in ("w1", "b1", "w2", "b2"))
        return Nets(w1, b1, w2, b2, np.array(estimator.nets[0].activation == "tanh"))
    if isinstance(estimator, ExtraTrees):
        return _forest(estimator)
    if isinstance(estimator, SVR):
        bias = np.array(estimator.intercept_[0])
        return Kernels(estimator.support_vectors_, estimator.dual_coef_[0], np.array(float(estimator.gamma)), bias)
    if isinstance(estimator, Ridge):
        return Linear(estimator.coef_, np.array(estimator.intercept_))
    raise TypeError(f"{type(estimator).__name__} has no plain form")


def _forest(grown: ExtraTrees) -> Forest:
    nodes = max(tree.node_count for tree in grown.trees)

    def padded(name: str, fill: int) -> np.typing.NDArray[np.generic]:
        rows = [getattr(tree, name).ravel() for tree in grown.trees]
        return np.array([np.pad(row, (0, nodes - len(row)), constant_values=fill) for row in rows])

    return Forest(
        padded("children_left", LEAF).astype(np.intp),
        padded("children_right", LEAF).astype(np.intp),
        padded("feature", 0).astype(np.intp).clip(0),
        padded("threshold", 0).astype(float),
        padded("value", 0).astype(float),
    )
