"""A campaign at a glance: how full its grid is, and how time, power and energy follow its main setting."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.runs.measured import MeasuredRuns, configuration_numbers
from perfkit.wording import count

BAND = (0.1, 0.9)  # quantiles over the applications


@dataclass(frozen=True, eq=False)
class Response:
    """Each outcome at each level of one setting, over its value at `reference` with everything else the same."""

    setting: str
    reference: object
    ratios: pd.DataFrame  # quantity, level, and over the applications: median, low and high


def extent(runs: MeasuredRuns) -> str:
    """The size of the grid, and its gaps."""
    apps = count(len(runs.app_names), "application")
    configurations = len(np.unique(configuration_numbers(np.full(len(runs.apps), "", object), runs.settings)))
    if configurations == 1:
        return f"{apps}, with no setting that varies."
    cells = configurations * len(runs.app_names)
    gaps = cells - len(np.unique(configuration_numbers(runs.apps, runs.settings)))
    ending = f"{gaps:,} of {cells:,} have no usable run" if gaps else "no gaps"
    return f"{apps} × {count(configurations, 'configuration')}: {ending}."


def response(runs: MeasuredRuns) -> Response | None:
    """To the clock, or else the cores, or else the setting that matters most. None if none was varied on its own."""
    if runs.outcomes.empty:
        return None
    for setting in filter(None, [runs.clock_column, runs.cores_column]):
        if found := _response_to(runs, setting):
            return found
    others = filter(None, (_response_to(runs, setting) for setting in runs.settings.columns))
    return max(others, key=lambda one: one.ratios["high"].max() / one.ratios["low"].min(), default=None)


def _response_to(runs: MeasuredRuns, setting: str) -> Response | None:
    sweep = configuration_numbers(runs.apps, runs.settings.drop(columns=setting))
    points = runs.outcomes.assign(app=runs.apps, sweep=sweep, level=runs.settings[setting])
    medians = points.groupby(["app", "sweep", "level"]).median()
    medians = medians[medians.groupby("sweep").transform("size") > 1]
    if medians.empty:
        return None
    reference = medians.groupby("level").size().iloc[::-1].idxmax()  # the best measured, and of equals the highest
    at_reference = medians.xs(reference, level="level").reindex(medians.reset_index("level").index)
    by_app = (medians / at_reference.to_numpy()).groupby(["app", "level"]).median()
    long = by_app.melt(var_name="quantity", ignore_index=False).dropna().reset_index()
    if long["level"].nunique() < 2:
        return None
    over_apps = long.groupby(["quantity", "level"])["value"]
    ratios = {"median": over_apps.median(), "low": over_apps.quantile(BAND[0]), "high": over_apps.quantile(BAND[1])}
    return Response(setting, reference, pd.DataFrame(ratios).reset_index())
