"""Shift an application's predictions by how far off they were on its measured runs, and rehearse what that gains.

A run's repeats would flatter the gain, so what counts as one measured run is one configuration. Only in a table
without configuration columns does every run count.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask, Names
from perfkit.engine.intervals import WILDEST, half_widths, is_possible
from perfkit.engine.paired import paired_by_group
from perfkit.engine.score import Score, baselines
from perfkit.engine.task import FEWEST_APPS
from perfkit.wording import count, error_change, percent

GIVEN = (1, 2, 3, 5)  # the numbers of measured runs that are rehearsed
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
    beats_baseline: bool  # by a paired test over applications
    half_widths: tuple[float, ...]

    def __post_init__(self) -> None:
        if self.given < 1 or not is_possible(self.half_widths):
            raise ValueError("its calibrated intervals are impossible")

    @property
    def sentence(self) -> str:
        if self.beats_baseline:
            ending = "so the model adds something"
        elif self.error_pct < self.baseline_error_pct:
            ending = "and the model's lead could be luck"
        else:
            ending = "so the model adds nothing to it"
        return (
            f"On held-out applications, calibrating on {count(self.given, 'run')} "
            f"{error_change(self.uncalibrated_error_pct, self.error_pct)}. Calibrated alike, {self.baseline} is "
            f"{percent(self.baseline_error_pct)} off, {ending}."
        )


def rehearse(score: Score) -> tuple[Calibration, ...]:
    """One for each number in GIVEN that leaves enough applications with something to predict."""
    runs, known = score.runs, baselines(score.runs)
    predicted = {"model": score.predicted, CONSTANT: known.median.predicted}
    if known.configuration:
        predicted[TYPICAL_CURVE] = known.configuration.predicted
    # Logs of predicted over measured, in the user's quantity.
    misses = pd.DataFrame({name: runs.target.sign * (logs - runs.y) for name, logs in predicted.items()})
    setups = setups_of(runs.x, runs.is_config)
    found = (_rehearse(given, misses, setups, runs.app_codes, runs.group_of_app) for given in GIVEN)
    return tuple(calibration for calibration in found if calibration)


def setups_of(x: Floats, is_config: Mask) -> Ints:
    """A number that is equal for runs that count as one."""
    if not is_config.any():
        return np.arange(len(x))
    return np.unique(np.nan_to_num(x[:, is_config], nan=np.inf), axis=0, return_inverse=True)[1]


def _rehearse(given: int, misses: pd.DataFrame, setups: Ints, apps: Ints, group_of_app: Ints) -> Calibration | None:
    random, values = np.random.default_rng(0), misses.to_numpy()
    scored, shifted = [], []
    for app in range(len(group_of_app)):
        rows = np.flatnonzero(apps == app)
        if len(np.unique(setups[rows])) <= given:
            continue
        for _ in range(DRAWS):
            shuffled = random.permutation(rows)
            first_of_each = np.sort(np.unique(setups[shuffled], return_index=True)[1])
            measured = shuffled[first_of_each[:given]]
            others = rows[~np.isin(setups[rows], setups[measured])]
            scored.append(others)
            shifted.append(values[others] - values[measured].mean(axis=0))
    if len({group_of_app[apps[rows[0]]] for rows in scored}) < FEWEST_APPS:
        return None
    rows = np.concatenate(scored)
    after = pd.DataFrame(np.vstack(shifted), columns=misses.columns).assign(uncalibrated=values[rows, 0])
    after = after.clip(-WILDEST, WILDEST)
    per_app = (100 * (10**after - 1).abs()).groupby(apps[rows]).mean()
    errors = per_app.mean()
    baseline = str(errors.drop(["model", "uncalibrated"]).idxmin())
    test = paired_by_group(per_app["model"].to_numpy(), per_app[baseline].to_numpy(), group_of_app[per_app.index])
    return Calibration(
        given=given,
        error_pct=float(errors["model"]),
        uncalibrated_error_pct=float(errors["uncalibrated"]),
        baseline=baseline,
        baseline_error_pct=float(errors[baseline]),
        beats_baseline=test.label == "helps",
        half_widths=half_widths(after["model"].to_numpy(), group_of_app[apps[rows]]),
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
