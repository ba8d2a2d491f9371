"""Additive costs: target = a factor for the configuration × (a base + the sum of cost × feature).

That is how cycles, seconds and watts add up, so it carries over to applications unlike any in training. No cost is
negative, and the features are never logged.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from cachetools import LRUCache, cached

from perfkit.arrays import Floats, Ints
from perfkit.models import script
from perfkit.models.configuration import Configurations, median
from perfkit.models.member import Key, MemberSpec, SetSize, Tick
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.scaling import PlainEstimator, Preparation, ScaledFit, Scaling, Shapes
from perfkit.models.script import MemberScript
from perfkit.models.training_set import TrainingSet

ROUNDS = 3
RIDGE = 1e-6  # so that counters which move together share a cost, and one answer is the best
WIDEST = 12  # powers of ten from the usual target, beyond which a run cannot pull harder
RECENT_FITS = 512  # kept in each process, since the member that corrects the costs asks for the same fits again


@dataclass(frozen=True, eq=False)
class AdditiveCosts(PlainEstimator):
    """A base, and a cost for each input. With `sign` -1, they add up to 1 / target.

    `zero` is the scaled input at which a feature costs nothing.
    """

    NAME = "costs"
    SHAPES: ClassVar[Shapes] = {
        "costs": (float, "inputs"),
        "zero": (float, "inputs"),
        "base": (float, ""),
        "least": (float, ""),
        "sign": (float, ""),
    }
    costs: Floats
    zero: Floats
    base: Floats
    least: Floats  # no total is lower, so that it has a logarithm
    sign: Floats

    def check(self, inputs: int) -> None:
        if self.least <= 0 or abs(self.sign) != 1:
            raise ValueError("its costs cannot add up to a target")

    def terms(self, x: Floats) -> Floats:
        """What each input adds to each run, of shape (runs, inputs). The base is not among them."""
        terms: Floats = (x - self.zero).clip(0) * self.costs
        return terms

    def predict(self, x: Floats) -> Floats:
        logs: Floats = self.sign * np.log10(np.maximum(self.base + self.terms(x).sum(axis=1), self.least))
        return logs


@dataclass(frozen=True)
class AdditiveMember:
    preparation: Preparation
    sign: float

    @property
    def key(self) -> Key:
        return ("additive", self.preparation.key, self.sign)

    def seconds(self, shape: SetSize) -> float:
        return 1.5e-3 + 6e-8 * self.preparation.rows(shape.rows) * shape.features

    def fit_many(self, sets: Sequence[TrainingSet], tick: Tick) -> list[ScaledFit]:
        fits = []
        for training in sets:
            tick()
            fits.append(_fit(self.preparation.thinned(training), self.preparation.steps, self.sign))
        return fits

    def script(self, rows: int) -> MemberScript:
        thinning = self.preparation.thinning_script(rows)
        lines = (*thinning.lines, f"return {self.script_call('new')}")
        return replace(thinning, name="additive", lines=lines, imports=IMPORTS, helpers=(*thinning.helpers, *HELPERS))

    def script_call(self, runs: str) -> str:
        steps = self.preparation.steps
        return f"costs(x, y, groups, {runs}, sign={self.sign:g}, indicators={steps.indicators}, clip={steps.clip})"


def _fit_key(training: TrainingSet, steps: Steps, sign: float) -> Key:
    return training.digest, steps, sign


@cached(LRUCache(RECENT_FITS), key=_fit_key, lock=threading.Lock())
def _fit(training: TrainingSet, steps: Steps, sign: float) -> ScaledFit:
    counters = training.ordered(np.where(training.is_config, 0.0, training.x))
    features = Preprocessor.fit(counters, steps)
    zero = (np.minimum(features.low, 0) - features.mean) / features.sd
    amounts = features.transform(counters) - zero
    known = Configurations.of(training.x[:, training.is_config], training.groups, fewest_apps=2)
    base, costs, totals = _costs(amounts, sign * training.y, training.groups, known)
    factors = known.interpolating(training.y - sign * np.log10(totals))
    estimator = AdditiveCosts(costs, zero, np.array(base), np.array(totals.min() / 10), np.array(float(sign)))
    return ScaledFit(Scaling(features, training.is_config, factors, 0.0, 1.0, training.columns), estimator)


def _costs(amounts: Floats, y: Floats, groups: Ints, known: Configurations) -> tuple[float, Floats, Floats]:
    """The base, the costs and each run's total. Costs and factors are fitted in turn.

    The weights make it the least relative error, with every application counting the same and outliers for less.
    """
    from scipy.linalg.lapack import dpotrf, dtrtrs  # Cholesky's factor, and a triangular solve, without their checks
    from scipy.optimize import nnls

    unit = np.where(amounts.any(axis=0), amounts.mean(axis=0), 1.0)
    design = np.hstack([np.ones((len(y), 1)), amounts / unit])
    share = 1 / np.bincount(groups)[groups]
    factor = known.medians(y)[known.ids]
    wanted = 10 ** (y - factor).clip(-WIDEST, WIDEST)
    weight, ridge = share / wanted**2, RIDGE * np.eye(design.shape[1])
    for _ in range(ROUNDS):
        gram = design.T @ (design * weight[:, None])
        size = np.sqrt(gram.diagonal().clip(1e-300))
        root = dpotrf(gram / (size[:, None] * size) + ridge)[0]  # the ridge makes it positive definite
        right = dtrtrs(root, design.T @ (weight * wanted) / size, trans=1)[0]
        costs = nnls(root, right, maxiter=100 * len(size))[0] / size
        totals = design @ costs
        totals = totals.clip(1e-9 * totals.max())
        factor = known.medians(y - np.log10(totals))[known.ids]
        off = np.abs(y - factor - np.log10(totals))
        wanted = 10 ** (y - factor).clip(-WIDEST, WIDEST)
        weight = share / (wanted * totals * np.maximum(off, median(off) + 1e-9))
    return float(costs[0]), costs[1:] / unit, totals


IMPORTS = ("from sklearn.linear_model import LinearRegression",)
_COSTS = f'''\
def costs(x, y, groups, runs, sign, indicators, clip):
    """The log of: a factor for the configuration * (a base + the sum of cost * feature), with no negative cost."""
    n, y, both = len(x), sign * y, pd.DataFrame(np.vstack([x, runs])[:, ~is_config])
    both = both.loc[:, both[:n].nunique() > 1]
    flags = both.isna().loc[:, both[:n].isna().any() & indicators]
    both = np.hstack([both.fillna(both[:n].median()), flags]).astype(float)
    if clip:
        both = both.clip(both[:n].min(axis=0), both[:n].max(axis=0))
    both = np.hstack([np.ones((len(both), 1)), (both - both[:n].min(axis=0).clip(max=0)).clip(0)])
    share = 1 / np.bincount(groups)[groups]
    wanted = 10 ** (y - usual(x, y, groups, x, fewest_apps=2)).clip(-{WIDEST}, {WIDEST})
    weight = share / wanted**2
    for _ in range({ROUNDS}):  # towards the least relative error
        rows = both[:n] * np.sqrt(weight)[:, None]
        size = np.linalg.norm(rows, axis=0)
        rows = np.vstack([rows / size, np.sqrt({RIDGE}) * np.eye(len(size))])
        line = LinearRegression(positive=True, fit_intercept=False)
        totals = both @ (line.fit(rows, np.append(wanted * np.sqrt(weight), 0 * size)).coef_ / size)
        seen = totals[:n].clip(1e-9 * totals[:n].max())
        factor = usual(x, y - np.log10(seen), groups, x, fewest_apps=2)
        off = np.abs(y - factor - np.log10(seen))
        wanted = 10 ** (y - factor).clip(-{WIDEST}, {WIDEST})
        weight = share / (wanted * seen * np.maximum(off, np.median(off) + 1e-9))
    return sign * (between(x, y - np.log10(seen), groups, runs) + np.log10(totals[n:].clip(seen.min() / 10)))
'''
HELPERS = (script.USUAL, script.BETWEEN, _COSTS)


def member_for(spec: MemberSpec) -> AdditiveMember:
    steps = replace(spec.steps, log1p=False, rescale=False)
    return AdditiveMember(replace(Preparation.of(spec), steps=steps, standardise=False), spec.sign)
