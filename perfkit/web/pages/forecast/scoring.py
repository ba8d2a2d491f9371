"""The open table's curves, and the live score of forecasts from the configuration that the sidebar names."""

import streamlit as st

from perfkit.decisions.forecasting import LABELS, Curves, ForecastScore, read_curves, score_forecasts
from perfkit.errors import PerfkitError
from perfkit.settings import Settings
from perfkit.tables.table import Table
from perfkit.web.shell import navigation, sidebar, state
from perfkit.web.widgets import choices, jobs, open_data, text
from perfkit.wording import percent

ORIGIN = "forecast-from"  # in the address
METHOD = """
**The forecast.** From the other applications, perfkit learns how time and power change between the given run's
configuration and each other one, and how that change follows the run's counters. Energy is power × time.

**The score.** Each application is held out in turn. Nothing of it but the given runs reaches its forecast. The error is
the absolute percentage error at its other configurations, averaged within each application and then over them.

**The baselines.** *Unchanged* repeats the given run. *Ideal scaling* divides the time by clock × cores. The *typical
curve* is the other applications' median change. A *linear projection* is fitted to a few figures of the given run, for
each configuration. Only a win over the typical curve shows that the counters add something, so the verdict is on that.

**Picks** are made from the forecast, with a margin on time that comes from the training applications. They are scored
by what was really measured there. Another objective or limit refits nothing.
"""


def open_curves() -> Curves | None:
    """Otherwise, draws why there are none. A forecast needs no target, so a table without runs will do."""
    view = state.view()
    if view is None:
        text.lead(
            "Run a new code once, and see what it will take at other clocks and core counts, and where to run it."
        )
        text.body("This needs a table of other applications that were run at several configurations.")
        _other_data("overview", "or upload your own →")
        return None
    if view.table is None:
        raise state.NoData
    try:
        return curves_of(view, view.table)
    except PerfkitError as problem:
        text.error(problem)
        _other_data("data", "or check the columns’ roles on the Data page →")
        return None


def _other_data(page: str, label: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        open_data.energy_example_button(primary=True)
        navigation.link(page, label)


def curves_of(view: state.View, table: Table) -> Curves:
    return _curves(repr(view.runs_key), table, view.settings)


@st.cache_resource(max_entries=12, ttl="2h", show_spinner=False)
def _curves(key: str, _table: Table, _settings: Settings) -> Curves:
    return read_curves(_table, _settings)


def score_from(curves: Curves, origin: int) -> ForecastScore | None:
    held_by_the_score = (curves.name, curves.settings.read, curves.notes, curves.simulated)
    key = (curves.key, held_by_the_score, origin)
    return jobs.result_of(key, score_forecasts, curves, origin, doing="Forecasting each application")


def score(curves: Curves) -> ForecastScore | None:
    origins = {curves.grid.label(index): index for index in curves.origins}
    with sidebar.page_controls():
        place = st.container()
        label = choices.select(ORIGIN, "The given run is at", list(origins), curves.grid.label(curves.usual_origin))
    result = score_from(curves, origins[label])
    if result:
        quantity, first = next(iter(result.quantities.items()))
        with place, st.container(border=True, gap="xxsmall"):
            st.metric(f"Error in a new application’s {LABELS[quantity]}", percent(first.error_pct))
            text.small(f"The typical curve: {percent(first.baselines['typical_curve'])}")
    return result


def headline(result: ForecastScore) -> None:
    text.lead(result.summary, "simulated" if result.curves.simulated else None)
