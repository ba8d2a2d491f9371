"""The card as a model file holds it. The keys are listed here, so a new field of a class changes no file by accident.

To store a new field, list it, and give files without it a value in `from_document`.
"""

from typing import Any

from perfkit.errors import PerfkitError
from perfkit.formats.typed_json import load_typed
from perfkit.predict.card import Card
from perfkit.runs.features import Feature
from perfkit.settings import Settings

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
