"""The few shapes of chart that pages are made of."""

from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd
from numpy.typing import ArrayLike

from perfkit.views.charts.theme import (
    BLUE,
    GREY,
    LABELS,
    MARKER_LINE,
    ORANGE,
    Chart,
    finish,
    names_axis,
    needs_log_scale,
    number_axis,
    rows_axis,
    rows_height,
    series_colours,
)
from perfkit.wording import percent

SHAPES = ("circle", "diamond", "square", "triangle-up", "cross")


def _tooltip(title: str, *fields: str) -> list[alt.Tooltip]:
    names = [alt.Tooltip(f"{field}:N", title="name" if field == "label" else field) for field in fields]
    return [*names, alt.Tooltip("value:Q", title=title, format=",.3~r")]


def _marker(value: float, text: str) -> alt.LayerChart | alt.FacetChart:
    """A labelled vertical line."""
    base = alt.Chart(pd.DataFrame({"value": [value], "text": [text]})).encode(x="value:Q")
    label = base.mark_text(color=GREY, fontSize=13, dy=-9).encode(text="text:N", y=alt.value(0))
    return alt.layer(base.mark_rule(**MARKER_LINE), label)


def _figure(value: float, suffix: str) -> str:
    if suffix == "%":
        return percent(value)
    three_digits = float(f"{value:.3g}")
    return f"{three_digits:,g}{suffix}"


def bars(
    labels: Sequence[str],
    values: ArrayLike,
    title: str,
    *,
    highlight: Sequence[str] | None = None,
    marker: tuple[float, str] | None = None,
    suffix: str = "",
) -> Chart:
    """One labelled bar a row; dots where the values need a log scale. What is not highlighted is grey."""
    frame = pd.DataFrame({"label": list(labels), "value": values})
    frame["colour"] = [BLUE if highlight is None or label in highlight else GREY for label in labels]
    frame["text"] = [_figure(value, suffix) for value in frame["value"]]
    axis = number_axis(frame["value"], title)
    base = alt.Chart(frame).encode(alt.X("value:Q", **axis), rows_axis(labels), tooltip=_tooltip(title, "label"))
    log = needs_log_scale(frame["value"])
    if log:
        marks = base.mark_circle(size=190, opacity=1)
    else:
        marks = base.mark_bar(cornerRadiusEnd=3, height={"band": 0.72})
    beside = base.mark_text(align="left", dx=11 if log else 5, color=GREY, fontSize=14, fontWeight=600)
    # A marker's line would run through the figures, so they then stand in a column at the right.
    if marker:
        beside = beside.encode(x=alt.value("width"))
    else:
        beside = beside.transform_calculate(value="max(datum.value, 0)")
    layers: list[Any] = [marks.encode(color=alt.Color("colour:N", scale=None)), beside.encode(text="text:N")]
    if marker:
        layers.append(_marker(*marker))
    return finish(alt.layer(*layers), rows_height(len(frame)))


def dots(
    labels: Sequence[str],
    series: Mapping[str, ArrayLike],
    title: str,
    *,
    colours: Sequence[str] = (BLUE, GREY, ORANGE),
    marker: tuple[float, str] | None = None,
) -> Chart:
    """Several values a row, joined by a line. The first series is drawn on top."""
    parts = [pd.DataFrame({"label": list(labels), "series": name, "value": v}) for name, v in series.items()]
    frame = pd.concat(reversed(parts)).dropna()
    base = alt.Chart(frame).encode(alt.X("value:Q", **number_axis(frame["value"], title)), rows_axis(labels))
    shape = alt.Shape("series:N", title=None, scale=alt.Scale(domain=list(series), range=SHAPES[: len(series)]))
    points = base.mark_point(filled=True, opacity=1, size=170 if len(labels) <= 14 else 100).encode(
        series_colours(list(series), colours), shape, tooltip=_tooltip(title, "label", "series")
    )
    line = base.mark_line(color=GREY, opacity=0.45, strokeWidth=2).encode(detail="label:N")
    layers: list[Any] = [line, points]
    if marker:
        layers.append(_marker(*marker))
    return finish(alt.layer(*layers), rows_height(len(labels)))


def curve(x: ArrayLike, y: ArrayLike, x_title: str, title: str) -> Chart:
    """A line through a few points at whole numbers."""
    frame = pd.DataFrame({"x": x, "value": y})
    across = alt.X("x:Q", title=x_title, scale=alt.Scale(zero=False, padding=20, nice=False))
    chart = (
        alt.Chart(frame)
        .mark_line(color=BLUE, strokeWidth=3, point=alt.OverlayMarkDef(size=120, color=BLUE))
        .encode(
            across.axis(values=frame["x"].tolist(), format="d"),
            alt.Y("value:Q", **number_axis(frame["value"], title)),
            tooltip=_tooltip(title),
        )
    )
    return finish(chart, 220)


def intervals(frame: pd.DataFrame, each: pd.DataFrame, title: str) -> Chart:
    """`frame` has label, value, low, high and series (helps, hurts or cannot tell); `each` has label, app and value."""
    y = rows_axis(frame["label"].tolist())
    wide = each["value"].abs().max() > 30 * max(1.0, each["value"].abs().median())
    x = alt.X("value:Q", title=title, scale=alt.Scale(type="symlog" if wide else "linear", padding=14)).axis(
        tickCount=7
    )
    colour = series_colours(list(LABELS), list(LABELS.values()))
    apps = alt.Chart(each).mark_tick(color=GREY, opacity=0.7, thickness=2, size=24)
    base = alt.Chart(frame).encode(y, colour)
    layers = [
        _marker(0, "no change"),
        apps.encode(x, y, tooltip=_tooltip(title, "app")),
        base.mark_rule(strokeWidth=5, strokeCap="round").encode(x="low:Q", x2="high:Q"),
        base.mark_circle(size=260, opacity=1).encode(x, tooltip=_tooltip(title, "label")),
    ]
    return finish(alt.layer(*layers), 52 * len(frame))


def grid(shares: pd.DataFrame, title: str) -> Chart:
    """A cell for each row and column of a frame of shares from 0 to 1."""
    frame = pd.DataFrame(
        [(str(row), str(column), shares.loc[row, column]) for row in shares.index for column in shares.columns],
        columns=["label", "counter", "value"],
    )
    scale = alt.Scale(domain=[0, 1], range=["rgba(138,148,160,0.18)", ORANGE], interpolate="rgb")
    across = names_axis(list(shares.columns), 170, labelAngle=-35)
    chart = (
        alt.Chart(frame)
        .mark_rect(cornerRadius=3)
        .encode(
            alt.X(
                "counter:N", title=None, scale=alt.Scale(domain=list(shares.columns), paddingInner=0.06), axis=across
            ),
            rows_axis(list(shares.index)).scale(domain=list(shares.index), paddingInner=0.12),
            alt.Color(
                "value:Q", title=title, scale=scale, legend=alt.Legend(format=".0%", orient="right", tickCount=2)
            ),
            tooltip=[*_tooltip(title, "label", "counter")[:2], alt.Tooltip("value:Q", title=title, format=".0%")],
        )
    )
    return finish(chart, rows_height(len(shares)))
