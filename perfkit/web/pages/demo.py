"""The guided demo: the moves between its steps, and each step's screen.

The step and the hidden application are in the address. The screens show the sidebar's settings, so a toggle acts at
once.
"""

from contextlib import suppress

import pandas as pd
import streamlit as st

from perfkit import settings
from perfkit.decisions.forecasting import LABELS, CaseForecast, ForecastScore, read_curves, score_forecasts
from perfkit.diagnostics import demo
from perfkit.diagnostics.checks import CHECKS, Case, run_check
from perfkit.diagnostics.checks.finding import FLAGGED
from perfkit.diagnostics.comparison import constant_marker
from perfkit.diagnostics.demo import BY_NAME, STEPS, Step, earlier_scores, first_settings
from perfkit.engine.compute import Runner
from perfkit.engine.score import baselines
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.runs.costs import slowest_ratio
from perfkit.settings import Settings
from perfkit.views.charts.basic import bars
from perfkit.views.charts.forecast import forecast_curve, savings_beside_others, time_against
from perfkit.views.charts.runs import by_application, hidden_runs
from perfkit.web.pages.forecast import one_case, scoring
from perfkit.web.pages.forecast.application import CASE, REVEALED
from perfkit.web.shell import address, navigation, sidebar, state
from perfkit.web.widgets import choices, live, open_data, parts, text
from perfkit.wording import count, listing, percent

HIDDEN = "demo-app"  # in the address
EXAMPLE = "energy"
HIDDEN_IN_EXAMPLE = "graph"  # it has extreme counters, lacks one, and waits for memory, so every step bears on it
DIAGNOSTICS = ("H1", "H2", "H3", "H4", "H5")
MOST_CODES = 15  # rows that fit on a projector
WORST_CODES = 6
BY_HAND = "your settings"


def current_step() -> Step | None:
    """None unless the demo is under way."""
    if state.view():
        return BY_NAME.get(address.get(state.DEMO_STEP) or "")
    return None


def introduction() -> None:
    st.title("Guided demo")
    text.lead(
        "A new code arrives at your centre. What can the codes that you have measured tell you about it, and where "
        "should it run? Every figure is worked out live, and a step that does not help says so."
    )
    view = state.view()
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Start the demo", type="primary"):
            _start_on_example()
        if view and view.runs and not why_no_score(view.runs):
            label = f"Give it on {text.code(view.name)}"
            st.button(label, on_click=_start, args=(view, state.settings_before_demo()))
        open_data.measured_examples_button()
    text.small("It starts on 14 imaginary codes, and needs no network. Open another table to give it on that.")
    half = len(STEPS) // 2
    for column, steps in zip(st.columns(2, border=True), (STEPS[:half], STEPS[half:]), strict=True):
        with column:
            for step in steps:
                text.body(f"{STEPS.index(step) + 1}. {step.title}")


def _start_on_example() -> None:
    before = state.settings_for_new_data()
    open_data.open_example(before, EXAMPLE)
    _start(state.load(address.get(settings.DATA) or "", before), before)
    choices.remember(HIDDEN, HIDDEN_IN_EXAMPLE)
    st.rerun()


def _start(view: state.View, before: Settings) -> None:
    assert view.runs
    state.open_view(view.dataset_id, first_settings(view.runs, view.settings))
    address.change({**state.entering_demo(STEPS[0].name, before), HIDDEN: None})


def header(step: Step, runs: Runs) -> str:
    """Draws the title and the buttons, and gives the hidden application."""
    place = STEPS.index(step)
    st.title(step.title)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("← Back", on_click=_go_to, args=(place - 1,), disabled=place == 0)
        st.button("Next →", type="primary", on_click=_go_to, args=(place + 1,), disabled=step == STEPS[-1])
        text.small(f"Step {place + 1} of {len(STEPS)}", "simulated" if runs.simulated else None)
        if place:
            choices.select(
                HIDDEN,
                "The hidden code",
                runs.app_names,
                format_func=lambda app: f"Hidden: {app}",
                label_visibility="collapsed",
                width=250,
            )
        st.button("Leave the demo", type="tertiary", on_click=_leave)
    return choices.chosen(HIDDEN, runs.app_names)


def _go_to(place: int) -> None:
    if 0 <= place < len(STEPS):
        state.use(STEPS[place].model())
        choices.remember(state.DEMO_STEP, STEPS[place].name)


def _leave() -> None:
    view, _ = state.require()
    state.open_view(view.dataset_id, state.settings_before_demo())
    choices.remember(HIDDEN, None)


def codes(step: Step, runs: Runs, hidden: str) -> None:
    text.lead(
        f"{count(len(runs.app_names), 'code')} were run {count(len(runs.y), 'time')} in all. Can their counters tell "
        f"us the {demo.quantity(runs)} of a code that is not among them?"
    )
    text.small(step.story)
    parts.chart(by_application(runs, runs.measured, runs.target.axis, most=MOST_CODES).properties(height=310))
    if len(runs.app_names) > MOST_CODES:
        some = " An even spread of the codes is shown."
    else:
        some = ""
    text.small(f"Each dot is a run.{some}")


