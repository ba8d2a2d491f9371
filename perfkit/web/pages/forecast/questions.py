"""The questions that the open table can answer, and the one that the address asks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from perfkit.decisions.forecasting import Curves
from perfkit.decisions.notebook import Asked, Files
from perfkit.errors import PerfkitError
from perfkit.tables.table import Table
from perfkit.web.pages.forecast import application, known, one_case, scoring
from perfkit.web.shell import address, navigation, state, uploads
from perfkit.web.widgets import choices, new_application, sections, text

QUESTION, TAB = "forecast-question", "forecast-tab"  # in the address
MACHINE, NEW, FURTHER, GAPS = "Another machine", "From one run", "Beyond the measured levels", "Gaps"


def show() -> None:
    curves = scoring.open_curves(every_run=True)
    if curves is None:
        return
    answers = _answers(curves)
    question = NEW
    if len(answers) > 1:
        question = choices.segments(QUESTION, "Question", list(answers), _usual_question(curves, list(answers)))
    try:
        answers[question]()
    except PerfkitError as problem:
        text.error(problem)
    if question != NEW:
        sections.notes(curves.notes)


def _answers(curves: Curves) -> dict[str, Callable[[], None]]:
    answers: dict[str, Callable[[], None]] = {}
    if curves.machine:
        answers[MACHINE] = partial(known.another_machine, curves)
    answers[NEW] = _from_one_run
    if any(curves.grid.numeric):
        answers[FURTHER] = partial(known.further, curves)
    if curves.origins and not curves.has_run.all():
        answers[GAPS] = partial(known.gaps, curves)
    return answers


def asked(view: state.View, table: Table) -> Asked:
    """What makes a notebook answer this page's question. Nothing is read for a visitor who has not been here."""
    is_asked = any(name.startswith("forecast-") for name in address.current())
    if not (is_asked or navigation.current_name() == "forecast"):
        return Asked()
    curves = scoring.curves_of(view, table, every_run=True)
    questions = list(_answers(curves))
    question = choices.chosen(QUESTION, questions, _usual_question(curves, questions))
    if question == MACHINE:
        return Asked({"forecast": {"to": known.asked_machine(curves, choices.unseen)}})
    if question == FURTHER:
        return Asked({"forecast": {"at": [dict([known.asked_level(curves, choices.unseen)])]}})
    if question == GAPS:
        return Asked(gaps=True)
    return _asked_from_one_run(scoring.curves_of(view, table))


def _asked_from_one_run(curves: Curves) -> Asked:
    if not curves.origins:
        return Asked()
    origin = application.new_origin(curves)
    if origin is None or origin not in curves.origins:
        origin = scoring.chosen_origin(curves, choices.unseen)
    goal = one_case.goal_controls(curves.objectives, _changeable(curves), choices.unseen)
    given: dict[str, object] = {"origin": curves.grid.free_levels(origin), "minimise": goal.objective}
    given |= {"max_slowdown": goal.max_slowdown, "hold": goal.hold}
    name, new_id = address.get(application.CASE), new_application.upload_id()
    if new_id and name not in curves.cases:
        given["new"] = Files(uploads.sources(uploads.key(new_id)))
        if levels := one_case.typed_levels(curves.grid):
            given["at"] = [{**curves.grid.free_levels(origin), **levels}]
        return Asked({"forecast": given})
    scored = [case for case, has_run in zip(curves.cases, curves.has_run[:, origin], strict=True) if has_run]
    return Asked({"forecast": given}, case=choices.chosen(application.CASE, ["", *scored]))


def _changeable(curves: Curves) -> list[str]:
    return [*{*curves.grid.columns} - {*curves.held}]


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
        wanted = one_case.goal_controls(curves.objectives, _changeable(curves))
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
