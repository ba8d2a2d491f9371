"""A saved analysis is scored afresh when it is opened. If that no longer gives its stored score, say why."""

from dataclasses import dataclass
from typing import Literal

from perfkit.evaluation.score import Score
from perfkit.library.items import Resolved, SavedAnalysis
from perfkit.library.release1_roles import roles_in_release_1
from perfkit.library.scores import resolved_of, shown
from perfkit.runs import Runs
from perfkit.settings import Settings
from perfkit.version import __version__
from perfkit.wording import count, listing, percent

Code = Literal["recipe", "settings", "role", "target", "runs", "features", "unrecorded", "arithmetic"]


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
        return any(reason.code in ("recipe", "settings") for reason in self.reasons)

    @property
    def sentence(self) -> str:
        now = "With the settings now in use" if self.by_choice else "Scored again today"
        return (
            f"It was saved with an error of {percent(self.stored_error_pct)}. "
            f"{now}, the error is {percent(self.error_pct)}."
        )


def drift(analysis: SavedAnalysis, settings: Settings, score: Score) -> Drift | None:
    """`score` is that of `settings` on the analysis's data. None if it reads as the stored one does."""
    stored, runs = analysis.scores, score.runs
    saved_settings = Settings.from_json(analysis.settings, "The saved analysis")
    other_question = _target(analysis, runs) + _runs(analysis, runs)
    if percent(stored.error_pct) == percent(score.error_pct) and not other_question:
        return None
    reasons = _settings(saved_settings, settings)
    if (saved_settings.read, saved_settings.data) == (settings.read, settings.data):
        # Otherwise other roles and features may be the user's own doing, which the settings already name.
        reasons += _columns(analysis, runs)
    reasons += other_question
    return Drift(stored.error_pct, score.error_pct, tuple(reasons or [_nothing_found(analysis)]))


def _settings(saved: Settings, now: Settings) -> list[Reason]:
    before, after = saved.flat(), now.flat()
    reasons = []
    if before.pop("recipe") != after.pop("recipe"):
        reasons.append(Reason("recipe", f"It used recipe {saved.model.recipe}, and this is recipe {now.model.recipe}."))
    changed = [name for name in before if name in after and before[name] != after[name]]
    if changed:
        changes = (f"{name} {shown(before[name])} → {shown(after[name])}" for name in changed)
        reasons.append(Reason("settings", f"Settings have changed: {listing(changes)}."))
    return reasons


def _columns(analysis: SavedAnalysis, runs: Runs) -> list[Reason]:
    before, now = analysis.scores.resolved, resolved_of(runs)
    if before is None:  # saved by release 1, whose guesses can be made again
        guessed = roles_in_release_1(runs.table, runs.settings)
        return _roles({column: str(role) for column, role in guessed.items()}, now.roles)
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


def _target(analysis: SavedAnalysis, runs: Runs) -> list[Reason]:
    if analysis.scores.target == runs.target.name:
        return []
    return [Reason("target", f"The target was {analysis.scores.target}, and is now {runs.target.name}.")]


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
            f"The settings, roles, target and number of runs are the same. {releases} Its features were not "
            f"recorded, so either a column is now read or judged differently, or {rounding}.",
        )
    return Reason(
        "arithmetic",
        f"The settings, roles, features and runs are the same. {releases} Either a value or its unit is now read "
        f"differently, or {rounding}.",
    )
