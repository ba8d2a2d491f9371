"""The task behind every score: fit one member on one fold, and predict what the fold holds out."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.compute import Tick
from perfkit.evaluation.folds import Fold
from perfkit.evaluation.samples import Samples
from perfkit.models.fit import Fitted, NetEnsemble, even_sample, fit_member
from perfkit.models.members import Member

TRAINING_SAMPLE = 500  # samples on which the training error is measured
SHUFFLED_ROWS = 200  # predictions for each feature and fold, in the permutation importance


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
        key = self.samples.key, self.member, fold.key, self.shuffle
        return FoldFit(self, fold, key, fit_seconds(self.member, fold.training_size, self.samples.x.shape[1]))

    def run_together(self, tasks: Sequence[FoldFit], tick: Tick) -> list[FoldResult]:
        models = fit_member(self.member, [self.samples.training(task.fold.train_mask) for task in tasks], tick)
        return [self._result(task.fold, model, tick) for task, model in zip(tasks, models, strict=True)]

    def _result(self, fold: Fold, model: Fitted, tick: Tick) -> FoldResult:
        samples = self.samples
        nets = model.estimator.nets if isinstance(model.estimator, NetEnsemble) else ()
        scaling, x = model.scaling, samples.x[fold.test]
        inputs = scaling.features.transform(x)
        outputs = np.array([estimator.predict(inputs) for estimator in nets or [model.estimator]])
        by_seed = scaling.offset(x) + scaling.spread * outputs
        training_rows = fold.train[even_sample(samples.groups[fold.train], TRAINING_SAMPLE)]
        result = FoldResult(
            held_out=by_seed.mean(axis=0),
            training_rows=training_rows,
            training=model.predict(samples.x[training_rows]),
            by_seed=by_seed,
            iterations=tuple(net.iterations for net in nets),
            stop_reasons=tuple(net.stop_reason for net in nets),
        )
        return replace(result, shuffled=_shuffled(samples, fold, model, tick)) if self.shuffle else result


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


def fit_seconds(member: Member, rows: int, features: int) -> float:
    """A rough time for one fit."""
    rows = min(rows, member.most_rows or rows)
    if member.net:
        iterations = min(member.net.max_iter, 150 + rows // 2)
        return 1e-3 + member.seeds * iterations * (3e-6 + 2e-10 * rows * (features + 20) * member.net.hidden)
    cells = rows * features
    return {
        "ridge": 1e-3 + 1e-7 * cells,
        "svr": 2e-3 + 2e-9 * cells * rows,
        "trees": 8e-3 + 5e-6 * rows * min(features, 20),
    }[member.kind]
