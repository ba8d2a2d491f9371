"""One application's forecast, and how good such forecasts and picks were on held-out applications."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from perfkit.decisions.forecasting import BASELINES, LABELS, UNITS, ForecastScore, Picks
from perfkit.tables.columns.plain import with_unit
from perfkit.views.charts.applications import setting_axis, value_axis
from perfkit.views.charts.basic import bars, dots
from perfkit.views.charts.theme import (
    BLUE,
    GREY,
    MARKER_LINE,
    ORANGE,
    PALETTE,
    RED,
    Chart,
    finish,
    number_axis,
    rows_axis,
    rows_height,
    series_colours,
)

HEIGHT = 340
MOST_ROWS = 30
NEARBY = 2.5  # configurations that cost more than this many times the given run are left off the chart of picks
FORECAST, TYPICAL, GIVEN, MEASURED = "forecast", "typical curve", "given run", "measured"
FIRST, MARGIN = "first run alone", "safety margin"
PICK, IN_TIME, TOO_SLOW = "pick", "within the limit", "too slow"
COLOURS = {FORECAST: BLUE, TYPICAL: GREY, GIVEN: PALETTE[2], MEASURED: ORANGE, PICK: RED, FIRST: PALETTE[5]}
COLOURS[MARGIN] = GREY
LEGEND = alt.Legend(title=None, columnPadding=10, labelFontSize=13, symbolSize=90)


def axis_title(quantity: str) -> str:
    label, unit = LABELS[quantity], UNITS[quantity]
    return f"{label} ({unit})" if unit and unit != label else label


def _colours(names: Sequence[str]) -> alt.Color:
    return series_colours(names, [COLOURS[name] for name in names]).legend(LEGEND)


def forecast_curve(rows: pd.DataFrame, across: str, quantity: str, *, reveal: bool) -> Chart:
    """`rows` are a CaseForecast's, for one quantity along one setting. Unless revealed, only given runs are drawn.

    The scale always has room for what was measured, so that revealing it moves nothing.
    """
    frame = rows[["predicted", "low", "high", "typical", "measured", "given"]].assign(x=rows[across])
    title = axis_title(quantity)
    x = setting_axis(frame["x"], across)
    everything = pd.concat([frame[name] for name in ("predicted", "low", "high", "typical", "measured")]).dropna()
    axis = value_axis(everything, title)
    axis["scale"].domain = [everything.min(), everything.max()]
    y = alt.Y("value:Q", **axis)
    series = {
        FORECAST: frame["predicted"],
        TYPICAL: frame["typical"],
        GIVEN: frame["measured"].where(frame["given"]),
        MEASURED: frame["measured"].where(~frame["given"] & reveal),
    }
    points = {
        name: pd.DataFrame({"x": frame["x"], "value": values, "series": name}).dropna()
        for name, values in series.items()
        if values.notna().any()
    }
    tooltip = [
        alt.Tooltip("series:N"),
        alt.Tooltip("x:N", title=with_unit(across)),
        alt.Tooltip("value:Q", title=title, format=",.3~r"),
    ]

    def layer(name: str) -> alt.Chart:
        return alt.Chart(points[name]).encode(x, y, _colours(list(points)), tooltip=tooltip)

    interval = alt.Chart(frame[["x", "low", "high"]].dropna()).encode(x, alt.Y("low:Q", **axis), y2="high:Q")
    is_numeric = frame["x"].dtype.kind in "fi"
    layers: list[Any] = []
    if is_numeric:
        layers.append(interval.mark_area(color=BLUE, opacity=0.18))
    else:
        layers.append(interval.mark_rule(color=BLUE, opacity=0.3, strokeWidth=12))
    if TYPICAL in points:
        typical = layer(TYPICAL)
        layers.append(typical.mark_line(strokeDash=[6, 4]) if is_numeric else typical.mark_tick(thickness=3, size=26))
    if FORECAST in points:
        if is_numeric:
            layers.append(layer(FORECAST).mark_line(strokeWidth=3))
        layers.append(layer(FORECAST).mark_circle(size=60, opacity=1))
    for name, shape, size in ((MEASURED, "circle", 130), (GIVEN, "diamond", 300)):
        if name in points:
            layers.append(layer(name).mark_point(shape=shape, size=size, filled=True, opacity=1))
    return finish(alt.layer(*layers), HEIGHT)


def extended_curve(rows: pd.DataFrame, setting: str, quantity: str) -> Chart:
    """A measured curve and its forecast beyond, from `AskedForecasts.curve`."""
    across = f"{setting} (setting)" if setting in rows else setting
    return forecast_curve(rows.rename(columns={"level": across}), across, quantity, reveal=True)


def target_ratios(ratios: pd.DataFrame, name: str, title: str) -> Chart:
    """One of a TargetForecast's ratios for each application: a diamond if measured, or else a dot with its interval."""
    rows = ratios.dropna(subset=name)
    rows = rows.iloc[np.unique(np.linspace(0, len(rows) - 1, MOST_ROWS).round().astype(int))]
    fields = {"app": "label", "source": "series", name: "value", f"{name}_low": "low", f"{name}_high": "high"}
    frame = rows[list(fields)].rename(columns=fields)
    x = alt.X("value:Q", title=title, scale=alt.Scale(zero=False, padding=14), axis=alt.Axis(tickCount=8))
    base = alt.Chart(frame).encode(rows_axis(frame["label"].tolist()), _colours(list(frame["series"].unique())))
    tooltip = [alt.Tooltip("label:N", title="application"), alt.Tooltip("value:Q", title=title, format=".2f")]
    layers: list[Any] = [
        alt.Chart(pd.DataFrame({"value": [1.0]})).mark_rule(**MARKER_LINE).encode(x),
        base.mark_rule(strokeWidth=5, opacity=0.35).encode(alt.X("low:Q", title=title), x2="high:Q"),
    ]
    for series, shape in ((FORECAST, "circle"), (MEASURED, "diamond")):
        marks = base.transform_filter(alt.datum.series == series).mark_point(
            shape=shape, size=130, filled=True, opacity=1
        )
        layers.append(marks.encode(x, tooltip=tooltip))
    return finish(alt.layer(*layers), rows_height(len(frame)))


