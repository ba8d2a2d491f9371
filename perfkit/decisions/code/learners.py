"""The engine's task of forecasting curves from code, and its two learners.

A row is an application. Its features are its shares, the log of its length, and last its program's number, which only
the LSTM reads. Its outputs are the log ratios of each quantity in turn.
"""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, digest
from perfkit.decisions.code.corpus import Corpus
from perfkit.decisions.code.shares import KINDS, counts_of, work_of
from perfkit.decisions.forecasting.curves import median_of_known
from perfkit.engine.compute import Tick
from perfkit.engine.task import Learner, PercentError, Split, mean_by, mean_of_known
from perfkit.models.member import Key, SetSize
from perfkit.models.training_set import TrainingSet, inner_blocks
from perfkit.runs.twins import twin_labels

LOSS = PercentError(base=math.e)
STRETCHES = 12  # a kernel may have 50,000 instructions, and the LSTM reads it in this many steps
MOST_TOKENS = 200
TREES = 50
INNER_FOLDS = 3
TRUSTS = np.linspace(0, 1, 5)
SMALL_SHARE = 0.02  # differences between shares much below this do not tell programs apart
ACCESSES = ("loads", "stores")
UNITS = ("shared memory", "double precision", "special functions", "single precision")  # each has a speed of its own
LEAST_SHARE = 0.01  # added to both sides of a ratio, as most shares are zero


