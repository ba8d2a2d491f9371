"""The Applications page."""

from functools import partial

import streamlit as st

from perfkit.decisions.applications import MeasuredRuns, Portrait, known_runs, new_runs, portrait_of, scaling
from perfkit.decisions.applications import portrait as bound
from perfkit.decisions.applications.measured import OUTCOME_TITLES
from perfkit.decisions.predict.new_runs import read_as_before
from perfkit.diagnostics.explain import CostTerms, cost_terms
from perfkit.engine.compute import Runner
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.tables.table import ReadOptions
from perfkit.views.charts.applications import comparable_counters, counters_among_others, measured_curves
from perfkit.views.charts.basic import bars, dots
from perfkit.web.shell import sidebar, state, uploads
from perfkit.web.widgets import choices, live, new_application, parts, text

APP, ACROSS, TABLE = "applications-app", "applications-across", "applications-table"  # in the address
METHOD = f"""
Everything here was measured; nothing is fitted. Repeats are reduced to their median, and energy is power × time.

**Counters** are taken per instruction, or failing that per cycle or per second, as the median over an application's
runs. A new application is compared with the others' runs at its own configurations, where they have any.

**Neighbours** are found as in checks V5 and V6, from the medians of the log counter features. Those follow the target.

**What bounds it** is a rule of thumb, with events counted per 1,000 instructions:
- *memory*: at least {bound.MANY_MISSES:g} misses of the last cache ({bound.MANY_L2_MISSES:g} if only L2 was counted),
  and under {bound.BUSY_IPC} instructions per cycle;
- *the cores' own work*: under {bound.FEW_MISSES:g} miss, and at least {bound.BUSY_IPC} instructions per cycle;
- *branches*: under {bound.FEW_MISSES:g} miss, fewer instructions per cycle than that, and at least
  {bound.MANY_MISPREDICTIONS:g} mispredictions.

Where several clocks were measured, they must agree: under {bound.FOLLOWS_CLOCK:.0%} of a memory-bound application's
time may follow the clock, and at least that of the others'. Otherwise nothing is said. A profiler can settle it.
"""
MOST_TERMS = 8


def chosen_portrait(view: state.View, runs: Runs) -> Portrait:
    """Draws the sidebar's controls. New applications come first."""
    known, new, new_id = known_runs(runs), None, new_application.upload_id()
    if new_id:
        try:
            new = _new_runs(view, runs, new_id)
        except PerfkitError as problem:
            text.error(problem)
    with sidebar.page_controls():
        app = choices.select(APP, "Application", [*(new.app_names if new else []), *known.app_names])
        if new_id:
            new_application.close_button(uploads.name(new_id) if new else None)
        else:
            new_application.chooser(view, partial(_new_runs, view, runs), forget=APP)
    return portrait_of(known, app, new)


def _new_runs(view: state.View, runs: Runs, new_id: str) -> MeasuredRuns:
    return _read(repr((view.runs_key, uploads.key(new_id))), view, runs, new_id)


@st.cache_resource(max_entries=6, ttl="2h", show_spinner="Reading the files…")
def _read(key: str, _view: state.View, _runs: Runs, _new_id: str) -> MeasuredRuns:
    return new_runs(_runs, read_as_before(_view.settings.read, uploads.sources(_new_id), ReadOptions()))


def headline(portrait: Portrait) -> None:
    text.lead(portrait.summary, "simulated" if portrait.runs.simulated else None)
    if portrait.bound:
        text.callout(portrait.bound.title, portrait.bound.evidence)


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
        remarks.append(f"{scaling.MOST_LINES} of the {measured.settings[second[0]].nunique()} levels of {second[0]}.")
    if measured.held:
        remarks.append(f"All with {scaling.label(measured.held)}.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if len(settings) > 1:
            choices.select(
                ACROSS, "Across", settings, label_visibility="collapsed", width=220, format_func="Across {}".format
            )
        text.small(" ".join(remarks))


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
    if portrait.bound is None:
        text.small("The counters do not point clearly to one thing that bounds it.")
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
