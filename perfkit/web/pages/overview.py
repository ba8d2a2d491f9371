"""The parts of the Overview page."""

import math
from collections.abc import Hashable
from functools import partial

import pandas as pd
import streamlit as st

from perfkit.decisions.forecasting.report import answer_forecasts
from perfkit.decisions.highlights import Highlight, Topic, Use, measured_highlights, of_energy, of_predictions, ranked
from perfkit.decisions.policy import Policy
from perfkit.diagnostics import answers
from perfkit.diagnostics.answers import Answer, NoAnswer, Outcome, TableQuestion, Untried
from perfkit.diagnostics.campaign import extent
from perfkit.diagnostics.checks import CHECKS, Case, run_check
from perfkit.diagnostics.diagnosis import diagnose, verdict_of
from perfkit.diagnostics.understanding import understanding
from perfkit.engine.compute import Runner
from perfkit.engine.score import Score
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.runs.measured import MeasuredRuns
from perfkit.settings import Settings
from perfkit.tables.table import Source
from perfkit.views.charts.campaign import campaign_chart
from perfkit.views.charts.theme import Chart
from perfkit.views.report import outlook, render
from perfkit.views.report.bundle import bundle_of
from perfkit.views.report.contents import gather
from perfkit.web.pages import changes as changes_page
from perfkit.web.pages import energy, notebook
from perfkit.web.pages.forecast import questions as forecast_page
from perfkit.web.pages.forecast.scoring import ORIGIN
from perfkit.web.shell import address, navigation, state, uploads
from perfkit.web.widgets import brief, changes, jobs, live, open_data, parts, text, upload
from perfkit.wording import count, without_options

PROMISES = {
    "What got slower?": "Each code’s change after an upgrade or on another machine, beside its noise.",
    "What would save energy?": "A clock for each code, the centre’s yearly saving, and the lines for Slurm.",
    "What bounds my codes?": "Memory, compute or branches for each code, and how far it scales.",
    "What will a new run take?": "Time and energy at other clocks, core counts and machines, from one run.",
    "Why is my model weak?": "Five diagnostics, with toggles that score as you flip them.",
    "What should I measure?": "Faults in your data, the counters to collect, and the runs that fit your budget.",
}
# For each topic: its heading, its page, and the choices there that would make it show another figure.
TOPICS: dict[Topic, tuple[str, str, address.Changes]] = {
    "faults": ("Faults in the data", "validity", {}),
    "changes": ("What changed", "changes", dict.fromkeys(changes_page.COMPARED)),
    "energy": ("What would save energy", "energy", {}),
    "bounds": ("What bounds the codes", "applications", {}),
    "scaling": ("How the codes scale", "applications", {}),
    "forecast": ("What can be forecast", "forecast", {forecast_page.QUESTION: forecast_page.NEW, ORIGIN: None}),
    "estimate": ("What can be predicted", "scores", {}),
}
MOST_SECONDS = 30.0  # of estimated work on a question that nobody has asked; a longer one waits for its button
DOING = "Trying it"
BADGES = {"better": "better", "worse": "worse", "cannot_tell": "cannot tell", "invalid_data": "invalid"}
MOST_STEPS = 6


def show_welcome() -> None:
    st.title("What can your runs tell you?")
    text.lead("Give perfkit the times, power or counters of your application runs. Nothing leaves this server.")
    open_data.chooser()
    for column, (title, words) in zip(
        [*st.columns(3, border=True), *st.columns(3, border=True)], PROMISES.items(), strict=True
    ):
        with column, st.container(gap="xxsmall"):
            text.name(title)
            text.body(words)
    navigation.link("demo", "New here? Take the ten-minute guided demo →")


def energy_policy() -> Policy | PerfkitError | None:
    """The policy as the Energy page has it, or why there is none. None while it is worked out."""
    try:
        return energy.current_policy()
    except PerfkitError as problem:
        return problem


def brief_button(policy: Policy | PerfkitError | None, score: Score | None) -> None:
    """Offer the policy, or where there is none, what the score says."""
    if isinstance(policy, Policy):
        energy.brief_button(policy)
    elif policy and score:
        brief.button(outlook.TITLE, outlook.Outlook(score, policy), score.runs.table.name)


@st.cache_resource(max_entries=12, ttl="2h", show_spinner=False)
def _measured_highlights(key: Hashable, _runs: Runs, _measured: MeasuredRuns) -> list[Highlight]:
    return measured_highlights(_runs, _measured)


def highlights(
    view: state.View, runs: Runs, policy: Policy | PerfkitError | None, outcomes: dict[str, Outcome | None]
) -> tuple[list[Highlight], list[Highlight]]:
    """The leading ones, and the rest."""
    measured = _measured_highlights((view.runs_key, view.name), runs, state.require_measured()[1])
    return ranked([*measured, of_energy(policy), of_predictions(outcomes)])


def show_highlights(view: state.View, runs: Runs, found: list[Highlight]) -> None:
    for one in found:
        title, page, choices = TOPICS[one.topic]
        if one.target:
            asked = {question.name: question for question in answers.table_questions(runs, view.settings)}
            choices = state.opening(view.dataset_id, asked[one.target].settings)
        look = "serious" if one.use is Use.STOP else one.basis
        with st.container(key=f"highlight_{look}_{one.topic}", gap=None):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                text.name(title, "simulated" if runs.simulated and one.basis == "measured" else one.basis)
                with st.container(width="content"):
                    navigation.link(page, f"{navigation.ENTRIES[page].title} →", choices)
            (text.small if one.basis in ("pending", "unanswered") else text.body)(without_options(one.sentence))


