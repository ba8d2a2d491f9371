"""The task behind every score: fit one member on one fold, and predict what the fold holds out."""

import threading
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from cachetools import LRUCache, cached

from perfkit.arrays import Floats, Ints
from perfkit.compute import Tick
from perfkit.evaluation.folds import Fold
from perfkit.evaluation.samples import Samples
from perfkit.models.fit import Training, even_sample
from perfkit.models.member import Fitted, Member, Shape
from perfkit.models.members import fit_member
from perfkit.models.order import Order, order_of
from perfkit.models.scaling import Prepared
from perfkit.models.weighing import rehearse, seconds_with_rehearsal

TRAINING_SAMPLE = 500  # samples on which the training error is measured
SHUFFLED_ROWS = 200  # predictions for each feature and fold, in the permutation importance
ORDER_BYTES = 16 * 2**20  # for the orders of recent folds, in each process


@dataclass(frozen=True, eq=False)
class FoldResult:
    """Predictions of the log target."""

    held_out: Floats
    training_rows: Ints
    training: Floats
    by_seed: Floats  # (random seeds, held-out samples); one row for a family that has none
    iterations: tuple[int, ...] = ()
    stop_reasons: tuple[str, ...] = ()
    shuffled: Floats | None = None  # (1 + features, shuffled_rows): as they are, then with each feature shuffled
    inner: Floats | None = None  # what `rehearse` found on the training applications, in a weighted blend


@dataclass(frozen=True, eq=False)
class FoldFit:
    stack: "MemberFits"
    fold: Fold
    key: Hashable
    seconds: float

    def run(self, tick: Tick) -> FoldResult:
        return self.stack.run_together([self], tick)[0]


@dataclass(frozen=True, eq=False)
class MemberFits:
    """One member on any folds of some samples. Nets of several folds train as one stack, which is much faster."""

    samples: Samples
    member: Member
    shuffle: bool = False  # also predict with each feature shuffled

    def task(self, fold: Fold) -> FoldFit:
        key = self.samples.key, self.member.key, fold.key, self.shuffle
        shape = Shape(fold.training_size, self.samples.x.shape[1])
        return FoldFit(self, fold, key, seconds_with_rehearsal(self.member, shape))

    def run_together(self, tasks: Sequence[FoldFit], tick: Tick) -> list[FoldResult]:
        sets = [self._training(task.fold) for task in tasks]
        models = fit_member(self.member, sets, tick)
        fitted = zip(tasks, models, rehearse(self.member, sets, tick), strict=True)
        return [replace(self._result(task.fold, model, tick), inner=inner) for task, model, inner in fitted]

    def _training(self, fold: Fold) -> Training:
        training = replace(self.samples.training().only(fold.train), held_out=fold.name)
        if isinstance(self.member, Prepared) and self.member.preparation.in_order:
            return _order(self.samples, fold).apply(training)
        return training

    def _result(self, fold: Fold, model: Fitted, tick: Tick) -> FoldResult:
        samples = self.samples
        by_seed = model.by_seed(samples.x[fold.test])
        training_rows = fold.train[even_sample(samples.groups[fold.train], TRAINING_SAMPLE)]
        result = FoldResult(
            held_out=by_seed.mean(axis=0),
            training_rows=training_rows,
            training=model.predict(samples.x[training_rows]),
            by_seed=by_seed,
            iterations=model.iterations,
            stop_reasons=model.stop_reasons,
        )
        return replace(result, shuffled=_shuffled(samples, fold, model, tick)) if self.shuffle else result


@cached(
    LRUCache(
        ORDER_BYTES, getsizeof=lambda order: 1000 + order.rows.nbytes + order.groups.nbytes + order.columns.nbytes
    ),
    key=lambda samples, fold: (samples.key, fold.key),
    lock=threading.Lock(),
)
def _order(samples: Samples, fold: Fold) -> Order:
    """Every member of a blend wants the same one."""
    return order_of(samples.training().only(fold.train))


def shuffled_rows(fold: Fold, groups: Ints) -> Ints:
    """The held-out samples, thinned or repeated to about SHUFFLED_ROWS."""
    rows = fold.test[even_sample(groups[fold.test], SHUFFLED_ROWS)]
    return np.tile(rows, min(10, SHUFFLED_ROWS // len(rows)))


def _shuffled(samples: Samples, fold: Fold, model: Fitted, tick: Tick) -> Floats:
    # Values come from other applications' runs: within one application, most features hardly vary.
    x = samples.x[shuffled_rows(fold, samples.groups)]
    donors = samples.x[np.random.default_rng(0).choice(fold.train, len(x))]
    predictions = [model.predict(x)]
    for feature in range(x.shape[1]):
        tick()
        predictions.append(model.predict(np.where(np.arange(x.shape[1]) == feature, donors, x)))
    return np.array(predictions)
