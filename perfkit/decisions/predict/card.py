"""All that a model knows besides its weights: what it was fitted on, how to read new runs, and how far to trust it."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from perfkit.arrays import Ints, Mask
from perfkit.decisions.predict.calibration import Calibration, score_calibrations
from perfkit.engine.intervals import USUAL_COVERAGE, apps_needed, is_possible, span
from perfkit.engine.score import Score, baselines
from perfkit.engine.verdict import TITLES, Code
from perfkit.errors import PerfkitError
from perfkit.runs import Role, Runs
from perfkit.runs.features import Feature
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import with_role
from perfkit.runs.settings import CONFIGURATION, TEXTUAL, Divisor
from perfkit.runs.targets import Target, restore_target
from perfkit.settings import Settings
from perfkit.tables.columns import Term, meaning
from perfkit.typed_json import load_typed
from perfkit.version import __version__
from perfkit.wording import count, percent


@dataclass(frozen=True)
class Input:
    """A feature, and the range that training saw."""

    feature: Feature
    low: float
    high: float


@dataclass(frozen=True)
class HeldOutApp:
    app: str
    rows: int
    error_pct: float


@dataclass(frozen=True)
class Card:
    versions: tuple[tuple[str, str], ...]  # of perfkit and the libraries that fitted it
    data_name: str
    data_sha256: str
    simulated: bool
    settings: Settings
    roles: tuple[tuple[str, Role], ...]
    needs: tuple[str, ...]  # columns that new runs must have
    fixed: tuple[tuple[str, str], ...]  # (configuration column, its one value in training)
    target: Target
    peak_ghz: float | None  # None where the clock is a column
    divisor: Divisor
    impossible_kept: bool
    inputs: tuple[Input, ...]
    held_out: tuple[HeldOutApp, ...]
    groups: int  # applications, with a family counted once
    baseline_error_pct: float
    verdict: Code
    verdict_text: str
    half_widths: tuple[float, ...]  # in log10, for a coverage of 1%, 2% and so on
    calibrations: tuple[Calibration, ...] | None  # None in a file from before they were recorded

    def __post_init__(self) -> None:
        object.__setattr__(self, "target", restore_target(self.target))
        roles = dict(self.roles)
        numbers = {name for name, role in self.roles if role not in TEXTUAL}
        known = all(
            roles.keys() >= set(feature.columns)
            if feature.level is not None or feature.is_users
            else numbers.issuperset(feature.columns)
            for feature in self.features
        )
        if not (known and self.inputs and roles.keys() >= {*self.needs, *dict(self.fixed)}):
            raise ValueError("its features do not match its columns")
        # A formula may use any column of numbers, even an ignored one. A plain target is never a label.
        allowed = numbers if self.target.columns == (self.target.name,) else set(roles)
        if not allowed.issuperset(self.target.columns):
            raise ValueError("its target is not one of its columns")
        if self.peak_ghz is not None and not self.peak_ghz > 0:
            raise ValueError("its clock is impossible")
        if not (self.held_out and 50 <= len(self.half_widths) < 100):
            raise ValueError("its held-out errors are incomplete")
        if not is_possible(self.half_widths):
            raise ValueError("its intervals are impossible")

    @property
    def features(self) -> list[Feature]:
        return [one.feature for one in self.inputs]

    @property
    def is_config(self) -> Mask:
        return np.array([feature.is_config for feature in self.features], bool)

    @property
    def error_pct(self) -> float:
        return float(np.mean([app.error_pct for app in self.held_out]))

    @property
    def highest_coverage(self) -> int:
        return len(self.half_widths)

    def span(self, coverage: int) -> str:
        return span(self.half_widths[coverage - 1])

    def calibration(self, given: int) -> Calibration | None:
        """The calibration trial that holds for this many measured runs: the largest that had no more of them."""
        fitting = [one for one in self.calibrations or () if one.given <= given]
        return max(fitting, key=lambda one: one.given, default=None)

    @property
    def summary(self) -> str:
        runs = count(sum(app.rows for app in self.held_out), "simulated run" if self.simulated else "run")
        coverage = min(USUAL_COVERAGE, self.highest_coverage)
        given = "configuration" if self.is_config.all() else "counters"
        return (
            f"Fitted on {runs} of {count(len(self.held_out), 'application')}. On {self.settings.data.scored_on}, "
            f"{self.target.quantity} is typically {percent(self.error_pct)} off, given its {given}, and the "
            f"{coverage}% interval is {self.span(coverage)}."
        )

    @property
    def support(self) -> str:
        """What coverage this many applications can support."""
        units = count(self.groups, "application" if self.groups == len(self.held_out) else "application group")
        further = next((level for level in (80, 90, 95) if level > self.highest_coverage), None)
        more = f"; {further}% takes {apps_needed(further)}" if further else ""
        return f"{units} can support a coverage of up to {self.highest_coverage}%{more}."

    @property
    def verdict_warning(self) -> str | None:
        """Why the model should not be trusted, if its verdict gives a reason."""
        return None if self.verdict == "better" else f"{TITLES[self.verdict]}. {self.verdict_text}"

    @property
    def label(self) -> str:
        """The shortest warning, for every row that the model predicts."""
        faults = {
            "fitted on simulated data": self.simulated,
            "fitted on invalid data": self.verdict == "invalid_data",
            "worse than a constant": self.verdict == "worse",
        }
        return "; ".join(words for words, applies in faults.items() if applies)


def describe(score: Score, settings: Settings) -> Card:
    runs, verdict = score.runs, score.verdict
    ranges = zip(runs.features, np.nanmin(runs.x, axis=0).tolist(), np.nanmax(runs.x, axis=0).tolist(), strict=True)
    per_app = zip(runs.app_names, np.bincount(runs.app_codes).tolist(), score.per_app.tolist(), strict=True)
    return Card(
        versions=(("perfkit", __version__), *((name, version(name)) for name in ("numpy", "scikit-learn"))),
        data_name=runs.table.name,
        data_sha256=runs.table.sha256,
        simulated=runs.simulated,
        settings=replace(settings, data=runs.settings),
        roles=tuple((column.name, column.role) for column in runs.data.columns),
        needs=_needs(runs),
        fixed=_fixed(runs),
        target=runs.target,
        peak_ghz=None if runs.data.clock_source == "column" else float(runs.data.clock[0] / 1e9),
        divisor=runs.data.divisor_setting,
        impossible_kept=runs.impossible_kept,
        inputs=tuple(Input(*one) for one in ranges),
        held_out=tuple(HeldOutApp(*one) for one in per_app),
        groups=len(runs.group_names),
        baseline_error_pct=baselines(runs).median.error_pct,
        verdict=verdict.code,
        verdict_text=verdict.text,
        half_widths=score.half_widths(),
        calibrations=score_calibrations(score),
    )


def _needs(runs: Runs) -> tuple[str, ...]:
    """What the prediction is scaled by, and each feature's column unless training itself had to do without it."""
    data = runs.data
    used = dict.fromkeys(name for feature in runs.features for name in feature.columns)
    needs = [name for name in used if data.table.frame[name].iloc[runs.rows].notna().all()]
    return tuple(dict.fromkeys([*needs, *runs.target.needed_columns(data, runs.rows)]))


