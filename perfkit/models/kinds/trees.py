"""Extra trees."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from perfkit.arrays import Floats, Ints, single_precision
from perfkit.models.defaults import ENOUGH_TREES, INPUTS_PER_TREE, ROWS_PER_LEAF_UP_TO
from perfkit.models.member import Key, MemberSpec, SetSize, Tick
from perfkit.models.scaling import PlainEstimator, Preparation, ScaledMember, Shapes
from perfkit.models.script import MemberScript

if TYPE_CHECKING:
    from sklearn.tree import ExtraTreeRegressor

LEAF = -1
STRIDE = 4  # steps down the trees before the runs that have reached a leaf are set aside


@dataclass(frozen=True, eq=False)
class Forest(PlainEstimator):
    """One row a tree, padded with leaves. A node that is not a leaf sends a run left if its input <= the threshold."""

    NAME = "forest"
    SHAPES: ClassVar[Shapes] = {
        "left": (int, "trees nodes"),
        "right": (int, "trees nodes"),
        "input": (int, "trees nodes"),
        "threshold": (float, "trees nodes"),
        "value": (float, "trees nodes"),
    }
    LONGEST: ClassVar[dict[str, int]] = {"trees": 1000, "nodes": 20_000}
    left: Ints
    right: Ints
    input: Ints
    threshold: Floats
    value: Floats

    @classmethod
    def of(cls, grown: Sequence["ExtraTreeRegressor"]) -> Self:
        """The forest of these trees. It reads only the arrays of `tree_` that scikit-learn documents."""
        shape = (len(grown), max(one.tree_.node_count for one in grown))
        left, right = np.full(shape, LEAF, np.intp), np.full(shape, LEAF, np.intp)
        inputs, threshold, value = np.zeros(shape, np.intp), np.zeros(shape), np.zeros(shape)
        for row, one in enumerate(grown):
            tree = one.tree_
            used = (row, slice(tree.node_count))
            left[used], right[used], inputs[used] = tree.children_left, tree.children_right, tree.feature
            threshold[used], value[used] = tree.threshold, tree.value.ravel()
        return cls(left, right, inputs.clip(0), threshold, value)  # a leaf's input is negative, and never used

    def check(self, inputs: int) -> None:
        # Children come after their parent, so every walk down a tree ends.
        node = np.arange(self.left.shape[1])
        onward = (np.minimum(self.left, self.right) > node) & (np.maximum(self.left, self.right) < len(node))
        if not self.left.size or not (onward | (self.left == LEAF)).all() or self.input.min() < 0:
            raise ValueError("a tree's nodes do not join up")
        if self.input.max() >= inputs:
            raise ValueError("a tree asks for a feature that there is not")

    def predict(self, x: Floats) -> Floats:
        """The trees' mean for each run. Every run walks down every tree at once, by node numbers through the forest."""
        trees, nodes = self.left.shape
        runs, width = x.shape
        cells = single_precision(x).astype(float).ravel()
        inputs, thresholds, is_leaf = self.input.ravel(), self.threshold.ravel(), self.left.ravel() == LEAF
        roots = np.arange(trees) * nodes
        # Node n's right child is at 2n, and its left child at 2n + 1. A leaf is its own child.
        children = (np.stack([self.right, self.left], axis=-1) + roots[:, None, None]).reshape(-1, 2)
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]
        reached = np.repeat(roots, runs)
        walking = np.flatnonzero(~is_leaf[reached])
        node, first_cell = reached[walking], walking % runs * width
        while len(walking):
            for _ in range(STRIDE):
                goes_left = cells.take(first_cell + inputs.take(node)) <= thresholds.take(node)
                node = children.take(2 * node + goes_left)
            reached[walking] = node
            going_on = np.flatnonzero(~is_leaf.take(node))
            walking, node, first_cell = walking.take(going_on), node.take(going_on), first_cell.take(going_on)
        # Tree by tree, so that a run's prediction is rounded alike however many runs it is predicted with.
        mean: Floats = sum(self.value.ravel()[reached].reshape(trees, runs), np.zeros(runs)) / trees
        return mean


