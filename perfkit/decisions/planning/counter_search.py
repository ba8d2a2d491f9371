"""The learner that chooses counters: a greedy search over events, by kernel ridge's error in inner validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.linalg import lapack

from perfkit.arrays import Floats, Ints, Mask, digest
from perfkit.decisions.forecasting.curves import median_of_known
from perfkit.decisions.planning.counter_question import ErrorOfSets
from perfkit.engine.compute import Tick
from perfkit.engine.task import Learner, Split, mean_by
from perfkit.models.configuration import ConfigurationMedians
from perfkit.models.kinds.svr import radial
from perfkit.models.member import Key, SetSize
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.training_set import TrainingSet, even_sample

STEPS = Steps(log1p=True, rescale=True, indicators=False, clip=True)
GAMMA = 0.25  # over the number of features, as for the support vectors
PENALTY = 0.3
SEARCH_ROWS = 200  # the work grows with the cube of the rows, and further runs of one application add little
FIT_ROWS = 400
RANDOM_ORDERS = 10  # in each fold
NO_COUNTERS, EVERY_COUNTER, FIRST_STEP = 0, 1, 2  # places among a fold's sets


@dataclass(frozen=True, eq=False)
class Search:
    """What one fold's search found."""

    order: tuple[int, ...]  # the events that it added
    inner_errors: Floats  # (steps + 1,): in per cent, on its training applications, after each step from 0
    held_out: Floats  # (new rows, sets, outputs). `GreedyCounters.sets_at` gives the places of the sets

    def best_steps(self, most: int) -> int:
        """How many of its events to take, up to `most`. The held-out rows have no say, so the number cannot flatter."""
        return int(self.inner_errors[: most + 1].argmin())


@dataclass(frozen=True, eq=False)
class GreedyCounters(Learner[Search]):
    """Adds events one at a time, and predicts with each set on the way. Events are places in the question's list."""

    needs: Mask  # (features, events)
    start: tuple[int, ...]  # taken before the search begins
    candidates: tuple[int, ...]
    steps: int

    @property
    def key(self) -> Key:
        return ("greedy counters", digest(self.needs.shape, self.needs), self.start, self.candidates, self.steps)

    def seconds(self, shape: SetSize) -> float:
        one_fit = 1e-4 + 1.5e-10 * min(shape.rows, SEARCH_ROWS) ** 3
        return (self.steps + 1) * (len(self.candidates) + RANDOM_ORDERS) * one_fit

    def sets_at(self, step: int) -> Ints:
        """The places of the sets with that many added events: the chosen one, and then the random ones."""
        return FIRST_STEP + step + (self.steps + 1) * np.arange(1 + RANDOM_ORDERS)

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[Search]:
        searches = []
        for split in splits:
            order, errors = self._search(split.training, tick)
            searches.append(Search(order, errors, self._predict(split, order, tick)))
        return searches

    def _features(self, events: Sequence[int]) -> Mask:
        """The features that can be worked out from these events."""
        return np.asarray(~np.delete(self.needs, list(events), axis=1).any(axis=1))

    def _search(self, training: TrainingSet, tick: Tick) -> tuple[tuple[int, ...], Floats]:
        """The events to add in turn, each for leaving the least inner error, and that error after each step."""
        ridge = SubsetRidge(training, SEARCH_ROWS)
        truth, groups = ridge.training.y, ridge.training.groups

        def inner_error(added: Sequence[int]) -> float:
            tick()
            predicted = truth + ridge.inner_cv_misses(self._features([*self.start, *added]))
            return float(mean_by(groups, ErrorOfSets().per_row(predicted[:, None], truth)).mean())

        order: list[int] = []
        errors = [inner_error(order)]
        for _ in range(self.steps):
            error, event = min((inner_error([*order, event]), event) for event in self.candidates if event not in order)
            order.append(event)
            errors.append(error)
        return tuple(order), np.array(errors)

    def _predict(self, split: Split, order: Sequence[int], tick: Tick) -> Floats:
        """Shape (new rows, sets, outputs): with no counters, with all, then step by step in each order."""
        predicted = np.empty((len(split.new_x), self.sets_at(self.steps)[-1] + 1, split.training.y.shape[1]))
        if not len(split.new_x):
            return predicted
        ridge = SubsetRidge(split.training, FIT_ROWS)
        inputs, usual = ridge.scaling.transform(split.new_x), ridge.usual(split.new_x)

        @cache
        def with_events(events: frozenset[int]) -> Floats:
            tick()
            features = self._features(list(events))
            columns = ridge.columns(features)
            return usual + kernel_between(inputs[:, columns], ridge.inputs[:, columns]) @ ridge.solve(features)[1]

        random = np.random.default_rng(int(split.training_rows.sum()))  # other random sets in each fold
        orders = [order, *(random.permutation(self.candidates).tolist() for _ in range(RANDOM_ORDERS))]
        predicted[:, NO_COUNTERS] = usual
        predicted[:, EVERY_COUNTER] = with_events(frozenset(range(self.needs.shape[1])))
        predicted[:, self.sets_at(0)] = with_events(frozenset(self.start))[:, None]
        for step in range(1, self.steps + 1):
            for place, added in zip(self.sets_at(step), orders, strict=True):
                predicted[:, place] = with_events(frozenset([*self.start, *added[:step]]))
        return predicted


