"""The parts of the Overview page."""

import math
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from perfkit.decisions.forecasting.report import answer_forecasts
from perfkit.diagnostics import answers
from perfkit.diagnostics.answers import Answer, NoAnswer, Outcome, TableQuestion, Untried
from perfkit.diagnostics.campaign import coverage
from perfkit.diagnostics.checks import CHECKS, Case, run_check
from perfkit.diagnostics.diagnosis import diagnose, verdict_of
from perfkit.diagnostics.understanding import understanding
from perfkit.engine.compute import Runner
from perfkit.engine.score import Score
from perfkit.engine.task import FEWEST_APPS, why_no_score
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.settings import Settings
from perfkit.tables.table import Source
from perfkit.views.charts.campaign import campaign_map
from perfkit.views.charts.theme import Chart
from perfkit.views.report import render
from perfkit.views.report.bundle import bundle_of
from perfkit.views.report.contents import gather
from perfkit.web.pages import notebook
from perfkit.web.shell import navigation, state, uploads
from perfkit.web.widgets import changes, jobs, live, open_data, parts, text, upload
from perfkit.wording import count

PROMISES = {
    "What do my runs predict?": "Time, cycles and power of an application that was held out, beside a simple guess.",
    "Why is my model weak?": "Five diagnostics, with toggles that score as you flip them. Bring your own model too.",
    "Where should a new code run?": "From one run, forecasts of time and energy at other clocks and core counts.",
    "What should I measure next?": "A plan of the counters to collect, and of the runs that fit your core-hours.",
}
MOST_SECONDS = 30.0  # of estimated work on a question that nobody has asked; a longer one waits for its button
FORECASTS = "forecasts"
DOING = "Trying it"
MAP_HEIGHT = 232
BADGES = {"better": "better", "worse": "worse", "cannot_tell": "cannot tell", "invalid_data": "invalid"}
MOST_STEPS = 6


def show_welcome() -> None:
    st.title("What can your runs tell you about a new application?")
    text.lead("Give perfkit your application runs with their hardware counters. Nothing leaves this server.")
    open_data.chooser()
    for column, (title, words) in zip(st.columns(len(PROMISES), border=True), PROMISES.items(), strict=True):
        with column, st.container(gap="xxsmall"):
            text.name(title)
            text.body(words)
    navigation.link("demo", "New here? Take the ten-minute guided demo →")


def show_questions(view: state.View, runs: Runs, score: Score | None) -> bool:
    """Draw a line for each question that the table can answer, and return whether one is still to come.

    The open target's line is the live score. The others start when that is in, one after another, so they never
    compete with it. They do not follow the sidebar's model, so a toggle costs them nothing.
    """
    if len(runs.group_names) < FEWEST_APPS:
        _picture(runs)
        return False
    lead = st.container()
    left, right = st.columns([4, 3], gap="medium")
    with right:
        _picture(runs)
    questions = _questions(view, runs)
    found: dict[str, Answer] = {}
    is_busy = score is None and not why_no_score(runs)
    with left:
        with st.container(border=True, key="questions", gap="xsmall"):
            for question in questions:
                outcome = _line(view, runs, question, score, may_start=not is_busy)
                is_busy = is_busy or outcome is None
                if isinstance(outcome, Answer):
                    found[question.name] = outcome
        _footnote(view, questions, {} if is_busy else found)
    with lead:
        if found and not is_busy:
            text.lead(answers.summary(found))
        else:
            text.lead("What can this table tell you about a new application?")
    return is_busy


def _questions(view: state.View, runs: Runs) -> list[TableQuestion]:
    questions = answers.target_questions(runs, view.settings)
    if coverage(runs).has_configurations:
        plain = replace(questions[0].settings, data=replace(view.settings.data, target=None))
        questions.append(TableQuestion(FORECASTS, "Forecasts at other settings, from one run", plain, is_target=False))
    return questions


def _open_outcome(runs: Runs, score: Score | None) -> Outcome | None:
    problem = why_no_score(runs)
    if problem:
        return NoAnswer(problem.cause)
    if score is None:
        text.small("Cancelled. Start it again below." if live.score_was_cancelled() else "Being scored…")
        return None
    return answers.answer_of(score)


def _other_outcome(view: state.View, question: TableQuestion, *, may_start: bool) -> Outcome | None:
    """None while it waits for its turn, or shows its progress."""
    answer = answers.answer_target if question.is_target else answer_forecasts
    asked = (view.table, question.settings)
    most_seconds = MOST_SECONDS if jobs.may_work_unasked() else -math.inf
    table_key = uploads.key(view.dataset_id)
    key = (table_key, question.settings, most_seconds)
    try:
        outcome = jobs.known(key, answer)
        if outcome is None and not may_start:
            text.small("Waits for the score." if live.score_was_cancelled() else "Waiting for its turn…")
        elif outcome is None:
            outcome = jobs.result_of(key, answer, *asked, most_seconds, doing=DOING, slow=True, with_chart=False)
        if outcome is None and jobs.was_cancelled(key, answer):
            return Untried()
        if isinstance(outcome, Untried):
            label, unlimited = f"Try {text.code(question.name)}", (table_key, question.settings, math.inf)
            return jobs.on_request(label, unlimited, answer, *asked, math.inf, doing=DOING) or outcome
    except PerfkitError as problem:
        return NoAnswer(problem.cause)
    return outcome


