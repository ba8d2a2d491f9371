"""One application's measured curves, and its counters among the others'."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from perfkit.decisions.applications import Portrait
from perfkit.decisions.applications.scaling import Slice, level
from perfkit.views.charts.theme import BLUE, GREY, MOST_MARKS, Chart, finish, number_axis, rows_axis, series_colours

MOST_COUNTERS = 9
WIDEST_RATIO = 100  # further from the median than this is drawn at the edge, as zero is
MOST_TICKS = 8
CURVE_HEIGHT = 320
LOG_SPAN = 4  # on a linear scale, the slowest line would squash the others


def setting_axis(values: "pd.Series[Any]", title: str) -> alt.X:
    """For the field "x". Levels that double, as core counts do, are evenly spaced."""
    if values.dtype.kind not in "fi":
        return alt.X("x:N", title=title, sort=None, axis=alt.Axis(labelAngle=0 if values.nunique() <= 4 else -35))
    levels = sorted(values.unique().tolist())
    doubles = levels[0] > 0 and levels[-1] >= 8 * levels[0] and values.drop_duplicates().median() < 0.4 * levels[-1]
    scale = alt.Scale(type="log" if doubles else "linear", zero=False, nice=False, padding=18)
    ticks: dict[str, Any] = {"values": levels} if len(levels) <= MOST_TICKS else {"tickCount": 5}
    return alt.X("x:Q", title=title, scale=scale, axis=alt.Axis(format="~r", labelOverlap=True, grid=False, **ticks))


def value_axis(values: "pd.Series[float]", title: str) -> dict[str, Any]:
    return number_axis(values, title, zero=False, log=bool(values.max() > LOG_SPAN * values.min()))


def measured_curves(curves: Slice, quantity: str, title: str) -> Chart:
    """Across the slice's first setting, with a line for each level of its second. The lowest point is ringed."""
    across, *second = curves.settings.columns
    frame = pd.DataFrame({"x": curves.settings[across], "value": curves.outcomes[quantity], "series": ""})
    colour: Any = alt.value(BLUE)
    if second:
        lines = curves.settings[second[0]]
        frame["series"] = lines.map(level)
        names: Sequence[str] = [level(value) for value in sorted(lines.unique().tolist())]
        colour = series_colours(names).legend(title=second[0], titleOrient="left", titleFontWeight="normal")
    frame = frame.dropna()
    position = (setting_axis(frame["x"], across), alt.Y("value:Q", **value_axis(frame["value"], title)))
    tooltip = [alt.Tooltip("x:N", title=across), alt.Tooltip("value:Q", title=title, format=",.3~r")]
    base = alt.Chart(frame).encode(*position, color=colour)
    layers = [base.mark_circle(size=80 if len(frame) <= 40 else 35, opacity=1).encode(tooltip=tooltip)]
    if frame["x"].dtype.kind == "f":
        layers.append(base.mark_line(strokeWidth=2.5))
    lowest = alt.Chart(frame.nsmallest(1, "value")).mark_point(size=380, color=GREY, strokeWidth=2.5, opacity=1)
    return finish(alt.layer(*layers, lowest.encode(*position)), CURVE_HEIGHT)


def comparable_counters(portrait: Portrait) -> list[str]:
    """The most unusual of those that can be drawn as a multiple of the others' median."""
    typical = portrait.other_rates.median()
    return list(typical.index[typical > 0][:MOST_COUNTERS])


def counters_among_others(portrait: Portrait) -> Chart:
    names = comparable_counters(portrait)
    typical = portrait.other_rates[names].median()
    shown = portrait.other_rates[names].iloc[:: 1 + len(portrait.other_rates) * len(names) // MOST_MARKS]
    ratios = (shown / typical).melt(var_name="label", value_name="ratio", ignore_index=False)
    others = ratios.dropna().rename_axis("app").reset_index()
    own = pd.DataFrame({"app": portrait.app, "label": names, "ratio": (portrait.own_rates[names] / typical).to_numpy()})
    for frame in (others, own):
        frame["value"] = frame["ratio"].clip(1 / WIDEST_RATIO, WIDEST_RATIO)
    values = pd.concat([others["value"], own["value"]])
    if values.max() > 12 * values.min():
        ticks = [0.01, 0.1, 1, 10, 100]
    else:
        ticks = [0.1, 0.2, 0.5, 1, 2, 5, 10]
    x = alt.X(
        "value:Q",
        title="times the others’ median, log scale",
        scale=alt.Scale(type="log", nice=False, padding=14),
        axis=alt.Axis(values=ticks, format="~r"),
    )
    tooltip = [alt.Tooltip("app:N", title="application"), alt.Tooltip("ratio:Q", title="times", format=",.3~r")]
    layers = [
        alt.Chart(others).mark_tick(color=GREY, opacity=0.7, thickness=2, size=16),
        alt.Chart(own).mark_circle(color=BLUE, size=220, opacity=1),
    ]
    drawn = alt.layer(*(layer.encode(x, rows_axis(names), tooltip=tooltip) for layer in layers))
    return finish(drawn, 70 + 32 * len(names))