@dataclass(frozen=True, eq=False)
class Programs:
    names: list[str]
    features: Floats  # (programs, kinds + 2)
    stretches: list[list[Counter[str]]]  # the tokens in each equal part of each program

    @classmethod
    def of(cls, corpus: Corpus) -> "Programs":
        names, features, stretches = sorted(corpus.programs), [], []
        for number, name in enumerate(names):
            tokens = work_of(corpus, name)
            length = max(1, len(tokens))
            features.append([*counts_of(tokens) / length, math.log(length), number])
            starts = [length * part // STRETCHES for part in range(STRETCHES + 1)]
            stretches.append([Counter(tokens[a : max(b, a + 1)]) for a, b in pairwise(starts)])
        return cls(names, np.array(features), stretches)

    @cached_property
    def key(self) -> str:
        return digest(self.stretches)

    def twins(self, numbers: Ints) -> Ints:
        """A label for each of these programs, equal for those with much the same mix at any precision.

        Twins may differ in one column of five, and most shares are zero, so sums of two shares are compared.
        """
        shares = pd.DataFrame(self.features[numbers, : len(KINDS)], columns=list(KINDS))
        shares["single precision"] += shares.pop("double precision")
        first, second = np.triu_indices(shares.shape[1], 1)
        sums = shares.to_numpy()[:, first] + shares.to_numpy()[:, second] + SMALL_SHARE
        return twin_labels(sums, names=[self.names[number] for number in numbers])

    def vocabulary(self, numbers: Ints) -> list[str]:
        """The tokens that the most of these programs have."""
        spread = Counter(token for one in numbers for token in sorted(set().union(*self.stretches[one])))
        return sorted(token for token, _ in spread.most_common(MOST_TOKENS))

    def sequences(self, numbers: Ints, vocabulary: Sequence[str]) -> Floats:
        """Shape (programs, STRETCHES, vocabulary + 2): square roots of the shares and of the rest, then the length."""
        column = {token: place for place, token in enumerate(vocabulary)}
        counts = np.zeros((len(numbers), STRETCHES, len(vocabulary) + 2))
        for row, number in enumerate(numbers):
            for step, stretch in enumerate(self.stretches[number]):
                for token, times in stretch.items():
                    counts[row, step, column.get(token, len(vocabulary))] += times
        sequences: Floats = np.sqrt(counts / np.maximum(1, counts.sum(axis=2, keepdims=True)))
        sequences[:, :, -1] = self.features[numbers, -2, None] / 5 - 1
        return sequences


def error_of(predicted: Floats, truth: Floats, groups: Ints) -> float:
    """The mean error in per cent, in which every group weighs the same."""
    return float(mean_of_known(mean_by(groups, LOSS.per_row(predicted, truth))))


@dataclass(frozen=True, eq=False)
class CodeFit:
    held_out: Floats  # (new rows, outputs): the learner's own forecast
    tempered: Floats  # the same, moved towards the typical curve
    inner: Floats  # (training rows, outputs): each from the other training groups, and tempered alike


@dataclass(frozen=True, eq=False)
class CodeLearner(Learner[CodeFit]):
    """Learns how a program's curve differs from the typical one. A set of twins weighs as much as one program.

    Code says nothing of trip counts or caches. So a forecast goes only as far from the typical curve as paid off among
    the training groups.
    """

    quantities: int  # each has an equal run of the outputs

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[CodeFit]:
        return [self._fit(split.training, split.new_x, tick) for split in splits]

    def _fit(self, training: TrainingSet, new_x: Floats, tick: Tick) -> CodeFit:
        inner_typical, inner = np.full((2, *training.y.shape), np.nan)
        for held in inner_blocks(np.unique(training.groups, return_inverse=True)[1], INNER_FOLDS):
            inner_typical[held], inner[held] = self._forecast(training.only(~held), training.x[held], tick)
        trust = np.zeros(training.y.shape[1])
        for outputs in np.split(np.arange(len(trust)), self.quantities):
            tries = [(inner_typical + share * inner)[:, outputs] for share in TRUSTS]
            trust[outputs] = TRUSTS[
                np.argmin([error_of(one, training.y[:, outputs], training.groups) for one in tries])
            ]
        typical, differences = self._forecast(training, new_x, tick)
        return CodeFit(typical + differences, typical + trust * differences, inner_typical + trust * inner)

    def _forecast(self, training: TrainingSet, new_x: Floats, tick: Tick) -> tuple[Floats, Floats]:
        """The typical curve, and each new row's difference from it."""
        tick()
        typical = median_of_known(training.y)
        weights = 1 / np.bincount(training.groups)[training.groups]
        return typical, self.differences(training.x, training.y - typical, weights, new_x, tick)

    @abstractmethod
    def differences(self, x: Floats, y: Floats, weights: Floats, new_x: Floats, tick: Tick) -> Floats:
        """The forecast of `y`, which has NaN for gaps, for the new rows."""


def intensities(x: Floats) -> Floats:
    """Shape (rows, UNITS + 3): logs of the work per memory access, and last the log of the length.

    The work is that of each unit, of the remaining kinds, and of all. As in a roofline, such ratios say whether memory
    or the cores set the pace, and they tell 1% of accesses from 5%, which the shares themselves hardly do.
    """
    shares = pd.DataFrame(x[:, : len(KINDS)], columns=list(KINDS))
    work = shares.drop(columns=list(ACCESSES))
    parts = np.column_stack([work[list(UNITS)], work.drop(columns=list(UNITS)).sum(axis=1), work.sum(axis=1)])
    accesses = shares[list(ACCESSES)].to_numpy().sum(axis=1, keepdims=True)
    return np.column_stack([np.log((parts + LEAST_SHARE) / (accesses + LEAST_SHARE)), x[:, len(KINDS)]])


class ShareTrees(CodeLearner):
    @property
    def key(self) -> Key:
        return ("trees on work per memory access", self.quantities)

    def seconds(self, shape: SetSize) -> float:
        return 0.3 + 0.001 * shape.rows

    def differences(self, x: Floats, y: Floats, weights: Floats, new_x: Floats, tick: Tick) -> Floats:
        from sklearn.ensemble import ExtraTreesRegressor  # slow to load

        trees = ExtraTreesRegressor(TREES, min_samples_leaf=2, max_features=0.5, random_state=0)
        return np.asarray(trees.fit(intensities(x), np.nan_to_num(y), weights).predict(intensities(new_x)))


@dataclass(frozen=True, eq=False)
class SequenceLstm(CodeLearner):
    programs: Programs

    @property
    def key(self) -> Key:
        return ("LSTM over instructions", self.quantities, self.programs.key)

    def seconds(self, shape: SetSize) -> float:
        return 0.4 + 0.004 * shape.rows

    def differences(self, x: Floats, y: Floats, weights: Floats, new_x: Floats, tick: Tick) -> Floats:
        from perfkit.decisions.code.lstm import forecast_curves

        known, new = x[:, -1].astype(np.intp), new_x[:, -1].astype(np.intp)
        vocabulary = self.programs.vocabulary(known)
        sequences = self.programs.sequences(known, vocabulary)
        return forecast_curves(sequences, y, weights, self.programs.sequences(new, vocabulary), tick)
