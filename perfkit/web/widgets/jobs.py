"""Long work on a page. It runs on the server as a job, so it outlasts the script, the page and the session.

A job's function is called as `function(runner, *arguments)` on another thread, and must not touch Streamlit.
Whoever asks for the same function and key shares its job, so the key must cover all that the result holds.
"""

import os
import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import uuid4

import streamlit as st

from perfkit.engine.compute import Runner
from perfkit.engine.compute.jobs import Job
from perfkit.results import ERROR_AXIS
from perfkit.views.charts.basic import bars
from perfkit.web.server import resources
from perfkit.web.shell import address, navigation, state
from perfkit.web.widgets import text

T = TypeVar("T")
SoFar = Callable[[Mapping[str, float]], None]  # draws a figure from the errors of finished applications, if any

PATIENCE_S = 1.5  # a bar that flashes up and goes is worse than none
SHORT_PATIENCE_S = 0.15  # once the page has a bar anyway
FIGURE_PATIENCE_S = 0.8  # for a provisional figure, once the sidebar has shown that the work is under way
GLANCE_S = 0.02
POLL_S = 0.5
FIRST_FIGURE_POLL_S = 0.15
FIRST_FIGURE_S = 3.0  # a first figure that takes longer than this gains little from quick polls
CHARTED_APPS = 8
CHART_ROOM = 290  # pixels
PREFETCH_VARIABLE = "PERFKIT_PREFETCH"
FITTING_MODULE = "perfkit.engine.warm_up"


@dataclass
class _Watch:
    """What one browser tab is waiting for. The jobs belong to its user, so a reload finds them again by key."""

    tab_id: str = field(default_factory=lambda: uuid4().hex)
    view_key: Hashable = None
    for_this_view: dict[Hashable, Job[Any]] = field(default_factory=dict)  # unfinished, and not started by a button
    first_asked: dict[Hashable, float] = field(default_factory=dict)
    cancelled: set[Hashable] = field(default_factory=set)
    places_drawn: int = 0  # in this run
    has_idle_work: bool = False


def _watch() -> _Watch:
    if "jobs" not in st.session_state:
        st.session_state["jobs"] = _Watch()
    watch: _Watch = st.session_state["jobs"]
    return watch


def begin(view: state.View | None) -> None:
    """Start a run. Other data or settings make this tab's jobs out of date, except those that a button started."""
    resources.runner().warm_up(FITTING_MODULE)  # while the first visitor is still choosing a file
    watch = _watch()
    watch.places_drawn = 0
    view_key = (view.runs_key, view.settings.model) if view else None
    if view_key != watch.view_key:
        for job in watch.for_this_view.values():
            job.cancel(resources.user())
        idle = resources.jobs().idle
        if idle:
            idle.withdraw(watch.tab_id)
        st.session_state["jobs"] = _Watch(watch.tab_id, view_key)


def result_of(
    key: Hashable,
    function: Callable[..., T],
    *arguments: object,
    doing: str,
    slow: bool = False,
    quick: bool = False,
    with_chart: bool = True,
    so_far: SoFar | None = None,
) -> T | None:
    """The result, at once if it is quick or known. Otherwise None, with progress drawn here until the page reruns.

    `doing` is the project's own words, and differs between the jobs of one page: a new job replaces the page's last
    one that was doing the same. Work that is known to be `slow` is not waited for, and work that is usually
    `quick` is, even if the page has a bar already. Raises what the function raised.
    """
    watch, key = _watch(), (function, key)
    if key in watch.cancelled and not _is_finished(key):
        _offer_restart(key, doing)
        return None
    slot = f"{watch.tab_id} {navigation.current_name()} {doing}"
    job = resources.jobs().submit(key, resources.user(), _on_open_data(function, arguments), slot=slot, title=doing)
    watch.for_this_view[key] = job
    hurry = slow or (watch.places_drawn > 0 and not quick)
    return _result_or_progress(key, job, doing, hurry=hurry, with_chart=with_chart, so_far=so_far)


def on_request(label: str, key: Hashable, function: Callable[..., T], *arguments: object, doing: str) -> T | None:
    """As `result_of`, for work that waits for a button and then goes on whatever else is clicked."""
    key, work = (function, key), _on_open_data(function, arguments)

    def start() -> None:
        _watch().cancelled.discard(key)
        resources.jobs().submit(key, resources.user(), work, title=doing)

    job: Job[T] | None = resources.jobs().find(key)
    if job is None or job.error or (key in _watch().cancelled and not job.done):
        st.button(label, on_click=start)
        return job.result() if job and job.error else None
    return _result_or_progress(key, job, doing, hurry=_watch().places_drawn > 0, with_chart=False, so_far=None)