def time_against(frame: pd.DataFrame, cost: str, origin: str, slowest: float, *, reveal: bool) -> Chart:
    """What a CaseForecast's pick may choose from. `slowest` is the limit, as a ratio to the time at `origin`."""
    time, spent = (frame[frame["quantity"] == name].set_index("configuration") for name in ("runtime", cost))
    spots = pd.DataFrame({"time": time["predicted"], "value": spent["predicted"], "series": FORECAST})
    spots = spots.assign(slowest=time["predicted"] * np.exp(time["margin"]))[time["margin"].notna()]
    picked = time.index[time["pick"]]
    start = spots.loc[origin]
    near = (spots["time"] <= NEARBY * start["time"]) & (spots["value"] <= NEARBY * start["value"])
    groups = [
        spots[near] if near.sum() > 3 else spots,
        spots.loc[[origin]].assign(series=GIVEN),
        spots.loc[picked].assign(series=PICK),
    ]
    really = pd.DataFrame({"time": time["measured"], "value": spent["measured"], "series": MEASURED}).loc[picked]
    room = pd.concat([*groups, really]).dropna()
    if reveal:
        groups.append(really.drop(index=origin, errors="ignore"))
    shown = pd.concat(groups).dropna().rename(index=time["in_words"].to_dict()).rename_axis("label").reset_index()
    limit = start["time"] * slowest
    has_limit = limit <= NEARBY * room["time"].max()
    # The margin matters where a dot is inside the limit and no costlier than the pick.
    inside = spots[(spots["time"] <= limit) & (spots["slowest"] > spots["time"]) & near]
    margins = inside[inside["value"] <= spots["value"][picked].min()].assign(series=MARGIN)
    times = pd.concat([room["time"], margins["slowest"], pd.Series([limit] if has_limit else [], dtype=float)])
    x_axis, y_axis = value_axis(times, axis_title("runtime")), value_axis(room["value"], axis_title(cost))
    x_axis["scale"].domain = [times.min(), times.max()]
    y_axis["scale"].domain = [room["value"].min(), room["value"].max()]
    x, y = alt.X("time:Q", **x_axis), alt.Y("value:Q", **y_axis)
    tooltip = [
        alt.Tooltip("label:N", title="configuration"),
        alt.Tooltip("time:Q", title=axis_title("runtime"), format=",.3~r"),
        alt.Tooltip("value:Q", title=axis_title(cost), format=",.3~r"),
    ]
    marks: dict[str, dict[str, Any]] = {
        FORECAST: {"size": 90 if len(shown) <= 40 else 45, "filled": True, "opacity": 0.75},
        GIVEN: {"shape": "diamond", "size": 300, "filled": True, "opacity": 1},
        PICK: {"size": 480, "strokeWidth": 3.5, "opacity": 1},
        MEASURED: {"size": 130, "filled": True, "opacity": 1},
    }
    names = [name for name in marks if (shown["series"] == name).any()]
    colours = _colours([*names, MARGIN] if len(margins) else names)
    layers: list[Any] = [
        alt.Chart(shown[shown["series"] == name]).mark_point(**marks[name]).encode(x, y, colours, tooltip=tooltip)
        for name in names
    ]
    if len(margins):
        layers.insert(0, alt.Chart(margins).mark_rule(strokeWidth=2.5).encode(x, y, colours, x2="slowest:Q"))
    if has_limit:
        line = alt.Chart(pd.DataFrame({"time": [limit], "text": ["slowdown limit"]})).encode(x)
        words = line.mark_text(color=GREY, fontSize=13, align="left", dx=5, dy=8).encode(text="text:N", y=alt.value(0))
        layers = [line.mark_rule(**MARKER_LINE), words, *layers]
    return finish(alt.layer(*layers), HEIGHT)


