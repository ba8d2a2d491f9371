"""Jobs on the open runs. Each gives None, and shows its progress, until it has finished."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import TypeVar

import streamlit as st

from perfkit.diagnostics.effects import score_neighbours
from perfkit.engine.score import Score, is_quick, provisional, score_runs
from perfkit.runs import Runs
from perfkit.web.server import resources
from perfkit.web.shell import state
from perfkit.web.widgets import jobs, text
from perfkit.wording import percent

T = TypeVar("T")


def score(*, with_chart: bool = True) -> Score | None:
    """The current settings' score. Raises PerfkitError where there can be none.

    `with_chart`, the progress has the provisional error and the latest applications' errors.
    """
    return _score(_sentence_so_far if with_chart else None, with_chart)


def score_in_words() -> Score | None:
    """As `score`, with the provisional error but no chart, so that the progress is about as tall as a verdict."""
    return _score(_sentence_so_far, with_chart=False)


def score_was_cancelled() -> bool:
    view, _ = state.require()
    return jobs.was_cancelled((view.runs_key, view.settings.model), score_runs)


def headline_score() -> Score | None:
    """The score for the sidebar, or None while the provisional error stands in for it."""
    return _score(_headline_so_far, with_chart=False)


def _score(so_far: Callable[[Runs, Mapping[str, float]], None] | None, with_chart: bool) -> Score | None:
    view, runs = state.require()
    model = view.settings.model
    found = jobs.result_of(
        (view.runs_key, model),
        score_runs,
        runs,
        model,
        doing="Holding out each application",
        slow=not is_quick(resources.keeping_folds(resources.runner(), view.sha256), runs, model),
        with_chart=with_chart,
        so_far=partial(so_far, runs) if so_far else None,
    )
    if found:
        jobs.when_idle(score_neighbours, runs, model)
    return found


def _sentence_so_far(runs: Runs, errors: Mapping[str, float]) -> None:
    if errors:
        text.body(provisional(runs, errors).sentence, "provisional")
    else:
        text.body("No application has finished yet.", "provisional")
    warn_if_invalid(runs)


def _headline_so_far(runs: Runs, errors: Mapping[str, float]) -> None:
    """The card is there before its figure, so that the figure does not move the toggles under the pointer."""
    figure = provisional(runs, errors) if errors else None
    with st.container(border=True, gap="xxsmall"):
        st.metric("Provisional error", percent(figure.error_pct) if figure else None)
        text.small(f"{figure.extent.capitalize()}." if figure else "No application has finished yet.")
        text.small(f"A constant guess on the same: {percent(figure.constant_pct) if figure else '—'}")
        warn_if_invalid(runs)


def warn_if_invalid(runs: Runs) -> None:
    if runs.invalid:
        text.small("Invalid data: do not believe this.", "problem")


def of_runs(function: Callable[..., T], *arguments: Hashable, doing: str) -> T | None:
    """`function(runner, runs, *arguments)`, or None while it runs. It is cached by the runs and the arguments."""
    view, runs = state.require()
    return jobs.result_of((view.runs_key, arguments), function, runs, *arguments, doing=doing)


def after_score(function: Callable[..., T], *arguments: Hashable, doing: str) -> T | None:
    """As `of_runs`, but started once the score is in: beside it, it would fit the same folds a second time."""
    if score(with_chart=False) is None:
        return None
    return of_runs(function, *arguments, doing=doing)
