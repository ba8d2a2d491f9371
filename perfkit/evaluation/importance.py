"""Held-out permutation importance: how much the error grows when a feature takes another run's value."""

import numpy as np
import pandas as pd

from perfkit.compute import Runner
from perfkit.evaluation.evaluate import Experiment, fit_all, weights_in
from perfkit.evaluation.fold_fit import shuffled_rows
from perfkit.evaluation.folds import application_folds
from perfkit.evaluation.run_samples import samples_of
from perfkit.evaluation.score import effective_members
from perfkit.models.settings import ModelSettings
from perfkit.models.weighing import blended
from perfkit.runs import Runs


def importance(runner: Runner, runs: Runs, settings: ModelSettings) -> pd.DataFrame:
    """Columns: feature, formula, rise (percentage points) and apps (how many got worse). Largest rise first."""
    folds = application_folds(runs)
    samples = samples_of(runs)
    (results,) = fit_all(runner, [Experiment(samples, effective_members(runs, settings), folds, shuffle=True)])
    per_app = []
    for fold, members in zip(folds, results, strict=True):
        rows = shuffled_rows(fold, runs.group_codes)
        predictions = blended([one.shuffled for one in members if one.shuffled is not None], weights_in(members))
        per_app.append([samples.app_errors(row, rows) for row in predictions])
    errors = np.hstack(per_app)
    rise = errors[1:] - errors[0]
    frame = pd.DataFrame(
        {
            "feature": [feature.name for feature in runs.features],
            "formula": [feature.formula for feature in runs.features],
            "rise": rise.mean(axis=1),
            "apps": (rise > 0).sum(axis=1),
        }
    )
    return frame.sort_values("rise", ascending=False, kind="stable", ignore_index=True)
