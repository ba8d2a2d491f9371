"""The chart of an energy policy."""

import altair as alt
import pandas as pd

from perfkit.views.charts.theme import BLUE, GREY, MARKER_LINE, Chart, finish, series_colours
from perfkit.wording import percent

X_TITLE, Y_TITLE = "slowdown allowed (%)", "energy saved (%)"


def trade_off(savings: pd.DataFrame, limit: float, what: str) -> Chart:
    """What the picks, and one `what` for all, save under each limit. `savings` is from `Policy.trade_off`."""
    names = {"saving_pct": f"a {what} for each application", "fixed_saving_pct": f"one {what} for all"}
    frame = savings.rename(columns={"max_slowdown_pct": "x", **names}).melt("x", var_name="series")
    x = alt.X("x:Q", title=X_TITLE, scale=alt.Scale(nice=False, padding=14), axis=alt.Axis(tickCount=8, grid=False))
    top = max(1.0, 1.15 * frame["value"].max())
    y = alt.Y("value:Q", title=Y_TITLE, scale=alt.Scale(domainMax=top), axis=alt.Axis(tickCount=5))
    tooltip = [alt.Tooltip("x:Q", title=X_TITLE), alt.Tooltip("value:Q", title=Y_TITLE, format=".1f")]
    lines = alt.Chart(frame).encode(x, y, series_colours(list(names.values()), (BLUE, GREY)), tooltip=tooltip)
    chosen = frame[frame["x"] == limit].head(1)
    here = alt.Chart(chosen.assign(text=chosen["value"].map(percent))).encode(x)
    layers = [
        here.mark_rule(**MARKER_LINE),
        lines.mark_line(strokeWidth=3, point=alt.OverlayMarkDef(size=40)),
        here.mark_circle(size=260, color=BLUE, opacity=1).encode(y),
        here.mark_text(color=BLUE, fontSize=16, fontWeight=700, align="right", dx=-8, dy=-16).encode(y, text="text:N"),
    ]
    return finish(alt.layer(*layers), 220)
