"""Score from a page: with progress when it takes a while, and abandoned as soon as a widget changes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from perfkit.charts.basic import bars
from perfkit.charts.runs import ERROR
from perfkit.compute import Progress, Runner
from perfkit.evaluation.score import Score, score_runs
from perfkit.server import resources
from perfkit.ui.shell import sidebar, state
from perfkit.ui.widgets import parts

PATIENCE_S = 0.4  # a bar that flashes up and goes is worse than none
REDRAW_S = 0.15
REDRAW_CHART_S = 1.0


@contextmanager
def runner(doing: str) -> Iterator[Runner]:
    """A runner that shows its progress at this place on the page. `doing` is the project's own words."""
    slot = st.empty()
    due = chart_due = time.monotonic() + PATIENCE_S
    places = None

    def show(progress: Progress) -> None:
        # Streamlit stops a script that is out of date only when it draws, so this is also the way out of old work.
        nonlocal due, chart_due, places
        if time.monotonic() < due:
            return
        due = time.monotonic() + REDRAW_S
        if places is None:
            with slot.container():
                places = st.empty(), st.empty()
        places[0].progress(progress.done, f"{doing}… {progress.done:.0%}")
        if progress.errors and time.monotonic() >= chart_due:
            chart_due = time.monotonic() + REDRAW_CHART_S
            latest = dict(list(progress.errors.items())[-8:])
            with places[1]:
                parts.chart(bars(list(latest), list(latest.values()), ERROR, suffix="%"))

    yield resources.runner().reporting(show)
    if places:
        slot.empty()


def score() -> Score:
    """The current settings' score, which also goes in the sidebar. Raises PerfkitError where there can be none."""
    view, runs = state.require()
    with runner("Holding out each application in turn") as working:
        result = score_runs(working, runs, view.settings.model)
    sidebar.show_score(result)
    return result
