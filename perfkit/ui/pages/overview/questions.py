"""What can this table tell me? A line for each question, and a picture of the campaign.

The open target's line is the live score. The others start when that is in, one after another, so they never compete
with it. They do not follow the sidebar's model, so a toggle costs them nothing.
"""

import math
from dataclasses import replace

import streamlit as st

from perfkit.analysis import answers
from perfkit.analysis.answers import Answer, NoAnswer, Outcome, Question, Untried
from perfkit.analysis.campaign import coverage
from perfkit.analysis.understanding import understanding
from perfkit.charts.campaign import campaign_map
from perfkit.charts.theme import Chart
from perfkit.errors import PerfkitError
from perfkit.evaluation.folds import FEWEST_APPS, why_no_score
from perfkit.evaluation.score import Score
from perfkit.forecasting.answer import answer_forecasts
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.ui.shell import navigation, state, uploads
from perfkit.ui.widgets import jobs, parts, text
from perfkit.wording import count

MOST_SECONDS = 30.0  # of estimated work on a question that nobody has asked; a longer one waits for its button
FORECASTS = "forecasts"
DOING = "Trying it"
MAP_HEIGHT = 232
BADGES = {"better": "better", "worse": "worse", "cannot_tell": "cannot tell", "invalid_data": "invalid"}


def show(view: state.View, runs: Runs, score: Score | None) -> bool:
    """Gives whether a question is still to come."""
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


def _questions(view: state.View, runs: Runs) -> list[Question]:
    questions = answers.target_questions(runs, view.settings)
    if coverage(runs).has_configurations:
        plain = replace(questions[0].settings, data=replace(view.settings.data, target=None))
        questions.append(Question(FORECASTS, "Forecasts at other settings, from one run", plain, is_target=False))
    return questions


def _open_outcome(runs: Runs, score: Score | None) -> Outcome | None:
    if problem := why_no_score(runs):
        return NoAnswer(problem.cause)
    if score is None:
        text.small("Being scored…")
        return None
    return answers.answer_of(score)


def _other_outcome(view: state.View, question: Question, *, may_start: bool) -> Outcome | None:
    """None while it waits for its turn, or shows its progress."""
    answer = answers.answer_target if question.is_target else answer_forecasts
    asked = (view.table, question.settings)
    most_seconds = MOST_SECONDS if jobs.may_work_unasked() else -math.inf
    table_key = uploads.key(view.dataset_id)
    key = (table_key, question.settings, most_seconds)
    try:
        outcome = jobs.known(key, answer)
        if outcome is None and not may_start:
            text.small("Waiting for its turn…")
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


def _line(view: state.View, runs: Runs, question: Question, score: Score | None, *, may_start: bool) -> Outcome | None:
    is_open = question.is_target and question.name == runs.target.name
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        with st.container(gap=None):
            text.name(question.title)
            outcome = _open_outcome(runs, score) if is_open else _other_outcome(view, question, may_start=may_start)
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


def _follow(question: Question) -> None:
    if question.is_target:
        st.button("Follow", f"follow {question.name}", on_click=state.use, args=(question.settings.data,))
    else:
        navigation.link_button("forecast", "Open", {}, key="forecasts")


def _footnote(view: state.View, questions: list[Question], found: dict[str, Answer]) -> None:
    sentences = [answers.allowing_for_several(found)]
    if len(questions) > 1 and view.settings.model != questions[0].settings.model:
        sentences.append("Only the open question follows the sidebar’s model.")
    if words := " ".join(sentences).strip():
        text.small(words)


@remembered
def _map(runs: Runs) -> Chart:
    return campaign_map(runs, MAP_HEIGHT)


def _picture(runs: Runs) -> None:
    with st.container(gap="xxsmall"):
        text.small(coverage(runs).sentence)
        parts.chart(_map(runs))
        if doubts := sum(part.doubtful for part in understanding(runs)):
            text.small(f"{count(doubts, 'point')} to check in how it was read, below.", "warning")
