"""Scaling laws as a learner: from the measured levels of one setting to a level beyond them.

The task is a rehearsal. Each measured curve is cut short, and its outer levels are forecast from the inner ones. That
chooses the law, and gives the error and the interval.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.decisions.forecasting.curves import LABELS, Curves, mean_of_each
from perfkit.decisions.forecasting.grid import Configuration
from perfkit.engine.compute import Runner, Tick
from perfkit.engine.cross_validation import cross_validate, held_out_baselines
from perfkit.engine.intervals import apps_needed
from perfkit.engine.task import Baseline, HeldOut, Learner, PercentError, Prediction, Split, Task
from perfkit.engine.verdict import Subject, Verdict, judge
from perfkit.models.member import Key
from perfkit.runs import Role

FALLING = ("Amdahl's law", "Amdahl's law with a growing overhead", "ideal scaling up to a ceiling", "a power law")
RISING = ("logarithmic growth", "linear growth", "linear growth up to a ceiling", "a power law")
LAWS = len(FALLING)
IDEAL = LAWS  # the column of ideal scaling, after those of the laws
FEWEST_LEVELS = 3  # two to fit a law, and one to rehearse on
CUTS = (1.3, 2.0, 4.0)  # the factors that are rehearsed
KNEES = np.geomspace(0.02, 50, 80)[:, None]  # the heights of a ceiling that are tried
SHARES = np.linspace(0, 1, 11)  # of the laws' trend
CLEARLY_BETTER = 0.5  # of the error of the laws' mean, for one law to replace it
ONE_SIDED = 1.645  # standard errors, for the 5% level of a verdict
NEAREST = 0.15  # added to a distance in logs: even the next level has its noise
LOSS = PercentError(base=math.e)


def law_ratios(levels: Floats, logs: Floats, wanted: Floats) -> Floats:
    """Each law's log ratio of the value at `wanted` to that at the last level, shape (wanted, LAWS).

    The levels run towards `wanted`, and the nearer ones weigh more. A curve that zigzags has less of a trend.
    """
    from scipy.optimize import nnls  # slow to import, and `perfkit predict` seldom needs it

    x, at, values = levels / levels[-1], np.append(1.0, wanted / levels[-1]), logs - logs[-1]
    weight = np.minimum(x, 1 / x)

    def sum_of(terms: Callable[[Floats], Floats]) -> Floats:
        factors = nnls(terms(x) * (weight * np.exp(-values))[:, None], weight)[0]
        fitted: Floats = np.log(np.maximum(terms(at) @ factors, 1e-3))
        return fitted

    def ceiling(sign: int) -> Floats:
        misses = sign * np.log(x**-3 + KNEES**3) / 3 - values
        misses -= np.average(misses, axis=1, weights=weight**2)[:, None]
        knee = KNEES[((misses * weight) ** 2).sum(axis=1).argmin()]
        fitted: Floats = sign * np.log(at**-3 + knee**3) / 3
        return fitted

    if falls(levels, logs):
        laws = [sum_of(lambda n: np.c_[n**0, 1 / n]), sum_of(lambda n: np.c_[n**0, 1 / n, n]), ceiling(1)]
    else:
        laws = [sum_of(lambda n: np.c_[n**0, np.log(n / x.min())]), sum_of(lambda n: np.c_[n**0, n]), ceiling(-1)]
    curves = np.column_stack([*laws, np.polyfit(np.log(x), values, 1, w=weight**2)[0] * np.log(at)])
    steadiness = abs(values[0]) / max(np.abs(np.diff(values)).sum(), 1e-12)
    ratios: Floats = steadiness * (curves[1:] - curves[0])
    return ratios


def falls(levels: Floats, logs: Floats) -> bool:
    """Whether the value is lower at the highest level than at the lowest."""
    return bool(logs[levels.argmax()] < logs[levels.argmin()])


def reach(levels: Floats) -> float:
    """The largest factor beyond the last level that these levels can rehearse."""
    return float(min(CUTS[-1], np.exp(abs(np.log(levels[-1] / levels[1])))))


def measured_line(curves: Curves, axis: int, places: Sequence[int], logs: Floats, upward: bool) -> tuple[Ints, Floats]:
    """The places of a line at which `logs` has a value, and their levels, in the direction of the forecast."""
    known = np.array([place for place in places if np.isfinite(logs[place])], np.intp)
    levels = np.array([curves.grid.configurations[place][axis] for place in known], float)
    known, levels = known[levels > 0], levels[levels > 0]
    if upward:
        return known, levels
    return known[::-1], levels[::-1]


def law_weights(x: Floats, y: Floats, groups: Ints) -> Floats:
    """The weight of each law: their mean, or one that is clearly better, damped as far as the rehearsal asks."""
    mean = np.full(LAWS, 1 / LAWS)
    if not len(y):
        return mean

    def errors(candidates: Floats) -> Floats:
        """Shape (groups, candidates)."""
        return mean_of_each(np.abs(LOSS.signed(x[:, :LAWS] @ candidates.T, y[:, None])), groups)

    alone = errors(np.eye(LAWS)).mean(axis=0)
    chosen = mean
    if alone.min() < CLEARLY_BETTER * errors(mean[None]).mean():
        chosen = np.eye(LAWS)[alone.argmin()]
    # The least share that is not clearly worse than the best: a trend has to be shown before it is carried on.
    damped = errors(np.outer(SHARES, chosen))
    worse = damped - damped[:, [damped.mean(axis=0).argmin()]]
    as_good = worse.mean(axis=0) <= ONE_SIDED * worse.std(axis=0) / math.sqrt(len(worse))
    weights: Floats = SHARES[as_good.argmax()] * chosen
    return weights


class LawChoice(Learner[Prediction]):
    """From each law's forecast to the one that is used."""

    @property
    def key(self) -> Key:
        return ("law choice",)

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[Prediction]:
        weights = [law_weights(one.training.x, one.training.y, one.training.groups) for one in splits]
        return [Prediction(one.new_x[:, :LAWS] @ own) for one, own in zip(splits, weights, strict=True)]


