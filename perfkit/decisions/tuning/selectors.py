"""The learners of a tuning task: they predict each candidate's log gain over the default, from a problem's features.

A task's `y` has a row for each problem: the candidates' log costs and then, under a slowdown limit, their log times.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.decisions.picks import pick, taken
from perfkit.engine.compute import Tick
from perfkit.engine.task import Learner, Split
from perfkit.models.defaults import MOST_ROWS
from perfkit.models.kinds.trees import tree_grower
from perfkit.models.member import Key, SetSize
from perfkit.models.net import NetSpec, Problem, train
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.training_set import even_sample, inner_blocks
from perfkit.runs.roles import MOST_LEVELS

Selector = Literal["cautious", "trees", "net"]
SELECTORS: dict[Selector, str] = {"cautious": "Cautious", "trees": "Tree ensemble", "net": "Neural net"}

STEPS = Steps(log1p=True, rescale=True, indicators=True, clip=True)
MOST_SIZES = 6  # which give 15 ratios; with more, the user has made features of their own
NET = NetSpec(hidden=100, activation="tanh", solver="lbfgs", l2=1.0, max_iter=150)
TREES = 100
LEAF = 3  # problems, where there are enough
MOST_TREE_CELLS = 100_000  # problems x candidates that trees learn from, so that time stays level on large tables
MARGINS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0, 6.0)  # in standard deviations
GAIN_PER_LOSS = 10.0


@dataclass(frozen=True, eq=False)
class Gains:
    """What a selector expects of new problems. Arrays have shape (problems, candidates)."""

    held_out: Floats  # each candidate's log gain over the default
    gain_std: Floats  # its standard deviation among the trees
    default: int
    margin: float  # how many of those a cautious switch must gain; infinite if no switch proved safe
    of_time: "Gains | None" = None  # the same for the time alone, under a slowdown limit

    def picks(self, cautious: bool, max_slowdown: float | None = None) -> Ints:
        """Each problem's candidate. A cautious pick also keeps a standard deviation of the time in hand."""
        timing = self.of_time or self
        time = np.exp(-timing.held_out)
        if not cautious:
            return pick(np.exp(-self.held_out), time, self.default, max_slowdown)
        if np.isinf(self.margin):
            return np.full(len(time), self.default)
        cost = np.exp(self.margin * self.gain_std - self.held_out)
        return pick(cost, time, self.default, max_slowdown, timing.gain_std)


