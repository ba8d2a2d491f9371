"""Score settings on runs: split the work into short units, skip those already done, and report progress."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from perfkit.arrays import Floats
from perfkit.compute.cache import Cache
from perfkit.compute.executor import Executor
from perfkit.evaluation.folds import Fold, application_folds
from perfkit.evaluation.held_out import Errors, mean_by, percent_off
from perfkit.evaluation.work import FoldResult, Unit, run_unit
from perfkit.models.members import Member, members_of
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs

UNIT_SECONDS = 0.5  # by `_seconds`; small enough to lose little when a toggle flips, large enough to stack nets
HEAVY_SECONDS = 1.0  # below this, sending work to another process costs more than it saves

SHARED_CACHE: Cache[FoldResult] = Cache()


@dataclass(frozen=True)
class Progress:
    done: float  # from 0 to 1
    errors: dict[str, float]  # of the held-out applications that are finished


@dataclass(frozen=True, eq=False)
class Score(Errors):
    """Leave-one-app-out errors of some settings, with what each fit did."""

    settings: ModelSettings
    folds: Sequence[Fold]
    results: Sequence[Sequence[FoldResult]]  # by fold, then member

    @cached_property
    def training_pct(self) -> Floats:
        """Each fold's error on its own training applications."""
        return self._training_pct(slice(None))

    @property
    def net_training_pct(self) -> float:
        """The same for the first member alone, which is the net where there is one."""
        return float(self._training_pct(slice(1)).mean())

    def _training_pct(self, which: slice) -> Floats:
        errors = []
        for members in (results[which] for results in self.results):
            rows = members[0].training_rows
            off = percent_off(self.runs, np.mean([result.training for result in members], axis=0), rows)
            errors.append(mean_by(self.runs.app_codes[rows], np.abs(off)).mean())
        return np.array(errors)

    def by_seed(self) -> list[Errors]:
        """The errors had the net been trained from one random seed alone, for each seed."""
        predicted = np.empty((max(len(result.by_seed) for result in self.results[0]), len(self.runs.y)))
        for fold, members in zip(self.folds, self.results, strict=True):
            predicted[:, fold.test] = sum(result.by_seed for result in members) / len(members)
        return [Errors(self.runs, row) for row in predicted]


@dataclass(frozen=True)
class Engine:
    """`progress` is called about every 0.1 s while anything is being fitted, and may raise to abandon the work."""

    executor: Executor = field(default_factory=Executor)
    cache: Cache[FoldResult] = SHARED_CACHE
    progress: Callable[[Progress], None] = lambda progress: None
    unit_seconds: float = UNIT_SECONDS

    def score(self, runs: Runs, settings: ModelSettings) -> Score:
        folds = application_folds(runs)
        results = self.fit(runs, settings, folds)
        return Score(runs, assemble(runs, folds, results), settings, folds, results)

    def is_quick(self, runs: Runs, settings: ModelSettings) -> bool:
        """Whether a score is cached, or will take about a second at most."""
        members, folds = effective_members(runs, settings), application_folds(runs)
        todo = [(m, fold) for m in members for fold in folds if not self.cache.get((runs.key, m, fold.key, False))]
        return sum(_seconds(runs, *pair) for pair in todo) <= HEAVY_SECONDS

    def errors(self, runs: Runs, settings: ModelSettings, folds: Sequence[Fold]) -> Errors:
        """The errors on other folds, which must hold out every run once."""
        return Errors(runs, assemble(runs, folds, self.fit(runs, settings, folds)))

    def fit(
        self, runs: Runs, settings: ModelSettings, folds: Sequence[Fold], *, shuffle: bool = False
    ) -> list[list[FoldResult]]:
        """Results by fold, then member."""
        members = effective_members(runs, settings)
        keys = {(member, fold): (runs.key, member, fold.key, shuffle) for member in members for fold in folds}
        done = {pair: result for pair, key in keys.items() if (result := self.cache.get(key))}
        units = [
            Unit(member, chunk, runs.x, runs.y, runs.group_codes, runs.is_config, shuffle)
            for member in dict.fromkeys(members)
            for chunk in self._chunks(runs, member, [fold for fold in folds if (member, fold) not in done])
        ]
        # Fold by fold rather than member by member, so that applications finish one after another.
        place = {fold: index for index, fold in enumerate(folds)}
        units.sort(key=lambda unit: place[unit.folds[0]])
        costs = [sum(_seconds(runs, unit.member, fold) for fold in unit.folds) for unit in units]
        state = Progress(0.0, {})

        def tick() -> None:
            self.progress(state)

        for index, results in self.executor.run(run_unit, units, heavy=sum(costs) > HEAVY_SECONDS, tick=tick):
            unit = units[index]
            for fold, result in zip(unit.folds, results, strict=True):
                done[unit.member, fold] = result
                self.cache.put(keys[unit.member, fold], result)
            errors = {
                fold.name: float(np.abs(percent_off(runs, _mean([done[m, fold] for m in members]), fold.test)).mean())
                for fold in unit.folds
                if all((member, fold) in done for member in members)
            }
            state = Progress(min(1.0, state.done + costs[index] / sum(costs)), state.errors | errors)
        return [[done[member, fold] for member in members] for fold in folds]

    def reporting(self, progress: Callable[[Progress], None]) -> "Engine":
        return replace(self, progress=progress)

    def step(self, index: int, steps: int) -> "Engine":
        """The same engine for one of several jobs that share a progress bar."""
        return self.reporting(lambda state: self.progress(Progress((index + state.done) / steps, {})))

    def _chunks(self, runs: Runs, member: Member, folds: list[Fold]) -> Iterator[list[Fold]]:
        if folds:
            size = max(1, int(self.unit_seconds / max(_seconds(runs, member, fold) for fold in folds)))
            yield from (folds[start : start + size] for start in range(0, len(folds), size))


def effective_members(runs: Runs, settings: ModelSettings) -> list[Member]:
    """Two settings with the same members give the same predictions on these runs."""
    return members_of(settings, has_gaps=runs.has_gaps, has_configuration=bool(runs.is_config.any()))


def assemble(runs: Runs, folds: Sequence[Fold], results: Sequence[Sequence[FoldResult]]) -> Floats:
    """One held-out prediction for each run, and NaN for a run that no fold holds out."""
    predicted = np.full(len(runs.y), np.nan)
    for fold, members in zip(folds, results, strict=True):
        predicted[fold.test] = _mean(members)
    return predicted


def _mean(members: Sequence[FoldResult]) -> Floats:
    mean: Floats = np.mean([result.held_out for result in members], axis=0)
    return mean


def _seconds(runs: Runs, member: Member, fold: Fold) -> float:
    """A rough time for one fit. It sizes the units and the progress bar, and never changes a result."""
    rows, features = int(fold.train_mask.sum()), len(runs.features)
    rows = min(rows, member.most_rows or rows)
    if member.net:
        iterations = min(member.net.max_iter, 150 + rows // 2)
        return 1e-3 + member.seeds * iterations * (3e-6 + 2e-10 * rows * (features + 20) * member.net.hidden)
    cells = rows * features
    return {
        "ridge": 1e-3 + 1e-7 * cells,
        "svr": 2e-3 + 2e-9 * cells * rows,
        "trees": 8e-3 + 5e-6 * rows * min(features, 20),
    }[member.kind]