@dataclass(frozen=True)
class Scaled(Learner[Prediction]):
    """A share of ideal scaling, which is a baseline's only feature. None of it is "unchanged"."""

    share: float

    @property
    def key(self) -> Key:
        return ("scaled", self.share)

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[Prediction]:
        return [Prediction(self.share * one.new_x[:, 0]) for one in splits]


UNCHANGED = Baseline("unchanged", "“unchanged”", Scaled(0.0))
IDEAL_SCALING = Baseline("ideal_scaling", "ideal scaling", Scaled(1.0))


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """One quantity along one setting. A row of the task is one outer level of one curve that was cut short."""

    subject: Subject
    held_out: HeldOut
    weights: Floats  # of the laws
    cuts: Ints  # of each row, numbered from 0 over all the curves
    distances: Floats  # of each row from its cut, in logs
    lines: list[Configuration]  # of each row: the levels of the other settings

    def half_width(self, distance: float, coverage: int) -> float:
        """In logs. With too few cuts for that coverage, it spans the largest miss."""
        misses, covered = self._ranked_misses
        factor = misses[-1]
        if self.cuts.max() + 1 >= apps_needed(coverage):
            factor = misses[np.searchsorted(covered, coverage / 100 - 1e-9)]
        return float(factor) * (distance + NEAREST)

    @cached_property
    def _ranked_misses(self) -> tuple[Floats, Floats]:
        """The misses for each unit of distance, smallest first, and the share of the rehearsal that each covers.

        Groups weigh the same, and so do a group's cuts: the deepest has the most rows, and is least like a forecast.
        No share is kept back for an unseen application, as it is in a score. These are the very curves that are
        carried further, and each was rehearsed from fewer levels than its forecast has.
        """
        task = self.held_out.task
        misses = np.abs(self.held_out.predicted - task.y) / (self.distances + NEAREST)
        weights = 1 / np.bincount(self.cuts)[self.cuts]
        weights /= np.bincount(task.groups, weights)[task.groups]
        order = misses.argsort(kind="stable")
        return misses[order], weights[order].cumsum() / weights.sum()

    def verdict(self, lines: Collection[Configuration], distances: Collection[float]) -> tuple[float, Verdict]:
        """The error and the verdict on those lines, at the rehearsed distances that are most like those given."""
        rows = np.array([line in lines for line in self.lines])
        if not rows.any():
            rows = ~rows
        apart = np.abs(self.distances - self.distances.clip(min(distances), max(distances)))
        scored = self.held_out.only(rows & (apart <= apart[rows].min() + NEAREST))
        return scored.error_pct, judge(scored, held_out_baselines(scored.task), self.subject)

    def law(self, is_falling: bool) -> str:
        """The law's name, for a sentence."""
        share = float(self.weights.sum())
        if not share:
            return "“unchanged”, which no law beat on the measured levels"
        names = FALLING if is_falling else RISING
        name = f"the mean of {names[0]} and three other laws"
        if np.count_nonzero(self.weights) == 1:
            name = names[int(self.weights.argmax())]
        if share < 0.999:
            return f"{share:.0%} of the trend of {name}"
        return name


