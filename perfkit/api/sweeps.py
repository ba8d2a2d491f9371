"""Score a selector that picks the best candidate."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from perfkit import tuning
from perfkit.api.options import DataOptions, runs_of, table_of
from perfkit.compute import Runner
from perfkit.intake import ReadOptions
from perfkit.intake.files.sources import Data
from perfkit.loading import load_table, notes_of, table_notes
from perfkit.runs.costs import ObjectiveName
from perfkit.settings import Settings
from perfkit.tuning import Selector, SweepColumns, Tuned
from perfkit.tuning.from_runs import refuse_mixed_choices
from perfkit.tuning.from_table import direction_warning, new_problems


def tune(
    data: Data,
    settings: Settings = Settings(),
    *,
    from_runs: str | None = None,
    minimise: ObjectiveName = "time",
    max_slowdown: float | None = None,
    problem: str | None = None,
    features: Sequence[str] = (),
    candidates: Sequence[str] = (),
    value: str | None = None,
    family: str | None = None,
    lower_is_better: bool = False,
    default: str | None = None,
    selector: Selector = "cautious",
    pick_for: Data | None = None,
    jobs: int = 1,
    **options: Unpack[DataOptions],
) -> Tuned:
    """Score a selector that picks the best candidate for problems that it has not seen.

    Args:
        data: A sweep, or with `from_runs` a table of runs, in any form that `score` takes.
        from_runs: The configuration column to choose.
        minimise: With `from_runs`, what to have least of.
        max_slowdown: With `from_runs`, how much slower than the default a pick may be, in percent.
        problem, features, candidates, value, family: A sweep's columns. Those that are left out are guessed.
        lower_is_better: A sweep's values are times, and not throughputs.
        default: The candidate that you use today.
        selector: How readily to leave the default.
        pick_for: New problems' features. Their picks become the result's `new_picks`.

    Returns:
        The score, with `sentence`, `verdict`, `totals()`, `picks()`, `notes`, `chart()` and `to_dict()`.

    Example:
        >>> result = perfkit.tune("runs.csv", from_runs="ncore", minimise="core-hours", max_slowdown=50)
        >>> result.to_dict()["minimise"]
        'core-hours'
    """
    settings = settings.with_options(**options)
    layout = SweepColumns(problem, _names(features), _names(candidates), value, family, lower_is_better)
    refuse_mixed_choices(from_runs, layout, minimise, max_slowdown)
    if from_runs:
        runs = runs_of(data, settings)
        sweep, repairs = tuning.sweep_of_runs(runs, from_runs, minimise, max_slowdown), notes_of(runs)
    else:
        table = table_of(data, settings)
        sweep, repairs = tuning.sweep_of_table(table, layout), table_notes(table)
        if warning := direction_warning(table, sweep, "lower_is_better=True"):
            warnings.warn(f"In {table.name}, {warning}", UserWarning, stacklevel=2)
    sweep = replace(sweep, notes=(*repairs, *sweep.notes))
    new = None
    if pick_for is not None:
        new = new_problems(sweep, load_table(pick_for, Settings(read=ReadOptions(decimal=settings.read.decimal))))
    with Runner(jobs) as runner:
        result = tuning.tune(sweep, selector, default, runner)
        return replace(result, new_picks=tuning.pick_new(sweep, *new, selector, default, runner)) if new else result


def _names(given: Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)
