"""The columns that do not reach the model, and the ones that reach it although nothing recognised them."""

from dataclasses import replace

import numpy as np

from perfkit.runs.build import Runs
from perfkit.runs.roles import BOOKKEEPING, Column
from perfkit.runs.settings import CONFIGURATION, Role

FEATURE_ROLES = (Role.COUNTER, Role.RATE, Role.METRIC, *CONFIGURATION)


def _in_features(runs: Runs) -> set[str]:
    return {name for feature in runs.features for name in feature.columns}


def unconfirmed(runs: Runs) -> list[Column]:
    """The model's columns that got their role from the size of their values alone."""
    used = _in_features(runs)
    return [column for column in runs.data.columns if column.unconfirmed and column.name in used]


def without_columns(runs: Runs, names: list[str]) -> Runs:
    """The same runs, less every feature that is made from these columns."""
    keep = [set(names).isdisjoint(feature.columns) for feature in runs.features]
    features = tuple(feature for feature, kept in zip(runs.features, keep, strict=True) if kept)
    return replace(runs, features=features, x=np.ascontiguousarray(runs.x[:, keep]))


def unused_columns(runs: Runs) -> dict[str, str]:
    """Why each column that is ignored, or could have been a feature, is none. Give-aways have a list of their own."""
    explained = {*_in_features(runs), *(one.column for one in runs.giveaways), *BOOKKEEPING, runs.target.name}
    unused = {}
    for column in runs.data.columns:
        if column.name in explained:
            continue
        if column.role is Role.IGNORED:
            unused[column.name] = column.why
        elif column.role in FEATURE_ROLES:
            unused[column.name] = _why_no_feature(runs, column.name)
    return unused


def _why_no_feature(runs: Runs, name: str) -> str:
    levels = runs.table.frame[name].iloc[runs.rows].nunique()
    if levels == 0:
        return "empty"
    if levels == 1:
        return "the same in every run"
    return f"gives no feature of {runs.target.name} that varies"