def _line(
    view: state.View, runs: Runs, question: TableQuestion, score: Score | None, *, may_start: bool
) -> Outcome | None:
    is_open = question.is_target and question.name == runs.target.name
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        with st.container(gap=None):
            text.name(question.title)
            if is_open:
                outcome = _open_outcome(runs, score)
            else:
                outcome = _other_outcome(view, question, may_start=may_start)
            _say(outcome)
        with st.container(width="content"):
            if is_open:
                text.body("", "following")
            elif not isinstance(outcome, NoAnswer):
                _follow(question)
    return outcome


def _say(outcome: Outcome | None) -> None:
    if isinstance(outcome, Answer):
        text.body(outcome.figures, "unconfirmed" if outcome.verdict.rests_on else BADGES[outcome.verdict.code])
    elif isinstance(outcome, NoAnswer):
        text.small(outcome.why)


def _follow(question: TableQuestion) -> None:
    if question.is_target:
        st.button("Follow", f"follow {question.name}", on_click=state.use, args=(question.settings.data,))
    else:
        navigation.link_button("forecast", "Open", {}, key="forecasts")


def _footnote(view: state.View, questions: list[TableQuestion], found: dict[str, Answer]) -> None:
    sentences = [answers.allowing_for_several(found)]
    if len(questions) > 1 and view.settings.model != questions[0].settings.model:
        sentences.append("Only the open question follows the sidebar’s model.")
    words = " ".join(sentences).strip()
    if words:
        text.small(words)


@remembered
def _map(runs: Runs) -> Chart:
    return campaign_map(runs, MAP_HEIGHT)


def _picture(runs: Runs) -> None:
    with st.container(gap="xxsmall"):
        text.small(coverage(runs).sentence)
        parts.chart(_map(runs))
        to_check = sum(part.doubtful for part in understanding(runs))
        if to_check:
            text.small(f"{count(to_check, 'point')} to check in how it was read, below.", "warning")


def verdict(runs: Runs) -> Score | None:
    """Draw the verdict, and return the score if there is one and it is ready."""
    if why_no_score(runs):
        parts.verdict(verdict_of(runs, None))
        return None
    score = live.score_in_words()
    if score:
        parts.verdict(verdict_of(runs, score))
    return score


def checks(view: state.View, runs: Runs, score: Score | None) -> None:
    waiting = score is None and not why_no_score(runs)
    for code, check in CHECKS.items():
        with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", wrap=False):
            navigation.link(check.page, f"{code} {check.title}")
            with st.container(width="content"):
                if check.needs_score and waiting:
                    text.body("", "waiting")
                else:
                    case = Case(runs, view.settings.model, score if check.needs_score else None)
                    text.body("", run_check(code, case).status)


def next_steps(view: state.View, runs: Runs, *, waiting: bool) -> None:
    text.name("What to do next")
    if waiting:
        text.small("The advice follows the scores.")
        return
    diagnosis = live.of_runs(diagnose, view.settings.model, doing="Finding out whether more data would help")
    if diagnosis:
        _steps(diagnosis.next_steps(), runs.simulated)


def _steps(ranked: pd.DataFrame, simulated: bool) -> None:
    text.numbered([(step["action"], step["why"]) for step in ranked.head(MOST_STEPS).to_dict("records")])
    if len(ranked) > MOST_STEPS:
        text.small(f"The download has all {len(ranked)}.")
    labelled = ranked.assign(data_origin="simulated") if simulated else ranked
    parts.download_table("Download the next steps", labelled, "next-steps")


def _report(runner: Runner, runs: Runs, settings: Settings) -> bytes:
    return render(runner, diagnose(runner, runs, settings.model), settings).encode()


def _bundle(runner: Runner, runs: Runs, settings: Settings) -> bytes:
    diagnosing, gathering, comparing = runner.stages(3)
    return bundle_of(comparing, gather(gathering, diagnose(diagnosing, runs, settings.model), settings))


def downloads(view: state.View, runs: Runs) -> None:
    settings = view.settings
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = (view.runs_key, settings.model)
        try:
            report = jobs.on_request("Make the report", key, _report, runs, settings, doing="Making the report")
            if report:
                parts.download("Download the report", report, "report.html")
            doing = "Comparing settings and drawing figures"
            bundle = jobs.on_request("Make figures and tables", key, _bundle, runs, settings, doing=doing)
            if bundle:
                parts.download("Download figures and tables", bundle, "bundle.zip")
        except PerfkitError as problem:
            text.error(problem)
        notebook.button()
        parts.download("Export settings", settings.to_json().encode(), "settings.json")
        with st.popover("Import settings"):
            label = "A settings file that perfkit exported"
            upload.uploader("settings", label, partial(_import_settings, view), several=False, extension="json")


def _import_settings(view: state.View, files: list[Source]) -> None:
    changes.import_settings(view.dataset_id, files[0])
