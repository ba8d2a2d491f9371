"""How much say each member of a blend gets. Only the training applications decide it.

Each member is rehearsed: a lighter copy is fitted without one block of the training applications, and predicts that
block.
"""

from collections.abc import Sequence

import numpy as np

from perfkit.arrays import Floats
from perfkit.models.fit import Training, even_sample, in_order
from perfkit.models.member import Member, Rehearsal, Shape, Tick
from perfkit.models.scaling import Prepared

POWER = 4  # a member with twice the error has a sixteenth of the say
ROUNDS = 3
TINY = 1e-12  # a flat target is predicted without any error
WILDEST = 30  # in powers of ten


def rehearsal_of(member: Member) -> Rehearsal | None:
    return member.preparation.rehearsal if isinstance(member, Prepared) else None


def seconds_with_rehearsal(member: Member, shape: Shape) -> float:
    rehearsal = rehearsal_of(member)
    return member.seconds(shape) + (rehearsal.blocks * rehearsal.member.seconds(shape) if rehearsal else 0.0)


def rehearse(member: Member, sets: Sequence[Training], tick: Tick) -> Sequence[Floats | None]:
    """For each set, two rows: the member's misses on some training runs, and those runs' shares of the error.

    None for a member that is not weighed. Every member of a blend is tried on the same runs.
    """
    rehearsal = rehearsal_of(member)
    if rehearsal is None:
        return [None] * len(sets)
    inner, tried = [], []
    for training in map(in_order, sets):
        # Applications are numbered by their target, so each block gets low and high ones.
        block = training.groups % rehearsal.blocks
        numbers = range(block.max() + 1 if block.any() else 0)  # one application cannot be held out
        inner += [training.only(block != number) for number in numbers]
        tried.append((training.only(even_sample(training.groups, rehearsal.rows)), numbers))
    fits = iter(rehearsal.member.fit_many(inner, tick))
    found = []
    for sample, numbers in tried:
        misses = np.zeros(len(sample.y))
        for number in numbers:
            held = sample.groups % rehearsal.blocks == number
            misses[held] = next(fits).predict(sample.x[held]) - sample.y[held]
        shares = 1 / np.bincount(sample.groups)[sample.groups]
        found.append(np.array([np.nan_to_num(misses, nan=WILDEST).clip(-WILDEST, WILDEST), shares / shares.sum()]))
    return found


def weights_of(rehearsed: Sequence[Floats | None]) -> Floats | None:
    """They add up to 1. None where the members are not weighed, and count alike.

    Weights by each member's own error overlook that members' misses cancel. The mix with the least error does not,
    but is unsteady on few applications. So each has half the say.
    """
    known = [one for one in rehearsed if one is not None]
    if not known:
        return None
    misses, shares = np.array([one[0] for one in known]), known[0][1]
    errors = np.abs(misses) @ shares + TINY
    by_error = (errors.min() / errors) ** POWER
    by_error /= by_error.sum()
    weights: Floats = (by_error + _best_mix(misses, shares, by_error)) / 2
    return weights


def _best_mix(misses: Floats, shares: Floats, weights: Floats) -> Floats:
    """The least absolute miss, by reweighted least squares from these weights."""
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
    mean: Floats = np.average(predictions, axis=0, weights=weights)
    return mean


# `rehearse` and `weights_of`, for an exported script.
SCRIPT_IMPORTS = ("from sklearn.linear_model import LinearRegression",)
SCRIPT = f'''\
def weigh(members, x, y, groups, columns, blocks, most):
    """Each member's say, from its misses on training applications that it was not fitted on."""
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
