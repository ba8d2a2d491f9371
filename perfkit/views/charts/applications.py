"""All the applications by what bounds them, one application's measured curves, and its counters among the others'."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.decisions.applications.portrait import Portrait
from perfkit.decisions.applications.scaling import Slice
from perfkit.decisions.applications.summary import Roofline
from perfkit.runs.measured import level
from perfkit.tables.columns.plain import with_unit
from perfkit.views.charts.theme import (
    BLUE,
    GREY,
    GUIDE,
    MOST_MARKS,
    ORANGE,
    PALETTE,
    Chart,
    finish,
    needs_log_scale,
    number_axis,
    rows_axis,
    rows_height,
    series_colours,
)
from perfkit.wording import cell

UNKNOWN = "not known"
BOUNDS = {"memory": ORANGE, "compute": BLUE, "branches": PALETTE[3], "mixed": PALETTE[2], UNKNOWN: GREY}
ROOFLINE_PX = (520, 380)  # its narrowest width, and its height
NAME_PX = 170
WIDEST_ROOF = 300  # times below the ridge's operations per byte
MOST_COUNTERS = 9
WIDEST_RATIO = 100  # further from the median than this is drawn at the edge, as zero is
MOST_TICKS = 8
CURVE_HEIGHT = 320
LOG_SPAN = 4  # on a linear scale, the slowest line would squash the others


def setting_axis(values: "pd.Series[Any]", setting: str) -> alt.X:
    """For the field "x". Levels that double, as core counts do, are evenly spaced."""
    title = with_unit(setting)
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
        colour = series_colours(names).legend(title=with_unit(second[0]), titleOrient="left", titleFontWeight="normal")
    frame = frame.dropna()
    position = (setting_axis(frame["x"], across), alt.Y("value:Q", **value_axis(frame["value"], title)))
    tooltip = [alt.Tooltip("x:N", title=with_unit(across)), alt.Tooltip("value:Q", title=title, format=",.3~r")]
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


def _bound_colours(bounds: "pd.Series[str]") -> alt.Color:
    present = [bound for bound in BOUNDS if bound in set(bounds)]
    colours = series_colours(present, [BOUNDS[bound] for bound in present])
    return colours.legend(None) if present == [UNKNOWN] else colours


def by_bound(apps: pd.DataFrame, column: str, title: str) -> Chart:
    """One value for each application, in the colour of what bounds it."""
    frame = pd.DataFrame({"label": apps["app"], "value": apps[column], "series": apps["bound"].fillna(UNKNOWN)})
    tooltip = [alt.Tooltip("label:N", title="application"), alt.Tooltip("value:Q", title=title, format=",.3~r")]
    base = alt.Chart(frame).encode(
        alt.X("value:Q", **number_axis(frame["value"], title)),
        rows_axis(frame["label"].tolist()),
        _bound_colours(frame["series"]),
        tooltip=tooltip,
    )
    if needs_log_scale(frame["value"]):
        return finish(base.mark_circle(size=150, opacity=1), rows_height(len(frame)))
    return finish(base.mark_bar(cornerRadiusEnd=3, height={"band": 0.72}), rows_height(len(frame)))


def roofline(measured: Roofline) -> Chart:
    """Each application under the two ceilings. Those whose names would not overlap are named."""
    points = measured.points
    frame = pd.DataFrame({"label": points["app"], "x": points["gflops"] / points["gbs"], "value": points["gflops"]})
    frame = frame.assign(gbs=points["gbs"], series=points["bound"].fillna(UNKNOWN))
    ridge = measured.peak_gflops / measured.peak_gbs
    # One that hardly computes would squash the rest into a corner, so it slides up its line of equal GB/s.
    moved = (ridge / WIDEST_ROOF / frame["x"]).clip(lower=1)
    frame = frame.assign(gflops=frame["value"], x=frame["x"] * moved, value=frame["value"] * moved)
    frame["text"] = frame["label"].where(moved == 1, "← " + frame["label"])
    across = np.array([min(frame["x"].min(), ridge) / 1.5, ridge, max(frame["x"].max(), ridge) * 12])
    roof = pd.DataFrame({"x": across, "value": np.minimum(across * measured.peak_gbs, measured.peak_gflops)})
    heights = pd.concat([frame["value"], roof["value"]])
    x = alt.X("x:Q", **number_axis(roof["x"], "operations per byte", log=True))
    y = alt.Y("value:Q", **number_axis(heights, "GFLOP/s", log=True))
    origins = {True: "given", False: "best measured"}
    ceilings = [
        f"{cell(measured.peak_gflops)} GFLOP/s ({origins[measured.gflops_given]})",
        f"{cell(measured.peak_gbs)} GB/s ({origins[measured.gbs_given]})",
    ]
    # A line each: a caption that is wider than the chart squeezes the plot to nothing.
    caption = alt.Chart(pd.DataFrame({"text": ["\n".join(["Ceilings:", *ceilings])]}))
    tooltip = [
        alt.Tooltip("label:N", title="application"),
        alt.Tooltip("gflops:Q", title="GFLOP/s", format=",.3~r"),
        alt.Tooltip("gbs:Q", title="GB/s", format=",.3~r"),
    ]
    named = _with_room_for_a_name(frame, np.log(across[[0, -1]]), np.log([heights.min(), heights.max()]))
    layers = [
        alt.Chart(roof, name=GUIDE).mark_line(color=GREY, strokeWidth=2.5).encode(x, y),
        caption.mark_text(align="right", dx=-4, dy=-38, color=GREY, fontSize=12, lineBreak="\n").encode(
            x=alt.value("width"), y=alt.value("height"), text="text:N"
        ),
        alt.Chart(frame)
        .mark_circle(size=130, opacity=0.85)
        .encode(x, y, _bound_colours(frame["series"]), tooltip=tooltip),
        alt.Chart(named)
        .mark_text(align="left", dx=9, dy=9, color=GREY, fontSize=12, limit=NAME_PX)
        .encode(x, y, text="text:N"),
    ]
    return finish(alt.layer(*layers), ROOFLINE_PX[1])


def _with_room_for_a_name(frame: pd.DataFrame, across: Floats, up: Floats) -> pd.DataFrame:
    """The points that have neither a point nor a name just to their right. `across` and `up` are the axes' log ends."""
    frame = frame.head(MOST_MARKS)
    left = np.interp(np.log(frame["x"]), across, [0, ROOFLINE_PX[0]])
    top = np.interp(np.log(frame["value"]), up, [0, ROOFLINE_PX[1]])
    right = left + np.minimum(10 + 6.5 * frame["label"].str.len().to_numpy(), NAME_PX)
    in_the_way = (np.abs(top[:, None] - top) < 13) & (left >= left[:, None]) & (left < right[:, None] + 8)
    return frame.iloc[np.flatnonzero(in_the_way.sum(axis=1) == 1)]
