"""The learner behind every score: a mean of members, weighted or plain, each fitted and cached by itself."""

import threading
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from cachetools import LRUCache, cached

from perfkit.arrays import Floats, Ints
from perfkit.engine.compute import Tick
from perfkit.engine.task import Fold, Learner, Split
from perfkit.models.member import Fitted, Key, Member, SetSize
from perfkit.models.members import fit_member
from perfkit.models.scaling import Prepared
from perfkit.models.training_set import Order, TrainingSet, even_sample, order_of
from perfkit.models.weighing import blended, inner_cv_errors, seconds_with_inner_cv, weights_of

TRAINING_SAMPLE = 250  # rows on which the training error is measured
SHUFFLED_ROWS = 200  # predictions for each feature and fold, in the permutation importance
ORDER_BYTES = 16 * 2**20  # for the orders of recent folds, in each process


@dataclass(frozen=True, eq=False)
class FoldResult:
    """One member's predictions of the log target, in one fold."""

    held_out: Floats
    training_rows: Ints
    training: Floats
    by_seed: Floats  # (random seeds, held-out rows); one row for a family that has none
    iterations: tuple[int, ...] = ()
    stop_reasons: tuple[str, ...] = ()
    shuffled: Floats | None = None  # (1 + features, shuffled_rows): as they are, then with each feature shuffled
    inner: Floats | None = None  # its misses in inner validation, in a weighted blend


class BlendResult(tuple[FoldResult, ...]):
    """Each member's result in one fold."""

    @property
    def held_out(self) -> Floats:
        return blended([member.held_out for member in self], weights_in(self))


def weights_in(members: Sequence[FoldResult]) -> Floats | None:
    """Each member's weight in one fold. None where they count alike."""
    return weights_of([result.inner for result in members])


@dataclass(frozen=True, eq=False)
class Blend(Learner[BlendResult]):
    members: Sequence[Member]
    shuffle: bool = False  # also predict with each feature shuffled
    only_held_out: bool = False  # predict no training rows

    @property
    def parts(self) -> list["MemberLearner"]:
        return [MemberLearner(member, self.shuffle, self.only_held_out) for member in self.members]

    @property
    def key(self) -> Key:
        return ("blend", self.shuffle, self.only_held_out, *(member.key for member in self.members))

    def seconds(self, shape: SetSize) -> float:
        return sum(part.seconds(shape) for part in self.parts)

    def combine(self, results: Sequence[FoldResult]) -> BlendResult:
        return BlendResult(results)

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[BlendResult]:
        by_member = [part.fit_predict(splits, tick) for part in self.parts]
        return [self.combine(results) for results in zip(*by_member, strict=True)]


@dataclass(frozen=True, eq=False)
class MemberLearner(Learner[FoldResult]):
    """One member by itself. Nets of several folds train as one stack, which is much faster."""

    member: Member
    shuffle: bool = False
    only_held_out: bool = False

    @property
    def key(self) -> Key:
        if self.only_held_out:
            return ("only held out", self.member.key)
        return self.member.key

    def cache_key(self, task_key: str, fold_key: str) -> Hashable:
        # Run folders name their folds by this, so it must stay as it is.
        return task_key, self.key, fold_key, self.shuffle

    def seconds(self, shape: SetSize) -> float:
        return seconds_with_inner_cv(self.member, shape)

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[FoldResult]:
        sets = [self._training(split) for split in splits]
        models = fit_member(self.member, sets, tick)
        fitted = zip(splits, models, inner_cv_errors(self.member, sets, tick), strict=True)
        return [self._result(split, model, inner, tick) for split, model, inner in fitted]

    def _training(self, split: Split) -> TrainingSet:
        if isinstance(self.member, Prepared) and self.member.preparation.in_order:
            return _order(split).apply(split.training)
        return split.training

    def _result(self, split: Split, model: Fitted, inner: Floats | None, tick: Tick) -> FoldResult:
        if self.only_held_out:
            by_seed = model.by_seed(split.new_x)
            return FoldResult(by_seed.mean(axis=0), split.training_rows[:0], np.zeros(0), by_seed, inner=inner)
        sample = even_sample(split.training.groups, TRAINING_SAMPLE)
        both = model.by_seed(np.vstack([split.new_x, split.training.x[sample]]))  # a call costs more than its rows
        by_seed = both[:, : len(split.new_x)].copy()
        result = FoldResult(
            held_out=by_seed.mean(axis=0),
            training_rows=split.training_rows[sample],
            training=both[:, len(split.new_x) :].mean(axis=0),
            by_seed=by_seed,
            iterations=model.iterations,
            stop_reasons=model.stop_reasons,
            inner=inner,
        )
        if self.shuffle:
            return replace(result, shuffled=_shuffled(split, model, tick))
        return result


@cached(
    LRUCache(ORDER_BYTES, getsizeof=lambda order: 1000 + order.nbytes),
    key=lambda split: split.key,
    lock=threading.Lock(),
)
def _order(split: Split) -> Order:
    """The order of the training rows and columns. It is cached because every member of a blend wants the same one."""
    return order_of(split.training)


def shuffled_rows(fold: Fold, groups: Ints) -> Ints:
    """The held-out rows that `FoldResult.shuffled` has predictions for."""
    return fold.test[_places_to_shuffle(groups[fold.test])]


def _places_to_shuffle(groups: Ints) -> Ints:
    """Places among the held-out rows, thinned or repeated to about SHUFFLED_ROWS."""
    places = even_sample(groups, SHUFFLED_ROWS)
    return np.tile(places, min(10, SHUFFLED_ROWS // len(places)))


def _shuffled(split: Split, model: Fitted, tick: Tick) -> Floats:
    # Values come from other applications' runs: within one application, most features hardly vary.
    x = split.new_x[_places_to_shuffle(split.new_groups)]
    donors = split.training.x[np.random.default_rng(0).choice(len(split.training.x), len(x))]
    predictions = [model.predict(x)]
    for feature in range(x.shape[1]):
        tick()
        predictions.append(model.predict(np.where(np.arange(x.shape[1]) == feature, donors, x)))
    return np.array(predictions)
