"""Fitted estimators as plain arrays that predict in NumPy, so that a saved model needs nothing of scikit-learn."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from perfkit.arrays import Floats
from perfkit.errors import PerfkitError

Shapes = dict[str, tuple[type, str]]  # array -> (float, int or bool; the names of its axes)


class Estimator(ABC):
    """Predicts the scaled target from scaled inputs."""

    @abstractmethod
    def predict(self, x: Floats) -> Floats: ...

    def to_plain(self) -> "PlainEstimator":
        raise cannot_be_saved()


class PlainEstimator(Estimator):
    """A dataclass of arrays. NAME and the names in SHAPES are part of the model file's format.

    Axes of one name must be of one length, and the axis `inputs` is as long as the scaled inputs are wide.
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
