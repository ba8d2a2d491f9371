"""A question as arrays, the folds that hold out its applications, and the errors of what was held out."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask, digest
from perfkit.engine.paired import Paired, paired_by_group
from perfkit.errors import PerfkitError
from perfkit.models.fit import Training
from perfkit.runs import Runs
from perfkit.wording import count

# All that scoring knows of a question: what to learn from, what to predict, and whose each sample is.


WILDEST_MISS = 30  # in powers of ten; keeps a diverged net's error finite


@dataclass(frozen=True, eq=False)
class Samples:
    """A sample may be a run, a pair of runs or anything else with features and a log target."""

    x: Floats  # (samples, features)
    y: Floats  # log10 of the target
    is_config: Mask  # for each feature
    apps: Ints  # each sample's place in `app_names`; errors are averaged within these
    app_names: Sequence[str]
    groups: Ints  # numbered from 0; a group's applications are held out together, and are one piece of evidence
    sign: float = 1  # -1 where errors are those of the target's reciprocal, as eta's are those of the runtime

    @cached_property
    def key(self) -> str:
        """A digest of everything that a fit can depend on."""
        return digest(self.x.shape, self.x, self.y, self.is_config, self.groups)

    @cached_property
    def group_of_app(self) -> Ints:
        group = np.zeros(len(self.app_names), np.intp)
        group[self.apps] = self.groups
        return group

    def training(self, rows: Mask | slice = slice(None)) -> Training:
        return Training(self.x[rows], self.y[rows], self.groups[rows], self.is_config)

    def percent_off(self, predicted: Floats, rows: Ints | Mask | slice = slice(None)) -> Floats:
        """The signed error of predictions of the log target for those rows, on the quantity that users care about."""
        miss = np.clip(self.sign * (predicted - self.y[rows]), -WILDEST_MISS, WILDEST_MISS)
        return 100 * (10**miss - 1)

    def app_errors(self, predicted: Floats, rows: Ints | Mask | slice = slice(None)) -> Floats:
        """The mean absolute error of each application among those rows, in the order of `app_names`."""
        return mean_by(self.apps[rows], np.abs(self.percent_off(predicted, rows)))


def mean_by(codes: Ints, values: Floats) -> Floats:
    """The mean for each code that occurs, in order of code."""
    counts = np.bincount(codes)
    means: Floats = np.bincount(codes, values)[counts > 0] / counts[counts > 0]
    return means


# Which runs train and which are held out. Except in the random split, an application is never on both sides.


FEWEST_APPS = 3
MOST_FOLDS = 100
FOLDS_OF_MANY = 20
RANDOM_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fold:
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


def holding_out(name: str, held: Mask) -> Fold:
    return Fold(name, np.flatnonzero(held), ~held)


def why_no_score(runs: Runs) -> PerfkitError | None:
    groups = len(runs.group_names)
    if groups < FEWEST_APPS:
        has = count(groups, "application" if groups == len(runs.app_names) else "application group")
        return PerfkitError(
            f"perfkit found {has} in {runs.table.name}, and a score needs at least {FEWEST_APPS}: one to hold out and "
            "two to learn from.",
            "Add runs of other applications, or check the application column and the exclusions.",
        )
    if not runs.features:
        return PerfkitError(
            f"In {runs.table.name}, no counter or configuration column varies and may predict {runs.target.name}.",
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
    """Deal the groups into at most that many blocks, and give each sample's block."""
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


# From predictions to percentage errors, with every application weighing the same.


@dataclass(frozen=True, eq=False)
class HeldOutPredictions:
    """Predictions of the log target from models that never saw these samples, and what they come to."""

    samples: Samples
    predicted: Floats  # one for each sample
    scored: Mask  # the samples that were held out; the other predictions mean nothing

    @classmethod
    def of_all(cls, samples: Samples, predicted: Floats) -> "HeldOutPredictions":
        return HeldOutPredictions(samples, predicted, np.ones(len(predicted), bool))

    def only(self, rows: Mask) -> "HeldOutPredictions":
        """The same predictions, scored on fewer samples."""
        return HeldOutPredictions(self.samples, self.predicted, self.scored & rows)

    @cached_property
    def apps(self) -> Ints:
        """The applications that have a scored sample, as places in `samples.app_names`."""
        return np.flatnonzero(np.bincount(self.samples.apps[self.scored]))

    @property
    def app_names(self) -> list[str]:
        return [self.samples.app_names[app] for app in self.apps]

    @cached_property
    def per_app(self) -> Floats:
        """In the order of `app_names`."""
        return self.samples.app_errors(self.predicted[self.scored], self.scored)

    @property
    def error_pct(self) -> float:
        """The headline."""
        return float(self.per_app.mean())

    @property
    def median_pct(self) -> float:
        return float(np.median(self.per_app))

    @property
    def worst(self) -> tuple[str, float]:
        index = int(self.per_app.argmax())
        return self.app_names[index], float(self.per_app[index])

    def against(self, other: "HeldOutPredictions") -> Paired:
        if not np.array_equal(self.scored, other.scored):
            raise ValueError("Predictions can be compared only on the same samples.")
        return paired_by_group(self.per_app, other.per_app, self.samples.group_of_app[self.apps])
