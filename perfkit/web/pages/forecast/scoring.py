"""The live score of forecasts from the configuration that the sidebar names, and the tabs of its evidence."""

from collections.abc import Mapping
from functools import partial
from statistics import fmean

import pandas as pd
import streamlit as st

from perfkit.decisions.forecasting import LABELS, Curves, ForecastScore, first_runs, read_curves, score_forecasts
from perfkit.decisions.forecasting.curves import learnt_quantities
from perfkit.engine.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.runs.costs import OBJECTIVES
from perfkit.settings import Settings
from perfkit.tables.table import Table
from perfkit.views.charts import forecast as charts
from perfkit.views.charts.basic import bars
from perfkit.web.pages.forecast.one_case import Goal
from perfkit.web.shell import navigation, sidebar, state
from perfkit.web.widgets import choices, jobs, open_data, parts, text
from perfkit.wording import count, error_change, percent

ORIGIN = "forecast-from"  # in the address
METHOD = """
**The forecast.** From the other applications, perfkit learns how time and power change between the given run's
configuration and each other one, and how that change follows the run's counters. Energy is power × time.

**The score.** Each application is held out in turn. Nothing of it but the given runs reaches its forecast. The error is
the absolute percentage error at its other configurations, averaged within each application and then over them.

**The baselines.** *Unchanged* repeats the given run. *Ideal scaling* divides the time by clock × cores. The *typical
curve* is the other applications' median change. A *linear projection* is fitted to a few figures of the given run, for
each configuration. Only a win over the typical curve shows that the counters add something, so the verdict is on that.

**Another machine, and gaps.** A first guess comes from the application's own runs: those around the gap, or the
nearest, such as the same cores on the other machine. The other applications teach how far off that guess is. The error
is measured with the same runs hidden from each of them, and only where you asked.

**Beyond the measured levels.** Four scaling laws are fitted to each curve. Forecasting the outer measured levels from
the inner ones decides how far to trust them, and gives the error and the interval.

**Picks** never change the problem's size or input. They are made from the forecast, with a margin on time that comes
from the training applications. They are scored by what was really measured there.
Another objective or limit refits nothing.
"""
QUANTITY = "forecast-scored"  # in the address
MOST_ORIGINS = 6
MOST_TO_WAIT_FOR = 12  # cases. With more, the page shows the error so far without delay
HEADINGS = {
    "oracle_saving_pct": "with hindsight (%)",
    "case": "application",
    "saving_pct": "really saved (%)",
    "slowdown_pct": "really slower by (%)",
    "too_slow": "too slow",
    "error_pct": "error (%)",
    "typical_curve_error_pct": "the typical curve’s error (%)",
}


def open_curves(*, every_run: bool = False) -> Curves | None:
    """The open table's curves, or None after drawing why there are none."""
    view = state.view()
    if view is None:
        text.lead("See what a code will take where you have not run it: on another machine, or at more cores.")
        text.body("This needs a table of applications that were run at several configurations.")
        _other_data("overview", "or upload your own →")
        return None
    if view.table is None:
        raise state.NoData
    try:
        return curves_of(view, view.table, every_run=every_run)
    except PerfkitError as problem:
        text.error(problem)
        _other_data("data", "or check the columns’ roles on the Data page →")
        return None


