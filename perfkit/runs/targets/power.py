"""A power reading. It follows how fast things happen, so counts are taken per second."""

from perfkit.columns import Term, meaning
from perfkit.recipes.recipe import FeatureRules
from perfkit.runs import features
from perfkit.runs.features import Feature
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import with_role
from perfkit.runs.settings import Role
from perfkit.runs.targets.target import Target, varying_columns
from perfkit.runs.targets.time import TIME_ROLES


class Power(Target):
    KIND = "power"

    @classmethod
    def suggested(cls, data: Measurements) -> list[str]:
        """Of several power rails, the one that the workloads move most comes first."""
        rails = [column.name for column in varying_columns(data, Role.OUTCOME) if cls.is_kind_of(column.name, data)]
        return sorted(rails, key=lambda name: -data.numbers[name].std())

    @classmethod
    def is_kind_of(cls, column: str, data: Measurements) -> bool:
        return meaning(column).says(Term.POWER) and column not in with_role(data.columns, *TIME_ROLES)

    def counter_features(self, data: Measurements, rules: FeatureRules) -> list[Feature]:
        return features.per_second(data) + features.as_given(data, Role.RATE)
