"""The guided demo: the moves between its steps, and each step's screen.

The step and the hidden application are in the address. The screens show the sidebar's settings, so a toggle acts at
once.
"""

from contextlib import suppress
from dataclasses import replace

import pandas as pd
import streamlit as st

from perfkit import settings
from perfkit.decisions.forecasting import LABELS, CaseForecast, ForecastScore, read_curves, score_forecasts
from perfkit.decisions.policy.job_mix import SACCT
from perfkit.diagnostics import demo
from perfkit.diagnostics.checks import CHECKS, Case, run_check
from perfkit.diagnostics.checks.finding import FLAGGED
from perfkit.diagnostics.comparison import constant_marker
from perfkit.diagnostics.demo import BY_NAME, STEPS, Step, first_settings
from perfkit.engine.compute import Runner
from perfkit.engine.score import Score, baselines
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.runs.costs import slowest_ratio
from perfkit.runs.examples.energy import UPGRADE, job_log_source, upgrade_source
from perfkit.settings import Settings
from perfkit.tables.columns.plain import configuration_in_words
from perfkit.views.charts.basic import bars
from perfkit.views.charts.forecast import forecast_curve, savings_beside_others, time_against
from perfkit.views.charts.results import draw_chart
from perfkit.views.charts.runs import by_application, hidden_runs
from perfkit.web.pages import changes, energy
from perfkit.web.pages.forecast import one_case, scoring
from perfkit.web.pages.forecast.application import CASE, REVEALED
from perfkit.web.shell import address, navigation, sidebar, state, uploads
from perfkit.web.widgets import choices, live, open_data, parts, sections, text
from perfkit.wording import count, listing, percent

HIDDEN = "demo-app"  # in the address
EXAMPLE = "energy"
DIAGNOSTICS = ("H1", "H2", "H3", "H4", "H5")
MOST_CODES = 15  # rows that fit on a projector
WORST_CODES = 6
TALL, SHORT = 290, 180  # pixels of a chart, so that a step fits a window of 1024 × 768
BY_HAND = "your settings"
NOT_AS_TOLD = "These are the sidebar's settings. Next and Back return to the demo's."


def current_step() -> Step | None:
    """None unless the demo is under way."""
    if state.view():
        return BY_NAME.get(address.get(state.DEMO_STEP) or "")
    return None


