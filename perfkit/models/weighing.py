"""The weights of the members of a blend. Only the training applications decide them.

They come from an inner cross-validation: a lighter copy of each member is fitted without one block of the training
applications, and predicts that block.
"""

from collections.abc import Sequence

import numpy as np

from perfkit.arrays import Floats
from perfkit.models.defaults import HALVES_FROM
from perfkit.models.member import InnerCV, Member, SetSize, Tick
from perfkit.models.scaling import Prepared
from perfkit.models.training_set import TrainingSet, even_sample, in_order, inner_blocks

POWER = 4  # a member with twice the error has a sixteenth of the weight
ROUNDS = 3
TINY = 1e-12  # a flat target is predicted without any error
WILDEST = 30  # in powers of ten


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

    None for a member that is not weighed. Every member of a blend is tried on the same runs.
    """
    inner_cv = inner_cv_of(member)
    if inner_cv is None:
        return [None] * len(sets)
    inner_sets, tests = [], []
    for training in map(in_order, sets):
        # Applications are numbered by their target, so each block gets low and high ones.
        blocks = inner_blocks(training.groups, inner_cv.blocks_for(training.groups.max() + 1))
        if len(blocks) == 1:  # one application cannot be held out
            blocks = []
        inner_sets += [training.only(~held) for held in blocks]
        rows = even_sample(training.groups, inner_cv.rows)
        tests.append((training.only(rows), [held[rows] for held in blocks]))
    fits = iter(inner_cv.member.fit_many(inner_sets, tick))
    found = []
    for sample, blocks in tests:
        misses = np.zeros(len(sample.y))
        for held in blocks:
            misses[held] = next(fits).predict(sample.x[held]) - sample.y[held]
        shares = 1 / np.bincount(sample.groups)[sample.groups]
        found.append(np.array([np.nan_to_num(misses, nan=WILDEST).clip(-WILDEST, WILDEST), shares / shares.sum()]))
    return found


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
def weigh(members, x, y, groups, columns, blocks, most):
    """Each member's weight, from its misses on training applications that it was not fitted on."""
    if groups.max() + 1 >= {HALVES_FROM}:
        blocks = 2
    rows, block = even_sample(groups, most), groups % blocks
    misses = np.zeros((len(members), len(rows)))
    for number in np.unique(block):
        rest, held = block != number, block[rows] == number
        for miss, member in zip(misses, members):
            miss[held] = member(x[rest], y[rest], groups[rest], x[rows][held], columns) - y[rows][held]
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
