"""The campaign at a glance."""

import altair as alt
import pandas as pd

from perfkit.diagnostics.campaign import BAND, Response, response
from perfkit.runs.measured import OUTCOME_TITLES, MeasuredRuns
from perfkit.tables.columns.plain import level_in_words
from perfkit.views.charts.applications import setting_axis, value_axis
from perfkit.views.charts.basic import bars
from perfkit.views.charts.theme import BLUE, MOST_MARKS, ORANGE, PALETTE, Chart, finish, series_colours

SERIES = {"runtime": ("time", BLUE), "power": ("power", ORANGE), "energy": ("energy", PALETTE[2])}
HEIGHT = 170
MOST_BARS = 6
MOST_POINTS = 12  # levels of a number that are marked on its line
MOST_CATEGORIES = 12


def campaign_chart(runs: MeasuredRuns) -> tuple[Chart, str]:
    """A chart and its caption: how the outcomes follow the main setting, or else the costliest applications."""
    found = response(runs)
    if found and (found.ratios["level"].dtype.kind == "f" or found.ratios["level"].nunique() <= MOST_CATEGORIES):
        caption = f"Against {level_in_words(found.setting, found.reference)}"
        if len(runs.app_names) > 1:
            caption += f": the median application and the middle {BAND[1] - BAND[0]:.0%}"
        return _response_chart(found), f"{caption}."
    if runs.outcomes.empty:
        values, title = pd.Series(runs.apps).value_counts(), "runs"
    else:
        quantity = runs.outcomes.columns[0]
        values, title = runs.outcomes[quantity].groupby(runs.apps).median(), f"median {OUTCOME_TITLES[quantity]}"
    highest = values.dropna().nlargest(MOST_BARS)
    caption = f"The {len(highest)} highest of {len(values):,}." if len(highest) < len(values) else "Every application."
    return bars(list(highest.index), highest.to_numpy(float), title), caption


def _response_chart(found: Response) -> Chart:
    frame = found.ratios.rename(columns={"level": "x"})
    levels = frame["x"].drop_duplicates().sort_values()
    frame = frame[frame["x"].isin(levels.iloc[:: 1 + len(levels) * len(SERIES) // MOST_MARKS])].copy()
    names, colours = zip(*(SERIES[one] for one in SERIES if one in set(frame["quantity"])), strict=True)
    frame["series"] = [SERIES[one][0] for one in frame.pop("quantity")]
    axis = value_axis(
        pd.concat([frame["low"], frame["high"]]), f"× that at {level_in_words(found.setting, found.reference)}"
    )
    axis["title"] = axis["title"].removesuffix(", log scale")  # there is no room, and the ticks show it
    tooltip = [
        alt.Tooltip("series:N", title="quantity"),
        alt.Tooltip("x:N", title="at"),
        *(alt.Tooltip(f"{name}:Q", format=".3~r") for name in ("median", "low", "high")),
    ]
    base = alt.Chart(frame).encode(setting_axis(frame["x"], found.setting), series_colours(names, colours))
    if frame["x"].dtype.kind == "f":
        band = base.mark_area(opacity=0.16)
        middle = base.mark_line(strokeWidth=3, point=frame["x"].nunique() <= MOST_POINTS)
    else:
        base = base.encode(xOffset="series:N")
        band, middle = base.mark_rule(strokeWidth=10, opacity=0.3), base.mark_circle(size=130, opacity=1)
    layers = band.encode(alt.Y("low:Q", **axis), y2="high:Q"), middle.encode(alt.Y("median:Q", **axis), tooltip=tooltip)
    return finish(alt.layer(*layers), HEIGHT)
