"""Charts of training: curves over iterations, histograms of the weights, and what monitors cost."""

from collections.abc import Sequence
from typing import Literal

import altair as alt
import numpy as np
import pandas as pd

from perfkit.diagnostics.lab.solvers import SolverComparison
from perfkit.diagnostics.lab.timing import MONITORS, NONE, PARAMETERS, Overhead, StepTimes
from perfkit.diagnostics.lab.watch import Watched
from perfkit.views.charts.theme import (
    BLUE,
    GREY,
    MARKER_LINE,
    ORANGE,
    PALETTE,
    Chart,
    finish,
    number_axis,
    rows_axis,
    rows_height,
    series_colours,
)

POINTS = 150
COLOURS = (*PALETTE[:6], PALETTE[7], PALETTE[6])  # the two yellows are hard to tell apart as lines
# Adam's variants often draw the same curve. Different dashes let each show through the others.
DASHES = ([1, 0], [1, 0], [1, 0], [9, 7], [1, 0], [2, 6], [1, 0])


def _lines(
    frame: pd.DataFrame, names: Sequence[str], x_title: str, title: str, *, log_x: bool, dashed: bool = False
) -> alt.Chart:
    """`frame` has series, x and value."""
    frame = frame[frame["value"].between(1e-300, 1e300)]
    values = frame["value"] if len(frame) else pd.Series([1.0])
    across = number_axis(frame["x"] if len(frame) else values, x_title, log=log_x)
    side: Literal["right", "top"] = "right" if len(names) > 3 else "top"
    line = alt.Chart(frame).mark_line(strokeWidth=3)
    chart: alt.Chart = line.encode(
        alt.X("x:Q", **across),
        alt.Y("value:Q", **number_axis(values, title, log=values.max() > 4 * values.min(), zero=False)),
        series_colours(names, COLOURS).legend(symbolType="stroke", symbolStrokeWidth=4, symbolSize=400, orient=side),
        tooltip=["series:N", alt.Tooltip("x:Q", title=x_title), alt.Tooltip("value:Q", title=title, format=".3~g")],
    )
    if dashed:
        dashes = [DASHES[index % len(DASHES)] for index in range(len(names))]
        scale = alt.Scale(domain=list(names), range=dashes)
        chart = chart.encode(strokeDash=alt.StrokeDash("series:N", scale=scale, legend=None))
    return chart


def _rule(channel: str, value: float, text: str) -> alt.LayerChart:
    """A labelled line across the chart, at a value of `x` or of `value`."""
    base = alt.Chart(pd.DataFrame({channel: [value], "text": [text]}))
    if channel == "x":
        base = base.encode(x="x:Q")
        label = base.mark_text(color=GREY, fontSize=14, align="center", dy=-9).encode(text="text:N", y=alt.value(0))
    else:
        base = base.encode(y="value:Q")
        label = base.mark_text(color=GREY, fontSize=14, align="right", dy=-9).encode(
            text="text:N", x=alt.value("width")
        )
    return alt.LayerChart(layer=[base.mark_rule(**MARKER_LINE), label])


def loss_curves(comparison: SolverComparison) -> Chart:
    frame = comparison.curves().rename(columns={"solver": "series", "iteration": "x", "loss": "value"})
    lines = _lines(frame, list(comparison.solvers), "iteration", "best loss so far", log_x=True, dashed=True)
    if comparison.common_loss:
        common = [_rule("value", comparison.common_loss, "common loss")]
    else:
        common = []
    return finish(alt.layer(lines, *common), 220)


def step_times(growths: Sequence[StepTimes]) -> Chart:
    rows = [(g.solver, size, ms) for g in growths for size, ms in zip(PARAMETERS, g.step_ms, strict=True)]
    frame, names = pd.DataFrame(rows, columns=["series", "x", "value"]), [growth.solver for growth in growths]
    return finish(_lines(frame, names, "parameters", "ms per step", log_x=True, dashed=True), 250)


def _logged(watched: Watched, columns: dict[str, str], title: str) -> alt.Chart:
    """Some columns of the log. A long one is thinned, with more points early on, where it changes fastest."""
    log = watched.record.log
    if len(log) > POINTS:
        rows = np.r_[np.geomspace(1, len(log), POINTS // 3), np.linspace(1, len(log), 2 * POINTS // 3), watched.kept_at]
        log = log.iloc[np.unique(rows.round().astype(int)) - 1]
    frame = log.rename(columns=columns | {"iteration": "x"}).melt("x", list(columns.values()), "series")
    return _lines(frame, list(columns.values()), "iteration", title, log_x=False)


def training_losses(watched: Watched) -> Chart:
    names = {"training": "training", "validation": "validation", "averaged": "validation, moving average of weights"}
    kept = _rule("x", watched.kept_at, "early stopping")
    return finish(alt.layer(_logged(watched, names, "loss"), kept), 230)


def gradient_norms(watched: Watched) -> Chart:
    return finish(_logged(watched, {"hidden": "hidden layer", "output": "output layer"}, "gradient's length"), 230)


def weight_histograms(watched: Watched) -> Chart:
    """One histogram a row, from the first iteration down to the last, each scaled to its own tallest bar."""
    frame = watched.histograms()
    steps = frame["iteration"].unique().tolist()
    frame["floor"] = frame["iteration"].map({step: len(steps) - 1 - row for row, step in enumerate(steps)})
    frame["top"] = frame["floor"] + 0.88 * frame["share"] / frame.groupby("iteration")["share"].transform("max")
    labels = str([f"{step:,}" for step in reversed(steps)])
    axis = alt.Axis(values=list(range(len(steps))), labelExpr=f"{labels}[datum.value]", labelBaseline="bottom")
    chart = (
        alt.Chart(frame[frame["share"] > 0])
        .mark_rect(color=BLUE)
        .encode(
            alt.X("low:Q", title="weight", scale=alt.Scale(nice=False), axis=alt.Axis(tickCount=7)),
            alt.X2("high:Q"),
            alt.Y("floor:Q", title="iteration", scale=alt.Scale(domain=[0, len(steps)], nice=False), axis=axis),
            alt.Y2("top:Q"),
            tooltip=["iteration:Q", alt.Tooltip("share:Q", title="share of weights", format=".0%")],
        )
    )
    return finish(chart, 260)


def monitor_costs(overhead: Overhead) -> Chart:
    frame = pd.DataFrame(overhead.costs).rename(columns={"name": "label"})
    colour_of = {NONE: GREY} | dict.fromkeys(MONITORS, BLUE)
    frame["colour"] = [colour_of.get(name, ORANGE) for name in frame["label"]]  # orange: several together
    title = f"extra time (%): median and quartiles of {overhead.repeats} repeats"
    base = alt.Chart(frame).encode(rows_axis(frame["label"].tolist()), alt.Color("colour:N", scale=None))
    spread = base.mark_rule(strokeWidth=4, strokeCap="round").encode(x="low:Q", x2="high:Q")
    middle = base.mark_circle(size=170, opacity=1).encode(
        alt.X("percent:Q", title=title, axis=alt.Axis(tickCount=6)), tooltip=[alt.Tooltip("percent:Q", format=".1f")]
    )
    return finish(alt.layer(spread, middle), rows_height(len(frame)))