@lru_cache(maxsize=8)
def rehearse(curves: Curves, quantity: str, axis: int, upward: bool) -> Rehearsal | None:
    """The rehearsal on every curve along a setting. None if no curve has enough levels."""
    setting = curves.grid.columns[axis]
    speeds_up = quantity == "runtime" and (curves.counts_workers(setting) or setting in curves.layout.named(Role.CLOCK))
    is_weak = curves.scales_weakly(setting)  # ideally, the time then stays as it is
    x, y, rows = [], [], []
    for line, places in curves.grid.lines(axis).items():
        for case, logs in enumerate(curves.logs[quantity]):
            known, levels = measured_line(curves, axis, places, logs, upward)
            if len(known) < FEWEST_LEVELS:
                continue
            from_last = np.abs(np.log(levels / levels[-1]))
            for cut in sorted({max(2, int((from_last >= np.log(factor) - 1e-9).sum())) for factor in CUTS}):
                steps = np.log(levels[cut:] / levels[cut - 1])
                x.append(np.c_[law_ratios(levels[:cut], logs[known[:cut]], levels[cut:]), -steps * (not is_weak)])
                y.append(logs[known[cut:]] - logs[known[cut - 1]])
                rows += [(case, len(x) - 1, abs(step), line) for step in steps]
    if not rows:
        return None
    cases, cuts, distances, lines = zip(*rows, strict=True)
    groups = pd.factorize(curves.groups[list(cases)])[0]
    subject = Subject(
        quantity=f"{LABELS[quantity]} beyond the measured {setting}",
        given="its inner levels",
        why_flattered=curves.twins.caveat,
        against="the baselines",
    )
    if not groups.max():  # one application: its cuts stand in for others
        groups = np.array(cuts)
        subject = replace(subject, why_flattered="One application cannot show that a law is better.")
    task = Task(
        x=np.vstack(x),
        y=np.concatenate(y),
        is_config=np.arange(LAWS + 1) == IDEAL,
        apps=curves.app_codes[list(cases)],
        app_names=list(dict.fromkeys(curves.apps)),
        groups=groups,
        loss=LOSS,
        baselines=(UNCHANGED, IDEAL_SCALING) if speeds_up else (UNCHANGED,),
    )
    if groups.max():
        held_out: HeldOut = cross_validate(task, LawChoice(), Runner())
        weights = law_weights(task.x, task.y, groups)
    else:  # a single cut cannot both choose a law and test it
        weights = law_weights(task.x[:0], task.y[:0], groups[:0])
        held_out = HeldOut.of_all(task, task.x[:, :LAWS] @ weights)
    return Rehearsal(subject, held_out, weights, np.array(cuts), np.array(distances), list(lines))
