"""Charts of a saved model and its predictions."""

import altair as alt
import numpy as np
import pandas as pd

from perfkit.decisions.predict import Predictions
from perfkit.decisions.predict.card import Card
from perfkit.results import ERROR_AXIS
from perfkit.views.charts.basic import bars
from perfkit.views.charts.theme import BLUE, ORANGE, Chart, finish, number_axis, rows_axis, rows_height, series_colours

MOST_RUNS = 16
MOST_APPS = 30
PREDICTED, MEASURED = "predicted", "measured"


def held_out_errors(card: Card) -> Chart:
    """A chart of each training application's held-out error, the worst first."""
    apps = sorted(card.held_out, key=lambda app: -app.error_pct)[:MOST_APPS]
    errors = [app.error_pct for app in apps]
    return bars([app.app for app in apps], errors, ERROR_AXIS, suffix="%")


def shown_runs(result: Predictions) -> pd.DataFrame:
    """The predicted runs; of many, some that are evenly spaced from the lowest prediction to the highest."""
    frame = result.frame[result.frame[PREDICTED].notna()]
    if len(frame) <= MOST_RUNS:
        return frame
    places = np.linspace(0, len(frame) - 1, MOST_RUNS).round().astype(int)
    return frame.sort_values(PREDICTED, kind="stable").iloc[places]


def predicted_runs(result: Predictions) -> Chart:
    """A row for each run: its interval, its prediction and, if there is one, its measurement."""
    frame = shown_runs(result)
    labels = _labels(frame, result.configuration.loc[frame.index])
    frame = frame[[PREDICTED, "low", "high", MEASURED, "warning"]].assign(label=labels)
    names = {PREDICTED: f"predicted, with its {result.coverage}% interval", MEASURED: MEASURED}
    names = {column: name for column, name in names.items() if frame[column].notna().any()}
    points = pd.concat(frame.assign(series=name, value=frame[column]) for column, name in names.items())

    ends = pd.concat([frame["low"], frame["high"], frame[MEASURED].dropna()])
    axis = number_axis(ends, result.card.target.axis, zero=False, log=bool(ends.max() > 5 * ends.min()))
    rows = rows_axis(labels)
    numbers = [alt.Tooltip(f"{field}:Q", format=",.4~r") for field in ("low", "high", *names)]
    tooltip = [alt.Tooltip("label:N", title="run"), *numbers, alt.Tooltip("warning:N")]
    intervals = (
        alt.Chart(frame)
        .mark_rule(color=BLUE, opacity=0.42, strokeWidth=11)
        .encode(alt.X("low:Q", **axis), rows, x2="high:Q", tooltip=tooltip)
    )
    series = list(names.values())
    shape = alt.Shape(
        "series:N", title=None, scale=alt.Scale(domain=series, range=["circle", "diamond"][: len(series)])
    )
    marks = (
        alt.Chart(points.dropna(subset="value"))
        .mark_point(filled=True, opacity=1, size=130)
        .encode(alt.X("value:Q", **axis), rows, series_colours(series, (BLUE, ORANGE)), shape)
        .encode(tooltip=tooltip)
    )
    return finish(alt.layer(intervals, marks), rows_height(len(frame)))


def _labels(frame: pd.DataFrame, configuration: pd.DataFrame) -> list[str]:
    """The application and what sets the run apart, with its place in the table where that is not enough."""
    differs = [name for name in configuration if configuration[name].nunique() > 1][:2]
    labels = []
    for row in frame.index:
        values = {name: configuration[name][row] for name in differs}
        settings = [f"{name} {value:g}" if isinstance(value, float) else str(value) for name, value in values.items()]
        labels.append(" · ".join(filter(None, [frame["app"][row], *settings])))
    if all(labels) and len(set(labels)) == len(labels):
        return labels
    return [f"{label} · run {row + 1}".removeprefix(" · ") for label, row in zip(labels, frame.index, strict=True)]
