"""Shift an application's predictions by how far off they were on its measured runs, and score what that gains.

A run's repeats would flatter the gain, so what counts as one measured run is one configuration. Only in a table
without configuration columns does every run count.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask, Names
from perfkit.engine.intervals import is_possible
from perfkit.engine.score import BY_CONFIGURATION, MEDIAN, Score, baselines
from perfkit.engine.task import FEWEST_APPS, HeldOut, Task
from perfkit.engine.verdict import contests, decide
from perfkit.wording import count, error_change, percent

GIVEN = (1, 2, 3, 5)  # the numbers of measured runs that are scored
DRAWS = 8  # of those runs, for each application
CONSTANT, TYPICAL_CURVE = "a constant", "the typical curve"


@dataclass(frozen=True)
class Calibration:
    """Held-out errors on an application's other runs, when `given` of them were measured. A model file holds these."""

    given: int
    error_pct: float
    uncalibrated_error_pct: float
    baseline: str  # the better of CONSTANT and TYPICAL_CURVE, when shifted by the same runs
    baseline_error_pct: float
    beats_baseline: bool  # by the rule of every verdict, against both
    half_widths: tuple[float, ...]

    def __post_init__(self) -> None:
        if self.given < 1 or not is_possible(self.half_widths):
            raise ValueError("its calibrated intervals are impossible")

    @property
    def sentence(self) -> str:
        if self.beats_baseline:
            ending = "so the model adds something"
        elif self.error_pct < self.baseline_error_pct:
            ending = "and the model's lead is small or could be luck"
        else:
            ending = "so the model adds nothing to it"
        return (
            f"On held-out applications, calibrating on {count(self.given, 'run')} "
            f"{error_change(self.uncalibrated_error_pct, self.error_pct)}. Calibrated alike, {self.baseline} is "
            f"{percent(self.baseline_error_pct)} off, {ending}."
        )


def score_calibrations(score: Score) -> tuple[Calibration, ...]:
    """One for each number in GIVEN that leaves enough groups with something to predict."""
    setups = setups_of(score.runs.x, score.runs.is_config)
    found = (_score_calibration(score, setups, given) for given in GIVEN)
    return tuple(calibration for calibration in found if calibration)


def setups_of(x: Floats, is_config: Mask) -> Ints:
    """A number that is equal for runs that count as one."""
    if not is_config.any():
        return np.arange(len(x))
    return np.unique(np.nan_to_num(x[:, is_config], nan=np.inf), axis=0, return_inverse=True)[1]


def _draws(task: Task, setups: Ints, given: int) -> list[tuple[Ints, Ints]]:
    """Pairs of rows, DRAWS for each application: `given` runs taken as measured, and its runs at other setups."""
    random, draws = np.random.default_rng(0), []
    for app in range(len(task.app_names)):
        rows = np.flatnonzero(task.apps == app)
        if len(np.unique(setups[rows])) <= given:
            continue
        for _ in range(DRAWS):
            shuffled = random.permutation(rows)
            first_of_each = np.sort(np.unique(setups[shuffled], return_index=True)[1])
            measured = shuffled[first_of_each[:given]]
            draws.append((measured, rows[~np.isin(setups[rows], setups[measured])]))
    return draws


def _score_calibration(score: Score, setups: Ints, given: int) -> Calibration | None:
    """The score's held-out predictions and its baselines', all shifted by the same runs. Nothing is fitted again."""
    whole, known = score.task, baselines(score.runs)
    draws = _draws(whole, setups, given)
    if len({whole.groups[measured[0]] for measured, _ in draws}) < FEWEST_APPS:
        return None
    rows = np.concatenate([others for _, others in draws])
    task = replace(
        whole,
        x=np.empty((len(rows), 0)),
        is_config=np.empty(0, bool),
        y=whole.y[rows],
        apps=whole.apps[rows],
        groups=whole.groups[rows],
        baselines=(replace(MEDIAN, phrase=CONSTANT), replace(BY_CONFIGURATION, phrase=TYPICAL_CURVE, decides=True)),
    )

    def shifted(held_out: HeldOut) -> HeldOut:
        misses = held_out.predicted - whole.y
        pieces = [held_out.predicted[others] - misses[measured].mean() for measured, others in draws]
        return HeldOut.of_all(task, np.concatenate(pieces))

    model = shifted(score)
    rivals = {one.name: shifted(known.by_name[one.name]) for one in task.baselines if one.name in known.by_name}
    results = contests(model, rivals)
    best = min(results, key=lambda contest: contest.baseline_pct)
    return Calibration(
        given=given,
        error_pct=model.error_pct,
        uncalibrated_error_pct=HeldOut.of_all(task, score.predicted[rows]).error_pct,
        baseline=best.phrase,
        baseline_error_pct=best.baseline_pct,
        beats_baseline=decide(results) == "better",
        half_widths=model.half_widths(),
    )


def shifts(misses: Floats, apps: Names, setups: Ints) -> tuple[Floats, Ints]:
    """For each new run, its application's mean miss, and the number of measured runs behind that.

    `misses` is NaN where a run was not measured. A measured run is shifted by the others only, so that its own error
    still tests the model.
    """
    frame = pd.DataFrame({"app": apps, "setup": setups, "miss": misses})
    of_setup = frame.groupby(["app", "setup"])["miss"].transform("mean")
    once = of_setup.mask(frame.duplicated(["app", "setup"])).groupby(frame["app"])
    is_measured = np.isfinite(misses)
    total = once.transform("sum").to_numpy() - np.where(is_measured, of_setup, 0)
    given = once.transform("count").to_numpy() - is_measured
    return np.where(given > 0, total / np.maximum(given, 1), 0), given


def calibrations_table(calibrations: tuple[Calibration, ...]) -> pd.DataFrame:
    rows = [
        (one.given, one.uncalibrated_error_pct, one.error_pct, one.baseline_error_pct, one.baseline)
        for one in calibrations
    ]
    columns = ["measured runs", "uncalibrated (%)", "calibrated (%)", "baseline, calibrated alike (%)", "baseline"]
    return pd.DataFrame(rows, columns=columns)
