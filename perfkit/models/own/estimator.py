"""Users' estimators, by the names that settings and links know them by. scikit-learn is loaded only once there is one.

Looking a name up never imports anything, so a link or a settings file cannot bring code in.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self
from uuid import uuid4

from perfkit.errors import PerfkitError

SOLVERS = ("lbfgs", "adam", "sgd")  # those that MLPRegressor has
GIVE_A_REGRESSOR = "Give a scikit-learn regressor or pipeline, such as Ridge() or make_pipeline(...)."


@dataclass(frozen=True)
class ThisProcessOnly:
    """Part of a key whose result comes from a user's code, which may have changed by the next start."""

    token: str


def may_be_stored(key: object) -> bool:
    """Whether a result may outlive the process. `key` is a member's, or a task's that holds one."""
    if isinstance(key, tuple):
        return all(map(may_be_stored, key))
    return not isinstance(key, ThisProcessOnly)


@dataclass(frozen=True, eq=False)
class OwnEstimator:
    template: Any  # an unfitted copy, which is cloned for every fit
    token: ThisProcessOnly  # nothing that can be hashed stands for code, so each copy has a key of its own
    net_prefix: str | None  # of its one MLPRegressor's parameters, as `set_params` takes them
    was_unseeded: bool
    handles_gaps: bool

    @classmethod
    def of(cls, estimator: Any) -> Self:
        from sklearn.base import clone, is_classifier
        from sklearn.neural_network import MLPRegressor

        if isinstance(estimator, type):
            raise PerfkitError(f"{estimator.__name__} is a class.", f"Give an instance: {estimator.__name__}().")
        try:
            template = clone(estimator)
            is_regressor = hasattr(template, "fit") and hasattr(template, "predict") and not is_classifier(template)
        except (TypeError, AttributeError, RuntimeError) as error:
            cause = f"A {type(estimator).__name__} cannot be the model: {str(error)[:200]}"
            raise PerfkitError(cause, GIVE_A_REGRESSOR, option="model") from error
        if not is_regressor:
            raise PerfkitError(f"This {type(estimator).__name__} is no regressor.", GIVE_A_REGRESSOR, option="model")

        parameters = template.get_params()
        # Without a seed, two settings would differ by luck as well.
        unseeded = [name for name in parameters if name.split("__")[-1] == "random_state" and parameters[name] is None]
        template.set_params(**dict.fromkeys(unseeded, 0))
        parts = {"": template} | {f"{name}__": part for name, part in parameters.items() if hasattr(part, "fit")}
        nets = [prefix for prefix, part in parts.items() if isinstance(part, MLPRegressor)]
        return cls(
            template,
            ThisProcessOnly(uuid4().hex),
            net_prefix=nets[0] if len(nets) == 1 else None,
            was_unseeded=bool(unseeded),
            handles_gaps=any(map(_may_fill_gaps, parts.values())) or _takes_gaps(template),
        )

    @property
    def net(self) -> Any:
        """Its MLPRegressor as the user set it up, or None unless it holds exactly one."""
        if self.net_prefix is None:
            return None
        if self.net_prefix:
            return self.template.get_params()[self.net_prefix.removesuffix("__")]
        return self.template

    def copy(self, **net_parameters: Any) -> Any:
        """A fresh estimator to fit, with these parameters of its net changed."""
        from sklearn.base import clone

        return clone(self.template).set_params(**{f"{self.net_prefix}{k}": v for k, v in net_parameters.items()})


def _may_fill_gaps(part: Any) -> bool:
    """Whether a step may fill in missing values. An imputer does, and there is no telling what a user's code does."""
    from sklearn.preprocessing import FunctionTransformer

    module = type(part).__module__
    return module.startswith("sklearn.impute") or not module.startswith("sklearn.") or type(part) is FunctionTransformer


def _takes_gaps(estimator: Any) -> bool:
    from sklearn.pipeline import Pipeline
    from sklearn.utils import get_tags

    if isinstance(estimator, Pipeline):  # its own tags do not say
        return all(_takes_gaps(step) for _, step in estimator.steps if hasattr(step, "fit"))
    return bool(get_tags(estimator).input_tags.allow_nan)


def fitted_net(fitted: Any) -> Any:
    """The trained MLPRegressor inside a fitted estimator, or None. Wrappers keep theirs under various names."""
    from sklearn.base import BaseEstimator
    from sklearn.neural_network import MLPRegressor

    if isinstance(fitted, MLPRegressor):
        if hasattr(fitted, "coefs_"):
            return fitted
        return None
    inside: list[Any] = []
    if isinstance(fitted, BaseEstimator):
        inside = list(vars(fitted).values())
    elif isinstance(fitted, list | tuple):
        inside = list(fitted)
    return next((net for net in map(fitted_net, inside) if net is not None), None)


PREFIX = "own:"
LONGEST_NAME = 200

_known: dict[str, OwnEstimator] = {}
_offered: list[str] = []


def is_own(model: str) -> bool:
    return model.startswith(PREFIX) and len(model) <= LONGEST_NAME


def title_of(model: str) -> str:
    label, from_python, _ = model.removeprefix(PREFIX).partition("#")
    if from_python:
        return f"your {label}"
    return f"your estimator {label}"


def register(estimator: Any, label: str | None = None) -> str:
    """Keep a copy of the estimator, and return its value for the setting `model`."""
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
    """Whether this names a user's estimator that this process was not given."""
    return is_own(model) and model not in _known


def find(model: str) -> OwnEstimator:
    """The estimator of this name. Raises PerfkitError if this process was not given it."""
    if is_missing(model):
        raise PerfkitError(
            f"These settings use the estimator “{model.removeprefix(PREFIX)}”, which this perfkit was not started "
            "with. Links and settings hold an estimator's name, never its code.",
            "Choose another model family, or give it again: --estimator MODULE:NAME, or model= in Python.",
            option="model",
        )
    return _known[model]