def known(key: Hashable, function: Callable[..., T]) -> T | None:
    """What `result_of` would give at once. Starts nothing and draws nothing."""
    job: Job[T] | None = resources.jobs().find((function, key))
    return job.result() if job and job.done and not job.error else None


def was_cancelled(key: Hashable, function: Callable[..., object]) -> bool:
    """Whether this tab pressed its Cancel button."""
    return (function, key) in _watch().cancelled


def may_work_unasked() -> bool:
    return os.environ.get(PREFETCH_VARIABLE) != "0"


def when_idle(function: Callable[..., object], *arguments: object) -> None:
    """Fill the cache while the server has nothing else to do. Only the first call for a tab's view counts."""
    watch, idle = _watch(), resources.jobs().idle
    if idle and not watch.has_idle_work and may_work_unasked():
        watch.has_idle_work = True
        idle.wish(watch.tab_id, _on_open_data(function, arguments))


def _on_open_data(function: Callable[..., T], arguments: tuple[object, ...]) -> Callable[[Runner], T]:
    """The call as a job, whose folds go into the disk cache of the data set that is open."""
    view = state.view()
    dataset = view.sha256 if view else None
    return lambda runner: function(resources.keeping_folds(runner, dataset), *arguments)


def _is_finished(key: Hashable) -> bool:
    job = resources.jobs().find(key)
    return job is not None and job.done


def _result_or_progress(
    key: Hashable, job: Job[T], doing: str, *, hurry: bool, with_chart: bool, so_far: SoFar | None
) -> T | None:
    watch = _watch()
    asked = watch.first_asked.setdefault(key, time.monotonic())
    if so_far and watch.places_drawn:
        # No poll runs until the whole page is drawn, so a figure that is nearly there would come a second late.
        while not job.progress.errors and time.monotonic() < asked + FIGURE_PATIENCE_S and not job.wait(GLANCE_S):
            pass
    patience = SHORT_PATIENCE_S if hurry else PATIENCE_S
    if job.wait(max(0.0, asked + patience - time.monotonic())) and not job.cancelled:
        watch.for_this_view.pop(key, None)
        del watch.first_asked[key]
        return job.result()
    watch.places_drawn += 1
    with st.container(key=f"job_running_{watch.places_drawn}"):
        _progress(key, job, doing, watch.places_drawn, with_chart, so_far)
    return None


@st.fragment(run_every=POLL_S)
def _progress(key: Hashable, job: Job[Any], doing: str, place: int, with_chart: bool, so_far: SoFar | None) -> None:
    if (job.done or job.cancelled) and not address.browser_is_behind():
        st.rerun()
    progress = job.progress
    if so_far:
        is_young = time.monotonic() - _watch().first_asked.get(key, 0.0) < FIRST_FIGURE_S
        with st.container(key=f"so_far_{place}"):
            # Only one place polls quickly: every poll takes processor time from the folds.
            if place == 1 and is_young and not progress.errors:
                _first_figure(job, so_far)
            else:
                so_far(progress.errors)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(progress.done, f"{doing}… {progress.done:.0%}")
        if st.button("Cancel", key=f"job_cancel_{place}"):
            job.cancel(resources.user())
            _watch().cancelled.add(key)
            st.rerun()
    if with_chart:
        latest = dict(list(progress.errors.items())[-CHARTED_APPS:])
        with st.container(height=CHART_ROOM, border=False):  # a chart has no height while it is drawn again
            if latest:
                st.altair_chart(bars(list(latest), list(latest.values()), ERROR_AXIS, suffix="%"), width="stretch")


@st.fragment(run_every=FIRST_FIGURE_POLL_S)
def _first_figure(job: Job[Any], so_far: SoFar) -> None:
    """Draw the first provisional figure. Its quick polls end when `_progress` no longer calls it."""
    so_far(job.progress.errors)


def _offer_restart(key: Hashable, doing: str) -> None:
    watch = _watch()
    watch.places_drawn += 1
    with st.container(gap="xsmall"):
        text.small(f"{doing} was cancelled.")
        st.button("Start again", key=f"job_restart_{watch.places_drawn}", on_click=watch.cancelled.discard, args=(key,))
