"""The parts that the H1 to H5 and Validity pages share."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from perfkit.charts.findings import evidence_chart
from perfkit.checks import CHECKS, Case, Finding, run_check
from perfkit.evaluation.effects import SIDEBAR, Effect, effects, why_no_effect
from perfkit.evaluation.folds import why_no_score
from perfkit.runs import Runs
from perfkit.ui.shell import navigation, state
from perfkit.ui.widgets import controls, live, parts, text
from perfkit.wording import percent

ORDER = ("overview", "h1", "h2", "h3", "h4", "h5", "validity", "scores")


def find(code: str) -> Finding:
    view, runs = state.require()
    score = live.score() if CHECKS[code].needs_score and not why_no_score(runs) else None
    return run_check(code, Case(runs, view.settings.model, score))


def page(code: str, *settings: str) -> DeltaGenerator:
    """Draw a diagnostic with its controls, and return the place for anything else that it shows."""
    check = CHECKS[code]
    st.title(f"{code} · {check.question}")
    _, runs = state.require()
    with st.container(gap=None):
        finding = find(code)
        text.lead(finding.summary, finding.status)
    evidence, control = st.columns([5, 3], gap="medium")
    with evidence:
        chart(finding, runs)
        text.body(" ".join(finding.notes))
    with control, st.container(border=True, gap="xsmall"):
        for setting in settings:
            controls.twin(setting)
        result = st.container(gap="xsmall")
    with control:
        remedies(finding)
    extra = st.container()
    tables(finding)
    parts.method(f"{check.method}\n\n{parts.PAIRED_TEST}")
    neighbours(code.lower())
    with result:
        _try_both_ways(settings[0])
    return extra


def _try_both_ways(setting: str) -> None:
    view, runs = state.require()
    if why_no_score(runs):
        text.small("There is no held-out error to compare on this table.")
    elif why := why_no_effect(runs, view.settings.model, setting):
        text.body(why, "no effect")
    else:
        live.score()
        with live.runner("Scoring it both ways") as runner:
            (alone,) = effects(runner, runs, view.settings.model, [setting])
        errors(alone)  # these need not wait for the label, which takes the other toggles too
        (effect,) = effects_of(setting)
        text.body(effect.sentence, effect.label)


def effects_of(*settings: str) -> list[Effect]:
    """A sidebar toggle is always tested beside the other two, so that its label is the Compare page's."""
    view, runs = state.require()
    family = SIDEBAR if settings[0] in SIDEBAR else settings
    live.score()
    with live.runner("Testing each setting both ways") as runner:
        found = effects(runner, runs, view.settings.model, family)
    return [effect for effect in found if effect.switch.setting in settings]


def errors(effect: Effect) -> None:
    off, on = st.columns(2)
    off.metric(f"Error: {effect.switch.off_name}", percent(effect.off.error_pct))
    on.metric(f"Error: {effect.switch.on_name}", percent(effect.on.error_pct))


def chart(finding: Finding, runs: Runs) -> None:
    if drawn := evidence_chart(finding, runs):
        parts.chart(drawn[1], drawn[0])


def tables(finding: Finding) -> None:
    if not finding.evidence.empty:
        parts.table(finding.evidence)
    for title, frame in finding.details.items():
        with st.expander(title):
            parts.table(frame)


def remedies(finding: Finding) -> None:
    if finding.remedies:
        with st.container(horizontal=True):
            for remedy in finding.remedies:
                st.button(remedy.label, f"{finding.code} {remedy.label}", on_click=state.use, args=(remedy.change,))


def neighbours(name: str) -> None:
    before, after = (navigation.page(ORDER[ORDER.index(name) + step]) for step in (-1, 1))
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.page_link(before, label=f"← {before.title}")
        st.page_link(after, label=f"{after.title} →")
