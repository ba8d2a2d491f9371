"""The demo's last two screens: the hidden code's forecast from one run, and its pick."""

import pandas as pd
import streamlit as st

from perfkit.analysis.demo import Step
from perfkit.charts.forecast import forecast_curve, savings_beside_others, time_against
from perfkit.errors import PerfkitError
from perfkit.forecasting import LABELS, CaseForecast, ForecastScore
from perfkit.runs import Runs
from perfkit.runs.costs import slowest_ratio
from perfkit.ui.pages.forecast import goal, one_case, scoring
from perfkit.ui.pages.forecast.application import CASE, REVEALED
from perfkit.ui.shell import navigation, sidebar, state
from perfkit.ui.widgets import choices, parts, text
from perfkit.wording import listing, percent

WORTH_SAVING_PCT = 10


def _forecast_of(hidden: str) -> tuple[ForecastScore, CaseForecast] | None:
    """None while it is worked out, or after saying why there is none."""
    view, runs = state.require()
    try:
        curves = scoring.curves_of(view, runs.table)
        score = scoring.score_from(curves, curves.usual_origin)
    except PerfkitError as problem:
        text.callout("This table gives no forecast", problem.cause, problem.remedy, tone="warn")
        return None
    if score is None:
        return None
    for place in score.fits:
        if curves.apps[place] == hidden and len(curves.measured(curves.cases[place])) > 1:
            return score, score.case(curves.cases[place])
    cause = f"{hidden} lacks a run at {curves.grid.label(score.origin)} to start from, or another to check against."
    text.callout("This code gives no forecast", cause, "Hide another one, above.", tone="warn")
    return None


def forecast(step: Step, runs: Runs, hidden: str) -> None:
    if (found := _forecast_of(hidden)) is None:
        return
    score, case = found
    frame = case.frame()
    checked = frame[~frame["given"]].dropna(subset=["predicted", "measured"])
    quantities = [name for name in score.quantities if name in set(checked["quantity"])][:2]
    if not quantities:
        text.lead(f"Too few other codes share the configurations of {hidden} to check its forecast. Hide another one.")
        return
    errors = listing(f"{LABELS[name]} to {_error(checked, name, 'predicted')}" for name in quantities)
    typical = listing(_error(checked, name, "typical") for name in quantities)
    text.lead(
        f"One run of {case.case}, at {case.grid.label(case.origin)}, gives its {errors} everywhere else. The other "
        f"codes' typical curve gives {typical}."
    )
    text.small(step.story)
    across, rows = case.longest_curve(frame)
    for column, name in zip(st.columns(len(quantities), gap="medium"), quantities, strict=True):
        result = score.quantities[name]
        with column:
            curve = forecast_curve(rows[rows["quantity"] == name], across, name, reveal=True)
            parts.chart(curve.properties(height=220))
            text.small(
                f"Every code in turn: {percent(result.error_pct)}, against "
                f"{percent(result.baselines['typical_curve'])}. {result.verdict.title}."
            )


def _error(checked: pd.DataFrame, quantity: str, column: str) -> str:
    rows = checked[checked["quantity"] == quantity]
    return percent(100 * (rows[column] / rows["measured"] - 1).abs().mean())


def _limit_with_a_choice(score: ForecastScore, case: CaseForecast) -> tuple[str, str]:
    """The usual limit, or else a wider one that leaves something to choose, with the reason for it."""
    usual = goal.USUAL_LIMIT
    if not {"time", "energy"} <= set(score.curves.objectives):
        return usual, ""
    wider = goal.LIMITS[goal.LIMITS.index(usual) + 1 : -1]
    if not _worth_saving(score, usual):  # widely spaced clocks may all be too slow
        for limit in wider:
            if _worth_saving(score, limit):
                return limit, f"Within {usual}%, even hindsight saves under {WORTH_SAVING_PCT}% on this table."
    elif not _told_to_move(case, usual):
        for limit in wider:
            if _told_to_move(case, limit):
                return limit, f"For least energy within {usual}%, {case.case} is told to stay put."
    return usual, ""


def _worth_saving(score: ForecastScore, limit: str) -> bool:
    return score.picks("energy", float(limit)).oracle_saving_pct >= WORTH_SAVING_PCT


def _told_to_move(case: CaseForecast, limit: str) -> bool:
    """Its forecast decides, never what was measured there."""
    return case.pick("energy", float(limit)).index != case.origin


def pick(step: Step, runs: Runs, hidden: str) -> None:
    if (found := _forecast_of(hidden)) is None:
        return
    score, case = found
    limit, why_wider = _limit_with_a_choice(score, case)
    with sidebar.page_controls():
        wanted = goal.controls(score.curves.objectives, limit)
        if why_wider:
            text.small(why_wider)
    if wanted.objective is None:
        text.lead("There is nothing to pick by: this table has neither a wall time nor energy.")
        return
    frame, picks = case.frame(wanted.objective, wanted.max_slowdown), score.picks(wanted.objective, wanted.max_slowdown)
    text.lead(one_case.pick_sentence(case, frame, wanted, reveal=True))
    text.small(step.story)
    left, right = st.columns(2, gap="medium")
    with left:
        if cost := one_case.cost_beside_time(case.quantities, wanted):
            origin, slowest = case.grid.label(case.origin), slowest_ratio(wanted.max_slowdown)
            parts.chart(time_against(frame, cost, origin, slowest, reveal=True).properties(height=230), case.case)
    with right:
        if picks.makes_a_difference:
            parts.chart(savings_beside_others(picks, picks.objective.label), "Every code, hidden in turn")
        text.small(picks.summary)
        same = {CASE: case.case, REVEALED: case.case, goal.LIMIT: choices.chosen(goal.LIMIT, goal.LIMITS, limit)}
        navigation.link("forecast", "Go on with it on the Forecast page →", same)
