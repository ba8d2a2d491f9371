"""Hold out families of problems in turn, and pick for them with a selector that learnt from the rest."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Names
from perfkit.decisions.tuning.picks import Picks, best_fixed, expected_within
from perfkit.decisions.tuning.result import Tuned
from perfkit.decisions.tuning.selectors import (
    SELECTORS,
    Forecast,
    Lesson,
    Selector,
    best_single,
    forecast,
    forecast_seconds,
    model_of,
    unfamiliar,
)
from perfkit.decisions.tuning.sweep import Sweep
from perfkit.engine.compute import Call, Runner
from perfkit.engine.task import Fold, holding_out, random_folds
from perfkit.errors import PerfkitError
from perfkit.tables.columns.words import find
from perfkit.wording import listing

FOLDS = 10


def family_folds(sweep: Sweep) -> list[Fold]:
    """Whole families, the largest first, each into the fold that is smallest so far."""
    sizes = np.bincount(sweep.family_codes)
    loads, block = np.zeros(min(FOLDS, len(sizes))), np.empty(len(sizes), dtype=np.intp)
    shuffled = np.random.default_rng(0).permutation(len(sizes))
    for family in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        block[family] = loads.argmin()
        loads[block[family]] += sizes[family]
    return [holding_out(f"families {part + 1}", block[sweep.family_codes] == part) for part in range(len(loads))]


def tune(sweep: Sweep, selector: Selector = "cautious", default: str | None = None, runner: Runner = Runner()) -> Tuned:
    """Without a `default`, each fold takes the best single candidate on its own training problems.

    Under a slowdown limit that is the fastest one, since the limit is measured from it.
    """
    if selector not in SELECTORS:
        raise PerfkitError(f"There is no selector “{selector}”.", f"There are {listing(SELECTORS)}.")
    fixed, model = _place(sweep, default), model_of(selector)
    by_family, at_random = family_folds(sweep), random_folds(len(sweep.problems))
    lessons: list[tuple[Lesson, Ints, Hashable]] = []
    # Whoever splits at random knows of no families, so there each problem is its own.
    for folds, families in (by_family, sweep.family_codes), (at_random, np.arange(len(sweep.problems))):
        for fold in folds:
            seen, new = fold.train, sweep.features.iloc[fold.test]
            lesson = Lesson(model, sweep.features.iloc[seen], sweep.log_cost[seen], families[seen], fixed, new)
            lessons.append((lesson, seen, (fold.name, fold.key)))
    forecasts = _forecasts(runner, sweep, selector, lessons)
    held_out = _gather(sweep, selector, by_family, forecasts[: len(by_family)])
    random = _gather(sweep, selector, at_random, forecasts[len(by_family) :])
    overall = best_single(sweep.log_time) if fixed is None else fixed
    return Tuned(sweep, selector, sweep.candidates[overall], held_out, random)


def pick_new(
    sweep: Sweep,
    problems: Names,
    features: pd.DataFrame,
    selector: Selector = "cautious",
    default: str | None = None,
    runner: Runner = Runner(),
) -> pd.DataFrame:
    """A pick for each new problem, by a selector that learnt from the whole sweep."""
    lesson = Lesson(
        model_of(selector), sweep.features, sweep.log_cost, sweep.family_codes, _place(sweep, default), features
    )
    (expected,) = _forecasts(runner, sweep, selector, [(lesson, np.arange(len(sweep.problems)), features.to_csv())])
    picks, odd = expected.picks(selector), unfamiliar(sweep.features, features)
    return pd.DataFrame(
        {
            "problem": problems,
            "pick": np.array(sweep.candidates, dtype=object)[picks],
            "default": sweep.candidates[expected.default],
            f"expected {sweep.gain}": np.exp(expected.gain[np.arange(len(picks)), picks]),
            "missing or out of range": [", ".join(name for name in odd if odd[name][row]) for row in range(len(picks))],
        }
    )


def _place(sweep: Sweep, default: str | None) -> int | None:
    if not default:
        return None
    # "16" is enough for "threads=16".
    wanted = {name.partition("=")[2]: name for name in sweep.candidates} | {name: name for name in sweep.candidates}
    return sweep.candidates.index(find(wanted.get(default, default), sweep.candidates, "candidate", sweep.name))


def _forecasts(
    runner: Runner, sweep: Sweep, selector: Selector, lessons: Sequence[tuple[Lesson, Ints, Hashable]]
) -> list[Forecast]:
    """Each lesson comes with its training problems and its key. A slowdown limit takes a second model, of the time."""
    if sweep.max_slowdown is None:
        return runner.map([_task(sweep, lesson, key) for lesson, _, key in lessons])
    tasks = []
    for lesson, seen, key in lessons:
        log_time = sweep.log_time[seen]
        of_cost = replace(lesson, default=best_single(log_time)) if lesson.default is None else lesson
        tasks += [_task(sweep, of_cost, key), _task(sweep, replace(of_cost, log_cost=log_time), ("time", key))]
    found = runner.map(tasks)
    return [
        replace(cost, allowed=expected_within(timing, selector, sweep.max_slowdown))
        for cost, timing in zip(found[::2], found[1::2], strict=True)
    ]


def _task(sweep: Sweep, lesson: Lesson, new_problems: Hashable) -> Call[Forecast]:
    """`new_problems` stands for the problems to pick for, and so for those left to learn from."""
    key = "picks", sweep.key, lesson.model, lesson.default, new_problems
    return Call(key, forecast_seconds(lesson), forecast, (lesson,))


def _gather(sweep: Sweep, selector: Selector, folds: Sequence[Fold], forecasts: Sequence[Forecast]) -> Picks:
    picked: Ints = np.empty(len(sweep.problems), dtype=np.intp)
    default, fixed = picked.copy(), picked.copy()
    for fold, expected in zip(folds, forecasts, strict=True):
        picked[fold.test], default[fold.test] = expected.picks(selector), expected.default
        seen = fold.train
        fixed[fold.test] = best_fixed(sweep.log_cost[seen], sweep.log_time[seen], expected.default, sweep.max_slowdown)
    return Picks(sweep, picked, default, None if sweep.max_slowdown is None else fixed)
