"""Additive costs, and extra trees on what they leave over. The costs extrapolate, and the trees find interactions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from perfkit.models.kinds import additive, trees
from perfkit.models.member import Key, MemberSpec, SetSize, Tick
from perfkit.models.scaling import Preparation, ScaledFit
from perfkit.models.script import MemberScript
from perfkit.models.training_set import TrainingSet

DIGITS = 6  # where splits are equally good, a tree would otherwise follow the rounding errors of the costs


@dataclass(frozen=True)
class CorrectedMember:
    costs: additive.AdditiveMember
    correction: trees.TreesMember

    @property
    def preparation(self) -> Preparation:
        return self.correction.preparation

    @property
    def key(self) -> Key:
        return ("corrected", self.costs.key, self.correction.key)

    def seconds(self, shape: SetSize) -> float:
        return self.costs.seconds(shape) + self.correction.seconds(shape)

    def fit_many(self, sets: Sequence[TrainingSet], tick: Tick) -> list[ScaledFit]:
        return [self._fit(training, tick) for training in sets]

    def _fit(self, training: TrainingSet, tick: Tick) -> ScaledFit:
        training = self.costs.preparation.thinned(training)
        (base,) = self.costs.fit_many([training], tick)
        sample = self.preparation.thinned(training)
        left = (sample.y - base.predict(sample.x)).round(DIGITS)
        (fit,) = self.correction.fit_many([replace(sample, y=left)], tick)
        return replace(fit, scaling=replace(fit.scaling, base=base))

    def script(self, rows: int) -> MemberScript:
        forest, thinning = self.correction.script(rows), self.costs.preparation.thinning_script(rows)
        lines = (
            *thinning.lines,
            f"n, base = len(x), {self.costs.script_call('np.vstack([x, new])')}",
            f"y = (y - base[:n]).round({DIGITS})",
            *forest.lines[:-1],
            f"{forest.lines[-1]} + base[n:]",
        )
        imports, helpers = (*forest.imports, *additive.IMPORTS), (*forest.helpers, *additive.HELPERS)
        return replace(forest, name="corrected_costs", lines=lines, imports=imports, helpers=helpers)


def member_for(spec: MemberSpec) -> CorrectedMember:
    assert spec.part.base
    costs = additive.member_for(replace(spec, part=spec.part.base, inner_cv=None))
    return CorrectedMember(costs, trees.member_for(spec))
