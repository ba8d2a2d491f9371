"""The estimators that this process was given, by the names that settings and links know them by.

Looking a name up never imports anything, so a link or a settings file cannot bring code in.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from perfkit.errors import PerfkitError
from perfkit.models.own.estimator import OwnEstimator

PREFIX = "own:"
LONGEST_NAME = 200

_known: dict[str, OwnEstimator] = {}
_offered: list[str] = []


def is_own(model: str) -> bool:
    return model.startswith(PREFIX) and len(model) <= LONGEST_NAME


def title_of(model: str) -> str:
    label, from_python, _ = model.removeprefix(PREFIX).partition("#")
    return f"your {label}" if from_python else f"your estimator {label}"


def register(estimator: Any, label: str | None = None) -> str:
    """Gives its value for the setting `model`."""
    own = OwnEstimator.of(estimator)
    if label is None:
        digest = hashlib.sha256(repr(own.template.get_params()).encode()).hexdigest()[:12]
        label = f"{type(estimator).__name__}#{digest}"
    _known[PREFIX + label] = own
    return PREFIX + label


@contextmanager
def offering(estimators: Mapping[str, Any]) -> Iterator[list[str]]:
    """While this is open, these estimators stand beside the model families. Gives their names."""
    names = [register(estimator, label) for label, estimator in estimators.items()]
    _offered.extend(names)
    try:
        yield names
    finally:
        for name in names:
            _offered.remove(name)
            _known.pop(name, None)


def offered() -> list[str]:
    return list(_offered)


def is_missing(model: str) -> bool:
    return is_own(model) and model not in _known


def find(model: str) -> OwnEstimator:
    if is_missing(model):
        raise PerfkitError(
            f"These settings use the estimator “{model.removeprefix(PREFIX)}”, which this perfkit was not started "
            "with. Links and settings hold an estimator's name, never its code.",
            "Choose another model family, or give it again: --estimator MODULE:NAME, or model= in Python.",
            option="model",
        )
    return _known[model]