def hide(step: Step, runs: Runs, hidden: str) -> None:
    error = percent(demo.error_on(baselines(runs).median, hidden))
    text.lead(
        f"We hide {hidden}. The simplest guess at its {demo.quantity(runs)} is a constant, taken from the other "
        f"codes. That is {error} off, and a model has to do better."
    )
    text.small(step.story)
    parts.chart(hidden_runs(runs, hidden, {}), hidden)


def guess(step: Step, runs: Runs, hidden: str) -> None:
    scores = live.after_score(demo.earlier_scores, step.name, doing="Scoring the earlier steps")
    if scores is None:
        return
    now = live.score()
    if now is None:
        return
    if scores:
        text.lead(*demo.outcome(step, now, list(scores.values())[-1], hidden))
    else:
        text.lead(demo.beside_constant(now, hidden))
    is_as_told = now.settings == step.model()
    text.small(step.story if is_as_told else "These are the sidebar's settings. Next and Back return to the demo's.")
    label = step.label if is_as_told else BY_HAND
    if scores:
        title, shown = "Every code, hidden in turn", label
        errors = {name: score.error_pct for name, score in scores.items()} | {label: now.error_pct}
    else:
        title, shown = "The codes that it misses most", hidden
        worst = (-now.per_app).argsort()[:WORST_CODES]
        errors = {now.app_names[place]: float(now.per_app[place]) for place in worst}
    left, right = st.columns(2, gap="medium")
    with left:
        parts.chart(hidden_runs(runs, hidden, {"model": now}), hidden)
    with right:
        marker = constant_marker(runs)
        drawn = bars(list(errors), list(errors.values()), "error (%)", highlight=[shown], marker=marker, suffix="%")
        parts.chart(drawn, title)
        text.small(f"Over all codes: {now.verdict.title}. A constant guess is {percent(marker[0])} off.")


def why(step: Step, runs: Runs, hidden: str) -> None:
    score = live.score(with_chart=False)
    if score is None:
        return
    findings = {code: run_check(code, Case(runs, score.settings, score)) for code in DIAGNOSTICS}
    flagged = [code for code, finding in findings.items() if finding.status in FLAGGED]
    if flagged:
        found = f"{listing(flagged)} found something."
    else:
        found = "None found anything."
    text.lead(f"{found} {step.story}")
    with st.container(gap="xsmall"):
        for code, finding in findings.items():
            name, words = st.columns([2, 7], vertical_alignment="center")
            with name:
                navigation.link(CHECKS[code].page, f"**{code}** {CHECKS[code].title}")
            with words:
                text.body(finding.summary, finding.status)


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
    found = _forecast_of(hidden)
    if found is None:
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
        f"One run of {case.case}, at {case.grid.label(case.origin)}, gives its {errors} elsewhere, on average. The "
        f"other codes' typical curve gives {typical}."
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


def pick(step: Step, runs: Runs, hidden: str) -> None:
    found = _forecast_of(hidden)
    if found is None:
        return
    score, case = found
    with sidebar.page_controls():
        wanted = one_case.goal_controls(score.curves.objectives)
    if wanted.objective is None:
        text.lead("There is nothing to pick by: this table has neither a wall time nor energy.")
        return
    frame, picks = case.frame(wanted.objective, wanted.max_slowdown), score.picks(wanted.objective, wanted.max_slowdown)
    text.lead(one_case.pick_sentence(case, frame, wanted, reveal=True))
    text.small(step.story)
    left, right = st.columns(2, gap="medium")
    with left:
        cost = one_case.cost_beside_time(case.quantities, wanted)
        if cost:
            origin, slowest = case.grid.label(case.origin), slowest_ratio(wanted.max_slowdown)
            parts.chart(time_against(frame, cost, origin, slowest, reveal=True).properties(height=230), case.case)
    with right:
        if picks.makes_a_difference:
            parts.chart(savings_beside_others(picks, picks.objective.label), "Every code, hidden in turn")
        text.small(picks.summary)
        same = {
            CASE: case.case,
            REVEALED: case.case,
            one_case.LIMIT: choices.chosen(one_case.LIMIT, choices.SLOWDOWN_LIMITS, one_case.USUAL_LIMIT),
        }
        navigation.link("forecast", "Go on with it on the Forecast page →", same)


def work_ahead(runner: Runner, runs: Runs) -> None:
    """Do the later steps' work while the presenter talks. Like any job, it must not touch Streamlit."""
    earlier_scores(runner, runs, STEPS[-1].name)
    with suppress(PerfkitError):  # the forecast's own step says why there is none
        score_forecasts(runner, read_curves(runs.table, runs.settings))
