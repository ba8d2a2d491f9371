"""Held-out permutation importance: how much the error grows when a feature takes another run's value."""

import numpy as np
import pandas as pd

from perfkit.evaluation.engine import Engine
from perfkit.evaluation.folds import application_folds
from perfkit.evaluation.held_out import mean_by, percent_off
from perfkit.evaluation.work import shuffled_rows
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs


def importance(engine: Engine, runs: Runs, settings: ModelSettings) -> pd.DataFrame:
    """Columns: feature, formula, rise (percentage points) and apps (how many got worse). Largest rise first."""
    folds = application_folds(runs)
    per_app = []
    for fold, members in zip(folds, engine.fit(runs, settings, folds, shuffle=True), strict=True):
        rows = shuffled_rows(fold, runs.group_codes)
        predictions = np.mean([result.shuffled for result in members if result.shuffled is not None], axis=0)
        per_app.append([mean_by(runs.app_codes[rows], np.abs(percent_off(runs, row, rows))) for row in predictions])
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
