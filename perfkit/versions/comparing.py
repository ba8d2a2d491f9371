"""What the runs added between two versions did to the held-out error."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.compute import Runner
from perfkit.evaluation.baselines import baselines
from perfkit.evaluation.folds import why_no_score
from perfkit.evaluation.held_out import HeldOutPredictions
from perfkit.evaluation.paired import Paired, paired_by_group
from perfkit.evaluation.score import score_runs, why_invalid
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs, build_runs
from perfkit.versions.adding import version_numbers
from perfkit.wording import count, error_change, listing, percent


@dataclass(frozen=True, eq=False)
class VersionComparison:
    sentence: str
    test: Paired | None  # later against earlier, on the runs that both have
    errors: pd.DataFrame  # by application: earlier, later and constant. A newcomer has no earlier error.


def compare_versions(runner: Runner, runs: Runs, model: ModelSettings, earlier: int, later: int) -> VersionComparison:
    """Both are scored with the same settings, and shared applications on the same runs: only the training differs."""
    old_runs, new_runs = runs_in_version(runs, earlier), runs_in_version(runs, later)
    first, second = runner.stages(2)
    new = score_runs(first, new_runs, model)
    constant = baselines(new_runs).median
    if why_no_score(old_runs):
        sentence = (
            f"Version {earlier} was too small to score. Version {later} is {percent(new.error_pct)} off, against "
            f"{percent(constant.error_pct)} for a constant guess."
        )
        return VersionComparison(sentence, None, _table(None, new, constant))
    old = score_runs(second, old_runs, model)

    in_both = np.isin(new_runs.rows, old_runs.rows)
    before, after = old.only(np.isin(old_runs.rows, new_runs.rows)), new.only(in_both)
    places = [before.app_names.index(app) for app in after.app_names]
    test = paired_by_group(after.per_app, before.per_app[places], new.samples.group_of_app[after.apps])
    is_newcomer = ~np.isin(new_runs.apps, old_runs.app_names)
    sentences = [
        f"On the {count(len(after.apps), 'application')} that both versions have, version {later} "
        f"{error_change(before.error_pct, after.error_pct)}{_evidence(test, new_runs.evidence)}.",
        _newcomers(new.only(is_newcomer), constant.only(is_newcomer)),
    ]
    if invalid := [one for one in (new_runs, old_runs) if one.invalid]:
        sentences.insert(0, why_invalid(invalid[0]))
    compared = in_both | is_newcomer
    return VersionComparison(" ".join(sentences), test, _table(before, new.only(compared), constant.only(compared)))


def runs_in_version(runs: Runs, version: int) -> Runs:
    added_later = np.flatnonzero(version_numbers(runs.table) > version) + 1
    if not len(added_later):
        return runs
    excluded = (*runs.settings.exclude_rows, *added_later.tolist())
    settings = replace(runs.settings, exclude_rows=excluded, target=runs.settings.target or runs.target.name)
    return build_runs(runs.table, settings, runs.recipe)


def _evidence(test: Paired, units: str) -> str:
    if not test.change:
        return ""
    return f": it is closer on {test.wins} of {test.units}, {test.luck(units)}"


def _newcomers(model: HeldOutPredictions, constant: HeldOutPredictions) -> str:
    if not model.scored.any():
        return "It has no new application."
    names = model.app_names
    verb = "is" if len(names) == 1 else "are"
    return (
        f"Its {count(len(names), 'new application')} ({listing(names, 3)}) {verb} {percent(model.error_pct)} off, "
        f"against {percent(constant.error_pct)} for a constant guess."
    )


def _table(earlier: HeldOutPredictions | None, later: HeldOutPredictions, constant: HeldOutPredictions) -> pd.DataFrame:
    errors = pd.DataFrame({"later": later.per_app, "constant": constant.per_app}, later.app_names)
    errors.insert(0, "earlier", pd.Series(earlier.per_app, earlier.app_names) if earlier else np.nan)
    return errors
