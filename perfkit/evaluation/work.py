"""One unit of work: fit one member on a few folds. It runs wherever the executor sends it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.compute.executor import Tick
from perfkit.evaluation.folds import Fold
from perfkit.models.fit import Fitted, NetEnsemble, Training, even_sample, fit_member
from perfkit.models.members import Member

TRAINING_SAMPLE = 500  # runs on which the training error is measured
SHUFFLED_ROWS = 200  # predictions for each feature and fold, in the permutation importance


@dataclass(frozen=True, eq=False)
class Unit:
    member: Member
    folds: Sequence[Fold]
    x: Floats
    y: Floats
    groups: Ints
    is_config: Mask
    shuffle: bool = False


@dataclass(frozen=True, eq=False)
class FoldResult:
    """Predictions of the log target."""

    held_out: Floats
    training_rows: Ints
    training: Floats
    by_seed: Floats  # (random seeds, held-out runs); one row for a family that has none
    iterations: tuple[int, ...] = ()
    stop_reasons: tuple[str, ...] = ()
    shuffled: Floats | None = None  # (1 + features, shuffled_rows): as they are, then with each feature shuffled

    @property
    def nbytes(self) -> int:
        arrays = (self.held_out, self.training_rows, self.training, self.by_seed, self.shuffled)
        return sum(array.nbytes for array in arrays if array is not None) + 100 * len(self.iterations)


def run_unit(unit: Unit, tick: Tick) -> list[FoldResult]:
    sets = [
        Training(unit.x[fold.train_mask], unit.y[fold.train_mask], unit.groups[fold.train_mask], unit.is_config)
        for fold in unit.folds
    ]
    models = fit_member(unit.member, sets, tick)
    return [_result(unit, fold, model, tick) for fold, model in zip(unit.folds, models, strict=True)]


def _result(unit: Unit, fold: Fold, model: Fitted, tick: Tick) -> FoldResult:
    nets = model.estimator.nets if isinstance(model.estimator, NetEnsemble) else ()
    scaling, x = model.scaling, unit.x[fold.test]
    inputs = scaling.features.transform(x)
    outputs = np.array([estimator.predict(inputs) for estimator in nets or [model.estimator]])
    by_seed = scaling.offset(x) + scaling.spread * outputs
    sample = fold.train[even_sample(unit.groups[fold.train], TRAINING_SAMPLE)]
    result = FoldResult(
        by_seed.mean(axis=0),
        sample,
        model.predict(unit.x[sample]),
        by_seed,
        tuple(net.iterations for net in nets),
        tuple(net.stop_reason for net in nets),
    )
    return replace(result, shuffled=_shuffled(unit, fold, model, tick)) if unit.shuffle else result


def shuffled_rows(fold: Fold, groups: Ints) -> Ints:
    """The held-out runs, thinned or repeated to about SHUFFLED_ROWS."""
    rows = fold.test[even_sample(groups[fold.test], SHUFFLED_ROWS)]
    return np.tile(rows, min(10, SHUFFLED_ROWS // len(rows)))


def _shuffled(unit: Unit, fold: Fold, model: Fitted, tick: Tick) -> Floats:
    # Values come from other applications' runs: within one application, most features hardly vary.
    x = unit.x[shuffled_rows(fold, unit.groups)]
    donors = unit.x[np.random.default_rng(0).choice(fold.train, len(x))]
    predictions = [model.predict(x)]
    for feature in range(x.shape[1]):
        tick()
        predictions.append(model.predict(np.where(np.arange(x.shape[1]) == feature, donors, x)))
    return np.array(predictions)