@st.cache_resource(max_entries=12, ttl="2h", show_spinner=False)
def _picture(key: Hashable, _runs: MeasuredRuns) -> tuple[Chart, str, str]:
    return *campaign_chart(_runs), extent(_runs)


def picture() -> None:
    view, measured = state.require_measured()
    chart, caption, _ = _picture(view.runs_key, measured)
    with st.container(key="campaign", gap="xxsmall"):
        text.small(caption)
        parts.chart(chart)


def about_the_table(runs: Runs) -> None:
    view, measured = state.require_measured()
    with st.container(gap="xsmall"):
        text.small(_picture(view.runs_key, measured)[2])
        to_check = sum(part.doubtful for part in understanding(runs))
        if to_check:
            text.small(f"{count(to_check, 'point')} to check in how it was read, below.", "warning")


def predictions(view: state.View, runs: Runs, score: Score | None) -> dict[str, Outcome | None]:
    """Draw a line for each thing that the table could predict. Returns the outcomes, with None for those to come.

    They start when the live score is in, one after another, so they never compete with it. They do not follow the
    sidebar's model, so a toggle costs them nothing.
    """
    st.subheader("Predictions for a new application")
    questions = answers.table_questions(runs, view.settings)
    outcomes: dict[str, Outcome | None] = {}
    is_busy = awaits_score(runs, score)
    with st.container(border=True, key="questions", gap="xsmall"):
        for question in questions:
            outcomes[question.name] = _line(view, runs, question, may_start=not is_busy)
            is_busy = is_busy or outcomes[question.name] is None
    found = {name: one for name, one in outcomes.items() if isinstance(one, Answer)}
    several = "" if None in outcomes.values() else answers.allowing_for_several(found)
    with st.container(key="questions_note"):
        text.small(f"These are the recommended model’s, whatever the sidebar says. {several}")
    return outcomes


def _outcome(view: state.View, question: TableQuestion, *, may_start: bool) -> Outcome | None:
    """None while it waits for its turn, or shows its progress."""
    answer = answers.answer_target if question.is_target else answer_forecasts
    asked = (view.table, question.settings)
    most_seconds = MOST_SECONDS if jobs.may_work_unasked() else -math.inf
    table_key = uploads.key(view.dataset_id)
    key = (table_key, question.settings, most_seconds)
    try:
        outcome = jobs.known(key, answer)
        if outcome is None and not may_start:
            if live.score_was_cancelled():
                text.small("Waits for the score, which was cancelled.")
                return Untried()
            text.small("Waiting for its turn…")
        elif outcome is None:
            outcome = jobs.result_of(key, answer, *asked, most_seconds, doing=DOING, slow=True, with_chart=False)
        if outcome is None and jobs.was_cancelled(key, answer):
            return Untried()
        if isinstance(outcome, Untried):
            label, unlimited = f"Try {text.code(question.title)}", (table_key, question.settings, math.inf)
            return jobs.on_request(label, unlimited, answer, *asked, math.inf, doing=DOING) or outcome
    except PerfkitError as problem:
        return NoAnswer(problem.cause, problem.remedy)
    return outcome


def _line(view: state.View, runs: Runs, question: TableQuestion, *, may_start: bool) -> Outcome | None:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        with st.container(gap=None):
            text.name(question.title)
            outcome = _outcome(view, question, may_start=may_start)
            _say(outcome)
        with st.container(width="content"):
            if question.is_target and question.name == runs.target.name:
                text.body("", "open target")
            elif not isinstance(outcome, NoAnswer):
                _open(question)
    return outcome


def _say(outcome: Outcome | None) -> None:
    if isinstance(outcome, Answer):
        text.body(outcome.figures, "unconfirmed" if outcome.verdict.rests_on else BADGES[outcome.verdict.code])
    elif isinstance(outcome, NoAnswer):
        text.small(outcome.why)


def _open(question: TableQuestion) -> None:
    if question.is_target:
        st.button("Score this", f"score {question.name}", on_click=state.use, args=(question.settings.data,))
    else:
        navigation.link_button("forecast", "Open", TOPICS["forecast"][2], key="forecasts")


def awaits_score(runs: Runs, score: Score | None) -> bool:
    return score is None and not why_no_score(runs)


def verdict(runs: Runs) -> Score | None:
    """Draw the verdict, and return the score if there is one and it is ready."""
    if why_no_score(runs):
        parts.verdict(verdict_of(runs, None))
        return None
    score = live.score_in_words()
    if score:
        parts.verdict(verdict_of(runs, score))
    return score


def checks(view: state.View, runs: Runs, score: Score | None, *, of_validity: bool) -> None:
    """Draw the status of V1 to V7, or else of H1 to H5."""
    waiting = awaits_score(runs, score)
    with st.container(border=True, gap=None):
        text.name("Can the data be believed?" if of_validity else "What holds the model back?")
        for code, check in CHECKS.items():
            if (check.page == "validity") != of_validity:
                continue
            with st.container(
                horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", wrap=False, gap=None
            ):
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