def introduction() -> None:
    st.title("Guided demo")
    text.lead(
        "What can your measured runs tell you? A model guesses, and checks find its faults. Then see what an upgrade "
        "changed, forecast a new code, and add up a year's energy. Every figure is worked out live."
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
    st.rerun()


def _start(view: state.View, before: Settings) -> None:
    assert view.runs
    state.open_view(view.dataset_id, first_settings(view.runs, view.settings))
    address.change({**state.entering_demo(STEPS[0].name, before), HIDDEN: None})


def header(step: Step, runs: Runs) -> str:
    """Draws the title and the buttons, and gives the hidden application."""
    place = STEPS.index(step)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(step.title, width="stretch")
        st.button("Leave", type="tertiary", on_click=_leave, help="Leave the demo, and get your settings back.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("← Back", on_click=_go_to, args=(place - 1,), disabled=place == 0)
        st.button("Next →", type="primary", on_click=_go_to, args=(place + 1,), disabled=step == STEPS[-1])
        text.small(f"Step {place + 1} of {len(STEPS)}", "simulated" if runs.simulated else None)
        if step.shows_hidden_code:
            choices.select(
                HIDDEN,
                "The hidden code",
                runs.app_names,
                format_func=lambda app: f"Hidden: {app}",
                label_visibility="collapsed",
                width=220,
            )
    return choices.chosen(HIDDEN, runs.app_names)


def _go_to(place: int) -> None:
    if 0 <= place < len(STEPS):
        state.use(STEPS[place].model())
        choices.remember(state.DEMO_STEP, STEPS[place].name)


def _leave() -> None:
    view, _ = state.require()
    state.open_view(view.dataset_id, state.settings_before_demo())
    choices.remember(HIDDEN, None)
    if open_data.is_energy_example(view):  # the links to the evidence bring these along
        address.change({changes.UPLOAD: None, energy.MIX: None})


def codes(step: Step, runs: Runs, hidden: str) -> None:
    error = percent(demo.error_on(baselines(runs).median, hidden))
    text.lead(
        f"{count(len(runs.app_names), 'code')} were run {count(len(runs.y), 'time')} in all. We hide {hidden}. Can the "
        f"others tell us its {demo.quantity(runs)}? A constant guess is {error} off, and a model has to do better."
    )
    text.small(step.story)
    left, right = st.columns(2, gap="medium")
    with left:
        title = "Each code's runs" if len(runs.app_names) <= MOST_CODES else "The runs of some of the codes"
        drawn = by_application(runs, runs.measured, runs.target.axis, most=MOST_CODES)
        parts.chart(drawn.properties(height=TALL), title)
    with right:
        parts.chart(hidden_runs(runs, hidden, {}), hidden)


def naive(step: Step, runs: Runs, hidden: str) -> None:
    now = live.score()
    if now is None:
        return
    text.lead(demo.beside_constant(now, hidden))
    text.small(step.story if now.settings == step.model() else NOT_AS_TOLD)
    worst = (-now.per_app).argsort()[:WORST_CODES]
    errors = {now.app_names[place]: float(now.per_app[place]) for place in worst}
    _guesses(now, hidden, "The codes that it misses most", errors, hidden, [])


def better_model(step: Step, runs: Runs, hidden: str) -> None:
    """The toggles are set against the naive net, and the recommended model against the toggles."""
    scores = live.after_score(demo.scores_up_to, step.label, doing="Scoring the earlier steps")
    now = live.score() if scores else None
    if scores is None or now is None:
        return
    is_toggles, is_as_told = step.label in demo.TOGGLED, now.settings == step.model()
    text.lead(*demo.outcome(now, list(scores.values())[0 if is_toggles else -2], hidden))
    text.small(step.story if is_as_told else NOT_AS_TOLD)
    label = step.label if is_as_told else BY_HAND
    errors = {name: score.error_pct for name, score in (scores | {label: now}).items()}
    remarks = demo.toggle_outcomes(scores) if is_toggles else []
    _guesses(now, hidden, "Every code, hidden in turn", errors, label, remarks)


def _guesses(
    score: Score, hidden: str, title: str, errors: dict[str, float], highlight: str, remarks: list[tuple[str, str]]
) -> None:
    """The hidden code's runs, beside bars of `errors` with some remarks and their badges."""
    marker = constant_marker(score.runs)
    left, right = st.columns(2, gap="medium")
    with left:
        parts.chart(hidden_runs(score.runs, hidden, {"model": score}).properties(height=SHORT), hidden)
        text.small(f"All codes: {score.verdict.title} (constant: {percent(marker[0])}).")
    with right, st.container(gap="xxsmall"):
        drawn = bars(list(errors), list(errors.values()), "error (%)", highlight=[highlight], marker=marker, suffix="%")
        parts.chart(drawn, title)
        for sentence, badge in remarks:
            text.small(sentence, badge)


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
            name, words = st.columns([2, 5], vertical_alignment="center")
            with name:
                navigation.link(CHECKS[code].page, f"**{code}** {CHECKS[code].title}")
            with words:
                text.body(finding.summary, finding.status)


def _cannot_answer(cause: str, remedy: str, page: str) -> None:
    text.lead(cause)
    text.body(remedy)
    navigation.link(page, f"Open the {navigation.ENTRIES[page].title} page →")


def _link(page: str, same: address.Changes) -> None:
    navigation.link(page, f"More on the {navigation.ENTRIES[page].title} page →", same)


def regression(step: Step, runs: Runs, hidden: str) -> None:
    view, measured = state.require_measured()
    story, later = step.story, address.get(changes.UPLOAD)
    if open_data.is_energy_example(view):
        later = uploads.keep([upgrade_source()])
        story = f"A simulated upgrade altered {listing(UPGRADE)}. The comparison sees only the runs, with fresh noise."
    try:
        result = changes.usual_comparison(view, measured, later)
    except PerfkitError as problem:
        _cannot_answer(problem.cause, problem.remedy, "changes")
        return
    text.lead(result.sentence)
    text.small(story)
    answer = result.answer()
    worse = result.apps.query("verdict == 'worse'")["quantity"].tolist()
    section = result.ranking(min(worse or result.quantities, key=result.quantities.index))
    if result.opens_with_history:
        section = list(result.sections())[1]
    (chart,) = section.charts
    left, right = st.columns([2, 1])
    with left:
        parts.chart(draw_chart(chart).properties(height=TALL + 40), simulated=result.simulated)
    with right:
        text.small(" ".join([section.text, answer.text.removeprefix(result.sentence).strip(), *answer.notes]))
        for figures, reason in [why for part in result.evidence() for why in part.steps][:1]:
            text.small(f"{figures}. {reason}")
        sides = dict.fromkeys([changes.COLUMN, changes.BEFORE, changes.AFTER])
        _link("changes", {changes.UPLOAD: later, **sides})


def _forecast_of(hidden: str) -> tuple[ForecastScore, CaseForecast] | None:
    """None while it is worked out, or after saying why there is none."""
    view, runs = state.require()
    try:
        curves = scoring.curves_of(view, runs.table)
        score = scoring.score_from(curves, curves.usual_origin)
    except PerfkitError as problem:
        _cannot_answer(f"This table gives no forecast. {problem.cause}", problem.remedy, "forecast")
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
    reveal, others = step.name == "reveal", count(checked["configuration"].nunique(), "other configuration")
    if reveal:
        errors = listing(f"{_error(checked, name, 'predicted')} off in {LABELS[name]}" for name in quantities)
        typical = listing(_error(checked, name, "typical") for name in quantities)
        text.lead(f"Over its {others}, {case.case} is forecast {errors}. The typical curve is {typical} off.")
    else:
        start = configuration_in_words(case.grid.settings(case.origin))
        wanted = listing(LABELS[name] for name in quantities)
        text.lead(f"We run {case.case} at {start}, and forecast its {wanted} at {others}.")
    text.small(step.story)
    across, rows = case.longest_curve(frame)
    drawn = checked[checked.index.isin(rows.index)]
    for column, name in zip(st.columns(len(quantities), gap="medium"), quantities, strict=True):
        result = score.quantities[name]
        with column:
            curve = forecast_curve(rows[rows["quantity"] == name], across, name, reveal=reveal)
            parts.chart(curve.properties(height=SHORT))
            if reveal:
                here = (
                    f"The points drawn: {_error(drawn, name, 'predicted')}. " if name in set(drawn["quantity"]) else ""
                )
                text.small(
                    f"{here}All codes: {percent(result.error_pct)}, against "
                    f"{percent(result.baselines['typical_curve'])}. {result.verdict.title}."
                )
    _link("forecast", {CASE: case.case, REVEALED: case.case if reveal else None})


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
        _cannot_answer("There is nothing to pick by.", "Add each run's wall time or energy to the table.", "data")
        return
    frame, picks = case.frame(wanted.objective, wanted.max_slowdown), score.picks(wanted.objective, wanted.max_slowdown)
    text.lead(one_case.pick_sentence(case, frame, wanted, reveal=True))
    origin = case.grid.label(case.origin)
    moved = picks.per_case.loc[picks.per_case["pick"] != origin, "case"].tolist()
    who = f" The picks move {len(moved):,} of {len(picks.per_case):,}: {listing(moved, 3)}." if moved else ""
    text.small(step.story + who)
    cost = one_case.cost_beside_time(case.quantities, wanted)
    columns = st.columns(2 if cost else 1, gap="medium")
    if cost:
        drawn = time_against(frame, cost, origin, slowest_ratio(wanted.max_slowdown), reveal=True)
        with columns[0]:
            parts.chart(drawn.properties(height=SHORT))
    with columns[-1]:
        if picks.makes_a_difference:
            parts.chart(savings_beside_others(picks, picks.objective.label), "Every code, hidden in turn")
        text.small(picks.summary)
        _link("forecast", {CASE: case.case, REVEALED: case.case})


def saving(step: Step, runs: Runs, hidden: str) -> None:
    view, _ = state.require()
    log = uploads.keep([job_log_source()]) if open_data.is_energy_example(view) else None
    try:
        policy = energy.current_policy(log)
    except PerfkitError as problem:
        _cannot_answer(problem.cause, problem.remedy, "energy")
        return
    if policy is None:
        return
    answer, trade_off, *_, certainty = policy.sections()
    sections.headline(replace(answer, simulated=False))  # the header has the badge
    if policy.mix is None:
        text.small(f"For the saving in a year, give the Energy page a job log: {SACCT}")
    (chart,) = trade_off.charts
    parts.chart(draw_chart(chart).properties(height=SHORT), simulated=policy.simulated)
    text.small(f"{step.story} {'The job log is simulated too. ' if log else ''}{certainty.notes[0]}")
    _link("energy", {energy.MIX: log} if log else {})


def work_ahead(runner: Runner, runs: Runs) -> None:
    """Do the later steps' work while the presenter talks. Like any job, it must not touch Streamlit."""
    demo.scores_up_to(runner, runs, STEPS[-1].label)
    with suppress(PerfkitError):  # the forecast's own step says why there is none
        score_forecasts(runner, read_curves(runs.table, runs.settings))
