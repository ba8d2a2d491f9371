"""The weights of the members of a blend. Only the training applications decide them.

They come from an inner cross-validation: a lighter copy of each member is fitted without one block of the training
applications, and predicts that block.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from cachetools import LRUCache, cached

from perfkit.arrays import Floats, Mask
from perfkit.models.defaults import HALVES_FROM
from perfkit.models.member import InnerCV, Member, SetSize, Tick
from perfkit.models.scaling import Prepared
from perfkit.models.training_set import Order, TrainingSet, even_sample, in_order, inner_blocks, order_of

POWER = 4  # a member with twice the error has a sixteenth of the weight
ROUNDS = 3
TINY = 1e-12  # a flat target is predicted without any error
WILDEST = 30  # in powers of ten
FOLD_BYTES = 32 * 2**20  # for the inner folds of recent training sets, in each process


def inner_cv_of(member: Member) -> InnerCV | None:
    """The member's inner cross-validation, or None unless it is part of a blend."""
    if isinstance(member, Prepared):
        return member.preparation.inner_cv
    return None


def seconds_with_inner_cv(member: Member, shape: SetSize) -> float:
    """A rough time for one fit and its inner cross-validation."""
    inner_cv = inner_cv_of(member)
    seconds = member.seconds(shape)
    if inner_cv:
        seconds += inner_cv.blocks * inner_cv.member.seconds(shape)
    return seconds


def inner_cv_errors(member: Member, sets: Sequence[TrainingSet], tick: Tick) -> Sequence[Floats | None]:
    """For each set, shape (2, runs): the member's errors in log10 on some training runs, and those runs' weights.

    None for a member that is not weighed. Every member of a blend is tried on the same runs. Sets share a fit only
    where it learns from the very same values, so each gets what it would alone.
    """
    inner_cv = inner_cv_of(member)
    if inner_cv is None:
        return [None] * len(sets)
    trials, distinct = [], {}
    for training in map(in_order, sets):
        folds = _inner_folds(training, inner_cv.blocks_for(training.groups.max() + 1))
        for fold in folds:
            if fold.digest not in distinct:
                distinct[fold.digest] = fold.order.apply(training.only(~fold.held))
        trials.append((training, folds))
    fits = dict(zip(distinct, inner_cv.member.fit_many(list(distinct.values()), tick), strict=True))
    found = []
    for training, folds in trials:
        rows = even_sample(training.groups, inner_cv.rows)
        sample, misses = training.only(rows), np.zeros(len(rows))
        for fold in folds:
            held = fold.held[rows]
            misses[held] = fits[fold.digest].predict(sample.x[held]) - sample.y[held]
        shares = 1 / np.bincount(sample.groups)[sample.groups]
        found.append(np.array([np.nan_to_num(misses, nan=WILDEST).clip(-WILDEST, WILDEST), shares / shares.sum()]))
    return found


@dataclass(frozen=True, eq=False)
class InnerFold:
    """The training rows that an inner fit predicts, and the order and digest of the rest, which it learns from."""

    held: Mask
    order: Order
    digest: bytes


def _bytes_of(folds: list[InnerFold]) -> int:
    return 1000 + sum(fold.held.nbytes + fold.order.nbytes for fold in folds)


@cached(
    LRUCache(FOLD_BYTES, getsizeof=_bytes_of),
    key=lambda training, blocks: (training.digest, blocks),
    lock=threading.Lock(),
)
def _inner_folds(training: TrainingSet, blocks: int) -> list[InnerFold]:
    """The inner folds of a set that is in order. They are cached because every member of a blend wants the same.

    Applications are numbered by their target, so each block gets low and high ones. The sets that hold out two
    neighbours in that order then differ in one block only, and one fit without that block serves both.
    """
    if not training.groups.any():  # one application cannot be held out
        return []
    folds = []
    for held in inner_blocks(training.groups, blocks):
        rest = training.only(~held)
        order = order_of(rest)  # its own, so that nothing outside it decides the fit
        folds.append(InnerFold(held, order, order.apply(rest).digest))
    return folds


def weights_of(inner_errors: Sequence[Floats | None]) -> Floats | None:
    """Each member's weight, adding up to 1, or None where the members are not weighed.

    Weights by each member's own error overlook that members' errors cancel. The mix with the least error does not,
    but is unsteady on few applications. So the result is the mean of both.
    """
    known = [one for one in inner_errors if one is not None]
    if not known:
        return None
    misses, shares = np.array([one[0] for one in known]), known[0][1]
    errors = np.abs(misses) @ shares + TINY
    by_error = (errors.min() / errors) ** POWER
    by_error /= by_error.sum()
    weights: Floats = (by_error + _best_mix(misses, shares, by_error)) / 2
    return weights


def _best_mix(misses: Floats, shares: Floats, weights: Floats) -> Floats:
    """The weights whose mix has the least absolute error, by reweighted least squares from `weights`."""
    from scipy.optimize import nnls  # slow to load, and a saved model has its weights

    for _ in range(ROUNDS):
        off = np.abs(weights @ misses) + TINY
        rows = (misses * np.sqrt(shares / np.maximum(off, np.median(off)))).T
        size = np.linalg.norm(rows @ weights)
        if size < TINY:
            break
        # The last row keeps the weights from all being 0.
        weights = nnls(np.vstack([rows / size, np.ones(len(weights))]), np.append(np.zeros(len(rows)), 1))[0]
        weights /= weights.sum()
    return weights


def blended(predictions: Sequence[Floats], weights: Sequence[float] | Floats | None) -> Floats:
    """The weighted mean of the members' predictions, or their plain mean without weights."""
    mean: Floats = np.average(predictions, axis=0, weights=weights)
    return mean


# `inner_cv_errors` and `weights_of`, for an exported script.
SCRIPT_IMPORTS = ("from sklearn.linear_model import LinearRegression",)
SCRIPT = f'''\
def weigh(members, x, y, groups, blocks, most):
    """Each member's weight, from its misses on training applications that it was not fitted on."""
    if groups.max() + 1 >= {HALVES_FROM}:
        blocks = 2
    rows, block = even_sample(groups, most), groups % blocks
    misses = np.zeros((len(members), len(rows)))
    for number in np.unique(block):
        rest, held = block != number, block[rows] == number
        *seen, columns = in_order(x[rest], y[rest], groups[rest])
        for miss, member in zip(misses, members):
            miss[held] = member(*seen, x[rows][held], columns) - y[rows][held]
    misses, shares = misses.clip(-{WILDEST}, {WILDEST}), 1 / np.bincount(groups[rows])[groups[rows]]
    errors = np.abs(misses) @ shares / shares.sum() + {TINY}
    mix = by_error = errors**-{POWER} / (errors**-{POWER}).sum()
    for _ in range({ROUNDS}):  # towards the mix with the least absolute miss
        off = np.abs(mix @ misses) + {TINY}
        scaled = (misses * np.sqrt(shares / shares.sum() / np.maximum(off, np.median(off)))).T
        if (size := np.linalg.norm(scaled @ mix)) < {TINY}:
            break
        line = LinearRegression(positive=True, fit_intercept=False)
        mix = line.fit(np.vstack([scaled / size, np.ones(len(mix))]), np.append(0 * off, 1)).coef_
        mix = mix / mix.sum()
    return (by_error + mix) / 2
'''