@contextmanager
def tree_grower(
    random: np.random.RandomState, *, leaf: int = 1, features: int | None = None
) -> Iterator[Callable[..., "ExtraTreeRegressor"]]:
    """A function of contiguous single-precision `x`, `y` and optional row weights, which returns a new extra tree.

    A leaf has at least `leaf` rows, and a split tries `features`, or all. Within the block nothing is checked, since
    on a small table scikit-learn's checks take most of the time.
    """
    import sklearn  # slow to load, and a saved model does not need it
    from sklearn.tree import ExtraTreeRegressor

    def grow(x: np.typing.NDArray[np.float32], y: Floats, weights: Floats | None = None) -> ExtraTreeRegressor:
        tree = ExtraTreeRegressor(min_samples_leaf=leaf, max_features=features, random_state=random)
        return tree.fit(x, y, sample_weight=weights, check_input=False)

    with sklearn.config_context(skip_parameter_validation=True):
        yield grow


class _OfThread(threading.local):
    """Each thread's own generator, to seed again. Making a new one takes about as long as growing a small tree."""

    def __init__(self) -> None:
        self.random = np.random.RandomState()


_THIS_THREAD = _OfThread()


@dataclass(frozen=True)
class TreesMember(ScaledMember):
    """ExtraTreesRegressor is the same model, but on a small table it spends most of its time copying and checking
    its settings for each tree, and it cannot be interrupted.
    """

    trees: int
    most_features_per_split: int

    @property
    def key(self) -> Key:
        return ("trees", self.preparation.key, self.trees, self.most_features_per_split)

    def _trees_for(self, inputs: int) -> int:
        return max(self.trees, min(inputs // INPUTS_PER_TREE, ENOUGH_TREES))

    def seconds(self, shape: SetSize) -> float:
        tried = min(shape.features, self.most_features_per_split)
        return self._trees_for(shape.features) * (1.6e-4 + 1e-7 * self.preparation.rows(shape.rows) * tried)

    def fit(self, x: Floats, y: Floats, tick: Tick) -> Forest:
        random, single = _THIS_THREAD.random, single_precision(x)
        random.seed(0)
        leaf = max(1, len(y) // ROWS_PER_LEAF_UP_TO)
        tried = min(x.shape[1], self.most_features_per_split)
        grown = []
        with tree_grower(random, leaf=leaf, features=tried) as grow:
            for _ in range(self._trees_for(x.shape[1])):
                tick()
                grown.append(grow(single, y))
        return Forest.of(grown)

    def script(self, rows: int) -> MemberScript:
        trees = str(self.trees)
        if self.trees < ENOUGH_TREES:
            trees = f"np.clip(x.shape[1] // {INPUTS_PER_TREE}, {self.trees}, {ENOUGH_TREES})"
        lines = (
            "tree = ExtraTreeRegressor(",
            f"    min_samples_leaf=max(1, len(y) // {ROWS_PER_LEAF_UP_TO}),",
            f"    max_features=min(x.shape[1], {self.most_features_per_split}),",
            "    random_state=np.random.RandomState(0),  # each fit draws on from it, and so grows another tree",
            ")",
            f"predicted = np.mean([tree.fit(x, y).predict(new) for _ in range({trees})], axis=0)",
        )
        imports = ("from sklearn.tree import ExtraTreeRegressor",)
        return self.preparation.around(MemberScript("extra_trees", lines, imports), rows)


def member_for(spec: MemberSpec) -> TreesMember:
    # Trees do not extrapolate, so clipping changes nothing, and neither does the target's scale.
    preparation = replace(Preparation.of(spec), steps=replace(spec.steps, clip=False), standardise=False)
    return TreesMember(preparation, spec.part.trees, spec.part.most_features_per_split)