@dataclass(frozen=True)
class GainLearner(Learner[Gains]):
    """The net, or the trees with their safe margin. The cautious selector and the tree ensemble share the trees."""

    uses_net: bool
    candidates: int
    is_text: tuple[bool, ...]  # for each feature: whether its numbers are codes for words
    default: int | None  # None takes the fastest single candidate on the training problems

    @property
    def key(self) -> Key:
        return ("gains", self.uses_net, self.candidates, self.is_text, self.default)

    def seconds(self, shape: SetSize) -> float:
        return 0.04 + 2e-5 * min(shape.rows * self.candidates, MOST_TREE_CELLS)

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[Gains]:
        return [self._fit_predict(split, tick) for split in splits]

    def _fit_predict(self, split: Split, tick: Tick) -> Gains:
        default = default_of(split.training.y[:, -self.candidates :], self.default)
        most = MOST_ROWS
        if not self.uses_net:
            most = max(MOST_ROWS, MOST_TREE_CELLS // max(10, self.candidates))
        training = split.training.only(even_sample(split.training.groups, most))
        x, new = model_inputs(training.x, split.new_x, self.is_text)

        def learn(logs: Floats) -> Gains:
            gains = logs[:, [default]] - logs
            if self.uses_net:
                return _by_net(x, gains, new, default, tick)
            return _by_trees(x, gains, pd.factorize(training.groups)[0], new, default, tick)

        of_cost = learn(training.y[:, : self.candidates])
        if training.y.shape[1] == self.candidates:
            return of_cost
        return replace(of_cost, of_time=learn(training.y[:, self.candidates :]))


def default_of(log_time: Floats, named: int | None = None) -> int:
    """The named default, or else the candidate with the best geometric mean.

    The most frequent winner may lose so badly elsewhere that anything would beat it.
    """
    if named is not None:
        return named
    return int(log_time.mean(axis=0).argmin())


def model_inputs(training: Floats, new: Floats, is_text: Sequence[bool]) -> tuple[Floats, Floats]:
    """For the training and the new problems: the numbers, the ratios between sizes and a flag for each word, scaled.

    Which candidate wins usually depends on a ratio, such as non-zeros per row, and trees cannot divide. Every scale
    and word comes from the training problems.
    """
    numbers = np.flatnonzero(np.logical_not(is_text))
    sizes = [column for column in numbers if _is_size(training[:, column])]
    if len(sizes) > MOST_SIZES:
        sizes = []
    levels = [
        (column, level)
        for column in np.flatnonzero(is_text)
        for level in pd.Series(training[:, column]).value_counts().index[:MOST_LEVELS]
    ]

    def matrix(features: Floats) -> Floats:
        columns = [features[:, column] for column in numbers]
        with np.errstate(all="ignore"):  # a size may be zero
            columns += [features[:, above] / features[:, below] for above, below in combinations(sizes, 2)]
        columns += [features[:, column] == level for column, level in levels]
        x = np.array(columns, dtype=float).reshape(len(columns), len(features)).T
        return np.where(np.isfinite(x), x, np.nan)

    x = matrix(training)
    scaling = Preprocessor.fit(x, STEPS)
    return scaling.transform(x), scaling.transform(matrix(new))


def _is_size(values: Floats) -> bool:
    """Whether these are whole numbers, never negative, over more than a decade."""
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    return bool((values % 1 == 0).all() and values.min() >= 0 and values.max() > 10 * max(1.0, values.min()))


def _by_net(x: Floats, gains: Floats, new: Floats, default: int, tick: Tick) -> Gains:
    # One scale for all outputs, since they are compared with each other.
    centre, spread = gains.mean(axis=0), float(gains.std()) or 1.0
    [[net]] = train([Problem(x, (gains - centre) / spread)], [0], NET, tick=tick)
    expected = centre + spread * net.predict(new)
    expected[:, default] = 0.0
    return Gains(expected, np.zeros_like(expected), default, 0.0)


def _by_trees(x: Floats, gains: Floats, families: Ints, new: Floats, default: int, tick: Tick) -> Gains:
    """The trees' mean and standard deviation for the new problems, and the margin that was safe in training.

    Each tree learns from a random half of the families, so trees disagree wherever families do. A training problem
    is predicted only by the trees that never saw its family, which is the inner validation that sets the margin.
    """
    random, known = np.random.RandomState(0), len(x)
    weights = 1 / np.bincount(families)[families]  # a thousand near twins say little more than one
    leaf = int(np.clip(known // 100, 1, LEAF))
    everyone = np.ascontiguousarray(np.vstack([x, new]), dtype=np.float32)
    total, squares = np.zeros((2, len(everyone), gains.shape[1]))
    votes = np.zeros((len(everyone), 1))
    with tree_grower(random, leaf=leaf) as grow:
        for _ in range(TREES):
            tick()
            seen = inner_blocks(families, 2, random)[0]
            tree = grow(everyone[:known][seen], gains[seen], weights[seen])
            unseen = np.append(~seen, np.ones(len(new), dtype=bool))
            predicted = tree.predict(everyone[unseen], check_input=False)
            total[unseen] += predicted
            squares[unseen] += predicted**2
            votes[unseen] += 1
    mean = total / np.maximum(votes, 1)
    std = np.sqrt(np.maximum(squares / np.maximum(votes, 1) - mean**2, 0))
    margin = _safe_margin(Gains(mean[:known], std[:known], default, 0.0), gains * weights[:, None])
    return Gains(mean[known:], std[known:], default, margin)


def _safe_margin(inner: Gains, truth: Floats) -> float:
    """The smallest margin at which the switches in inner validation won at least ten times what they lost.

    The margin with the best speedup there would be bolder, but one unlucky family can undo all that it gains.
    """
    for margin in MARGINS:
        outcome = taken(truth, replace(inner, margin=margin).picks(cautious=True))
        won, lost = outcome[outcome > 0].sum(), -outcome[outcome < 0].sum()
        if won > GAIN_PER_LOSS * lost:
            return margin
    return np.inf
