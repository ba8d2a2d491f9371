"""What every question is made of: a task, a learner, the folds that hold out its groups, and held-out predictions."""

import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar, cast

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask, digest
from perfkit.engine.compute import Tick
from perfkit.engine.intervals import half_widths, mean_error_range
from perfkit.engine.paired import Paired, by_group, paired_by_group
from perfkit.errors import PerfkitError
from perfkit.models.member import Key, SetSize
from perfkit.models.training_set import TrainingSet
from perfkit.runs import Runs
from perfkit.wording import count

WILDEST_MISS = 30  # in powers of ten; keeps a diverged net's error finite
SMALLEST_CUT = 0.10  # of a baseline's error. Folds share training rows, so the test alone passes too easily
FEWEST_APPS = 3
MOST_FOLDS = 100
FOLDS_OF_MANY = 20
RANDOM_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    """Which rows train and which are held out. Except in the random split, a group is never on both sides."""

    name: str
    test: Ints
    train_mask: Mask

    @property
    def train(self) -> Ints:
        return np.flatnonzero(self.train_mask)

    @cached_property
    def training_size(self) -> int:
        return int(self.train_mask.sum())

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(np.packbits(self.train_mask).tobytes() + self.test.tobytes()).hexdigest()


class Loss(ABC):
    """How far off predictions are. It is pickled with its task."""

    @abstractmethod
    def signed(self, predicted: Floats, truth: Floats) -> Floats:
        """The error of each prediction, in the shape of `truth`. NaN where that is unmeasured."""

    def per_row(self, predicted: Floats, truth: Floats) -> Floats:
        """Shape (rows,): the absolute error, averaged over each row's measured outputs."""
        errors = np.abs(self.signed(predicted, truth))
        if errors.ndim == 1:
            return errors
        return mean_of_known(errors)

    def gain(self, change: float, baseline: float) -> float:
        """What a change from a baseline's loss is worth, in the unit of `Task.least_gain`: the share that it cuts."""
        if not baseline:
            return 0.0
        return -change / baseline


@dataclass(frozen=True)
class PercentError(Loss):
    """The percentage error of a quantity, from predictions of its log."""

    sign: float = 1  # -1 where errors are those of the target's reciprocal, as eta's are those of the runtime
    base: float = 10  # of the logs

    def signed(self, predicted: Floats, truth: Floats) -> Floats:
        wildest = WILDEST_MISS / math.log10(self.base)
        miss = np.clip(self.sign * (predicted - truth), -wildest, wildest)
        return 100 * (self.base**miss - 1)


@dataclass(frozen=True, eq=False)
class Split:
    """All that a learner is told of one fold. The held-out targets are not in it."""

    training: TrainingSet
    new_x: Floats  # (held-out rows, features)
    training_rows: Ints  # their places in the task
    new_groups: Ints
    key: Hashable  # stands for the whole split


