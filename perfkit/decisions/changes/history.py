"""Each application's time over three or more versions or dates, and where it stepped."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from perfkit.arrays import Floats
from perfkit.decisions.changes import ratios
from perfkit.decisions.changes.sides import is_chronological, levels_of, tied_settings
from perfkit.runs.measured import MeasuredRuns, configuration_numbers

FEWEST_LEVELS = 3
FEWEST_FOR_SCATTER = 6  # levels, for their own scatter to stand in for repeats
SPIKE = 4  # standard deviations
ROUNDS = 8  # of taking out the configurations' and the levels' means in turn. One is enough if no run is missing
MAD_TO_SD = 1.4826


@dataclass(frozen=True, eq=False)
class History:
    column: str
    quantity: str
    levels: list[str]  # in order
    points: pd.DataFrame  # app, level and ratio: to the application's first level, at the same configurations
    steps: pd.DataFrame  # app, level (the first after the step) and ratio (of the stretch after to that before)


def history_of(runs: MeasuredRuns, column: str, quantity: str) -> History | None:
    """None unless some application was run in the same way at three versions or dates."""
    if not is_chronological(runs, column):
        return None
    levels = levels_of(runs, column)
    if len(levels.categories) < FEWEST_LEVELS:
        return None
    codes = np.asarray(levels.codes, np.intp)
    settings = runs.settings.drop(columns=[column, *tied_settings(runs, column, codes)], errors="ignore")
    values = runs.outcomes[quantity].to_numpy(float)
    frame = pd.DataFrame(
        {
            "app": pd.factorize(runs.apps)[0],
            "level": codes,
            "configuration": configuration_numbers(runs.apps, settings),
            "log": np.log(values),
            "rounding": (ratios.rounding_step(values) / values) ** 2 / 12,
        }
    )[codes >= 0].dropna()
    frame = frame[frame.groupby("configuration")["level"].transform("nunique") > 1]
    frame = frame[frame.groupby("app")["level"].transform("nunique") >= FEWEST_LEVELS]
    if frame.empty:
        return None

    points = _level_means(frame)
    splits = len(points) - points["app"].nunique()
    steps = []
    for _, own in points.groupby("app"):
        for place, shift in _steps(own, ratios.FALSE_DISCOVERIES / splits):
            steps.append(
                (runs.app_names[own["app"].iloc[0]], levels.categories[own["level"].iloc[place]], np.exp(shift))
            )
    shown = {
        "app": np.array(runs.app_names, object)[points["app"]],
        "level": levels.categories[points["level"].to_numpy()],
        "ratio": np.exp(points["mean"] - points.groupby("app")["mean"].transform("first")),
    }
    found = pd.DataFrame(steps, columns=["app", "level", "ratio"]).sort_values("ratio", ascending=False)
    return History(column, quantity, list(levels.categories), pd.DataFrame(shown), found)


def _level_means(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each application and level: its runs, and their mean with the configurations' own sizes taken out.

    The variance of one run, its freedom and the variance from rounding are those of the application.
    """
    point = frame.groupby(["app", "level"]).ngroup().to_numpy()
    configuration = pd.factorize(frame["configuration"])[0]
    logs, means = frame["log"].to_numpy(), np.zeros(point.max() + 1)
    for _ in range(ROUNDS):
        relative = logs - (np.bincount(configuration, logs - means[point]) / np.bincount(configuration))[configuration]
        means = np.bincount(point, relative) / np.bincount(point)
    apps = frame.assign(square=(relative - means[point]) ** 2).groupby("app")
    freedom = (apps.size() - apps["level"].nunique() - apps["configuration"].nunique() + 1).clip(lower=0)
    variance = (apps["square"].sum() / freedom).clip(lower=ratios.LEAST_VARIANCE)
    noise = pd.DataFrame({"rounding": apps["rounding"].mean().clip(lower=ratios.LEAST_VARIANCE)})
    noise["variance"], noise["freedom"] = ratios.shrunk(np.asarray(variance, float), np.asarray(freedom, float))
    points = frame.groupby(["app", "level"]).size().rename("runs").reset_index()
    return points.assign(mean=means).join(noise, on="app")


def _steps(points: pd.DataFrame, limit: float) -> list[tuple[int, float]]:
    """One application's steps, as (the place of the first point after it, its size). `limit` is the largest p-value."""
    means, runs = points["mean"].to_numpy(), points["runs"].to_numpy()
    variance, freedom = points["variance"].to_numpy() / runs, float(points["freedom"].iloc[0])
    if len(means) >= FEWEST_FOR_SCATTER:  # days differ more than one day's repeats do
        changes = np.abs(np.diff(means))
        usual = changes[changes <= SPIKE * MAD_TO_SD * np.median(changes)]
        scatter = np.mean(usual**2) / 2
        if not scatter <= np.median(variance):
            variance, freedom = np.full(len(means), scatter), 2 * len(usual) / 3
    if np.isnan(freedom):
        return []
    variance = np.maximum(variance, points["rounding"].to_numpy())
    # A single run that stands out from both of its neighbours is a bad run, and no step.
    padded = np.pad(means, 1, "edge")
    middle = np.median([padded[:-2], means, padded[2:]], axis=0)
    means = np.where((runs == 1) & (np.abs(means - middle) > SPIKE * np.sqrt(variance)), middle, means)

    edges = [0, *_splits(means, 1 / variance, runs, -special.stdtrit(freedom, limit / 2)), len(means)]
    stretches = np.add.reduceat(means / variance, edges[:-1]) / np.add.reduceat(1 / variance, edges[:-1])
    found = zip(edges[1:-1], np.diff(stretches).tolist(), strict=True)
    return [(place, shift) for place, shift in found if abs(shift) >= ratios.SMALLEST_CHANGE]


def _splits(means: Floats, weights: Floats, runs: Floats, critical: float) -> list[int]:
    """Where to cut a series: at its clearest step, if that is `critical` standard errors, and then in both halves."""
    cuts, stretches = [], [(0, len(means))]
    while stretches:
        start, end = stretches.pop()
        if end - start < 2:
            continue
        weight, total, made = (np.cumsum(values[start:end]) for values in (weights, means * weights, runs))
        left, right = weight[:-1], weight[-1] - weight[:-1]
        size = np.abs((total[-1] - total[:-1]) / right - total[:-1] / left)
        clearness = (size - ratios.DRIFT) / np.sqrt(1 / left + 1 / right)
        clearness[(made[:-1] < 2) | (made[-1] - made[:-1] < 2)] = 0
        if clearness.max() > critical:
            cut = start + int(clearness.argmax()) + 1
            cuts.append(cut)
            stretches += [(start, cut), (cut, end)]
    return sorted(cuts)
