"""Saved scores: what is kept of one, two side by side, and why one has moved since it was saved."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.paired import Paired, paired_by_group
from perfkit.engine.score import Score
from perfkit.migrations.settings import has_retired_model
from perfkit.runs import Runs
from perfkit.settings import Settings
from perfkit.storage.items import Resolved, SavedAnalysis, SavedScores
from perfkit.tables.columns.plain import in_words
from perfkit.version import __version__
from perfkit.wording import count, listing, percent


def to_saved(result: ScoreReport) -> SavedScores:
    """What the library keeps of a score."""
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
    """The errors and settings of two analyses, with a paired test if they held out the same runs."""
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
    both = [Settings.from_json(analysis.settings, "A saved analysis").data for analysis in (a, b)]
    for data in both:
        if data.why_not_held_out:
            return SideBySide(f"These errors cannot be compared. {data.why_not_held_out}", None, errors, differences)
    scored_on = next((data for data in both if data.twins == "apart"), both[0]).scored_on
    sentence = f"On {scored_on}, A is typically {percent(a.scores.error_pct)} off and B {percent(b.scores.error_pct)}."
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


# A saved analysis is scored afresh when it is opened. If that no longer gives its stored score, say why.


Code = Literal["settings", "role", "target", "runs", "features", "groups", "model", "unrecorded", "arithmetic"]


@dataclass(frozen=True)
class Reason:
    code: Code
    text: str


@dataclass(frozen=True)
class Drift:
    stored_error_pct: float
    error_pct: float
    reasons: tuple[Reason, ...]  # never empty

    @property
    def by_choice(self) -> bool:
        """Whether the settings in use are no longer the saved ones, so that another score is to be expected."""
        return any(reason.code == "settings" for reason in self.reasons)

    @property
    def sentence(self) -> str:
        now = "With the settings now in use" if self.by_choice else "Scored again today"
        return (
            f"It was saved with an error of {percent(self.stored_error_pct)}. "
            f"{now}, the error is {percent(self.error_pct)}."
        )


def drift(analysis: SavedAnalysis, settings: Settings, score: Score) -> Drift | None:
    """Why `score`, that of `settings` on the analysis's data, is not the stored one. None if it reads the same."""
    stored, runs = analysis.scores, score.runs
    saved_settings = Settings.from_json(analysis.settings, "The saved analysis")
    other_question = _target(analysis, runs) + _runs(analysis, runs)
    if percent(stored.error_pct) == percent(score.error_pct) and not other_question:
        return None
    reasons = _settings(saved_settings, settings)
    if (saved_settings.read, saved_settings.data) == (settings.read, settings.data):
        # Otherwise other roles and features may be the user's own doing, which the settings already name.
        reasons += _columns(analysis, runs)
        reasons += _groups(analysis, runs)
    reasons += other_question
    if has_retired_model(analysis.settings):
        reasons.append(
            Reason("model", "It was scored with release 1's constants, and perfkit's model has changed since.")
        )
    return Drift(stored.error_pct, score.error_pct, tuple(reasons or [_nothing_found(analysis)]))


def _settings(saved: Settings, now: Settings) -> list[Reason]:
    before, after = saved.flat(), now.flat()
    reasons = []
    changed = [name for name in before if name in after and before[name] != after[name]]
    if changed:
        changes = (f"{name} {shown(before[name])} → {shown(after[name])}" for name in changed)
        reasons.append(Reason("settings", f"Settings have changed: {listing(changes)}."))
    return reasons


def _columns(analysis: SavedAnalysis, runs: Runs) -> list[Reason]:
    before, now = analysis.scores.resolved, resolved_of(runs)
    if before is None:
        return []
    return _roles(before.roles, now.roles) or _features(before, now)


def _roles(before: dict[str, str], now: dict[str, str]) -> list[Reason]:
    changes = [
        f"{column} ({before.get(column, 'not read')} → {now.get(column, 'not read')})"
        for column in before | now
        if before.get(column) != now.get(column)
    ]
    if not changes:
        return []
    return [Reason("role", f"perfkit now gives another role to {listing(changes, 10)}. The Data page can set a role.")]


def _features(before: Resolved, now: Resolved) -> list[Reason]:
    reasons = []
    if gone := [name for name in before.features if name not in now.features]:
        reasons.append(Reason("features", f"The model no longer sees {listing(gone)}."))
    if new := [name for name in now.features if name not in before.features]:
        reasons.append(Reason("features", f"The model now also sees {listing(new)}."))
    return reasons


def _groups(analysis: SavedAnalysis, runs: Runs) -> list[Reason]:
    now = dict(zip(runs.apps, runs.groups, strict=True))
    shared = [app for app in analysis.scores.held_out_as if app in now]
    before, after = (len({groups[app] for app in shared}) for groups in (analysis.scores.held_out_as, now))
    if after >= before:
        return []
    return [Reason("groups", f"Twins are now held out together, so its {before:,} held-out groups are {after:,}.")]


def _target(analysis: SavedAnalysis, runs: Runs) -> list[Reason]:
    if analysis.scores.target == runs.target.name:
        return []
    return [Reason("target", f"The target was {in_words(analysis.scores.target)}, and is now {runs.target.words}.")]


def _runs(analysis: SavedAnalysis, runs: Runs) -> list[Reason]:
    stored = analysis.scores
    sentences = []
    if stored.rows != len(runs.y):
        sentences.append(f"It used {count(stored.rows, 'run')}, and this uses {len(runs.y):,}.")
    elif stored.resolved and stored.resolved.kept_rows != resolved_of(runs).kept_rows:
        sentences.append("As many runs are used, but not the same ones.")
    if gone := [app for app in stored.per_app if app not in runs.app_names]:
        sentences.append(f"No longer scored: {listing(gone)}.")
    if new := [app for app in runs.app_names if app not in stored.per_app]:
        sentences.append(f"Newly scored: {listing(new)}.")
    return [Reason("runs", " ".join(sentences))] if sentences else []


def _nothing_found(analysis: SavedAnalysis) -> Reason:
    releases = f"It was scored by perfkit {analysis.version}, and this is {__version__}."
    rounding = "another processor or library rounds differently, which the training of a net can amplify"
    if analysis.scores.resolved is None:
        return Reason(
            "unrecorded",
            f"The settings, target and number of runs are the same. {releases} Its roles and features were not "
            f"recorded, so either a column is now read or judged differently, or {rounding}.",
        )
    return Reason(
        "arithmetic",
        f"The settings, roles, features and runs are the same. {releases} Either a value or its unit is now read "
        f"differently, or {rounding}.",
    )
