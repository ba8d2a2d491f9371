"""Score a selector on families of problems that it never saw, and pick for new problems."""

from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.arrays import Mask, Names
from perfkit.decisions.picks import taken
from perfkit.decisions.tuning.result import Tuned
from perfkit.decisions.tuning.selectors import SELECTORS, GainLearner, Gains, Selector, default_of
from perfkit.decisions.tuning.sweep import Sweep
from perfkit.decisions.tuning.task import DEFAULT, FIXED, HeldOutPicks, as_numbers, tuning_task
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import (
    CrossValidated,
    Experiment,
    cross_validate_all,
    fit_for_new,
    held_out_baselines,
)
from perfkit.engine.task import Fold, holding_out, random_folds
from perfkit.errors import PerfkitError
from perfkit.tables.columns.words import find
from perfkit.wording import listing

FOLDS = 10


def tune(sweep: Sweep, selector: Selector = "cautious", default: str | None = None, runner: Runner = Runner()) -> Tuned:
    """The selector's picks for held-out families, and on a random split, with what they were worth.

    Without a `default`, each fold takes the best single candidate on its own training problems. Under a slowdown
    limit that is the fastest one, since the limit is measured from it.
    """
    learner = learner_of(sweep, selector, default)
    task = tuning_task(sweep, learner.default)
    # Whoever splits at random knows of no families, so there each problem is its own.
    unaware = replace(task, groups=task.apps)
    experiments = [
        Experiment(task, learner, family_folds(sweep)),
        Experiment(unaware, learner, random_folds(len(sweep.problems))),
    ]
    held_out, random = (_picks(sweep, selector, found) for found in cross_validate_all(runner, experiments))
    return Tuned(sweep, selector, sweep.candidates[default_of(sweep.log_time, learner.default)], held_out, random)


def pick_new(
    sweep: Sweep,
    problems: Names,
    features: pd.DataFrame,
    selector: Selector = "cautious",
    default: str | None = None,
    runner: Runner = Runner(),
) -> pd.DataFrame:
    """A row for each new problem, with the pick of a selector that learnt from the whole sweep."""
    learner = learner_of(sweep, selector, default)
    (gains,) = runner.map([fit_for_new(tuning_task(sweep), learner, as_numbers(sweep, features))])
    picks, odd = gains.picks(selector == "cautious", sweep.max_slowdown), _unfamiliar(sweep.features, features)
    return pd.DataFrame(
        {
            "problem": problems,
            "pick": np.array(sweep.candidates, dtype=object)[picks],
            "default": sweep.candidates[gains.default],
            f"expected {sweep.gain}": np.exp(taken(gains.held_out, picks)),
            "missing or out of range": [", ".join(name for name in odd if odd[name][row]) for row in range(len(picks))],
        }
    )


def learner_of(sweep: Sweep, selector: Selector, default: str | None = None) -> GainLearner:
    """Raises PerfkitError for a selector or a default that does not exist."""
    if selector not in SELECTORS:
        raise PerfkitError(f"There is no selector “{selector}”.", f"There are {listing(SELECTORS)}.")
    is_text = tuple(dtype.kind != "f" for dtype in sweep.features.dtypes)
    return GainLearner(selector == "net", len(sweep.candidates), is_text, _place(sweep, default))


def family_folds(sweep: Sweep) -> list[Fold]:
    """Up to FOLDS folds of whole families. Each family, the largest first, joins the fold that is smallest so far."""
    sizes = np.bincount(sweep.family_codes)
    loads, block = np.zeros(min(FOLDS, len(sizes))), np.empty(len(sizes), dtype=np.intp)
    shuffled = np.random.default_rng(0).permutation(len(sizes))
    for family in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        block[family] = loads.argmin()
        loads[block[family]] += sizes[family]
    return [holding_out(f"families {part + 1}", block[sweep.family_codes] == part) for part in range(len(loads))]


def _place(sweep: Sweep, default: str | None) -> int | None:
    if not default:
        return None
    # "16" is enough for "threads=16".
    wanted = {name.partition("=")[2]: name for name in sweep.candidates} | {name: name for name in sweep.candidates}
    return sweep.candidates.index(find(wanted.get(default, default), sweep.candidates, "candidate", sweep.name))


def _picks(sweep: Sweep, selector: Selector, found: CrossValidated[Gains]) -> HeldOutPicks:
    picked = np.empty(len(sweep.problems), np.intp)
    for fold, gains in zip(found.folds, found.results, strict=True):
        picked[fold.test] = gains.picks(selector == "cautious", sweep.max_slowdown)
    rivals = {name: one.predicted.astype(np.intp) for name, one in held_out_baselines(found.task, found.folds).items()}
    return HeldOutPicks(sweep, picked, rivals[DEFAULT], rivals.get(FIXED))


def _unfamiliar(training: pd.DataFrame, new: pd.DataFrame) -> dict[str, Mask]:
    """For each feature, the new problems where it is missing or unlike any in training."""
    found = {}
    for name, known in training.items():
        if known.dtype.kind == "f":
            familiar = new[name].between(known.min(), known.max())
        else:
            familiar = new[name].isin(known.dropna())
        found[str(name)] = ~familiar.to_numpy(bool)
    return found