def _other_data(page: str, label: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        open_data.energy_example_button(primary=True)
        navigation.link(page, label)


def curves_of(view: state.View, table: Table, *, every_run: bool = False) -> Curves:
    """The open table's curves. A table with no target will do."""
    return _curves(repr(view.runs_key), every_run, table, view.settings)


@st.cache_resource(max_entries=12, ttl="2h", show_spinner=False)
def _curves(key: str, every_run: bool, _table: Table, _settings: Settings) -> Curves:
    return read_curves(_table, _settings, every_run=every_run)


def score_from(curves: Curves, origin: int) -> ForecastScore | None:
    held_by_the_score = (curves.name, curves.settings.read, curves.notes, curves.simulated)
    key = (curves.key, held_by_the_score, origin)
    doing, so_far = "Forecasting each application", partial(_error_so_far, curves)
    is_slow = len(curves.cases) > MOST_TO_WAIT_FOR
    return jobs.result_of(
        key, score_forecasts, curves, origin, doing=doing, slow=is_slow, with_chart=False, so_far=so_far
    )


def _error_so_far(curves: Curves, errors: Mapping[str, float]) -> None:
    words = "No application has finished yet."
    if errors:
        label, finished = LABELS[learnt_quantities(curves.logs)[0]], count(len(errors), "application")
        words = f"The forecast of {label} is {percent(fmean(errors.values()))} off on {finished} so far."
    text.body(words, "provisional")


def chosen_origin(curves: Curves, select: choices.Select = choices.select) -> int:
    origins = {curves.grid.label(index): index for index in curves.origins}
    usual, words = curves.grid.label(curves.usual_origin), curves.grid.words_of_label
    return origins[select(ORIGIN, "The given run is at", list(origins), usual, format_func=words.get)]


def score(curves: Curves, new_origin: int | None) -> ForecastScore | None:
    """The score from where the shown new application was run, or else from where the sidebar says."""
    with sidebar.page_controls():
        place = st.container()
        if new_origin is not None and new_origin in curves.origins:
            origin = new_origin
            text.small(f"The given run is at {curves.grid.in_words(origin)}.")
        else:
            origin = chosen_origin(curves)
    result = score_from(curves, origin)
    if result:
        quantity, first = next(iter(result.quantities.items()))
        with place, st.container(border=True, gap="xxsmall"):
            whose = "these applications’" if curves.settings.data.dropped_counters else "a new application’s"
            st.metric(f"Error in {whose} {LABELS[quantity]}", percent(first.error_pct))
            text.small(f"The typical curve: {percent(first.baselines['typical_curve'])}")
    return result


def headline(result: ForecastScore) -> None:
    text.lead(result.summary, "simulated" if result.curves.simulated else None)


def _quantity(score: ForecastScore) -> str:
    return choices.chosen(QUANTITY, list(score.quantities))


def _quantity_control(score: ForecastScore) -> None:
    if len(score.quantities) > 1:
        choices.segments(QUANTITY, "Quantity", list(score.quantities), format_func=LABELS.__getitem__)


def errors(score: ForecastScore) -> None:
    quantity = _quantity(score)
    result = score.quantities[quantity]
    left, right = st.columns(2, gap="medium")
    with left:
        _quantity_control(score)
        parts.chart(charts.beside_baselines(score, quantity))
    with right:
        parts.verdict(result.verdict)
        if result.coverage_pct is None:
            text.small("There are too few applications to test the intervals.")
        else:
            text.small(f"The 80% intervals held {percent(result.coverage_pct)} of the held-out runs.")
    if len(result.per_app) > charts.MOST_ROWS:
        some = f" (the worst {charts.MOST_ROWS})"
    else:
        some = ""
    parts.chart(charts.errors_by_application(score, quantity), f"Each application, when held out{some}")
    parts.table(score.table())


def picks(score: ForecastScore, goal: Goal) -> None:
    if goal.objective is None:
        text.body("There is nothing to pick by: the table has neither a wall time nor energy. Add such a column.")
        return
    result, label = score.picks(goal.objective, goal.max_slowdown), OBJECTIVES[goal.objective].label
    text.body(result.summary)
    if result.makes_a_difference:
        left, right = st.columns(2, gap="medium")
        with left:
            parts.chart(charts.savings_beside_others(result, label))
            text.small("The fixed configuration is the one that was best for the other applications.")
        if result.per_case["slowdown_pct"].notna().any():
            with right:
                parts.chart(charts.real_outcomes(result, label, goal.max_slowdown))
    parts.table(_to_read(result.per_case, "pick", score))


def runs_to_measure(score: ForecastScore) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        _further_runs(score)
    with right:
        ranked = _first_run(score)
    if ranked is not None:
        parts.table(_to_read(ranked.drop(columns="origin"), "configuration", score))


def _to_read(frame: pd.DataFrame, labels: str, score: ForecastScore) -> pd.DataFrame:
    """With plain headings, and the configurations of the column `labels` in words."""
    return frame.assign(**{labels: frame[labels].map(score.curves.grid.words_of_label)}).rename(columns=HEADINGS)


def _score_further_runs(runner: Runner, score: ForecastScore) -> pd.DataFrame:
    return score.further_runs()


def _further_runs(score: ForecastScore) -> None:
    errors = jobs.result_of((score.curves.key, score.origin), _score_further_runs, score, doing="Adding further runs")
    if errors is None:
        return
    quantity = _quantity(score)
    own = errors[errors["quantity"] == quantity].dropna(subset="error_pct")
    if len(own) < 2:
        text.body("With a second run given, no configuration would be left to forecast.")
        return
    second = own.iloc[1]
    change = error_change(second["one_run_error_pct"], second["error_pct"])
    where = score.curves.grid.words_of_label[second["configuration"]]
    text.body(f"For {LABELS[quantity]}, a second run {change}. It is most often best made at {where}.")
    parts.chart(charts.with_further_runs(errors, quantity))
    text.small("A given run is no longer scored, so the first forecast’s error on what is left is drawn too.")
    _quantity_control(score)


def _first_run(score: ForecastScore) -> pd.DataFrame | None:
    curves = score.curves
    ranked = jobs.result_of(curves.key, first_runs, curves, doing="Trying each first run")
    if ranked is None or ranked.empty:
        return None
    best, top = ranked.iloc[0], ranked.head(MOST_ORIGINS)
    names = list(top["configuration"].map(curves.grid.words_of_label))
    text.body(f"Of {len(ranked)} tried, the best first run is at {names[0]}.")
    parts.chart(bars(names, top["error_pct"], "error (%)", highlight=names[:1], suffix="%"))
    text.small(
        "These errors are averaged over time and power. They only rank the runs, and lie a little below a score’s."
    )
    if best["origin"] != score.origin:
        st.button("Forecast from there", on_click=choices.remember, args=(ORIGIN, best["configuration"]))
    return ranked
