"""Samples, a model and folds -> held-out predictions. A model is a mean of its members, weighted or plain."""

import threading
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
from cachetools import LRUCache, cached

from perfkit.arrays import Floats, Ints
from perfkit.engine.compute import Runner, Tick
from perfkit.engine.task import Fold, HeldOutPredictions, Samples
from perfkit.models.fit import Order, Training, even_sample, order_of
from perfkit.models.member import Fitted, Member, Shape
from perfkit.models.members import fit_member
from perfkit.models.scaling import Prepared
from perfkit.models.weighing import blended, rehearse, seconds_with_rehearsal, weights_of

# The task behind every score: fit one member on one fold, and predict what the fold holds out.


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


Results = Sequence[Sequence[FoldResult]]  # by fold, then member

WAVE_GROWTH = 3


@dataclass(frozen=True, eq=False)
class Evaluation(HeldOutPredictions):
    """Held-out predictions, with what each fit did."""

    folds: Sequence[Fold]
    results: Results

    @cached_property
    def training_pct(self) -> Floats:
        """Each fold's error on its own training applications."""
        return np.array([self._training_pct(members) for members in self.results])

    @property
    def net_training_pct(self) -> float:
        """The mean of that for the first member alone, which is the net where there is one."""
        return float(np.mean([self._training_pct(members[:1]) for members in self.results]))

    def _training_pct(self, members: Sequence[FoldResult]) -> float:
        predicted = blended([result.training for result in members], weights_in(members))
        return float(self.samples.app_errors(predicted, members[0].training_rows).mean())

    def by_seed(self) -> list[HeldOutPredictions]:
        """The predictions had the net been trained from one random seed alone, for each seed."""
        seeds = max(len(result.by_seed) for result in self.results[0])
        predicted = np.full((seeds, len(self.predicted)), np.nan)
        for fold, members in zip(self.folds, self.results, strict=True):
            each = [np.broadcast_to(result.by_seed, (seeds, len(fold.test))) for result in members]
            predicted[:, fold.test] = blended(each, weights_in(members))
        return [HeldOutPredictions(self.samples, row, self.scored) for row in predicted]


@dataclass(frozen=True, eq=False)
class Experiment:
    """One model on some folds of some samples."""

    samples: Samples
    model: Sequence[Member]
    folds: Sequence[Fold]
    shuffle: bool = False  # also predict with each feature shuffled

    def tasks(self) -> list[FoldFit]:
        """Fold by fold rather than member by member, so that applications finish one after another."""
        fits = [MemberFits(self.samples, member, self.shuffle) for member in self.model]
        return [member.task(fold) for fold in self.folds for member in fits]


def evaluate(runner: Runner, samples: Samples, model: Sequence[Member], folds: Sequence[Fold]) -> Evaluation:
    """Only the samples that some fold holds out are scored. Progress has each application's error as it is known."""
    finished: dict[Fold, list[FoldResult]] = defaultdict(list)
    tasks = Experiment(samples, model, folds).tasks()

    def errors_from(index: int, result: FoldResult) -> dict[str, float]:
        fold = tasks[index].fold
        finished[fold].append(result)
        if len(finished[fold]) < len(model):
            return {}
        names = [samples.app_names[app] for app in np.unique(samples.apps[fold.test])]
        return dict(zip(names, samples.app_errors(mean_prediction(finished[fold]), fold.test).tolist(), strict=True))

    waves = [wave_of(place) for place in range(len(folds)) for _ in model]
    results = iter(runner.map(tasks, errors_from, waves))
    return assemble(samples, folds, [list(islice(results, len(model))) for _ in folds])


def wave_of(fold: int) -> int:
    """One fold, then 3, 9, 27 and so on: a first figure comes early, and most folds still train in large stacks."""
    wave, end = 0, 1
    while fold >= end:
        wave += 1
        end += WAVE_GROWTH**wave
    return wave


def evaluate_all(runner: Runner, experiments: Sequence[Experiment]) -> list[Evaluation]:
    """As one piece of work, so that they share the workers, the progress bar and any fits that they have in common."""
    fitted = fit_all(runner, experiments)
    return [assemble(one.samples, one.folds, results) for one, results in zip(experiments, fitted, strict=True)]


def fit_all(runner: Runner, experiments: Sequence[Experiment]) -> list[Results]:
    """Each experiment's results as they are, for folds that hold out a sample more than once."""
    results = iter(runner.map([task for one in experiments for task in one.tasks()]))
    return [[list(islice(results, len(one.model))) for _ in one.folds] for one in experiments]


def assemble(samples: Samples, folds: Sequence[Fold], results: Results) -> Evaluation:
    predicted = np.full(len(samples.y), np.nan)
    scored = np.zeros(len(samples.y), bool)
    for fold, members in zip(folds, results, strict=True):
        if scored[fold.test].any():
            raise ValueError("A sample may be held out by one fold at most.")
        predicted[fold.test] = mean_prediction(members)
        scored[fold.test] = True
    return Evaluation(samples, predicted, scored, folds, results)


def mean_prediction(members: Sequence[FoldResult]) -> Floats:
    return blended([result.held_out for result in members], weights_in(members))


def weights_in(members: Sequence[FoldResult]) -> Floats | None:
    """Each member's weight in one fold. None where they count alike."""
    return weights_of([result.inner for result in members])
