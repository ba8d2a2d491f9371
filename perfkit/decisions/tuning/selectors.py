"""Learn from some problems which candidate to pick for others.

A model predicts each candidate's log speedup over the default. Nothing here is given a held-out measurement."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
import sklearn
from sklearn.tree import ExtraTreeRegressor

from perfkit.arrays import Floats, Ints, Mask
from perfkit.engine.compute import Tick
from perfkit.models.defaults import MOST_ROWS
from perfkit.models.net import NetSpec, Problem, train
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.training_set import even_sample
from perfkit.runs.roles import MOST_LEVELS

# Problems' features -> model inputs. Every number and level used comes from the training problems.


STEPS = Steps(log1p=True, rescale=True, indicators=True, clip=True)
MOST_SIZES = 6  # which give 15 ratios; with more, the user has made features of their own


def model_inputs(training: pd.DataFrame, new: pd.DataFrame) -> tuple[Floats, Floats]:
    """The features and the ratios between sizes, scaled.

    Which candidate wins usually depends on a ratio, such as non-zeros per row, and trees cannot divide.
    """
    numbers = [name for name in training if training[name].dtype.kind == "f"]
    sizes = [name for name in numbers if _is_size(training[name])]
    pairs = list(combinations(sizes, 2)) if len(sizes) <= MOST_SIZES else []
    levels = [
        (name, level)
        for name in training
        if name not in numbers
        for level in training[name].value_counts().index[:MOST_LEVELS]
    ]

    def matrix(features: pd.DataFrame) -> Floats:
        columns = [features[name] for name in numbers]
        columns += [features[above] / features[below] for above, below in pairs]
        columns += [features[name] == level for name, level in levels]
        x = np.array(columns, dtype=float).reshape(len(columns), len(features)).T
        return np.where(np.isfinite(x), x, np.nan)

    x = matrix(training)
    scaling = Preprocessor.fit(x, STEPS)
    return scaling.transform(x), scaling.transform(matrix(new))


def _is_size(values: "pd.Series[float]") -> bool:
    """Whole numbers, never negative, over more than a decade."""
    values = values.dropna()
    return bool((values % 1 == 0).all() and values.min() >= 0 and values.max() > 10 * max(1.0, values.min()))


def unfamiliar(training: pd.DataFrame, new: pd.DataFrame) -> dict[str, Mask]:
    """For each feature, the new problems where it is missing or unlike any in training."""
    found = {}
    for name, known in training.items():
        if known.dtype.kind == "f":
            familiar = new[name].between(known.min(), known.max())
        else:
            familiar = new[name].isin(known.dropna())
        found[str(name)] = ~familiar.to_numpy(bool)
    return found


Selector = Literal["cautious", "trees", "net"]
SELECTORS: dict[Selector, str] = {"cautious": "Cautious", "trees": "Tree ensemble", "net": "Neural net"}
Model = Literal["trees", "net"]

NET = NetSpec(hidden=100, activation="tanh", solver="lbfgs", l2=1.0, max_iter=150)
TREES = 100
LEAF = 3  # problems, where there are enough
MOST_TREE_CELLS = 100_000  # problems x candidates that trees learn from, so that time stays level on large tables
MARGINS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0, 6.0)  # in standard deviations
GAIN_PER_LOSS = 10.0


@dataclass(frozen=True, eq=False)
class Lesson:
    """The problems to learn from, and the features alone of those to pick for."""

    model: Model
    features: pd.DataFrame
    log_cost: Floats  # (problems, candidates)
    families: Ints
    default: int | None  # None takes the best single candidate on these problems
    new: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Forecast:
    """Arrays are (new problems, candidates)."""

    default: int
    gain: Floats  # the expected log speedup
    doubt: Floats  # its standard deviation among the trees
    margin: float  # how many of those the cautious selector wants in hand; infinite if no switch proved safe
    allowed: Mask | None = None  # under a slowdown limit, the candidates that are expected to keep it

    def picks(self, selector: Selector) -> Ints:
        gain = self.gain if self.allowed is None else np.where(self.allowed, self.gain, -np.inf)
        return _picks(gain, self.doubt, self.margin if selector == "cautious" else 0.0, self.default)


def model_of(selector: Selector) -> Model:
    return "net" if selector == "net" else "trees"


def best_single(log_cost: Floats) -> int:
    """By geometric mean. The most frequent winner may lose so badly elsewhere that anything would beat it."""
    return int(log_cost.mean(axis=0).argmin())


def forecast_seconds(lesson: Lesson) -> float:
    """A rough time for `forecast`."""
    return 0.04 + 2e-5 * min(lesson.log_cost.size, MOST_TREE_CELLS)


def forecast(lesson: Lesson, tick: Tick) -> Forecast:
    default = best_single(lesson.log_cost) if lesson.default is None else lesson.default
    most = MOST_ROWS if lesson.model == "net" else max(MOST_ROWS, MOST_TREE_CELLS // max(10, lesson.log_cost.shape[1]))
    rows = even_sample(lesson.families, most)
    x, new = model_inputs(lesson.features.iloc[rows], lesson.new)
    gains = lesson.log_cost[rows][:, [default]] - lesson.log_cost[rows]
    if lesson.model == "net":
        gain = _net(x, gains, new, tick)
        gain[:, default] = 0.0
        return Forecast(default, gain, np.zeros_like(gain), 0.0)
    families = pd.factorize(lesson.families[rows])[0]
    weights = 1 / np.bincount(families)[families]  # a thousand near twins say little more than one
    gain, doubt = _trees(x, gains, families, weights, new, tick)
    margin = _safe_margin(gain[: len(x)], doubt[: len(x)], gains * weights[:, None], default)
    return Forecast(default, gain[len(x) :], doubt[len(x) :], margin)


def _net(x: Floats, gains: Floats, new: Floats, tick: Tick) -> Floats:
    # One scale for all outputs, since they are compared with each other.
    centre, spread = gains.mean(axis=0), float(gains.std()) or 1.0
    [[net]] = train([Problem(x, (gains - centre) / spread)], [0], NET, tick=tick)
    expected: Floats = centre + spread * net.predict(new)
    return expected


def _trees(x: Floats, gains: Floats, families: Ints, weights: Floats, new: Floats, tick: Tick) -> tuple[Floats, Floats]:
    """The trees' mean and standard deviation, for the training problems and then the new ones.

    Each tree learns from a random half of the families, so trees disagree wherever families do. A training problem
    is judged only by the trees that never saw its family, which makes it a fair rehearsal for a new one.
    """
    random = np.random.RandomState(0)
    everyone = np.ascontiguousarray(np.vstack([x, new]), dtype=np.float32)
    total, squares = np.zeros((2, len(everyone), gains.shape[1]))
    votes = np.zeros((len(everyone), 1))
    for _ in range(TREES):
        tick()
        seen = (random.permutation(families.max() + 1) % 2 == 0)[families]
        tree = ExtraTreeRegressor(min_samples_leaf=int(np.clip(len(x) // 100, 1, LEAF)), random_state=random)
        with sklearn.config_context(skip_parameter_validation=True):  # on a small table, checks take most of the time
            tree.fit(everyone[: len(x)][seen], gains[seen], sample_weight=weights[seen], check_input=False)
        unseen = np.append(~seen, np.ones(len(new), dtype=bool))
        predicted = tree.predict(everyone[unseen], check_input=False)
        total[unseen] += predicted
        squares[unseen] += predicted**2
        votes[unseen] += 1
    mean = total / np.maximum(votes, 1)
    return mean, np.sqrt(np.maximum(squares / np.maximum(votes, 1) - mean**2, 0))


def _safe_margin(gain: Floats, doubt: Floats, truth: Floats, default: int) -> float:
    """The smallest margin at which the rehearsal's switches won at least ten times what they lost.

    The margin with the best rehearsed speedup would be bolder, but one unlucky family can undo all that it gains.
    """
    for margin in MARGINS:
        outcome = truth[np.arange(len(truth)), _picks(gain, doubt, margin, default)]
        won, lost = outcome[outcome > 0].sum(), -outcome[outcome < 0].sum()
        if won > GAIN_PER_LOSS * lost:
            return margin
    return np.inf


def _picks(gain: Floats, doubt: Floats, margin: float, default: int) -> Ints:
    if np.isinf(margin):
        return np.full(len(gain), default)
    assured = gain - margin * doubt
    return np.where(assured.max(axis=1) > 1e-9, assured.argmax(axis=1), default)
