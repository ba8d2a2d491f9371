"""perfkit's model as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from perfkit.arrays import Floats, Ints, Mask
from perfkit.decisions.predict.model import fit_final, predict_final
from perfkit.engine.compute import Runner
from perfkit.engine.task import Task
from perfkit.models.members import members_of
from perfkit.settings import Settings


class PerfkitRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The model that `perfkit.fit` saves, on features of your own. They may hold NaN.

    It learns `y` as it is given. perfkit itself learns log10 of its target, and for a positive quantity so should you.

    Args:
        preset: "recommended", "textbook" or "naive". It supplies each setting that is left at None.
        configuration: The names or positions of the columns that are settings of a run, such as its core count.
        reciprocal: Whether it is 1 / target that is a time or a cost, as for eta. Additive costs then add up to that.

    The other arguments are the model's options in `perfkit.score`.

    Example:
        >>> x, y = [[1.0], [2.0], [3.0], [4.0]], [0.1, 0.2, 0.3, 0.4]
        >>> perfkit.PerfkitRegressor(model="ridge").fit(x, y, groups=["a", "a", "b", "b"]).predict(x).shape
        (4,)
    """

    def __init__(
        self,
        *,
        preset: str = "recommended",
        configuration: Sequence[str | int] | None = None,
        model: str | None = None,
        log1p: bool | None = None,
        indicators: bool | None = None,
        solver: str | None = None,
        hidden: int | Sequence[int] | None = None,
        l2: float | None = None,
        seeds: int | None = None,
        early_stopping: bool | None = None,
        standardise: bool | None = None,
        rescale: bool | None = None,
        clip: bool | None = None,
        reciprocal: bool = False,
    ) -> None:
        self.preset = preset
        self.configuration = configuration
        self.model = model
        self.log1p = log1p
        self.indicators = indicators
        self.solver = solver
        self.hidden = hidden
        self.l2 = l2
        self.seeds = seeds
        self.early_stopping = early_stopping
        self.standardise = standardise
        self.rescale = rescale
        self.clip = clip
        self.reciprocal = reciprocal

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit, and return self. `groups` names each run's application; without it, each run is one of its own."""
        x, y = validate_data(self, X, y, dtype=np.float64, order="C", y_numeric=True, ensure_all_finite="allow-nan")
        options = {name: value for name, value in self.get_params(deep=False).items() if value is not None}
        options.pop("configuration", None)
        sign = -1 if options.pop("reciprocal", False) else 1
        settings = Settings().with_options(**options).model
        if settings.is_own:
            raise ValueError("model must name one of perfkit's families.")
        codes, is_config = _codes(groups, y), self._is_configuration()
        task = Task(x, y.astype(float), is_config, codes, [str(code) for code in np.unique(codes)], codes)
        has_gaps = bool(np.isnan(x).any())
        members = members_of(settings, has_gaps=has_gaps, sign=sign)
        with Runner(1) as runner:
            self.members_ = fit_final(runner, task, members)
        return self

    def predict(self, X: Any) -> Floats:
        """The predictions, of shape (runs,), in the units of the `y` that was fitted."""
        check_is_fitted(self)
        x = validate_data(self, X, dtype=np.float64, order="C", ensure_all_finite="allow-nan", reset=False)
        return predict_final(self.members_, x)

    def _is_configuration(self) -> Mask:
        names = list(getattr(self, "feature_names_in_", ()))
        is_config = np.zeros(self.n_features_in_, bool)
        for column in () if self.configuration is None else self.configuration:
            if column in names:
                is_config[names.index(column)] = True
            elif column in range(len(is_config)):
                is_config[int(column)] = True
            else:
                raise ValueError(f"configuration holds {column!r}, which is no column of X.")
        return is_config

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _codes(groups: Any, y: Floats) -> Ints:
    if groups is None:
        return np.arange(len(y))
    check_consistent_length(groups, y)
    return pd.factorize(np.asarray(column_or_1d(groups)), use_na_sentinel=False)[0]
