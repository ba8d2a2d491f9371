"""A target that the user defines, such as `edp = energy * runtime`. Its name is that whole definition."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from perfkit.arrays import Floats
from perfkit.runs import features
from perfkit.runs.features import Feature
from perfkit.runs.formulas.language import bound, parse
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import with_role
from perfkit.runs.settings import CONFIGURATION, Role
from perfkit.runs.targets.measured import Time
from perfkit.runs.targets.target import Target


@dataclass(frozen=True)
class FormulaTarget(Target):
    KIND = "formula"

    @classmethod
    def accepts(cls, wanted: str, data: Measurements) -> bool:
        return "=" in wanted and wanted not in data.table.frame

    @classmethod
    def named(cls, wanted: str, data: Measurements) -> Self:
        formula = bound(parse(wanted), data)
        kind = TimedFormula if any(Time.is_kind_of(column, data) for column in formula.columns) else cls
        return kind(f"{formula.name} = {formula.expression}", cls.KIND)  # type: ignore[return-value]

    @property
    def columns(self) -> tuple[str, ...]:
        return parse(self.name).columns

    def measured(self, data: Measurements) -> Floats:
        values = parse(self.name).values(data.numbers)
        return np.where(values > 0, values, np.nan)

    def measured_in(self, data: Measurements, found: Mapping[str, str]) -> Floats:
        if not all(found.get(column) in data.numbers for column in self.columns):
            return np.full(len(data.wall), np.nan)
        return FormulaTarget(parse(self.name).renamed(found).text, self.kind).measured(data)

    def hidden_columns(self, data: Measurements) -> set[str]:
        """The formula's columns. Beside another measurement the instructions are none: they only say how much work."""
        measured = set(self.columns) - set(with_role(data.columns, *CONFIGURATION))
        return (measured - set(with_role(data.columns, Role.INSTRUCTIONS))) or measured or set(self.columns)

    def counter_features(self, data: Measurements) -> list[Feature]:
        instructions = data.column(Role.INSTRUCTIONS)
        hidden = instructions in self.hidden_columns(data)
        counts = features.totals(data) if hidden else features.work_done(data, self.name)
        return counts + features.standard_ratios(data) + features.as_given(data, Role.RATE)

    @property
    def quantity(self) -> str:
        return parse(self.name).name

    @property
    def axis(self) -> str:
        return self.quantity

    @property
    def formula(self) -> str:
        return parse(self.name).expression

    def definition(self) -> list[str]:
        return [f"{self.quantity} is {self.formula}."]


class TimedFormula(FormulaTarget):
    """It is made of a time or of cycles, so whatever gives a time away gives part of it away."""

    may_not_see = Time.may_not_see
