"""What the targets that are worked out from a run's measurements share."""

from collections.abc import Mapping
from typing import ClassVar, Self

from perfkit.arrays import Floats
from perfkit.runs.measurements import Measurements
from perfkit.runs.targets.needs import Need
from perfkit.runs.targets.target import Target


class Ratio(Target):
    """Named after its kind. One of its needs is what gets predicted, and the others make its scale."""

    predicts: ClassVar[Need]

    @classmethod
    def suggested(cls, data: Measurements) -> list[str]:
        return [] if cls.lacks(data) else [cls.KIND]

    @classmethod
    def accepts(cls, wanted: str, data: Measurements) -> bool:
        if wanted in data.numbers and cls.lacks(data):  # a column of that name will have to do
            return False
        return wanted.lower() == cls.KIND

    @classmethod
    def named(cls, wanted: str, data: Measurements) -> Self:
        return cls(cls.KIND, cls.KIND)

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    @property
    def scale_needs(self) -> tuple[Need, ...]:
        return tuple(need for need in self.needs if need is not self.predicts)

    def measured(self, data: Measurements) -> Floats:
        return self.predicts.values(data)

    def measured_in(self, data: Measurements, found: Mapping[str, str]) -> Floats:
        return self.measured(data)

    def definition(self) -> list[str]:
        return [f"{self.name} is {self.formula}."]
