"""The targets that are worked out from a run's measurements: eta and cpi."""

from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np

from perfkit.arrays import Floats
from perfkit.runs import features
from perfkit.runs.features import Feature
from perfkit.runs.measurements import ASSUMED_GHZ, Measurements
from perfkit.runs.roles import with_role
from perfkit.runs.settings import Role
from perfkit.runs.targets.target import CLOCK, CORES, CYCLES, INSTRUCTIONS, WALL_TIME, Clue, Need, Target, Trained
from perfkit.tables.columns import Term, meaning


class Ratio(Target):
    """A target made of a run's measurements. One of its needs gets predicted, and the others make its scale."""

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
        return [f"{self.words.capitalize()} ({self.name}) is {self.formula}."]


class Eta(Ratio):
    """eta: the share of the peak clock's cycles that a run used. With the run's own cycles, it gives the runtime."""

    KIND = "eta"
    needs = (CYCLES, WALL_TIME, CLOCK, CORES)
    predicts = WALL_TIME
    may_not_see = frozenset({Clue.TIMES, Clue.TIMESTAMPS})
    sign = -1
    follows_wall_time = True
    is_share_of_clock = True

    quantity = "runtime"
    axis = "runtime (s)"
    formula = "cycles / (peak clock × wall time × divisor)"

    @classmethod
    def suggested(cls, data: Measurements) -> list[str]:
        if cls.lacks(data) or _is_fixed_by_construction(data):
            return []
        return [cls.KIND]

    def scale(self, data: Measurements) -> Floats:
        return data.cycles / (data.clock * data.divisor)

    def counter_features(self, data: Measurements) -> list[Feature]:
        if instructions := data.column(Role.INSTRUCTIONS):
            return features.per_instruction(data, instructions) + features.standard_ratios(data)
        return features.per_cycle(data) + features.standard_ratios(data)

    def assumptions(self, data: Measurements) -> list[str]:
        notes = []
        if data.clock_source == "assumed":
            notes.append(f"The peak clock is assumed to be {ASSUMED_GHZ} GHz.")
        notes.append(f"Counts are taken as {_scope(data)}: {data.divisor_why}.")
        return notes

    def prediction_notes(self, data: Measurements, trained: Trained) -> list[str]:
        clock = f"a peak clock of {trained.peak_ghz:g} GHz" if trained.peak_ghz else "each run's own clock"
        return [f"Runtime follows from each run's own cycles, taken as {_scope(data)}, and {clock}."]


def _is_fixed_by_construction(data: Measurements) -> bool:
    """Whether the cycles are only the time on a clock, as a GPU's elapsed ones are, or the clock is cycles ÷ time."""
    if all(meaning(name).says(Term.TIME_WORD) for name in with_role(data.columns, Role.CYCLES)):
        return True
    with np.errstate(all="ignore"):
        eta = data.cycles / (data.clock * data.wall * data.divisor)
    known = np.isfinite(eta) & (eta > 0)
    was_measured = len(np.unique(data.clock[known])) > max(known.sum() / 2, 2)
    return was_measured and bool(np.median(np.abs(eta[known] - 1)) < 0.01)


def _scope(data: Measurements) -> str:
    return "summed over cores" if data.summed.any() else "per rank"


class Cpi(Ratio):
    """cpi: cycles per instruction. With the run's own instructions, it gives the cycle count."""

    KIND = "cpi"
    needs = (CYCLES, INSTRUCTIONS)
    predicts = CYCLES
    may_not_see = frozenset({Clue.TIMES, Clue.MADE_OF_CYCLES})

    quantity = "the cycle count"
    axis = "cycles"
    formula = "cycles / instructions"

    def scale(self, data: Measurements) -> Floats:
        return data.instructions

    def hidden_columns(self, data: Measurements) -> set[str]:
        return {self.name, *with_role(data.columns, Role.CYCLES)}

    def counter_features(self, data: Measurements) -> list[Feature]:
        instructions = with_role(data.columns, Role.INSTRUCTIONS)[0]
        return features.per_instruction(data, instructions) + features.standard_ratios(data)