class Predicted(Protocol):
    """What a learner returns for a split. It may hold more, such as its errors in inner validation."""

    @property
    def held_out(self) -> Floats:
        """The predictions, with a first axis for the split's new rows."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """The result of a learner that has nothing more to tell."""

    held_out: Floats


P = TypeVar("P", bound=Predicted, covariant=True)


class Learner(ABC, Generic[P]):
    """A way to predict new rows from training rows. It and its results are pickled to and from workers."""

    @property
    @abstractmethod
    def key(self) -> Key:
        """Plain values that name all that can change its results, and no more: equal keys share their results."""

    @abstractmethod
    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> Sequence[P]:
        """One result for each split, the same as it would have alone. Several come at once so that they can stack."""

    def seconds(self, shape: SetSize) -> float:
        """A rough time for one split. It sizes batches and the progress bar, and never changes a result."""
        return 1e-4 + 1e-7 * shape.rows

    def cache_key(self, task_key: str, fold_key: str) -> Hashable:
        return task_key, self.key, fold_key

    @property
    def parts(self) -> Sequence["Learner[Any]"]:
        """The learners that are fitted and cached in its place, so that two blends can share a member."""
        return [self]

    def combine(self, results: Sequence[Any]) -> P:
        """Its result for a split, from that of each of its parts."""
        return cast(P, results[0])


@dataclass(frozen=True)
class Baseline:
    """What a person would do without a model. Its learner is given the configuration columns alone."""

    name: str
    phrase: str  # how a sentence refers to it
    learner: Learner[Any]
    decides: bool = True  # whether a verdict of better needs a win over it


@dataclass(frozen=True, eq=False)
class Task:
    """A question as arrays. A row may be a run, an application's curve, or anything else with features and targets."""

    x: Floats  # (rows, features)
    y: Floats  # (rows,), or (rows, outputs) with NaN where an output is unmeasured
    is_config: Mask  # for each feature
    apps: Ints  # each row's place in `app_names`; errors are averaged within these
    app_names: Sequence[str]
    groups: Ints  # numbered from 0; a group's applications are held out together, and are one piece of evidence
    loss: Loss = PercentError()
    baselines: Sequence[Baseline] = ()  # the first is the one that a verdict quotes
    least_gain: float = SMALLEST_CUT  # a smaller difference from a baseline is neither better nor worse

    @cached_property
    def key(self) -> str:
        """A digest of everything that a fit can depend on."""
        return digest(self.x.shape, self.x, self.y, self.is_config, self.groups)

    @cached_property
    def group_of_app(self) -> Ints:
        group = np.zeros(len(self.app_names), np.intp)
        group[self.apps] = self.groups
        return group

    @cached_property
    def folds(self) -> list[Fold]:
        """A fold for each group, named after its first application."""
        first_rows = np.unique(self.groups, return_index=True)[1]
        return group_folds(self.groups, [self.app_names[app] for app in self.apps[first_rows]])

    def training(self, rows: Mask | slice = slice(None)) -> TrainingSet:
        return TrainingSet(self.x[rows], self.y[rows], self.groups[rows], self.is_config)

    def split(self, fold: Fold) -> Split:
        rows = fold.train
        training = replace(self.training().only(rows), held_out=fold.name)
        return Split(training, self.x[fold.test], rows, self.groups[fold.test], (self.key, fold.key))

    def percent_off(self, predicted: Floats, rows: Ints | Mask | slice = slice(None)) -> Floats:
        """The signed error of predictions for those rows."""
        return self.loss.signed(predicted, self.y[rows])

    def app_errors(self, predicted: Floats, rows: Ints | Mask | slice = slice(None)) -> Floats:
        """The mean loss of each application among those rows, in the order of `app_names`."""
        return mean_by(self.apps[rows], self.loss.per_row(predicted, self.y[rows]))


def mean_by(codes: Ints, values: Floats) -> Floats:
    """The mean for each code that occurs, in order of code."""
    counts = np.bincount(codes)
    means: Floats = np.bincount(codes, values)[counts > 0] / counts[counts > 0]
    return means


def mean_of_known(values: Floats, axis: int = -1) -> Floats:
    """The mean of the finite values along an axis. NaN, and no warning, where there are none."""
    known = np.isfinite(values)
    number = known.sum(axis)
    return np.where(number > 0, np.where(known, values, 0.0).sum(axis) / np.maximum(number, 1), np.nan)


def holding_out(name: str, held: Mask) -> Fold:
    return Fold(name, np.flatnonzero(held), ~held)


def why_no_score(runs: Runs) -> PerfkitError | None:
    groups = len(runs.group_names)
    if problem := runs.twins.too_few(runs.table.name, groups, FEWEST_APPS):
        return problem
    if groups < FEWEST_APPS:
        has = count(groups, "application" if groups == len(runs.app_names) else "application group")
        return PerfkitError(
            f"perfkit found {has} in {runs.table.name}, and a score needs at least {FEWEST_APPS}: one to hold out and "
            "two to learn from.",
            "Add runs of other applications, or check the application column and the exclusions.",
        )
    if not runs.features:
        return PerfkitError(
            f"In {runs.table.name}, no counter or configuration column varies and may predict {runs.target.words}.",
            "Add counters, or change the column roles.",
        )
    return None


