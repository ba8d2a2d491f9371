"""Members that learn on scaled inputs. They share the way from runs to those inputs, and back to the log target."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from perfkit.arrays import Floats, Mask
from perfkit.models import script
from perfkit.models.configuration import ConfigurationMedians
from perfkit.models.fit import Training, even_sample
from perfkit.models.member import Fitted, Key, Request, Tick
from perfkit.models.plain import Estimator
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.script import Script


@dataclass(frozen=True, eq=False)
class Scaling:
    """The way from runs to a model's inputs and target, and back."""

    features: Preprocessor
    is_config: Mask
    configuration: ConfigurationMedians | None
    centre: float
    spread: float

    def offset(self, x: Floats) -> Floats | float:
        return self.centre + (self.configuration.predict(x[:, self.is_config]) if self.configuration else 0.0)

    def log_target(self, x: Floats, outputs: Floats) -> Floats:
        """From an estimator's outputs for the runs with the raw features `x`."""
        return self.offset(x) + self.spread * outputs


@dataclass(frozen=True)
class Preparation:
    """What is done to the training runs before an estimator sees them."""

    steps: Steps
    typical: float
    standardise: bool
    on_configuration: bool
    most_rows: int | None

    @classmethod
    def of(cls, request: Request) -> Self:
        part, typical = request.part, request.recipe.features.typical
        return cls(request.steps, typical, request.settings.standardise, part.on_configuration, part.most_rows)

    @property
    def key(self) -> Key:
        return (*self.steps.stored().values(), self.typical, self.standardise, self.on_configuration, self.most_rows)

    def rows(self, available: int) -> int:
        return available if self.most_rows is None else min(available, self.most_rows)

    def apply(self, training: Training) -> tuple[Scaling, Training]:
        """Fit the scaling, and give the scaled runs. Their columns are inputs, which `is_config` does not describe."""
        rows = even_sample(training.groups, self.most_rows)
        x, y, groups = training.x[rows], training.y[rows], training.groups[rows]
        features = Preprocessor.fit(x, self.steps, self.typical)
        configuration = None
        if self.on_configuration:
            # One application's own median would leave nothing of it to learn.
            configuration = ConfigurationMedians.fit(x[:, training.is_config], y, groups, fewest_apps=2)
            y = y - configuration.predict(x[:, training.is_config])
        centre, spread = 0.0, 1.0
        if self.standardise:
            centre, spread = float(y.mean()), float(y.std()) or 1.0
        scaled = replace(training, x=features.transform(x), y=(y - centre) / spread, groups=groups)
        return Scaling(features, training.is_config, configuration, centre, spread), scaled

    def around(self, estimator: Script, rows: int) -> Script:
        """`apply` and its way back, as text, around lines that set `predicted` from scaled `x`, `y` and `new`."""
        before, helpers, result = [], [script.INPUTS], "predicted"
        if self.rows(rows) < rows:
            before += [f"rows = even_sample(groups, {self.most_rows})", "x, y, groups = x[rows], y[rows], groups[rows]"]
            helpers.append(script.EVEN_SAMPLE)
        if self.on_configuration:
            before.append("offset = usual(x, y, groups, new, fewest_apps=2)")
            before.append("y = y - usual(x, y, groups, x, fewest_apps=2)")
            helpers.append(script.USUAL)
        steps = self.steps
        options = f"log1p={steps.log1p}, typical={self.typical if steps.rescale else None}"
        before.append(f"x, new = inputs(x, new, {options}, indicators={steps.indicators}, clip={steps.clip})")
        if self.standardise:
            before += ["centre, spread = y.mean(), y.std() or 1.0", "y = (y - centre) / spread"]
            result = "centre + spread * predicted"
        after = f"return offset + {result}" if self.on_configuration else f"return {result}"
        return replace(estimator, lines=(*before, *estimator.lines, after), helpers=(*helpers, *estimator.helpers))


@dataclass(frozen=True, eq=False)
class ScaledFit(Fitted):
    scaling: Scaling
    estimator: Estimator

    def predict(self, x: Floats) -> Floats:
        return self.scaling.log_target(x, self.estimator.predict(self.scaling.features.transform(x)))

    def to_plain(self) -> "ScaledFit":
        return ScaledFit(self.scaling, self.estimator.to_plain())


@dataclass(frozen=True)
class ScaledMember(ABC):
    """A member that fits one training set at a time. It adds `key`, `seconds` and `fit`."""

    preparation: Preparation

    @abstractmethod
    def fit(self, x: Floats, y: Floats, tick: Tick) -> Estimator:
        """On inputs that are filled in and standardised, so one set of constants serves every table."""

    def fit_many(self, sets: Sequence[Training], tick: Tick) -> list[ScaledFit]:
        prepared = map(self.preparation.apply, sets)
        return [ScaledFit(scaling, self.fit(scaled.x, scaled.y, tick)) for scaling, scaled in prepared]
