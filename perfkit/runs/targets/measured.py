"""The targets that are columns of the table: a time, a power, or any other number."""

from perfkit.runs import features
from perfkit.runs.features import Feature
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import with_role
from perfkit.runs.settings import Role
from perfkit.runs.targets.target import Clue, Target, varying_columns
from perfkit.tables.columns import Term, meaning

TIME_ROLES = (Role.WALL_TIME, Role.PASS_TIME, Role.CPU_TIME, Role.CYCLES)


class Time(Target):
    """A column that holds a time, or cycles, which are time on another clock."""

    KIND = "time"
    may_not_see = frozenset({Clue.TIMES, Clue.TIMESTAMPS, Clue.CYCLES, Clue.MADE_OF_CYCLES})
    follows_wall_time = True

    @classmethod
    def suggested(cls, data: Measurements) -> list[str]:
        return [column.name for column in varying_columns(data, Role.WALL_TIME)]

    @classmethod
    def is_kind_of(cls, column: str, data: Measurements) -> bool:
        return column in with_role(data.columns, *TIME_ROLES) or meaning(column).is_time

    def counter_features(self, data: Measurements) -> list[Feature]:
        return features.work_done(data, self.name) + features.standard_ratios(data)


class Power(Target):
    """A power reading. It follows how fast things happen, so counts are taken per second."""

    KIND = "power"

    @classmethod
    def suggested(cls, data: Measurements) -> list[str]:
        """Of several power rails, the one that the workloads move most comes first."""
        rails = [column.name for column in varying_columns(data, Role.OUTCOME) if cls.is_kind_of(column.name, data)]
        return sorted(rails, key=lambda name: -data.numbers[name].std())

    @classmethod
    def is_kind_of(cls, column: str, data: Measurements) -> bool:
        return meaning(column).says(Term.POWER) and column not in with_role(data.columns, *TIME_ROLES)

    def counter_features(self, data: Measurements) -> list[Feature]:
        return features.per_second(data) + features.as_given(data, Role.RATE)


class AnyColumn(Target):
    """Any other column of numbers, such as energy or a speedup."""

    KIND = "other"

    @classmethod
    def suggested(cls, data: Measurements) -> list[str]:
        return [column.name for column in varying_columns(data, Role.OUTCOME)]

    @classmethod
    def is_kind_of(cls, column: str, data: Measurements) -> bool:
        return True

    def counter_features(self, data: Measurements) -> list[Feature]:
        counts = features.work_done(data, self.name) + features.standard_ratios(data)
        return counts + features.as_given(data, Role.RATE)
