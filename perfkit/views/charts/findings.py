"""The evidence chart of each check. Pages and the report draw the same ones."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from perfkit.diagnostics.checks import Finding
from perfkit.diagnostics.checks.finding import MOST_APPS, Bars, Dots, Plot, RunValues, ShareGrid
from perfkit.diagnostics.effects import Effect
from perfkit.diagnostics.learning_curve import LearningCurve
from perfkit.runs import Runs
from perfkit.views.charts.basic import bars, curve, dots, grid, intervals
from perfkit.views.charts.runs import ERROR, by_application
from perfkit.views.charts.theme import Chart

HIGHEST_ERROR_PCT = 10_000  # a net that was trained on two applications can miss by twenty powers of ten


def evidence_chart(finding: Finding, runs: Runs) -> tuple[str, Chart] | None:
    """A title and a chart, if the finding has something to draw."""
    plot = finding.plot
    if plot is None:
        return None
    if isinstance(plot, Dots) and len(plot.labels) > MOST_APPS:
        plot = _first_rows(plot)
    return plot.title, _draw(plot, runs)


def _first_rows(plot: Dots) -> Dots:
    title = f"{plot.title} (the first {MOST_APPS} of {len(plot.labels):,})"
    series = {name: values[:MOST_APPS] for name, values in plot.series.items()}
    return replace(plot, title=title, labels=plot.labels[:MOST_APPS], series=series)


def _draw(plot: Plot, runs: Runs) -> Chart:
    match plot:
        case RunValues():
            return by_application(runs, plot.values, plot.axis)
        case Bars():
            return bars(
                plot.labels, plot.values, plot.axis, highlight=plot.highlight, suffix="%" if plot.is_percent else ""
            )
        case Dots():
            return dots(plot.labels, plot.series, plot.axis, marker=plot.marker)
        case ShareGrid():
            return grid(plot.shares, plot.legend)


def learning_curve(growth: LearningCurve) -> Chart:
    errors = [min(error, HIGHEST_ERROR_PCT) for error in growth.curve.values()]
    axis = f"{ERROR}, cut off at {HIGHEST_ERROR_PCT:,}" if max(errors) == HIGHEST_ERROR_PCT else ERROR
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
