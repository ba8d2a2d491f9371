"""Members that learn on scaled inputs: the way from runs to those inputs and back, and the estimators between."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Protocol, Self, runtime_checkable

from perfkit.arrays import Floats, Ints, Mask
from perfkit.errors import PerfkitError
from perfkit.models import script
from perfkit.models.configuration import ConfigurationMedians
from perfkit.models.defaults import TYPICAL
from perfkit.models.member import Fitted, InnerCV, Key, MemberSpec, Tick
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.script import MemberScript
from perfkit.models.training_set import TrainingSet, even_sample, in_order

Shapes = dict[str, tuple[type, str]]  # array -> (float, int or bool; the names of its axes)


class Estimator(ABC):
    """Predicts the scaled target from scaled inputs."""

    @abstractmethod
    def predict(self, x: Floats) -> Floats: ...

    def to_plain(self) -> "PlainEstimator":
        raise cannot_be_saved()


class PlainEstimator(Estimator):
    """A dataclass of arrays that predicts in NumPy, so that a saved model needs nothing of scikit-learn.

    NAME and the names in SHAPES are part of the model file's format. Axes of one name must be of one length, and the
    axis `inputs` is as long as the scaled inputs are wide.
    """

    NAME: ClassVar[str]
    SHAPES: ClassVar[Shapes]
    # By axis, and far above anything that perfkit fits. They bound the time and memory that a file can demand.
    LONGEST: ClassVar[dict[str, int]] = {}

    def to_plain(self) -> Self:
        return self

    def check(self, inputs: int) -> None:
        """Raise a ValueError if arrays of the right shapes, read from a file, still cannot predict."""


def cannot_be_saved() -> PerfkitError:
    return PerfkitError(
        "This kind of model can be scored, but has no form that a model file can hold.", "Fit another model family."
    )


@dataclass(frozen=True, eq=False)
class Scaling:
    """The way from runs to a model's inputs and target, and back."""

    features: Preprocessor
    is_config: Mask
    configuration: ConfigurationMedians | None
    centre: float
    spread: float
    columns: Ints | None = None  # the order in which `features` takes them, if not the table's
    base: "ScaledFit | None" = None  # set where the estimator learnt what this one leaves over

    def inputs(self, x: Floats) -> Floats:
        """The estimator's inputs, for raw features of shape (runs, features)."""
        if self.columns is not None:
            x = x.take(self.columns, axis=1)
        return self.features.transform(x)

    def offset(self, x: Floats) -> Floats | float:
        """The part of each run's log target that does not come from the estimator."""
        offset: Floats | float = self.centre
        if self.configuration:
            offset = offset + self.configuration.predict(x[:, self.is_config])
        if self.base:
            offset = offset + self.base.predict(x)
        return offset

    def log_target(self, x: Floats, outputs: Floats) -> Floats:
        """The log10 target, from an estimator's outputs for the runs with the raw features `x`."""
        return self.offset(x) + self.spread * outputs


@dataclass(frozen=True)
class Preparation:
    """What is done to the training runs before an estimator sees them."""

    steps: Steps
    standardise: bool
    most_rows: int | None
    in_order: bool = False
    inner_cv: InnerCV | None = None

    @classmethod
    def of(cls, spec: MemberSpec) -> Self:
        part = spec.part
        return cls(spec.steps, spec.settings.standardise, part.most_rows, part.in_order, spec.inner_cv)

    @property
    def key(self) -> Key:
        key: Key = (*self.steps.stored().values(), self.standardise, self.most_rows, self.in_order)
        if self.inner_cv:
            key += (self.inner_cv.key,)
        return key

    def rows(self, available: int) -> int:
        """How many of the available runs the member learns from."""
        if self.most_rows is None:
            return available
        return min(available, self.most_rows)

    def thinned(self, training: TrainingSet) -> TrainingSet:
        """The runs that the member learns from, in its order."""
        if self.in_order:
            training = in_order(training)
        if self.rows(len(training.y)) == len(training.y):
            return training
        return training.only(even_sample(training.groups, self.most_rows))

    def thinning_script(self, rows: int) -> MemberScript:
        if self.rows(rows) == rows:
            return MemberScript("", (), in_order=self.in_order)
        lines = (f"rows = even_sample(groups, {self.most_rows})", "x, y, groups = x[rows], y[rows], groups[rows]")
        return MemberScript("", lines, helpers=(script.EVEN_SAMPLE,), in_order=self.in_order)

    def apply(self, training: TrainingSet) -> tuple[Scaling, TrainingSet]:
        """The fitted scaling, and the scaled runs. Their columns are inputs, which `is_config` does not describe."""
        training = self.thinned(training)
        x, y = training.x, training.y
        features = Preprocessor.fit(training.ordered(x), self.steps)
        centre, spread = 0.0, 1.0
        if self.standardise:
            centre, spread = float(y.mean()), float(y.std()) or 1.0
        scaling = Scaling(features, training.is_config, None, centre, spread, training.columns)
        return scaling, replace(training, x=scaling.inputs(x), y=(y - centre) / spread)

    def around(self, estimator: MemberScript, rows: int) -> MemberScript:
        """The script of `apply` and its way back, around lines that set `predicted` from scaled `x`, `y` and `new`."""
        thinning = self.thinning_script(rows)
        before, helpers, result = list(thinning.lines), [script.INPUTS, *thinning.helpers], "predicted"
        if self.in_order:
            before.append("x, new = x[:, columns], new[:, columns]")
        steps = self.steps
        options = f"log1p={steps.log1p}, typical={TYPICAL if steps.rescale else None}"
        before.append(f"x, new = inputs(x, new, {options}, indicators={steps.indicators}, clip={steps.clip})")
        if self.standardise:
            before += ["centre, spread = y.mean(), y.std() or 1.0", "y = (y - centre) / spread"]
            result = "centre + spread * predicted"
        lines = (*before, *estimator.lines, f"return {result}")
        return replace(estimator, lines=lines, helpers=(*helpers, *estimator.helpers), in_order=self.in_order)


@runtime_checkable
class Prepared(Protocol):
    """A member of one of perfkit's own kinds."""

    @property
    def preparation(self) -> Preparation: ...


@dataclass(frozen=True, eq=False)
class ScaledFit(Fitted):
    """A fitted estimator, with the scaling of its inputs and outputs."""

    scaling: Scaling
    estimator: Estimator
    weight: float = field(default=1.0, kw_only=True)  # among the members of a final fit

    def predict(self, x: Floats) -> Floats:
        return self.scaling.log_target(x, self.estimator.predict(self.scaling.inputs(x)))

    def to_plain(self) -> "ScaledFit":
        """The same predictions from plain arrays, for a model file."""
        return ScaledFit(self.scaling, self.estimator.to_plain(), weight=self.weight)


@dataclass(frozen=True)
class ScaledMember(ABC):
    """A member that fits one training set at a time. It adds `key`, `seconds` and `fit`."""

    preparation: Preparation

    @abstractmethod
    def fit(self, x: Floats, y: Floats, tick: Tick) -> Estimator:
        """The estimator, fitted on inputs that are filled in and standardised."""

    def fit_many(self, sets: Sequence[TrainingSet], tick: Tick) -> list[ScaledFit]:
        prepared = map(self.preparation.apply, sets)
        return [ScaledFit(scaling, self.fit(scaled.x, scaled.y, tick)) for scaling, scaled in prepared]
