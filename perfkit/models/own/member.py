"""A user's estimator as a member. scikit-learn is slow to load, and waits until there is one."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.errors import PerfkitError
from perfkit.models.member import Fitted, Key, SetSize, Tick
from perfkit.models.own.estimator import OwnEstimator, fitted_net
from perfkit.models.preprocess import Steps, column_medians, log_units, signed_log1p
from perfkit.models.training_set import TrainingSet


@dataclass(frozen=True, eq=False)
class OwnPreprocessor:
    """What the toggles do in front of a user's estimator. With all of them off, it gets the features as they are.

    Unlike Preprocessor, it scales and drops nothing: those steps are the estimator's own business.
    """

    steps: Steps
    names: Sequence[str]
    unit: Floats
    low: Floats
    high: Floats
    fill: Floats | None
    flagged: Mask

    @classmethod
    def fit(cls, x: Floats, names: Sequence[str], steps: Steps, *, fill_gaps: bool) -> Self:
        return cls(
            steps,
            names or [f"x{index}" for index in range(x.shape[1])],
            unit=log_units(x, steps.rescale),
            low=np.nan_to_num(np.fmin.reduce(x, axis=0), nan=-np.inf),
            high=np.nan_to_num(np.fmax.reduce(x, axis=0), nan=np.inf),
            fill=np.nan_to_num(column_medians(x)) if fill_gaps else None,
            flagged=(np.isnan(x).sum(axis=0) > 0) & steps.indicators,
        )

    def transform(self, x: Floats) -> pd.DataFrame:
        """The inputs as a frame, so that a pipeline can pick features by name."""
        missing = np.isnan(x)
        if self.steps.clip:
            x = x.clip(self.low, self.high)
        if self.fill is not None:
            x = np.where(missing, self.fill, x)
        if self.steps.log1p:
            x = signed_log1p(x / self.unit)
        flags = [f"{name} is missing" for name, flagged in zip(self.names, self.flagged, strict=True) if flagged]
        # Column by column, as the user's own frame would be: the order of a sum decides its last digit.
        values = np.asfortranarray(np.hstack([x, missing[:, self.flagged]]))
        return pd.DataFrame(values, columns=[*self.names, *flags], copy=False)


LONGEST_MESSAGE = 400
INTERRUPTED = "Training interrupted by user"  # MLPRegressor turns Ctrl-C into this warning, and carries on
EMPTY_FEATURE = "Skipping features without any observed"  # an imputer would say so in every fold; H3 says it once


@dataclass(frozen=True, eq=False)
class OwnFit(Fitted):
    preprocessor: OwnPreprocessor
    estimator: Any
    centre: float
    spread: float
    held_out: str

    def predict(self, x: Floats) -> Floats:
        with _in_users_code("predicting", self.held_out):
            outputs: Floats = np.asarray(self.estimator.predict(self.preprocessor.transform(x)), float).reshape(len(x))
            if not np.isfinite(outputs).all():
                raise ValueError("a prediction is not a finite number")
        return self.centre + self.spread * outputs

    @property
    def net(self) -> Any:
        return fitted_net(self.estimator)

    @property
    def iterations(self) -> tuple[int, ...]:
        if self.net is None:
            return ()
        return (int(self.net.n_iter_),)

    @property
    def stop_reasons(self) -> tuple[str, ...]:
        net = self.net
        if net is None:
            return ()
        if net.n_iter_ >= net.max_iter:
            return ("max_iter",)
        if net.solver == "lbfgs":
            return ("converged",)
        if net.early_stopping:
            return ("early_stopping",)
        return ("no_improvement",)


@dataclass(frozen=True)
class OwnMember:
    own: OwnEstimator
    feature_names: tuple[str, ...]
    steps: Steps
    standardise: bool
    solver: str | None  # None where it holds no net

    @property
    def key(self) -> Key:
        steps = tuple(self.steps.stored().values())
        return ("own", self.own.token, self.feature_names, steps, self.standardise, self.solver)

    def seconds(self, shape: SetSize) -> float:
        """A guess, long enough for a page to hand the work to a worker, where it can be stopped."""
        return 0.25 + 1e-5 * shape.rows * shape.features

    def fit_many(self, sets: Sequence[TrainingSet], tick: Tick) -> list[OwnFit]:
        changes = {"solver": self.solver} if self.solver else {}
        fits = []
        for training in sets:
            tick()
            fits.append(self._fit(training, self.own.copy(**changes)))
        return fits

    def untrained(self, training: TrainingSet, seed: int) -> OwnFit:
        """A fit in which every other step is fitted, and the net is left at its random start."""
        no_training = {"solver": "sgd", "max_iter": 1, "learning_rate_init": 1e-300, "early_stopping": False}
        return self._fit(training, self.own.copy(**no_training, random_state=seed, verbose=False))

    def _fit(self, training: TrainingSet, estimator: Any) -> OwnFit:
        from sklearn.exceptions import ConvergenceWarning

        x, y = training.x, training.y
        preprocessor = OwnPreprocessor.fit(x, self.feature_names, self.steps, fill_gaps=not self.own.handles_gaps)
        centre, spread = 0.0, 1.0
        if self.standardise:
            centre, spread = float(y.mean()), float(y.std()) or 1.0
        groups = {"groups": training.groups} if _takes_groups(estimator) else {}
        with _in_users_code("fitting", training.held_out):
            if self.solver:  # H5 says how each net stopped
                warnings.simplefilter("ignore", ConvergenceWarning)
            estimator.fit(preprocessor.transform(x), (y - centre) / spread, **groups)
        return OwnFit(preprocessor, estimator, centre, spread, training.held_out)


def _takes_groups(estimator: Any) -> bool:
    """Whether `fit` takes `groups`: by name, or as a search whose splitter holds out groups."""
    from sklearn.utils.metadata_routing import get_routing_for_object
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "refit") and hasattr(getattr(estimator, "cv", None), "split"):
        return bool(get_routing_for_object(estimator.cv).consumes("split", ["groups"]))
    return bool(has_fit_parameter(estimator, "groups"))


@contextmanager
def _in_users_code(doing: str, held_out: str) -> Iterator[None]:
    """Turn an error in the user's code into a PerfkitError. Warning filters that are set inside end with it."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", INTERRUPTED)
            warnings.filterwarnings("ignore", EMPTY_FEATURE)
            yield
    except Exception as error:  # the user's code can raise anything
        if isinstance(error, UserWarning) and str(error).startswith(INTERRUPTED):
            raise KeyboardInterrupt from None
        where = f", in the fold “{held_out}”" if held_out else ""
        message = " ".join(str(error).split())[:LONGEST_MESSAGE].rstrip(".")
        raise PerfkitError(
            f"Your estimator failed while {doing}{where}. {type(error).__name__}: {message}.",
            "It is given a data frame of the features, with NaN where a counter is missing, and log10 of the target. "
            "Correct it, or choose another model family.",
            option="model",
        ) from error
