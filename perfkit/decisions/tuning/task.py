"""A sweep as a task of the engine, and what held-out picks gained over the default."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.decisions.picks import RISK, PickScore, best_fixed, taken
from perfkit.decisions.tuning.selectors import default_of
from perfkit.decisions.tuning.sweep import Sweep
from perfkit.engine.compute import Tick
from perfkit.engine.task import Baseline, HeldOut, Learner, Loss, Prediction, Split, Task
from perfkit.engine.verdict import Contest, contests
from perfkit.models.member import Key

LEAST_GAIN = 0.02  # folds share training problems, so a win must also be worth having
MOST_UNITS = 1000  # of the test; more families than this are pooled
DEFAULT, FIXED = "default", "best fixed"


class LogCost(Loss):
    """The log cost of the picked candidate, so that every problem weighs the same. A prediction is a candidate."""

    def signed(self, predicted: Floats, truth: Floats) -> Floats:
        return taken(truth, predicted.astype(np.intp))

    def per_row(self, predicted: Floats, truth: Floats) -> Floats:
        return self.signed(predicted, truth)

    def gain(self, change: float, baseline: float) -> float:
        return -change


class TotalCost(Loss):
    """The picked candidate's joules or core-hours, so that a gain is a share of the total."""

    def signed(self, predicted: Floats, truth: Floats) -> Floats:
        return np.exp(taken(truth, predicted.astype(np.intp)))


@dataclass(frozen=True)
class OneCandidate(Learner[Prediction]):
    """The same pick for every problem: the default, or with `cheapest` the best that is seldom too slow."""

    candidates: int
    default: int | None
    cheapest: bool = False
    max_slowdown: float | None = None

    @property
    def key(self) -> Key:
        return ("one candidate", self.candidates, self.default, self.cheapest, self.max_slowdown)

    def fit_predict(self, splits: Sequence[Split], tick: Tick) -> list[Prediction]:
        return [Prediction(np.full(len(split.new_x), float(self._choice(split.training.y)))) for split in splits]

    def _choice(self, y: Floats) -> int:
        log_cost, log_time = y[:, : self.candidates], y[:, -self.candidates :]
        default = default_of(log_time, self.default)
        if not self.cheapest:
            return default
        return best_fixed(np.exp(log_cost), np.exp(log_time), default, self.max_slowdown, RISK)


def tuning_task(sweep: Sweep, default: int | None = None) -> Task:
    """A row for each problem. `y` is the candidates' log costs and then, under a slowdown limit, their log times."""
    y, candidates = sweep.log_cost, len(sweep.candidates)
    if sweep.max_slowdown is not None:
        y = np.hstack([y, sweep.log_time])
    baselines = [Baseline(DEFAULT, "the default", OneCandidate(candidates, default))]
    if sweep.saves or sweep.max_slowdown is not None:
        fixed = OneCandidate(candidates, default, cheapest=True, max_slowdown=sweep.max_slowdown)
        baselines.append(Baseline(FIXED, "the best fixed choice", fixed, decides=False))
    return Task(
        x=as_numbers(sweep, sweep.features),
        y=y,
        is_config=np.zeros(sweep.features.shape[1], bool),
        apps=np.arange(len(y)),
        app_names=sweep.problems.tolist(),
        groups=sweep.family_codes,
        loss=LogCost(),
        baselines=baselines,
        least_gain=LEAST_GAIN,
    )


def as_numbers(sweep: Sweep, features: pd.DataFrame) -> Floats:
    """Shape (problems, features). A word becomes its place among the sweep's, or NaN if the sweep lacks it."""
    columns = []
    for name, known in sweep.features.items():
        if known.dtype.kind == "f":
            columns.append(features[name].to_numpy(float))
        else:
            codes = pd.Index(known.dropna().unique()).get_indexer(pd.Index(features[name]))
            columns.append(np.where(codes < 0, np.nan, codes))
    return np.column_stack(columns)


@dataclass(frozen=True, eq=False)
class HeldOutPicks:
    """For each problem, the candidate picked while it was held out, and its fold's baselines."""

    sweep: Sweep
    picked: Ints
    default: Ints
    fixed: Ints | None = None  # the best single candidate, where there is an objective other than time, or a limit

    @cached_property
    def score(self) -> PickScore:
        """The picks in the table's own units: savings of the total, and who broke the limit."""
        sweep = self.sweep
        fixed = self.default if self.fixed is None else self.fixed
        cost, time = np.exp(sweep.log_cost), np.exp(sweep.log_time)
        return PickScore(cost, time, self.default, self.picked, fixed, sweep.max_slowdown, np.isfinite(sweep.values))

    @property
    def oracle(self) -> Ints:
        """Each problem's best candidate that ran, and kept the limit."""
        return self.score.oracle

    def gains(self, choice: Ints) -> Floats:
        """Each problem's log speedup over the default."""
        return taken(self.sweep.log_cost, self.default) - taken(self.sweep.log_cost, choice)

    @cached_property
    def speedups(self) -> Floats:
        return np.exp(self.gains(self.picked))

    @property
    def speedup(self) -> float:
        """The geometric mean over problems."""
        return float(np.exp(self.gains(self.picked).mean()))

    @property
    def oracle_speedup(self) -> float:
        return float(np.exp(self.gains(self.oracle).mean()))

    @property
    def has_room(self) -> bool:
        """Whether any selector could gain something worth having."""
        if self.sweep.saves:
            return self.score.outcome(self.oracle).saving_pct >= 100 * LEAST_GAIN
        return bool(np.log(self.oracle_speedup) >= LEAST_GAIN)

    @property
    def reached(self) -> float | None:
        """The share of the oracle's gain: negative for a slowdown, and None if there is nothing to gain."""
        if self.oracle_speedup <= 1 + 1e-9:
            return None
        return (self.speedup - 1) / (self.oracle_speedup - 1)

    @property
    def switched(self) -> float:
        """The share of problems that left the default."""
        return float((self.picked != self.default).mean())

    @cached_property
    def contest(self) -> Contest:
        """The picks against the default, in the headline's measure: the total that is saved, or else the speedup."""
        if self.sweep.saves:
            return self._against_default(TotalCost())
        return self._in_logs

    @property
    def interval(self) -> tuple[float, float]:
        """The 90% interval of `speedup`."""
        test = self._in_logs.test
        return float(np.exp(-test.high)), float(np.exp(-test.low))

    @cached_property
    def _in_logs(self) -> Contest:
        return self._against_default(LogCost())

    def _against_default(self, loss: Loss) -> Contest:
        task = replace(tuning_task(self.sweep), loss=loss, groups=self.sweep.family_codes % MOST_UNITS)
        ours, default = (HeldOut.of_all(task, choice.astype(float)) for choice in (self.picked, self.default))
        return contests(ours, {DEFAULT: default})[0]
