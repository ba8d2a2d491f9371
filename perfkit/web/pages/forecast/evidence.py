"""How forecasts and picks did on applications that were held out."""

import pandas as pd
import streamlit as st

from perfkit.decisions.forecasting import LABELS, ForecastScore, first_runs
from perfkit.engine.compute import Runner
from perfkit.runs.costs import OBJECTIVES
from perfkit.views.charts import forecast as charts
from perfkit.views.charts.basic import bars
from perfkit.web.pages.forecast.controls import Goal
from perfkit.web.pages.forecast.scoring import ORIGIN
from perfkit.web.widgets import choices, jobs, parts, text
from perfkit.wording import error_change, percent

QUANTITY = "forecast-scored"  # in the address
MOST_ORIGINS = 6
HEADINGS = {
    "oracle_saving_pct": "with hindsight (%)",
    "case": "application",
    "saving_pct": "really saved (%)",
    "slowdown_pct": "really slower by (%)",
    "too_slow": "too slow",
    "error_pct": "error (%)",
    "typical_curve_error_pct": "the typical curve’s error (%)",
}


def _quantity(score: ForecastScore) -> str:
    return choices.chosen(QUANTITY, list(score.quantities))


def _quantity_control(score: ForecastScore) -> None:
    if len(score.quantities) > 1:
        choices.segments(QUANTITY, "Quantity", list(score.quantities), format_func=LABELS.__getitem__)


def errors(score: ForecastScore) -> None:
    quantity = _quantity(score)
    result = score.quantities[quantity]
    left, right = st.columns(2, gap="medium")
    with left:
        _quantity_control(score)
        parts.chart(charts.beside_baselines(score, quantity))
    with right:
        parts.verdict(result.verdict)
        if result.coverage_pct is None:
            text.small("There are too few applications to test the intervals.")
        else:
            text.small(f"The 80% intervals held {percent(result.coverage_pct)} of the held-out runs.")
    some = f" (the worst {charts.MOST_ROWS})" if len(result.per_app) > charts.MOST_ROWS else ""
    parts.chart(charts.errors_by_application(score, quantity), f"Each application, when held out{some}")
    parts.table(score.table())


def picks(score: ForecastScore, goal: Goal) -> None:
    if goal.objective is None:
        text.body("There is nothing to pick by: the table has neither a wall time nor energy. Add such a column.")
        return
    result, label = score.picks(goal.objective, goal.max_slowdown), OBJECTIVES[goal.objective].label
    text.body(result.summary)
    if result.makes_a_difference:
        left, right = st.columns(2, gap="medium")
        with left:
            parts.chart(charts.savings_beside_others(result, label))
            text.small("The fixed configuration is the one that was best for the other applications.")
        if result.per_case["slowdown_pct"].notna().any():
            with right:
                parts.chart(charts.real_outcomes(result, label, goal.max_slowdown))
    parts.table(result.per_case.rename(columns=HEADINGS))


def runs_to_measure(score: ForecastScore) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        _further_runs(score)
    with right:
        ranked = _first_run(score)
    if ranked is not None:
        parts.table(ranked.drop(columns="origin").rename(columns=HEADINGS))


def _score_further_runs(runner: Runner, score: ForecastScore) -> pd.DataFrame:
    return score.further_runs()


def _further_runs(score: ForecastScore) -> None:
    errors = jobs.result_of((score.curves.key, score.origin), _score_further_runs, score, doing="Adding further runs")
    if errors is None:
        return
    quantity = _quantity(score)
    own = errors[errors["quantity"] == quantity].dropna(subset="error_pct")
    if len(own) < 2:
        text.body("With a second run given, no configuration would be left to forecast.")
        return
    second = own.iloc[1]
    change = error_change(second["one_run_error_pct"], second["error_pct"])
    text.body(
        f"For {LABELS[quantity]}, a second run {change}. It is most often best made at {second['configuration']}."
    )
    parts.chart(charts.with_further_runs(errors, quantity))
    text.small("A given run is no longer scored, so the first forecast’s error on what is left is drawn too.")
    _quantity_control(score)


def _first_run(score: ForecastScore) -> pd.DataFrame | None:
    curves = score.curves
    ranked = jobs.result_of(curves.key, first_runs, curves, doing="Trying each first run")
    if ranked is None or ranked.empty:
        return None
    best, top = ranked.iloc[0], ranked.head(MOST_ORIGINS)
    text.body(f"Of {len(ranked)} tried, the best first run is at {best['configuration']}.")
    names = list(top["configuration"])
    parts.chart(bars(names, top["error_pct"], "error (%)", highlight=names[:1], suffix="%"))
    text.small(
        "These errors are averaged over time and power. They only rank the runs, and lie a little below a score’s."
    )
    if best["origin"] != score.origin:
        st.button("Forecast from there", on_click=choices.remember, args=(ORIGIN, best["configuration"]))
    return ranked
