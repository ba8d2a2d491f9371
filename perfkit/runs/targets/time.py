"""A column that holds a time, or cycles, which are time on another clock."""

from perfkit.columns import meaning
from perfkit.recipes.recipe import FeatureRules
from perfkit.runs import features
from perfkit.runs.features import Feature
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import with_role
from perfkit.runs.settings import Role
from perfkit.runs.targets.target import Clue, Target, varying_columns

TIME_ROLES = (Role.WALL_TIME, Role.PASS_TIME, Role.CPU_TIME, Role.CYCLES)


class Time(Target):
    KIND = "time"
    may_not_see = frozenset({Clue.TIMES, Clue.TIMESTAMPS, Clue.CYCLES, Clue.MADE_OF_CYCLES})
    follows_wall_time = True

    @classmethod
    def suggested(cls, data: Measurements) -> list[str]:
        return [column.name for column in varying_columns(data, Role.WALL_TIME)]

    @classmethod
    def is_kind_of(cls, column: str, data: Measurements) -> bool:
        return column in with_role(data.columns, *TIME_ROLES) or meaning(column).is_time

    def counter_features(self, data: Measurements, rules: FeatureRules) -> list[Feature]:
        return features.work_done(data, self.name) + features.standard_ratios(data, rules)
