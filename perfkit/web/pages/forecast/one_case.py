"""One application's forecast: its pick, its curve along a setting, and its table."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from perfkit.decisions.applications.scaling import level
from perfkit.decisions.forecasting import LABELS, CaseForecast
from perfkit.decisions.forecasting.new_forecasts import ONLY_FOR_CHARTS
from perfkit.runs.costs import slowest_ratio
from perfkit.views.charts.forecast import axis_title, forecast_curve, time_against
from perfkit.web.pages.forecast import controls
from perfkit.web.pages.forecast.controls import Goal
from perfkit.web.widgets import choices, parts, text
from perfkit.wording import listing, percent

QUANTITY, ACROSS, HELD = "forecast-quantity", "forecast-across", "forecast-with-"  # in the address


def show(case: CaseForecast, goal: Goal, *, reveal: bool) -> None:
    frame, asked = controls.with_asked(case).frame(goal.objective, goal.max_slowdown), controls.asked(case)
    quantities = list(frame["quantity"].unique())
    quantity = choices.chosen(QUANTITY, quantities)
    given = case.grid.settings(case.origin)
    if goal.objective:
        text.body(pick_sentence(case, frame, goal, reveal=reveal))

    settings = case.setting_columns(frame)
    across = choices.chosen(ACROSS, settings)
    rows = frame[(frame["quantity"] == quantity) & frame["predicted"].notna()]
    usual = dict(zip(settings, asked or given.values(), strict=True))
    held = _held_levels(rows, [name for name in settings if name != across], usual)
    for name, (_, value) in held.items():
        rows = rows[rows[name].map(level) == value]
    cost = cost_beside_time(quantities, goal)
    columns = st.columns(2 if cost else 1, gap="medium")
    with columns[0]:
        parts.chart(forecast_curve(rows.sort_values(across), across, quantity, reveal=reveal))
    if cost:
        with columns[1]:
            origin, slowest = case.grid.label(case.origin), slowest_ratio(goal.max_slowdown)
            parts.chart(time_against(frame, cost, origin, slowest, reveal=reveal))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        choices.select(QUANTITY, "Curve of", quantities, format_func=LABELS.__getitem__, width=130)
        if held:
            choices.select(ACROSS, "across", settings, width=150)
        for name, (options, value) in held.items():
            choices.select(HELD + name, f"with {text.code(name)}", options, value, width=130)
        controls.inputs(case.grid, given)
    band = f"The band is the {case.coverage}% interval. " if rows["low"][~rows["given"]].notna().any() else ""
    text.small(
        band + ("On the right, each dot is a configuration; the far costlier ones are left out." if cost else "")
    )
    if asked:
        _answer(frame[frame["configuration"] == case.grid.describe(asked)], case)
    if case.warnings:
        text.callout("Take care", *case.warnings, tone="warn")
    parts.table(_table(frame[frame["quantity"] == quantity], quantity, reveal))


def pick_sentence(case: CaseForecast, frame: pd.DataFrame, goal: Goal, *, reveal: bool) -> str:
    assert goal.objective
    return " ".join([case.pick(goal.objective, goal.max_slowdown).sentence, *_measured_at_pick(case, frame, reveal)])


def cost_beside_time(quantities: Sequence[str], goal: Goal) -> str | None:
    """What the chart of picks draws against time, if there can be one."""
    costs = ["core_hours", "energy"] if goal.objective == "core-hours" else ["energy", "core_hours"]
    return next((name for name in costs if name in quantities and "runtime" in quantities), None)


def _held_levels(
    rows: pd.DataFrame, settings: list[str], usual: Mapping[str, object]
) -> dict[str, tuple[list[str], str]]:
    """Each setting's levels, and the one that the curve holds it at. Only levels that leave some rows are offered."""
    held = {}
    for name in settings:
        options = [level(value) for value in sorted(rows[name].unique().tolist())]
        value = choices.chosen(HELD + name, options, level(usual[name]) if level(usual[name]) in options else None)
        held[name] = (options, value)
        rows = rows[rows[name].map(level) == value]
    return held


def _measured_at_pick(case: CaseForecast, frame: pd.DataFrame, reveal: bool) -> list[str]:
    """What was measured at the pick, against the given run."""
    picked = frame[frame["pick"] & ~frame["given"]].set_index("quantity")["measured"].dropna()
    start = frame[frame["configuration"] == case.grid.label(case.origin)].set_index("quantity")["measured"]
    changes = (100 * (picked / start - 1)).dropna()
    words = [
        f"{percent(abs(changes[name]))} {'more' if changes[name] > 0 else 'less'} {LABELS[name]}"
        for name in ("energy", "runtime")
        if name in changes
    ]
    return [f"Measured there: {listing(words)}."] if reveal and words else []


def _answer(rows: pd.DataFrame, case: CaseForecast) -> None:
    """At the configuration that was asked for."""
    title = f"At {rows['configuration'].iloc[0]}"
    remark = rows["warning"].iloc[0].removesuffix(" ".join(case.warnings)).strip()  # the rest has its own box
    figures = []
    for row in rows.dropna(subset="predicted").to_dict("records"):
        interval = f" ({_figure(row['low'])} to {_figure(row['high'])})" if pd.notna(row["low"]) else ""
        figures.append(f"{axis_title(row['quantity'])}: {_figure(row['predicted'])}{interval}")
    if figures:
        text.callout(title, "; ".join(figures), remark)
    else:
        text.callout(title, remark, "Ask within the measured levels, or add runs there to the table.", tone="warn")


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def _table(rows: pd.DataFrame, quantity: str, reveal: bool) -> pd.DataFrame:
    """The pick first."""
    rows = rows.assign(measured=rows["measured"].where(rows["given"] | reveal))
    shown = rows.sort_values("pick", ascending=False, kind="stable")
    shown = shown[["configuration", "predicted", "low", "high", "measured", "pick"]]
    return shown.dropna(axis=1, how="all").rename(columns={"predicted": f"forecast {axis_title(quantity)}"})


def download(cases: Sequence[CaseForecast], goal: Goal) -> None:
    frames = [controls.with_asked(case).frame(goal.objective, goal.max_slowdown) for case in cases]
    parts.download_table(
        "Download the forecast", pd.concat(frames, ignore_index=True).drop(columns=ONLY_FOR_CHARTS), "forecast"
    )