class SubsetRidge:
    """Kernel ridge on any subset of the features, whose inner validation has a closed form and needs no refit."""

    def __init__(self, training: TrainingSet, most_rows: int) -> None:
        self.is_config = is_config = training.is_config
        self.typical = median_of_known(training.y)
        self.by_configuration = None
        if is_config.any():
            self.by_configuration = ConfigurationMedians.fit(
                training.x[:, is_config], training.y[:, 0], training.groups, fewest_apps=2
            )
        self.scaling = Preprocessor.fit(training.x, STEPS)
        self.training = training.only(even_sample(training.groups, most_rows))
        self.inputs = self.scaling.transform(self.training.x)
        self.residuals = np.nan_to_num(self.training.y - self.usual(self.training.x))

    def usual(self, x: Floats) -> Floats:
        """The prediction that uses no counters. The kernel learns what it leaves."""
        if self.by_configuration is None:
            return np.tile(self.typical, (len(x), 1))
        return self.by_configuration.predict(x[:, self.is_config])[:, None]

    def columns(self, features: Mask) -> Ints:
        """The places of these features among the scaled inputs."""
        return np.flatnonzero(features[self.scaling.kept])

    def solve(self, features: Mask) -> tuple[Floats, Floats]:
        """The lower Cholesky factor of the penalised kernel, and the weights of the training rows."""
        inputs = self.inputs[:, self.columns(features)]
        kernel = kernel_between(inputs, inputs)
        kernel[np.diag_indices_from(kernel)] += PENALTY
        factor = lapack.dpotrf(kernel.T, lower=True, overwrite_a=True)[0]
        return factor, lapack.dpotrs(factor, self.residuals, lower=True)[0]

    @cached_property
    def _stacks(self) -> list[Ints]:
        """The rows of each group. Groups of one size make one array, so that they are solved together."""
        members = [np.flatnonzero(self.training.groups == group) for group in np.unique(self.training.groups)]
        return [np.array([rows for rows in members if len(rows) == size]) for size in set(map(len, members))]

    def inner_cv_misses(self, features: Mask) -> Floats:
        """Shape (rows, outputs): predicted less measured logs, had the kernel been fitted without the row's group."""
        factor, weights = self.solve(features)
        root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0].T  # the kernel's inverse is root @ root.T
        misses = np.empty_like(weights)
        for rows in self._stacks:
            own = root[rows]
            blocks = own @ own.mT
            misses[rows] = -np.linalg.solve(blocks, weights[rows])
        return misses


def kernel_between(a: Floats, b: Floats) -> Floats:
    """Shape (rows of a, rows of b): the radial kernel, as wide for few features as for many."""
    return radial(a, b, GAMMA / max(1, a.shape[1]))