def application_folds(runs: Runs) -> list[Fold]:
    """Leave one application, or one family, out."""
    if problem := why_no_score(runs):
        raise problem
    if len(runs.group_names) > MOST_FOLDS:
        return group_folds(pd.factorize(runs.groups, sort=True)[0], sorted(runs.group_names))
    return group_folds(runs.group_codes, runs.group_names)


def group_folds(groups: Ints, names: Sequence[str]) -> list[Fold]:
    """Leave one group out. With very many, leave out blocks of whole groups."""
    if len(names) > MOST_FOLDS:
        block = blocks(groups, FOLDS_OF_MANY)
        return [holding_out(f"group {number + 1}", block == number) for number in range(FOLDS_OF_MANY)]
    return [holding_out(name, groups == code) for code, name in enumerate(names)]


def blocks(groups: Ints, most: int) -> Ints:
    """Deal the groups into at most that many blocks, and give each row's block."""
    return np.random.default_rng(0).permutation(int(groups.max()) + 1)[groups] % most


def random_folds(rows: int) -> list[Fold]:
    """The usual split by rows, which lets a model recognise the application, or a problem's near twins."""
    block = np.random.default_rng(0).permutation(rows) % RANDOM_FOLDS
    return [holding_out(f"random {part + 1}", block == part) for part in np.unique(block)]


def fold_sizes(runs: Runs, folds: Iterable[Fold]) -> pd.DataFrame:
    columns = ["held out", "training runs", "training applications", "test runs", "test applications"]
    rows = [
        (f.name, len(f.train), len(np.unique(runs.app_codes[f.train])), len(f.test), len(set(runs.app_codes[f.test])))
        for f in folds
    ]
    return pd.DataFrame(rows, columns=columns)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions from models that never saw these rows, and their errors. Every application weighs the same."""

    task: Task
    predicted: Floats  # one for each row
    scored: Mask  # the rows that were held out; the other predictions mean nothing

    @classmethod
    def of_all(cls, task: Task, predicted: Floats) -> "HeldOut":
        return HeldOut(task, predicted, np.ones(len(predicted), bool))

    def only(self, rows: Mask) -> "HeldOut":
        """The same predictions, scored on fewer rows."""
        return HeldOut(self.task, self.predicted, self.scored & rows)

    @cached_property
    def apps(self) -> Ints:
        """The applications that have a scored row, as places in `task.app_names`."""
        return np.flatnonzero(np.bincount(self.task.apps[self.scored]))

    @property
    def app_names(self) -> list[str]:
        return [self.task.app_names[app] for app in self.apps]

    @cached_property
    def per_app(self) -> Floats:
        """In the order of `app_names`."""
        return self.task.app_errors(self.predicted[self.scored], self.scored)

    @property
    def error_pct(self) -> float:
        """The mean of the applications' errors."""
        return float(self.per_app.mean())

    @property
    def per_group(self) -> Floats:
        """One error for each scored group of twins, weighted so that their mean is `error_pct`."""
        return by_group(self.per_app, self.task.group_of_app[self.apps])

    def error_range(self, others: float = math.inf) -> tuple[float, float] | None:
        """Where the mean error of that many new groups is likely to lie, in percent."""
        return mean_error_range(self.per_group, others)

    @property
    def median_pct(self) -> float:
        return float(np.median(self.per_app))

    @property
    def worst(self) -> tuple[str, float]:
        index = int(self.per_app.argmax())
        return self.app_names[index], float(self.per_app[index])

    def half_widths(self) -> tuple[float, ...]:
        """Half-widths of a prediction interval in the target's logs, for a coverage of 1%, 2% and so on. One output."""
        misses = (self.predicted - self.task.y)[self.scored]
        return half_widths(misses.clip(-WILDEST_MISS, WILDEST_MISS), self.task.groups[self.scored])

    def against(self, other: "HeldOut") -> Paired:
        if not np.array_equal(self.scored, other.scored):
            raise ValueError("Predictions can be compared only on the same rows.")
        return paired_by_group(self.per_app, other.per_app, self.task.group_of_app[self.apps])
