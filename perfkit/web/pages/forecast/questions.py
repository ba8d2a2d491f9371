"""The questions that the open table can answer, and the one that the address asks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from perfkit.decisions.forecasting import Curves
from perfkit.errors import PerfkitError
from perfkit.web.pages.forecast import application, known, one_case, scoring
from perfkit.web.shell import address
from perfkit.web.widgets import choices, new_application, sections, text

QUESTION, TAB = "forecast-question", "forecast-tab"  # in the address
MACHINE, NEW, FURTHER, GAPS = "Another machine", "From one run", "Beyond the measured levels", "Gaps"


def show() -> None:
    curves = scoring.open_curves(every_run=True)
    if curves is None:
        return
    answers: dict[str, Callable[[], None]] = {}
    if curves.machine:
        answers[MACHINE] = partial(known.another_machine, curves)
    answers[NEW] = _from_one_run
    if any(curves.grid.numeric):
        answers[FURTHER] = partial(known.further, curves)
    if curves.origins and not curves.has_run.all():
        answers[GAPS] = partial(known.gaps, curves)
    question = choices.segments(QUESTION, "Question", list(answers), _usual_question(curves, list(answers)))
    try:
        answers[question]()
    except PerfkitError as problem:
        text.error(problem)
    if question != NEW:
        sections.notes(curves.notes)


def _usual_question(curves: Curves, questions: list[str]) -> str:
    """A link that names an application, a tab or an upload is about one run."""
    named = (TAB, application.CASE, scoring.ORIGIN, one_case.OBJECTIVE, new_application.NEW_RUNS)
    if any(address.get(name) for name in named):
        return NEW
    if len(set(curves.groups)) == 1 and questions[0] == NEW:
        return questions[-1]
    return questions[0]


def _from_one_run() -> None:
    curves = scoring.open_curves()
    if curves is None:
        return
    score = scoring.score(curves, application.new_origin(curves))
    if score is None:
        return
    scoring.headline(score)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        wanted = one_case.goal_controls(curves.objectives, settings=[*{*curves.grid.columns} - {*curves.held}])
    chosen = application.choose_application(score)
    choices.lazy_tabs(
        TAB,
        {
            "One application": partial(application.show, score, chosen, wanted),
            "How good is it?": partial(scoring.errors, score),
            "What did picks save?": partial(scoring.picks, replace(score, curves=curves.holding(wanted.hold)), wanted),
            "Which runs to measure?": partial(scoring.runs_to_measure, score),
        },
    )
    sections.notes(score.notes)
