"""One application's forecast, for the Forecast, Predict and demo pages: its controls, pick, curve and table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd
import streamlit as st

from perfkit.decisions.forecasting import LABELS, CaseForecast, Forecaster, Grid, NewForecasts
from perfkit.decisions.forecasting.curves import FACTORS
from perfkit.decisions.forecasting.grid import Configuration
from perfkit.decisions.forecasting.new_forecasts import ONLY_FOR_CHARTS, in_terms_of, read_new_cases
from perfkit.engine.compute import Runner
from perfkit.loading import table_notes
from perfkit.runs.costs import OBJECTIVES, slowest_ratio
from perfkit.runs.measured import level
from perfkit.tables.columns.plain import in_words
from perfkit.tables.table import Table
from perfkit.views.charts.forecast import axis_title, forecast_curve, time_against
from perfkit.web.shell import address, uploads
from perfkit.web.widgets import choices, jobs, parts, text
from perfkit.wording import listing, percent

OBJECTIVE, LIMIT, HOLD = "forecast-minimise", "forecast-limit", "forecast-hold"  # in the address
USUAL_OBJECTIVE, USUAL_LIMIT = "energy", "10"
PREFIX = "forecast-at-"  # in the address, before a column's name
QUANTITY, ACROSS, HELD = "forecast-quantity", "forecast-across", "forecast-with-"  # in the address


@dataclass(frozen=True)
class Goal:
    objective: str | None = None  # None where the table has nothing to pick by
    max_slowdown: float | None = None
    hold: tuple[str, ...] = ()


def goal_controls(
    objectives: Sequence[str], settings: Sequence[str] = (), select: choices.Select = choices.select
) -> Goal:
    """Draw the controls of a pick, and return what it is to have least of and how much slower it may be.

    Of several `settings`, one may be held.
    """
    if not objectives:
        return Goal()
    objective = select(
        OBJECTIVE,
        "Pick the configuration with",
        list(objectives),
        USUAL_OBJECTIVE if USUAL_OBJECTIVE in objectives else None,
        format_func=lambda name: f"least {OBJECTIVES[name].label}",
        width=210,
    )
    hold: tuple[str, ...] = ()
    if len(settings) > 1:
        names = {"any setting": (), **{f"all but {name}": (name,) for name in sorted(settings)}}
        words = {choice: f"all but {in_words(held[0])}" if held else choice for choice, held in names.items()}
        hold = names[select(HOLD, "by changing", list(names), width=170, format_func=words.get)]
    if objective == "time" or "time" not in objectives:
        return Goal(objective, hold=hold)
    return Goal(objective, choices.slowdown_limit(LIMIT, USUAL_LIMIT, select, help="Against the given run."), hold)


def _numeric(grid: Grid) -> list[str]:
    return [name for name, is_numeric in zip(grid.columns, grid.numeric, strict=True) if is_numeric]


def typed_level(name: str) -> float | None:
    """The number that the address holds under this name."""
    try:
        value = float(address.get(name) or "")
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def typed_levels(grid: Grid) -> dict[str, float]:
    typed = {name: typed_level(PREFIX + name) for name in _numeric(grid)}
    return {name: value for name, value in typed.items() if value is not None}


def asked_configuration(case: CaseForecast) -> Configuration | None:
    """The configuration that the user typed, if any. A setting that is left empty stays as in the given run."""
    if levels := typed_levels(case.grid):
        return case.grid.parse({**case.grid.free_levels(case.origin), **levels})
    return None


def with_asked(case: CaseForecast) -> CaseForecast:
    configuration = asked_configuration(case)
    if configuration is None or configuration in case.asked:
        return case
    return replace(case, asked=(*case.asked, configuration))


def configuration_inputs(grid: Grid, given: Mapping[str, object]) -> None:
    for name in _numeric(grid):
        kept = choices.showing(
            f"forecast_at_{name}", typed_level(PREFIX + name), partial(choices.remember, PREFIX + name)
        )
        label = f"Ask for {text.setting(name)}"
        st.number_input(label, value=None, step=1.0, format="%g", placeholder=f"{given[name]:g}", width=170, **kept)


def show(case: CaseForecast, goal: Goal, *, reveal: bool) -> None:
    case = case.holding(goal.hold)
    frame, asked = with_asked(case).frame(goal.objective, goal.max_slowdown), asked_configuration(case)
    quantities = list(frame["quantity"].unique())
    quantity = choices.chosen(QUANTITY, quantities)
    given = case.grid.settings(case.origin)
    if goal.objective:
        text.body(pick_sentence(case, frame, goal, reveal=reveal))

    settings = case.setting_columns(frame)
    longest, along = case.longest_curve(frame)
    others = frame[settings[1:]].eq(along[settings[1:]].iloc[0]).all(axis=1)
    usual_across = settings[0] if frame[others][settings[0]].nunique() > 1 else longest
    across = choices.chosen(ACROSS, settings, usual_across)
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
            choices.select(ACROSS, "across", settings, usual_across, width=150, format_func=in_words)
        for name, (options, value) in held.items():
            choices.select(HELD + name, f"with {text.setting(name)}", options, value, width=130)
        configuration_inputs(case.grid, given)
    if rows["low"][~rows["given"]].notna().any():
        band = f"The band is the {case.coverage}% interval. "
    else:
        band = ""
    text.small(
        band
        + (
            "On the right, each dot is a configuration that a pick may choose, and a bar is its safety margin."
            if cost
            else ""
        )
    )
    if asked:
        _answer(frame[frame["configuration"] == case.grid.describe(asked)], case)
    if case.warnings:
        text.callout("Take care", *case.warnings, tone="warn")
    parts.table(_table(frame[frame["quantity"] == quantity], quantity, reveal))


def pick_sentence(case: CaseForecast, frame: pd.DataFrame, goal: Goal, *, reveal: bool) -> str:
    assert goal.objective
    sentence = case.pick(goal.objective, goal.max_slowdown).sentence
    return " ".join([f"{case.case}: {sentence}", *_measured_at_pick(case, frame, goal, reveal)])


def cost_beside_time(quantities: Sequence[str], goal: Goal) -> str | None:
    """The quantity that the chart of picks draws against time, or None if there can be no such chart."""
    if goal.objective == "core-hours":
        costs = ["core_hours", "energy"]
    else:
        costs = ["energy", "core_hours"]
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


def _measured_at_pick(case: CaseForecast, frame: pd.DataFrame, goal: Goal, reveal: bool) -> list[str]:
    """What was measured at the pick, against the given run."""
    picked = frame[frame["pick"] & ~frame["given"]].set_index("quantity")["measured"].dropna()
    start = frame[frame["configuration"] == case.grid.label(case.origin)].set_index("quantity")["measured"]
    changes = (100 * (picked / start - 1)).dropna()
    words = [
        f"{percent(abs(changes[name]))} {'more' if changes[name] > 0 else 'less'} {LABELS[name]}"
        for name in dict.fromkeys([*FACTORS[goal.objective or "time"], "runtime"])
        if name in changes
    ]
    return [f"Measured there: {listing(words)}."] if reveal and words else []


def _answer(rows: pd.DataFrame, case: CaseForecast) -> None:
    """Draw the forecast at the configuration that was asked for."""
    title = f"At {rows['in_words'].iloc[0]}"
    remark = rows["warning"].iloc[0].removesuffix(" ".join(case.warnings)).strip()  # the rest has its own box
    figures = []
    for row in rows.dropna(subset="predicted").to_dict("records"):
        if pd.notna(row["low"]):
            interval = f" ({_figure(row['low'])} to {_figure(row['high'])})"
        else:
            interval = ""
        figures.append(f"{axis_title(row['quantity'])}: {_figure(row['predicted'])}{interval}")
    if figures:
        text.callout(title, "; ".join(figures), remark)
    else:
        text.callout(title, remark, "Ask for something nearer, or add runs there to the table.", tone="warn")


def _figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.10g}"


def _table(rows: pd.DataFrame, quantity: str, reveal: bool) -> pd.DataFrame:
    """The forecast of one quantity at each configuration, with the pick first."""
    rows = rows.assign(measured=rows["measured"].where(rows["given"] | reveal))
    shown = rows.sort_values("pick", ascending=False, kind="stable")
    shown = shown[["in_words", "predicted", "low", "high", "measured", "pick"]].dropna(axis=1, how="all")
    return shown.rename(columns={"in_words": "configuration", "predicted": f"forecast {axis_title(quantity)}"})


def download(cases: Sequence[CaseForecast], goal: Goal) -> None:
    frames = [with_asked(case).holding(goal.hold).frame(goal.objective, goal.max_slowdown) for case in cases]
    parts.download_table(
        "Download the forecast", pd.concat(frames, ignore_index=True).drop(columns=ONLY_FOR_CHARTS), "forecast"
    )


@dataclass(frozen=True)
class OpenForecaster:
    forecaster: Forecaster
    key: str  # equal for equal forecasters
    named_origin: int | None = None  # where the page says that a run is, should its file not


def read_new_runs(opened: OpenForecaster, upload_id: str) -> Table:
    """The upload as a table. Raises PerfkitError if its runs do not suit the forecaster."""
    return _read(repr((opened.key, uploads.key(upload_id))), opened.named_origin, opened.forecaster, upload_id)


@st.cache_resource(max_entries=6, ttl="2h", show_spinner="Reading the files…")
def _read(key: str, origin: int | None, _forecaster: Forecaster, _upload_id: str) -> Table:
    runs = _forecaster.read(uploads.sources(_upload_id))
    if origin is not None:
        runs = in_terms_of(_forecaster.curves, runs, origin)
    read_new_cases(_forecaster.curves, runs)
    return runs


def _predict(runner: Runner, forecaster: Forecaster, runs: Table) -> NewForecasts:
    result = forecaster.predict(runs, runner=runner)
    return replace(result, notes=[*table_notes(runs), *result.notes])


def forecast_new_runs(opened: OpenForecaster, upload_id: str) -> NewForecasts | None:
    """The upload's forecasts, or None while they are being made. Raises as `read_new_runs` does."""
    key, runs = (opened.key, uploads.key(upload_id)), read_new_runs(opened, upload_id)
    return jobs.result_of(key, _predict, opened.forecaster, runs, doing="Forecasting the new runs")
