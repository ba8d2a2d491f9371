"""The parts that the H1 to H5 and Validity pages share."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from perfkit import glossary
from perfkit.diagnostics.checks import CHECKS, Case, Check, Finding, run_check
from perfkit.diagnostics.checks.finding import FLAGGED, Remedy
from perfkit.diagnostics.diagnosis import evidence_chart
from perfkit.diagnostics.effects import Effect, Switch, effects, source_of_change, why_no_effect
from perfkit.engine.score import score_all
from perfkit.engine.task import why_no_score
from perfkit.models.net.types import as_text
from perfkit.models.settings import TOGGLES, ModelSettings
from perfkit.runs import Runs
from perfkit.views.charts.results import draw_chart
from perfkit.web.shell import navigation, state
from perfkit.web.widgets import changes, controls, live, parts, text
from perfkit.wording import listing, percent

ORDER = ("overview", "h1", "h2", "h3", "h4", "h5", "validity", "scores")
MUCH_WORSE = 1.5  # times the error


def find(code: str) -> Finding | None:
    """The check's finding, or None while a score that it needs is being worked out."""
    view, runs = state.require()
    score = None
    if CHECKS[code].needs_score and not why_no_score(runs):
        score = live.score()
        if score is None:
            return None
    return run_check(code, Case(runs, view.settings.model, score))


def page(code: str, *settings: str) -> DeltaGenerator:
    """Draw a diagnostic with its controls, and return the place for anything else that it shows."""
    check = CHECKS[code]
    st.title(f"{code} · {check.question}")
    _, runs = state.require()
    with st.container(gap=None):
        finding = find(code)
        lead = st.empty()
        if finding:
            with lead:
                text.lead(finding.summary, finding.status)
    offered = finding.remedies if finding else ()
    evidence, control = st.columns([5, 3], gap="medium")
    with control, st.container(border=True, gap="xsmall"):
        for setting in settings:
            controls.model_setting(setting, twin=True, fixes=[remedy.change for remedy in offered])
        buttons, result = st.container(gap="xsmall"), st.container(gap="xsmall")
    with buttons:
        changes.undo_buttons()
    with control, st.container(gap="xxsmall"):
        _terms(check, runs)
    extra, details = st.container(), st.container()
    if finding:
        with evidence:
            chart(finding, runs)
            text.body(" ".join(finding.notes))
        with buttons:
            remedies(replace(finding, remedies=tuple(one for one in offered if not _is_a_toggle(one, settings))))
        with details:
            tables(finding)
    parts.method(f"{check.method}\n\n{parts.PAIRED_TEST}")
    neighbours(check.page)
    if finding:
        with result:
            effect = _try_both_ways(settings[0], finding)
        if finding.status == "ok" and effect and (harm := _harm(effect, code)):
            with lead:
                text.lead(f"{finding.summary} {harm}", "warning")
    return extra


def _is_a_toggle(remedy: Remedy, shown: Sequence[str]) -> bool:
    """Whether turning on one of the page's toggles is all that it does, so that a button would repeat that."""
    model = state.model()
    return any(remedy.change == model.changed({name: True}) for name in shown if getattr(model, name) is False)


def _terms(check: Check, runs: Runs) -> None:
    terms = list(check.terms)
    if "target" in terms and runs.target.is_share_of_clock:
        terms.insert(1, runs.target.words)
    for term in terms:
        text.term(term, glossary.TERMS[term])


def _harm(effect: Effect, code: str) -> str | None:
    """Why a check's remedy is in use and yet the error is far higher for it, if it is."""
    view, runs = state.require()
    if effect.on.settings != view.settings.model or effect.on.error_pct < MUCH_WORSE * effect.off.error_pct:
        return None
    case = Case(runs, view.settings.model, effect.on)
    others = [other for other in CHECKS if other.startswith("H") and other != code]
    flagged = [f"{other} {CHECKS[other].title}" for other in others if run_check(other, case).status in FLAGGED]
    sentence = f"But here that raises the error from {percent(effect.off.error_pct)} to {percent(effect.on.error_pct)}."
    sentence += f" {source_of_change(effect.off, effect.on)}"
    if flagged:
        return f"{sentence} Mend {listing(flagged)} first, and then compare again."
    return f"{sentence} On this table it is better left off."


def _try_both_ways(setting: str, finding: Finding) -> Effect | None:
    """Draw the errors with the setting off and on, and return them once they are in."""
    view, runs = state.require()
    offered = [remedy.change for remedy in finding.remedies if isinstance(remedy.change, ModelSettings)]
    if why_no_score(runs):
        text.small("There is no held-out error to compare on this table.")
    elif why := why_no_effect(runs, view.settings.model, setting):
        text.body(why, "no effect")
    elif setting == "hidden" and offered:
        _try_smaller_net(view.settings.model, offered[0])
    elif alone := live.after_score(effects, view.settings.model, (setting,), doing="Scoring it both ways"):
        errors(alone[0])  # these need not wait for the label, which takes the other toggles too
        for effect in effects_of(setting) or ():
            text.body(effect.sentence, effect.label)
        return alone[0]
    return None


def _try_smaller_net(current: ModelSettings, offered: ModelSettings) -> None:
    """The net that is scored is the one that the button sets."""
    scores = live.after_score(score_all, (current, offered), doing="Scoring it both ways")
    if scores:
        now, then = f"{as_text(current.hidden)} units", f"{offered.hidden} units"
        sides = Switch("hidden", f"using {then} instead of {now}", current.hidden, offered.hidden, now, then)
        effect = Effect(sides, scores[0], scores[1], scores[1].against(scores[0]))
        errors(effect)
        text.body(effect.sentence, effect.label)


def effects_of(*settings: str) -> list[Effect] | None:
    """A sidebar toggle is always tested beside the other two, so that its label is the Compare page's."""
    view, _ = state.require()
    if settings[0] in TOGGLES:
        found = live.after_score(effects, view.settings.model, tuple(TOGGLES), doing="Testing each toggle both ways")
    else:
        found = live.after_score(effects, view.settings.model, settings, doing="Testing each setting both ways")
    if found is None:
        return None
    return [effect for effect in found if effect.switch.setting in settings]


def errors(effect: Effect) -> None:
    off, on = st.columns(2)
    off.metric(f"Error: {effect.switch.off_name}", percent(effect.off.error_pct))
    on.metric(f"Error: {effect.switch.on_name}", percent(effect.on.error_pct))


def chart(finding: Finding, runs: Runs) -> None:
    spec = evidence_chart(finding, runs)
    if spec:
        parts.chart(draw_chart(spec), spec.title)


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
                key = f"{finding.code} {remedy.label}"
                st.button(remedy.label, key, on_click=changes.use, args=(remedy.change,))


def neighbours(name: str) -> None:
    before, after = ORDER[ORDER.index(name) - 1], ORDER[ORDER.index(name) + 1]
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        navigation.link(before, f"← {navigation.page(before).title}")
        navigation.link(after, f"{navigation.page(after).title} →")