def _fixed(runs: Runs) -> tuple[tuple[str, str], ...]:
    columns = with_role(runs.data.columns, *CONFIGURATION)
    values = {name: runs.table.labels(name).iloc[runs.rows].dropna().unique() for name in columns}
    fixed = {name: str(seen[0]) for name, seen in values.items() if len(seen) == 1}
    return tuple((fixed | only_machine(runs.data, runs.rows)).items())


def names_a_machine(column: str) -> bool:
    """A `host` or a `node` does not: the next job lands on another of the same kind."""
    return meaning(column).says(Term.MACHINE) and not meaning(column).says(Term.LABEL)


def only_machine(data: Measurements, rows: Ints) -> dict[str, str]:
    """The machine's column and name, where these runs are all of one. Such a column is otherwise ignored."""
    for column in data.columns:
        if column.role is Role.IGNORED and not column.chosen and names_a_machine(column.name):
            seen = data.table.labels(column.name).iloc[rows].dropna().unique()
            if len(seen) == 1:
                return {column.name: str(seen[0])}
    return {}


# The card as a model file holds it. The keys are listed here, so a new field of a class changes no file by accident.
#
# To store a new field, list it, and give files without it a value in `from_document`.


CARD_KEYS = (
    "versions",
    "data_name",
    "data_sha256",
    "simulated",
    "settings",
    "roles",
    "needs",
    "fixed",
    "target",
    "peak_ghz",
    "divisor",
    "impossible_kept",
    "inputs",
    "held_out",
    "groups",
    "baseline_error_pct",
    "verdict",
    "verdict_text",
    "half_widths",
    "calibrations",
)
TARGET_KEYS = ("name", "kind")
FEATURE_KEYS = ("name", "column", "per", "per_second", "level", "is_config")
FORMULA_KEYS = (*FEATURE_KEYS, "definition")  # a feature stored without a definition is a built-in one
HELD_OUT_KEYS = ("app", "rows", "error_pct")
CALIBRATION_KEYS = (
    "given",
    "error_pct",
    "uncalibrated_error_pct",
    "baseline",
    "baseline_error_pct",
    "beats_baseline",
    "half_widths",
)


def to_document(card: Card) -> dict[str, Any]:
    calibrations = None
    if card.calibrations is not None:
        calibrations = [_pick(one, CALIBRATION_KEYS) for one in card.calibrations]
    return _pick(card, CARD_KEYS) | {
        "settings": card.settings.to_document(),
        "target": _pick(card.target, TARGET_KEYS),
        "inputs": [{"feature": _feature(one.feature), "low": one.low, "high": one.high} for one in card.inputs],
        "held_out": [_pick(app, HELD_OUT_KEYS) for app in card.held_out],
        "calibrations": calibrations,
    }


def _feature(feature: Feature) -> dict[str, Any]:
    return _pick(feature, FEATURE_KEYS if feature.definition is None else FORMULA_KEYS)


def from_document(document: dict[str, Any]) -> Card:
    """Raises a ValueError for a wrong value, and a TypeError for a missing one."""
    try:
        settings = Settings.from_document(document.get("settings"))
        card: Card = load_typed(Card, {"calibrations": None} | document | {"settings": settings}, "model")
    except PerfkitError as error:
        raise ValueError(error.cause.rstrip(".")) from None
    return card


def _pick(owner: object, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: getattr(owner, key) for key in keys}
