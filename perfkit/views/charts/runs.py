"""Charts of runs, their scores, and what changes those."""

import math
from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.diagnostics.checks.finding import MOST_APPS
from perfkit.diagnostics.effects import Effect
from perfkit.diagnostics.learning_curve import LearningCurve
from perfkit.engine.score import Score, baselines
from perfkit.engine.task import HeldOut
from perfkit.results import ERROR_AXIS
from perfkit.runs import Runs
from perfkit.views.charts.basic import curve, dots, intervals
from perfkit.views.charts.theme import (
    BLUE,
    GREY,
    GUIDE,
    ORANGE,
    Chart,
    app_colours,
    finish,
    number_axis,
    rows_axis,
    rows_height,
    series_colours,
    thinned,
)

OTHERS = "the other applications"
MOST_RUNS = 60
MEASURED, CONSTANT = "measured", "constant guess"
HIGHEST_ERROR_PCT = 10_000  # a net that was trained on two applications can miss by twenty powers of ten


def by_application(runs: Runs, values: Floats, title: str, *, most: int = MOST_APPS) -> Chart:
    """A dot for each run, on its application's row."""
    frame = pd.DataFrame({"label": runs.apps, "value": values}).dropna()
    order = frame.groupby("label")["value"].median().sort_values(kind="stable").index.tolist()
    order = order[:: max(1, math.ceil(len(order) / most))]  # of too many, an even spread
    frame = frame[frame["label"].isin(order)]
    rising = frame["value"].sort_values().index
    frame = frame[frame.index.isin([*thinned(frame).index, *rising[:1], *rising[-1:]])]  # sentences name the extremes
    chart = (
        alt.Chart(frame)
        .mark_circle(size=120 if len(order) <= 15 else 60, opacity=0.7)
        .encode(
            alt.X("value:Q", **number_axis(frame["value"], title, zero=False)),
            rows_axis(order),
            color=app_colours(runs.all_apps, order),
            tooltip=[alt.Tooltip("label:N", title="application"), alt.Tooltip("value:Q", title=title, format=".4~r")],
        )
    )
    return finish(chart, rows_height(len(order)))


def errors_by_application(series: Mapping[str, HeldOut]) -> Chart:
    """A chart of each application's error in each series, the worst of the first series first."""
    first = next(iter(series.values()))
    order = np.argsort(-first.per_app, kind="stable")[:MOST_APPS]
    names = [first.app_names[index] for index in order]
    return dots(names, {name: errors.per_app[order] for name, errors in series.items()}, ERROR_AXIS)


def beside_baseline(score: Score) -> Chart:
    return errors_by_application({"model": score, "constant guess": baselines(score.runs).median})


def predicted_against_measured(score: Score, *, on_target: bool = False, picked: str | None = None) -> Chart:
    """With `on_target`, eta or cpi itself rather than the runtime or cycles that follow from it.

    The application that is `picked` is drawn in colour, over the others in grey.
    """
    runs = score.runs
    frame = score.predictions()[["app", "measured", "predicted"]].rename(columns={"app": "label"})
    if on_target:
        frame = frame.assign(measured=10**runs.y, predicted=10 ** score.predicted.clip(-30, 30))
    frame, name = thinned(frame), runs.target.words if on_target else runs.target.axis
    both = pd.concat([frame["measured"], frame["predicted"]])
    ends = pd.DataFrame({"measured": [both.min(), both.max()], "predicted": [both.min(), both.max()]})
    x = alt.X("measured:Q", **number_axis(both, f"measured {name}", zero=False))
    y = alt.Y("predicted:Q", **number_axis(both, "predicted", zero=False))
    tooltip = [alt.Tooltip(f"{field}:Q", format=",.4~r") for field in ("measured", "predicted")]
    colours = app_colours(runs.all_apps, runs.app_names, legend=True)
    if picked is not None:
        is_picked = frame["label"] == picked
        frame = frame.assign(shown=np.where(is_picked, picked, OTHERS)).iloc[np.argsort(is_picked, kind="stable")]
        scale = alt.Scale(domain=[picked, OTHERS], range=[BLUE, GREY])
        colours = alt.Color("shown:N", scale=scale, legend=alt.Legend(title=None))
    points = (
        alt.Chart(frame)
        .mark_circle(size=90 if len(frame) < 150 else 40, opacity=0.75)
        .encode(
            x,
            y,
            color=colours,
            tooltip=[alt.Tooltip("label:N", title="application"), *tooltip],
        )
    )
    return finish(
        alt.layer(alt.Chart(ends, name=GUIDE).mark_line(color=GREY, strokeDash=[5, 4]).encode(x, y), points), 240
    )


def hidden_runs(runs: Runs, app: str, guesses: Mapping[str, HeldOut]) -> Chart:
    """Its runs stand in the order of what was measured. `guesses` holds one model's predictions, or none."""
    rows = np.flatnonzero(runs.apps == app)
    rows = rows[np.argsort(runs.measured[rows], kind="stable")]
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, MOST_RUNS).round().astype(int))]
    series = {MEASURED: runs.measured}
    for name, guess in {CONSTANT: baselines(runs).median, **guesses}.items():
        series[name] = runs.measured * (1 + guess.task.percent_off(guess.predicted) / 100)
    places = np.arange(1, len(rows) + 1)
    frame = pd.concat(
        pd.DataFrame({"run": places, "series": name, "value": values[rows]}) for name, values in series.items()
    )
    base = alt.Chart(frame).encode(
        alt.X("run:O", title="its runs, from lowest to highest", axis=alt.Axis(labels=False, ticks=False)),
        alt.Y("value:Q", **number_axis(frame["value"], runs.target.axis)),
        series_colours(list(series), [ORANGE, GREY, BLUE]),
        tooltip=["series:N", alt.Tooltip("value:Q", title=runs.target.axis, format=",.3~r")],
    )
    constant = base.transform_filter(alt.datum.series == CONSTANT).mark_line(strokeDash=[6, 4], strokeWidth=2.5)
    points = base.transform_filter(alt.datum.series != CONSTANT).mark_circle(
        size=150 if len(rows) <= 24 else 60, opacity=0.9
    )
    return finish(alt.layer(constant, points), 230)


def learning_curve(growth: LearningCurve) -> Chart:
    errors = [min(error, HIGHEST_ERROR_PCT) for error in growth.curve.values()]
    if max(errors) == HIGHEST_ERROR_PCT:
        axis = f"{ERROR_AXIS}, cut off at {HIGHEST_ERROR_PCT:,}"
    else:
        axis = ERROR_AXIS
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
