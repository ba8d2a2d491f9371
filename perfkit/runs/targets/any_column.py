"""Any other column of numbers, such as energy or a speedup."""

from perfkit.recipes.recipe import FeatureRules
from perfkit.runs import features
from perfkit.runs.features import Feature
from perfkit.runs.measurements import Measurements
from perfkit.runs.settings import Role
from perfkit.runs.targets.target import Target, varying_columns


class AnyColumn(Target):
    KIND = "other"

    @classmethod
    def suggested(cls, data: Measurements) -> list[str]:
        return [column.name for column in varying_columns(data, Role.OUTCOME)]

    @classmethod
    def is_kind_of(cls, column: str, data: Measurements) -> bool:
        return True

    def counter_features(self, data: Measurements, rules: FeatureRules) -> list[Feature]:
        counts = features.work_done(data, self.name) + features.standard_ratios(data, rules)
        return counts + features.as_given(data, Role.RATE)
