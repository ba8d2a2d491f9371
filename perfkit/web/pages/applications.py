"""The Applications page."""

import math
from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from perfkit.decisions.applications import Applications, bounds, scaling, summarise
from perfkit.decisions.applications.measured import ProfiledRuns, known_runs, new_runs
from perfkit.decisions.applications.portrait import Portrait, portrait_of
from perfkit.decisions.applications.summary import BOUND_WORDS
from perfkit.decisions.picks import is_policy_question
from perfkit.decisions.predict.new_runs import read_as_before
from perfkit.diagnostics.explain import CostTerms, cost_terms
from perfkit.engine.compute import Runner
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.runs.measured import OUTCOME_TITLES, MeasuredRuns
from perfkit.tables.columns.plain import configuration_in_words, in_words
from perfkit.tables.table import ReadOptions
from perfkit.views.charts.applications import comparable_counters, counters_among_others, measured_curves
from perfkit.views.charts.basic import bars, dots
from perfkit.web.shell import address, navigation, sidebar, state, uploads
from perfkit.web.widgets import choices, live, new_application, parts, sections, text

APP, ACROSS, TABLE = "applications-app", "applications-across", "applications-table"  # in the address
PEAK_GFLOPS, PEAK_GBS = "applications-gflops", "applications-gbs"  # likewise
BOUND_TITLES = {code: f"Bound {words}" for code, words in BOUND_WORDS.items()} | {"mixed": "No one thing bounds it"}
METHOD = f"""
Everything here was measured; nothing is fitted. Repeats are reduced to their median, and energy is power × time.

**Counters** are taken per instruction, or failing that per cycle or per second, as the median over an application's
runs. A new application is compared with the others' runs at its own configurations, where they have any.

**Neighbours** are found as in checks V5 and V6, from the medians of the log counter features. The target picks those.

**What bounds it** is read from the strongest evidence that there is, in this order. These are rules of thumb, and a
profiler can settle them. Between the limits, an application is *mixed*.
1. *Clocks*, at the most cores that were swept. Speed grows as the clock to some power: at least {bounds.FOLLOWS} is
   compute, and at most {bounds.IGNORES} is memory.
2. *Top-down shares.* {bounds.WAITS_FOR_MEMORY:.0%} memory-bound, or {bounds.BACK_END:.0%} back-end-bound, is memory;
   {bounds.RETIRES:.0%} retiring is compute; {bounds.THROWN_AWAY:.0%} bad speculation is branches.
3. *A GPU's utilisation.* The busier of memory and arithmetic, if it is {bounds.BUSY:.0%} busy.
4. *Bandwidth*, against the most that any application moved on that machine: {bounds.NEAR_CEILING:.0%} is memory, and
   under {bounds.FAR_FROM_CEILING:.0%} is compute.
5. *Misses* of the last cache per 1,000 instructions. {bounds.MANY_MISSES["l3_misses"]:g}, with under {bounds.BUSY_IPC}
   instructions per cycle, is memory; under {bounds.FEW_MISSES:g} is compute, or branches with many mispredictions.

A size or an input is held where most was measured. The **roofline** has each application at its fastest configuration.
"""
MOST_TERMS = 8
MOST_UNFOLDED = 6  # applications whose evidence is in the open


@st.cache_resource(max_entries=12, ttl="2h", show_spinner=False)
def _summary(key: Hashable, _runs: MeasuredRuns, peaks: tuple[float | None, ...] = ()) -> Applications:
    return summarise(_runs, *peaks)


def every(view: state.View, measured: MeasuredRuns) -> None:
    """Draw the sentence, the chart and the row for each application."""
    result = _summary(view.runs_key, measured)
    if result.rooflines:
        with sidebar.page_controls(), st.expander("The roofline’s ceilings"):
            peaks = _peak(PEAK_GFLOPS, "Peak GFLOP/s"), _peak(PEAK_GBS, "Peak GB/s")
        if any(peaks):
            result = _summary(view.runs_key, measured, peaks)
    answer, rows, *evidence = result.sections()
    sections.opening(answer, result.sentence)
    sections.draw(replace(rows, title=""), simulated=result.simulated)
    parts.download_table("Every application, as CSV", result.frame, "applications")
    for section in evidence:
        with st.expander(section.title, expanded=len(section.steps) <= MOST_UNFOLDED):
            sections.draw(section, titled=False)


def _peak(name: str, title: str) -> float | None:
    typed = choices.words(name, title, placeholder="the best measured").strip()
    peak = _typed_peak(name)
    if typed and peak is None:
        text.small("That is not a number above 0, so the best measured is used.", "warning")
    return peak


def _typed_peak(name: str) -> float | None:
    number = float(pd.to_numeric((address.get(name) or "").strip() or "nan", errors="coerce"))
    return number if 0 < number < math.inf else None


def arguments() -> dict[str, object]:
    """What gives `perfkit.applications` the same ceilings."""
    peaks = {"peak_gflops": _typed_peak(PEAK_GFLOPS), "peak_gbs": _typed_peak(PEAK_GBS)}
    return {name: peak for name, peak in peaks.items() if peak}


