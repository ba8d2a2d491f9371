"""Changes ranked beside their noise, and histories."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import altair as alt
import numpy as np
import pandas as pd

from perfkit.views.charts.theme import (
    BLUE,
    GREY,
    GUIDE,
    MARKER_LINE,
    PALETTE,
    RED,
    Chart,
    finish,
    rows_axis,
    rows_height,
    series_colours,
    thinned,
)

if TYPE_CHECKING:
    from perfkit.decisions.changes.history import History

VERDICTS = {"worse": RED, "better": BLUE, "same": PALETTE[2], "cannot tell": GREY}
SIGNED = "+,.1f"
STEPS, FEW_STEPS = (0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 11), (0.01, 0.1, 0.25, 1, 3, 11, 101)  # ticks of a wide axis
MOST_LABELS = 10  # along a history


def _change_axis(title: str, ratios: "pd.Series[float]") -> dict[str, Any]:
    """Arguments for an axis of ratios that is labelled in per cent. Halving and doubling are equally far from none."""
    low, high = float(ratios.min()), float(ratios.max())
    ticks: dict[str, Any] = {"tickCount": 6}
    is_wide = high > 3 * low
    if is_wide:
        steps = FEW_STEPS if high > 12 * low else STEPS
        ticks = {"values": [step for step in steps if low <= step <= high]}
    scale = alt.Scale(type="log" if is_wide else "linear", domain=[low, high], nice=False, padding=14, clamp=True)
    labels = "datum.value == 1 ? '0' : format(datum.value - 1, '+,.1~%')"
    return {
        "title": title,
        "scale": scale,
        "axis": alt.Axis(labelExpr=labels, labelOverlap="greedy", labelFlush=False, **ticks),
    }


def ranked_changes(apps: pd.DataFrame, each: pd.DataFrame, name: str, margin: float) -> Chart:
    """A dot and its interval for each of `apps`, a tick for each configuration in `each`, and the band of "same"."""
    frame = apps[["app", "ratio", "low", "high"]].rename(columns={"app": "label"})
    frame = frame.assign(series=apps["verdict"].str.replace("_", " "), change=100 * (apps["ratio"] - 1))
    ticks = thinned(each[["app", "ratio"]].rename(columns={"app": "label"}))
    band = pd.DataFrame({"low": [1 - margin], "high": [1 + margin], "ratio": [1.0]})
    # One very wide interval is cut short, or it would squash all the rest.
    points = pd.concat([frame["ratio"], ticks["ratio"], band["low"], band["high"]])
    room = np.sqrt(points.max() / points.min())
    ends = pd.concat([frame["low"], frame["high"]]).clip(points.min() / room, points.max() * room)
    axis = _change_axis(f"change in {name}, with its 95% interval", pd.concat([points, ends]))
    x, low, y = alt.X("ratio:Q", **axis), alt.X("low:Q", **axis), rows_axis(frame["label"].tolist())
    present = [verdict for verdict in VERDICTS if verdict in set(frame["series"])]
    base = alt.Chart(frame).encode(y, series_colours(present, [VERDICTS[verdict] for verdict in present]))
    tooltip = [alt.Tooltip("label:N", title="application"), alt.Tooltip("change:Q", title="change (%)", format=SIGNED)]
    layers = [
        alt.Chart(band, name=GUIDE).mark_rect(color=GREY, opacity=0.16).encode(low, x2="high:Q"),
        alt.Chart(band).mark_rule(**MARKER_LINE).encode(x),
        alt.Chart(ticks).mark_tick(color=GREY, opacity=0.5, thickness=1.5, size=12).encode(x, y),
        base.mark_rule(strokeWidth=4, strokeCap="round").encode(low, x2="high:Q"),
        base.mark_circle(size=110, opacity=1).encode(x, tooltip=tooltip),
    ]
    return finish(alt.layer(*layers), max(rows_height(len(frame)), 70))


def history(found: "History", apps: Sequence[str], name: str) -> Chart:
    """A line for each of these applications, with a ring at each step."""
    frame = found.points[found.points["app"].isin(apps)].rename(columns={"app": "series"})
    frame = frame.assign(change=100 * (frame["ratio"] - 1))
    steps = frame.merge(found.steps[["app", "level"]].rename(columns={"app": "series"}))
    labelled = found.levels[:: 1 + (len(found.levels) - 1) // MOST_LABELS]
    angle = -35 if sum(map(len, labelled)) > 45 else 0
    x = alt.X(
        "level:N",
        title=found.column.replace("_", " "),
        scale=alt.Scale(domain=found.levels),
        axis=alt.Axis(values=labelled, labelAngle=angle),
    )
    y = alt.Y(
        "ratio:Q", **_change_axis(f"{name}, against the first", pd.concat([frame["ratio"], pd.Series([0.98, 1.02])]))
    )
    tooltip = [
        alt.Tooltip("series:N", title="application"),
        alt.Tooltip("level:N", title="at"),
        alt.Tooltip("change:Q", title="change (%)", format=SIGNED),
    ]
    layers = [
        alt.Chart(frame).mark_line(strokeWidth=2.5),
        alt.Chart(frame if len(found.levels) <= 30 else steps).mark_circle(size=45, opacity=1),
        alt.Chart(steps).mark_point(size=300, strokeWidth=2.5, opacity=1),
    ]
    return finish(alt.layer(*(layer.encode(x, y, series_colours(apps), tooltip=tooltip) for layer in layers)), 300)
