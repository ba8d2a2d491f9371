"""A forecast from code."""

import altair as alt
import pandas as pd

from perfkit.views.charts.applications import setting_axis
from perfkit.views.charts.theme import BLUE, GREY, ORANGE, Chart, finish, number_axis, series_colours

SERIES = {"forecast": ("predicted", BLUE), "typical curve": ("typical", GREY), "measured": ("measured", ORANGE)}


def ratio_curves(rows: pd.DataFrame, levels: pd.Series, across: str, title: str) -> Chart:
    """Lines for what is forecast, and dots for what was measured. `rows` are a CodeForecast's, one for each level."""
    shown = {name: (column, colour) for name, (column, colour) in SERIES.items() if rows[column].notna().any()}
    frame = pd.concat(
        pd.DataFrame({"x": levels.to_numpy(), "value": rows[column].to_numpy(), "series": name}).dropna()
        for name, (column, _) in reversed(shown.items())
    )
    base = alt.Chart(frame).encode(
        setting_axis(frame["x"], across),
        alt.Y("value:Q", **number_axis(frame["value"], title, zero=False)),
        series_colours(list(shown), [colour for _, colour in shown.values()]),
        tooltip=["series:N", alt.Tooltip("x:N", title=across), alt.Tooltip("value:Q", title=title, format=".3~f")],
    )
    lines = base.transform_filter("datum.series != 'measured'").mark_line(strokeWidth=3)
    dots = base.transform_filter("datum.series == 'measured'").mark_circle(size=90, opacity=1)
    return finish(alt.layer(lines, dots), 300)