def new_applications(view: state.View) -> ProfiledRuns | None:
    """Draws the sidebar's uploader. None unless runs of new applications are open."""
    new, new_id = None, new_application.upload_id()
    if view.runs is None:
        return None
    if new_id:
        try:
            new = _new_runs(view, view.runs, new_id)
        except PerfkitError as problem:
            text.error(problem)
    with sidebar.page_controls():
        if new_id:
            new_application.close_button(uploads.name(new_id) if new else None)
        else:
            new_application.chooser(view, partial(_new_runs, view, view.runs), forget=APP)
    return new


def one(view: state.View, measured: MeasuredRuns, new: ProfiledRuns | None) -> None:
    """Draw one application beside the others. New applications come first in the list."""
    if view.runs is None:
        return
    known = known_runs(view.runs)
    if new is None:
        st.header("One application")
    app = choices.select(APP, "Application", [*(new.app_names if new else []), *known.app_names], width=420)
    portrait = portrait_of(known, app, new)
    (text.lead if new else text.body)(portrait.summary, "simulated" if new and portrait.runs.simulated else None)
    rows = (summarise(new) if portrait.runs is new else _summary(view.runs_key, measured)).frame
    row = rows[rows["app"] == app].iloc[0]
    text.callout(BOUND_TITLES.get(row["bound"], "What bounds it is not known"), row["why"])
    curves(portrait)
    counters(portrait)
    cost_model_terms(view.runs, app)
    tables(portrait)


def _new_runs(view: state.View, runs: Runs, new_id: str) -> ProfiledRuns:
    return _read(repr((view.runs_key, uploads.key(new_id))), view, runs, new_id)


@st.cache_resource(max_entries=6, ttl="2h", show_spinner="Reading the files…")
def _read(key: str, _view: state.View, _runs: Runs, _new_id: str) -> ProfiledRuns:
    return new_runs(_runs, read_as_before(_view.settings.read, uploads.sources(_new_id), ReadOptions()))


def curves(portrait: Portrait) -> None:
    runs, app = portrait.runs, portrait.app
    settings = scaling.varied(runs, app)
    if runs.outcomes.empty:
        text.small("There are no curves to draw: these runs have no time, power or energy.")
        return
    if not settings:
        text.small("There are no curves to draw: this application was run at one configuration.")
        return
    across = choices.chosen(ACROSS, settings)
    second = [name for name in settings if name != across][:1]
    measured = scaling.along(runs, app, [across, *second])
    shown = scaling.with_few_lines(measured, second[0]) if second else measured
    quantities = [name for name in ("runtime", "energy", "power") if name in runs.outcomes]
    quantities = [name for name in quantities if shown.outcomes[name].notna().any()][:2]
    for column, quantity in zip(st.columns(len(quantities) or 1, gap="medium"), quantities, strict=False):
        with column:
            parts.chart(measured_curves(shown, quantity, OUTCOME_TITLES[quantity]))
    remarks = ["Measured runs. A ring marks the lowest shown."]
    if len(shown.settings) < len(measured.settings):
        levels = measured.settings[second[0]].nunique()
        remarks.append(f"{scaling.MOST_LINES} of the {levels} levels of {in_words(second[0])}.")
    if measured.held:
        remarks.append(f"All with {configuration_in_words(measured.held)}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(settings) > 1:
            choices.select(
                ACROSS,
                "Across",
                settings,
                label_visibility="collapsed",
                width=220,
                format_func=lambda name: f"Across {in_words(name)}",
            )
        text.small(" ".join(remarks))
    if "energy" in quantities and is_policy_question("energy", settings):
        navigation.link("energy", "Energy chooses its clock, within a slowdown limit →")


def counters(portrait: Portrait) -> None:
    if portrait.own_rates.empty:
        text.small("It shares no counter with another application, so there are none to compare.")
        return
    names = comparable_counters(portrait)
    if names:
        if len(names) < len(portrait.own_rates):
            some = f" ({len(names)} of {len(portrait.own_rates)})"
        else:
            some = ""
        parts.chart(counters_among_others(portrait), f"Its counters among the others’, the most unusual first{some}")
    near = portrait.neighbours
    if len(near):
        parts.chart(bars(list(near.index), near, "distance (a typical pair is 1 apart)"), "Its nearest neighbours")


def tables(portrait: Portrait) -> None:
    frames = {"Its runs": portrait.configurations(), "Its counters": portrait.counters()}
    shown = {title: partial(parts.table, frame) for title, frame in frames.items() if not frame.empty}
    if shown:
        choices.lazy_tabs(TABLE, shown)
    if portrait.runs.notes:
        with st.expander("How the new runs were read"):
            text.bullets(portrait.runs.notes)


def cost_model_terms(runs: Runs, app: str) -> None:
    """`runs` are the open ones. Nothing is drawn for an application that they lack, or with no counters or no score."""
    if app not in runs.app_names or runs.is_config.all() or why_no_score(runs):
        return
    terms = live.of_runs(_terms, app, doing="Fitting the additive cost model")
    if terms is None:
        return
    shown = terms.frame.head(MOST_TERMS)
    text.name("Its terms in the additive cost model")
    text.body(terms.sentence)
    series = {"this application": shown["share_pct"], "the others": shown["others_share_pct"]}
    parts.chart(dots(shown["term"].tolist(), series, f"share of {terms.quantity} (%)"))


def _terms(runner: Runner, runs: Runs, app: str) -> CostTerms:
    return cost_terms(runs, app)
