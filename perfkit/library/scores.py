"""Scores on their way into the library, and two saved analyses side by side."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.analysis.scored import ScoreReport
from perfkit.evaluation.paired import Paired, paired_by_group
from perfkit.library.items import Resolved, SavedAnalysis, SavedScores
from perfkit.runs import Runs
from perfkit.settings import Settings
from perfkit.wording import count, percent


def to_saved(result: ScoreReport) -> SavedScores:
    runs = result.score.runs
    return SavedScores(
        target=runs.target.name,
        rows=len(runs.y),
        verdict=result.verdict.code,
        error_pct=result.error_pct,
        baseline_error_pct=result.baseline_error_pct,
        per_app=dict(zip(map(str, runs.app_names), result.score.per_app.tolist(), strict=True)),
        held_out_as=dict(zip(map(str, runs.apps), map(str, runs.groups), strict=True)),
        simulated=runs.simulated,
        resolved=resolved_of(runs),
    )


def resolved_of(runs: Runs) -> Resolved:
    return Resolved(
        roles={column.name: str(column.role) for column in runs.data.columns},
        features=[feature.name for feature in runs.features],
        kept_rows=hashlib.sha256(runs.rows.astype("<i8").tobytes()).hexdigest(),
    )


@dataclass(frozen=True, eq=False)
class SideBySide:
    sentence: str
    test: Paired | None  # B against A, where they were scored on the same folds
    errors: pd.DataFrame  # by application; columns A and B, NaN where one lacks it
    differences: pd.DataFrame  # columns Setting, A and B


def compare(a: SavedAnalysis, b: SavedAnalysis) -> SideBySide:
    errors = pd.DataFrame({"A": a.scores.per_app, "B": b.scores.per_app})
    first, second = _flat_settings(a), _flat_settings(b)
    differences = pd.DataFrame(
        [
            (name, first.get(name, ""), second.get(name, ""))
            for name in first | second
            if first.get(name) != second.get(name)
        ],
        columns=["Setting", "A", "B"],
    )
    sentence = (
        f"On a new application, A is typically {percent(a.scores.error_pct)} off and B {percent(b.scores.error_pct)}."
    )
    if why := _why_unlike(a, b, same_exclusions=first["exclude_rows"] == second["exclude_rows"]):
        return SideBySide(f"{sentence} {why}", None, errors, differences)
    groups = pd.factorize(errors.index.map(a.scores.held_out_as), sort=True)[0]
    errors_a, errors_b = np.asarray(errors["A"]), np.asarray(errors["B"])
    test = paired_by_group(errors_b, errors_a, groups)
    leader = test if test.change < 0 else paired_by_group(errors_a, errors_b, groups)
    unit = "application" if test.units == len(errors) else "held-out group"
    return SideBySide(f"{sentence} {_evidence(test, leader.wins, unit)}", test, errors, differences)


def _why_unlike(a: SavedAnalysis, b: SavedAnalysis, same_exclusions: bool) -> str | None:
    if "invalid_data" in (a.scores.verdict, b.scores.verdict):
        return "The data behind at least one is invalid, so do not believe the difference."
    if a.sha256 != b.sha256:
        return "They were scored on different data, so this does not say which settings are better."
    if a.scores.target != b.scores.target:
        return "They predict different targets, so this does not say which settings are better."
    if a.scores.resolved and b.scores.resolved:
        same_rows = a.scores.resolved.kept_rows == b.scores.resolved.kept_rows
    else:  # release 1 recorded only their number
        same_rows = same_exclusions and a.scores.rows == b.scores.rows
    if not same_rows or a.scores.held_out_as != b.scores.held_out_as:
        return "They hold out different runs, so this does not say which settings are better."
    return None


def _evidence(test: Paired, wins: int, unit: str) -> str:
    if not test.change:
        return "Neither is ahead."
    tally = f"{'B' if test.change < 0 else 'A'} is closer on {wins} of {count(test.units, unit)}"
    return f"{tally}, {test.luck(f'{unit}s')}."


def _flat_settings(analysis: SavedAnalysis) -> dict[str, str]:
    settings = Settings.from_json(analysis.settings, "A saved analysis")
    flat = {name: shown(value) for name, value in settings.flat().items()}
    return flat | {"perfkit version": analysis.version}


def shown(value: object) -> str:
    """A stored setting's value, in words."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, list):
        return ", ".join(f"({shown(item)})" if isinstance(item, list) else shown(item) for item in value) or "none"
    return "guessed" if value is None else str(value)
