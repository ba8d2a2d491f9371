"""eta: the share of the peak clock's cycles that a run used. With the run's own cycles, it gives the runtime."""

from perfkit.arrays import Floats
from perfkit.recipes.recipe import FeatureRules
from perfkit.runs import features
from perfkit.runs.features import Feature
from perfkit.runs.measurements import ASSUMED_GHZ, Measurements
from perfkit.runs.settings import Role
from perfkit.runs.targets.needs import CLOCK, CORES, CYCLES, WALL_TIME, Trained
from perfkit.runs.targets.ratio import Ratio
from perfkit.runs.targets.target import Clue


class Eta(Ratio):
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

    def scale(self, data: Measurements) -> Floats:
        return data.cycles / (data.clock * data.divisor)

    def counter_features(self, data: Measurements, rules: FeatureRules) -> list[Feature]:
        if instructions := data.column(Role.INSTRUCTIONS):
            return features.per_instruction(data, instructions) + features.standard_ratios(data, rules)
        return features.per_cycle(data) + features.standard_ratios(data, rules)

    def assumptions(self, data: Measurements) -> list[str]:
        notes = []
        if data.clock_source == "assumed":
            notes.append(f"The peak clock is assumed to be {ASSUMED_GHZ} GHz.")
        notes.append(f"Counts are taken as {_scope(data)}: {data.divisor_why}.")
        return notes

    def prediction_notes(self, data: Measurements, trained: Trained) -> list[str]:
        clock = f"a peak clock of {trained.peak_ghz:g} GHz" if trained.peak_ghz else "each run's own clock"
        return [f"Runtime follows from each run's own cycles, taken as {_scope(data)}, and {clock}."]


def _scope(data: Measurements) -> str:
    return "summed over cores" if data.summed.any() else "per rank"
