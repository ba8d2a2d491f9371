"""A greedy forward search over events, by kernel ridge's closed-form error on each application left out in turn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from perfkit.arrays import Floats, Ints, Mask
from perfkit.decisions.forecasting.curves import median_of_known
from perfkit.decisions.planning.counter_question import Cases
from perfkit.engine.compute import Tick
from perfkit.engine.task import mean_by
from perfkit.models.configuration import ConfigurationMedians
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.training_set import even_sample

STEPS = Steps(log1p=True, rescale=True, indicators=False, clip=True)
GAMMA = 0.25  # over the number of features, as for the support vectors
PENALTY = 0.3
SEARCH_ROWS = 200  # the work grows with the cube of the rows, and further runs of one application add little
FIT_ROWS = 400
RANDOM_ORDERS = 10  # in each fold
WILDEST_MISS = 50  # in natural logs; keeps an error finite


@dataclass(frozen=True, eq=False)
class Search:
    """Events are places in the question's list of them."""

    is_config: Mask
    needs: Mask
    start: tuple[int, ...]  # taken before the search begins
    candidates: tuple[int, ...]
    steps: int

    def features(self, events: Sequence[int]) -> Mask:
        """Those that can be worked out from these events."""
        still_needed = np.delete(self.needs, list(events), axis=1).sum(axis=1)
        usable: Mask = still_needed == 0
        return usable


@dataclass(frozen=True, eq=False)
class FoldErrors:
    """The last axis is the held-out applications, and the first of `chosen` and `random` is the steps taken, from 0."""

    order: tuple[int, ...]
    chosen: Floats
    random: Floats
    every: Floats
    none: Floats


class Ridge:
    """Kernel ridge on any subset of the features. All that it knows comes from the training cases."""

    def __init__(self, training: Cases, is_config: Mask, most_rows: int) -> None:
        self.is_config = is_config
        self.typical = median_of_known(training.y)
        self.by_configuration = None
        if is_config.any():
            self.by_configuration = ConfigurationMedians.fit(
                training.x[:, is_config], training.y[:, 0], training.groups, fewest_apps=2
            )
        self.scaling = Preprocessor.fit(training.x, STEPS)
        self.cases = training.only(even_sample(training.groups, most_rows))
        self.inputs = self.scaling.transform(self.cases.x)
        residuals = self.cases.y - self.usual(self.cases.x)
        self.known = np.isfinite(residuals)
        self.residuals = np.nan_to_num(residuals)

    def usual(self, x: Floats) -> Floats:
        """The prediction that uses no counters. The kernel learns what it leaves."""
        if self.by_configuration is None:
            return np.tile(self.typical, (len(x), 1))
        return self.by_configuration.predict(x[:, self.is_config])[:, None]

    def columns(self, features: Mask) -> Ints:
        return np.flatnonzero(features[self.scaling.kept])

    def solve(self, features: Mask) -> tuple[Floats, Floats]:
        """The lower Cholesky factor of the penalised kernel, and the weights of the training cases."""
        inputs = self.inputs[:, self.columns(features)]
        kernel = kernel_of(inputs, inputs)
        kernel[np.diag_indices_from(kernel)] += PENALTY
        factor = lapack.dpotrf(kernel.T, lower=True, overwrite_a=True, clean=False)[0]
        return factor, lapack.dpotrs(factor, self.residuals, lower=True)[0]

    @cached_property
    def _stacks(self) -> list[Ints]:
        """The rows of each group. Groups of one size make one array, so that they are solved together."""
        members = [np.flatnonzero(self.cases.groups == group) for group in np.unique(self.cases.groups)]
        return [np.array([rows for rows in members if len(rows) == size]) for size in set(map(len, members))]

    def left_out_misses(self, features: Mask) -> Floats:
        """How far off each training case would be, had the kernel been fitted without its group."""
        factor, weights = self.solve(features)
        inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        misses = np.empty_like(weights)
        for rows in self._stacks:
            down, across = rows[:, :, None], rows[:, None, :]
            blocks = inverse[np.maximum(down, across), np.minimum(down, across)]  # only the lower triangle is filled
            misses[rows] = -np.linalg.solve(blocks, weights[rows])
        return misses


def kernel_of(a: Floats, b: Floats) -> Floats:
    scale = GAMMA / max(1, a.shape[1])
    exponent = a @ (2 * scale * b.T)
    exponent -= scale * np.vecdot(a, a)[:, None]
    exponent -= scale * np.vecdot(b, b)
    kernel: Floats = np.exp(exponent, out=exponent)
    return kernel


def _app_errors(misses: Floats, known: Mask, apps: Ints) -> Floats:
    """In per cent. `misses` are the predicted logs less the measured ones."""
    off = np.abs(np.expm1(np.where(known, misses, 0.0).clip(max=WILDEST_MISS)))
    return mean_by(apps, 100 * off.sum(axis=1) / np.maximum(1, known.sum(axis=1)))


def greedy_order(search: Search, training: Cases, tick: Tick) -> tuple[int, ...]:
    """The events to add, in turn: each leaves the least error on training applications that are left out."""
    ridge = Ridge(training, search.is_config, SEARCH_ROWS)

    def left_out_error(events: list[int]) -> float:
        tick()
        misses = ridge.left_out_misses(search.features(events))
        return float(_app_errors(misses, ridge.known, ridge.cases.apps).mean())

    order: list[int] = []
    for _ in range(search.steps):
        left = [event for event in search.candidates if event not in order]
        order.append(min(left, key=lambda event: left_out_error([*search.start, *order, event])))
    return tuple(order)


def fold_errors(search: Search, training: Cases, held_out: Cases, seed: int, tick: Tick) -> FoldErrors:
    """Choose without the held-out applications, then predict them."""
    order = greedy_order(search, training, tick)
    ridge = Ridge(training, search.is_config, FIT_ROWS)
    inputs = ridge.scaling.transform(held_out.x)
    usual_misses = ridge.usual(held_out.x) - held_out.y
    known = np.isfinite(usual_misses)

    def errors(events: Sequence[int]) -> Floats:
        tick()
        features = search.features(events)
        columns = ridge.columns(features)
        learnt = kernel_of(inputs[:, columns], ridge.inputs[:, columns]) @ ridge.solve(features)[1]
        return _app_errors(usual_misses + learnt, known, held_out.apps)

    at_start = errors(search.start)

    def along(added: Sequence[int]) -> Floats:
        return np.array([at_start, *(errors([*search.start, *added[: step + 1]]) for step in range(search.steps))])

    generator = np.random.default_rng(seed)
    random = [along(generator.permutation(search.candidates).tolist()) for _ in range(RANDOM_ORDERS)]
    every = errors(range(search.needs.shape[1]))
    none = _app_errors(usual_misses, known, held_out.apps)
    return FoldErrors(order, along(order), np.mean(random, axis=0), every, none)
