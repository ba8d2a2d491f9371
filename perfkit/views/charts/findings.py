"""Charts of the learning curve, and of what each setting changes."""

from collections.abc import Sequence

import pandas as pd

from perfkit.diagnostics.checks.finding import MOST_APPS
from perfkit.diagnostics.effects import Effect
from perfkit.diagnostics.learning_curve import LearningCurve
from perfkit.results import ERROR_AXIS
from perfkit.views.charts.basic import curve, intervals
from perfkit.views.charts.theme import Chart

HIGHEST_ERROR_PCT = 10_000  # a net that was trained on two applications can miss by twenty powers of ten


def learning_curve(growth: LearningCurve) -> Chart:
    errors = [min(error, HIGHEST_ERROR_PCT) for error in growth.curve.values()]
    axis = f"{ERROR_AXIS}, cut off at {HIGHEST_ERROR_PCT:,}" if max(errors) == HIGHEST_ERROR_PCT else ERROR_AXIS
    return curve(list(growth.curve), errors, "training applications", axis)


def effect_intervals(effects: Sequence[Effect]) -> Chart:
    frame = pd.DataFrame(
        [(e.switch.title, e.test.change, e.test.low, e.test.high, e.label) for e in effects],
        columns=["label", "value", "low", "high", "series"],
    )
    apps = effects[0].on.runs.app_names
    each = pd.concat(
        pd.DataFrame({"label": e.switch.title, "app": apps, "value": e.on.per_app - e.off.per_app}).head(2 * MOST_APPS)
        for e in effects
    )
    return intervals(frame, each, "change in error (points); each tick is an application")