def beside_baselines(score: ForecastScore, quantity: str) -> Chart:
    result = score.quantities[quantity]
    errors = {FORECAST: result.error_pct} | {BASELINES[name]: error for name, error in result.baselines.items()}
    return bars(
        list(errors), list(errors.values()), f"error in {LABELS[quantity]} (%)", highlight=[FORECAST], suffix="%"
    )


def errors_by_application(score: ForecastScore, quantity: str) -> Chart:
    """A chart of each application's error in one quantity, the worst first."""
    worst = score.quantities[quantity].per_app.nlargest(MOST_ROWS, "error_pct")
    series = {FORECAST: worst["error_pct"].to_numpy(), TYPICAL: worst["typical_curve_error_pct"].to_numpy()}
    return dots(list(worst["app"]), series, f"error in {LABELS[quantity]} (%)")


def with_further_runs(errors: pd.DataFrame, quantity: str) -> Chart:
    own = errors[errors["quantity"] == quantity].rename(
        columns={"error_pct": FORECAST, "typical_curve_error_pct": TYPICAL, "one_run_error_pct": FIRST}
    )
    frame = own.melt("runs", [FIRST, TYPICAL, FORECAST], var_name="series").dropna()
    title = f"error in {LABELS[quantity]} (%)"
    chart = alt.Chart(frame).mark_line(strokeWidth=3, point=alt.OverlayMarkDef(size=120))
    drawn = chart.encode(
        alt.X("runs:O", title="runs given", axis=alt.Axis(labelAngle=0)),
        alt.Y("value:Q", **number_axis(frame["value"], title, log=False)),
        _colours([FORECAST, TYPICAL, FIRST]),
        tooltip=["series:N", alt.Tooltip("value:Q", title=title, format=".1f")],
    )
    return finish(drawn, 280)


def savings_beside_others(picks: Picks, objective: str) -> Chart:
    savings = {
        "the picks": picks.saving_pct,
        "one fixed configuration": picks.fixed_saving_pct,
        "the best, in hindsight": picks.oracle_saving_pct,
    }
    return bars(list(savings), list(savings.values()), f"{objective} saved (%)", highlight=["the picks"], suffix="%")


def real_outcomes(picks: Picks, objective: str, max_slowdown: float | None) -> Chart:
    """What each held-out application's pick really saved, against how much slower it really was."""
    frame = picks.per_case.dropna(subset=["saving_pct", "slowdown_pct"])
    frame = frame.assign(series=frame["too_slow"].map({False: IN_TIME, True: TOO_SLOW}))
    x = alt.X("slowdown_pct:Q", title="really slower by (%)", scale=alt.Scale(padding=14), axis=alt.Axis(tickCount=6))
    y = alt.Y("saving_pct:Q", title=f"{objective} really saved (%)", scale=alt.Scale(padding=14))
    tooltip = [
        alt.Tooltip("case:N", title="application"),
        "pick:N",
        alt.Tooltip("saving_pct:Q", title="saved (%)", format=".1f"),
        alt.Tooltip("slowdown_pct:Q", title="slower by (%)", format=".1f"),
    ]
    colour: Any = alt.value(BLUE) if max_slowdown is None else series_colours([IN_TIME, TOO_SLOW], [BLUE, RED])
    layers: list[Any] = [
        alt.Chart(frame).mark_circle(size=150, opacity=0.85).encode(x, y, color=colour, tooltip=tooltip)
    ]
    if max_slowdown is not None:
        limit = alt.Chart(pd.DataFrame({"slowdown_pct": [max_slowdown]}))
        layers.append(limit.mark_rule(**MARKER_LINE).encode(x))
    return finish(alt.layer(*layers), 290)
