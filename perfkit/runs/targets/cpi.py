"""cpi: cycles per instruction. With the run's own instructions, it gives the cycle count."""

from perfkit.arrays import Floats
from perfkit.recipes.recipe import FeatureRules
from perfkit.runs import features
from perfkit.runs.features import Feature
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import with_role
from perfkit.runs.settings import Role
from perfkit.runs.targets.needs import CYCLES, INSTRUCTIONS
from perfkit.runs.targets.ratio import Ratio
from perfkit.runs.targets.target import Clue


class Cpi(Ratio):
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

    def counter_features(self, data: Measurements, rules: FeatureRules) -> list[Feature]:
        instructions = with_role(data.columns, Role.INSTRUCTIONS)[0]
        return features.per_instruction(data, instructions) + features.standard_ratios(data, rules)
