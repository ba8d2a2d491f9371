"""The Counters tab: which events to count in one pass."""

from functools import partial
from typing import Any

import streamlit as st

from perfkit.decisions.planning.candidates import USUAL_SLOTS
from perfkit.decisions.planning.counter_choice import FEWEST_SLOTS, MOST_SLOTS, CounterSet, choose_counters
from perfkit.decisions.planning.counter_lines import ToolLines
from perfkit.decisions.planning.counter_question import (
    CounterQuestion,
    forecast_question,
    target_question,
    with_every_counter,
)
from perfkit.errors import PerfkitError
from perfkit.views.charts.plans import error_by_events, times_chosen
from perfkit.web.pages.forecast.scoring import ORIGIN, curves_of, open_curves
from perfkit.web.shell import address, state
from perfkit.web.widgets import changes, choices, jobs, parts, text
from perfkit.wording import count, listing

TARGET, FORECAST = "the target", "the forecast"
METHOD = """
Cycles and instructions are always counted. Events are then added one at a time: each is the one that leaves the least
error on applications that are left out in turn. The set stops where that error is least, even with slots to spare.
A ratio is used only once both of its events are in the set.

The set that you see is chosen on every application. The errors are not: each application is predicted with a set that
was chosen, and sized, without it, and
*how often each event is chosen* counts those sets. *Random sets* have the same size and obey
the same wishes. *No counters* is the median of the other applications at the same configuration.

All these errors come from one quick model, kernel ridge regression. Compare them with each other: the model of the
other pages will give somewhat different ones. Whether events fit together depends on the processor, so run the check.
"""


def show() -> None:
    view = state.view()
    if view is None or view.table is None:
        raise state.NoData
    whole = state.load(view.dataset_id, with_every_counter(view.settings))
    answer = st.container(gap="xsmall")
    purpose_column, slots_column, *wish_columns = st.columns([3, 2, 4, 4])
    with purpose_column:
        purpose = choices.select("plan-for", "Choose for", [TARGET, FORECAST], TARGET if whole.runs else FORECAST)
    with slots_column:
        slots = choose_slots()
    try:
        with answer:
            question = _question(whole, purpose)
        if question is None:
            return
        with wish_columns[0]:
            require = _events("plan-require", "Require", question)
        with wish_columns[1]:
            forbid = _events("plan-forbid", "Forbid", question)
        wishes = (slots, require, forbid)
        key = (whole.runs_key, question.subject, wishes)
        with answer:
            result = jobs.result_of(key, choose_counters, question, *wishes, doing="Choosing counters in each fold")
    except PerfkitError as problem:
        with answer:
            text.error(problem)
        changes.made(view)
        return
    if result:
        with answer:
            text.lead(result.summary, "simulated" if question.simulated else None)
        _details(view, result)
    parts.method(METHOD)


def choose_slots(**layout: Any) -> int:
    """The number of events in a pass. The Runs tab shares it."""
    allowed = range(FEWEST_SLOTS, MOST_SLOTS + 1)
    about = "Events that are counted at once, with cycles and instructions."
    return choices.select("plan-slots", "Slots", allowed, USUAL_SLOTS, help=about, **layout)


def _question(view: state.View, purpose: str) -> CounterQuestion | None:
    """The question, or None once it has drawn why there is no forecast. That starts where the Forecast page's does."""
    if purpose == TARGET:
        if view.runs is None:
            raise view.problem or state.NoData
        return target_question(view.runs)
    if open_curves() is None or view.table is None:
        return None
    curves = curves_of(view, view.table)
    origins = {curves.grid.label(origin): origin for origin in curves.origins}
    return forecast_question(curves, origins.get(address.get(ORIGIN) or ""))


def _events(name: str, label: str, question: CounterQuestion) -> tuple[str, ...]:
    """The events picked in a new select box. Those of another table in the address are passed over."""
    picked = [event for event in address.get_all(name) if event in question.optional]
    kept = choices.showing(f"choice_{name}", picked, lambda new: address.change({name: new}))
    st.multiselect(label, question.optional, placeholder="No event", **kept)
    return tuple(picked)


def _details(view: state.View, result: CounterSet) -> None:
    text.labelled("Count", ", ".join(result.events))
    left, right = st.columns([6, 5], gap="medium") if result.had_a_choice else (st.container(), None)
    with left:
        parts.chart(error_by_events(result), "Error against the number of events", simulated=result.question.simulated)
    if right:
        with right:
            parts.chart(times_chosen(result), "How often each event is chosen", simulated=result.question.simulated)
    text.body(result.evidence)
    for note in result.choice_notes:
        text.small(note)
    _keeping(view, result)
    text.name("Lines to paste")
    choices.lazy_tabs("plan-tool", {lines.tool: partial(_lines, lines) for lines in result.lines()})
    with st.expander("Every event"):
        parts.table(result.chosen().rename(columns={"folds_pct": "folds that chose it (%)"}))


def _keeping(view: state.View, result: CounterSet) -> None:
    if result.dropped:
        with st.container(horizontal=True, vertical_alignment="center"):
            kept = result.keep_only(view.settings)
            st.button(
                "Keep only these counters",
                type="primary",
                on_click=state.use,
                args=(kept,),
                disabled=kept == view.settings,
            )
            text.small(
                f"Every page then ignores {count(len(result.dropped), 'other counter')}, until you undo it. Every "
                "application had a say in this set, so the error above stays the only held-out one."
            )
        features = view.runs.features if view.runs else ()
        if own := [one.name for one in features if one.is_users and set(one.columns) & set(result.dropped)]:
            text.small(f"Your formulas will still read other counters, until you remove them: {listing(own)}.")
    changes.made(view)


def _lines(lines: ToolLines) -> None:
    if lines.gap:
        text.body(lines.gap)
    if lines.collect and lines.check:
        st.code(lines.collect, language="bash", wrap_lines=True)
        text.small(f"Check on a compute node that they fit in one pass. {lines.fits_if}")
        st.code(lines.check, language="bash", wrap_lines=True)
