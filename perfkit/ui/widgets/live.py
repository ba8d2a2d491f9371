"""Jobs on the open runs. Each gives None, and shows its progress, until it has finished."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from perfkit.evaluation.score import Score, is_quick, score_runs
from perfkit.server import resources
from perfkit.ui.shell import state
from perfkit.ui.widgets import jobs

T = TypeVar("T")


def score(*, with_chart: bool = True) -> Score | None:
    """The current settings' score. Raises PerfkitError where there can be none."""
    view, runs = state.require()
    model = view.settings.model
    return jobs.result_of(
        (view.runs_key, model),
        score_runs,
        runs,
        model,
        doing="Holding out each application",
        slow=not is_quick(resources.runner(), runs, model),
        with_chart=with_chart,
    )


def of_runs(function: Callable[..., T], *arguments: Hashable, doing: str) -> T | None:
    """`function(runner, runs, *arguments)`. The key is made from the runs and the arguments, so it misses nothing."""
    view, runs = state.require()
    return jobs.result_of((view.runs_key, arguments), function, runs, *arguments, doing=doing)


def after_score(function: Callable[..., T], *arguments: Hashable, doing: str) -> T | None:
    """The same for work that includes the score. Started beside it, it would fit the same folds a second time."""
    if score(with_chart=False) is None:
        return None
    return of_runs(function, *arguments, doing=doing)
