"""Samples, a model and folds -> held-out predictions. A model is a mean of its members, weighted or plain."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from perfkit.arrays import Floats
from perfkit.compute import Runner
from perfkit.evaluation.fold_fit import FoldFit, FoldResult, MemberFits
from perfkit.evaluation.folds import Fold
from perfkit.evaluation.held_out import HeldOutPredictions
from perfkit.evaluation.samples import Samples
from perfkit.models.member import Member
from perfkit.models.weighing import blended, weights_of

Results = Sequence[Sequence[FoldResult]]  # by fold, then member

WAVE_GROWTH = 3


@dataclass(frozen=True, eq=False)
class Evaluation(HeldOutPredictions):
    """Held-out predictions, with what each fit did."""

    folds: Sequence[Fold]
    results: Results

    @cached_property
    def training_pct(self) -> Floats:
        """Each fold's error on its own training applications."""
        return np.array([self._training_pct(members) for members in self.results])

    @property
    def net_training_pct(self) -> float:
        """The mean of that for the first member alone, which is the net where there is one."""
        return float(np.mean([self._training_pct(members[:1]) for members in self.results]))

    def _training_pct(self, members: Sequence[FoldResult]) -> float:
        predicted = blended([result.training for result in members], weights_in(members))
        return float(self.samples.app_errors(predicted, members[0].training_rows).mean())

    def by_seed(self) -> list[HeldOutPredictions]:
        """The predictions had the net been trained from one random seed alone, for each seed."""
        seeds = max(len(result.by_seed) for result in self.results[0])
        predicted = np.full((seeds, len(self.predicted)), np.nan)
        for fold, members in zip(self.folds, self.results, strict=True):
            each = [np.broadcast_to(result.by_seed, (seeds, len(fold.test))) for result in members]
            predicted[:, fold.test] = blended(each, weights_in(members))
        return [HeldOutPredictions(self.samples, row, self.scored) for row in predicted]


@dataclass(frozen=True, eq=False)
class Experiment:
    """One model on some folds of some samples."""

    samples: Samples
    model: Sequence[Member]
    folds: Sequence[Fold]
    shuffle: bool = False  # also predict with each feature shuffled

    def tasks(self) -> list[FoldFit]:
        """Fold by fold rather than member by member, so that applications finish one after another."""
        fits = [MemberFits(self.samples, member, self.shuffle) for member in self.model]
        return [member.task(fold) for fold in self.folds for member in fits]


def evaluate(runner: Runner, samples: Samples, model: Sequence[Member], folds: Sequence[Fold]) -> Evaluation:
    """Only the samples that some fold holds out are scored. Progress has each application's error as it is known."""
    finished: dict[Fold, list[FoldResult]] = defaultdict(list)
    tasks = Experiment(samples, model, folds).tasks()

    def errors_from(index: int, result: FoldResult) -> dict[str, float]:
        fold = tasks[index].fold
        finished[fold].append(result)
        if len(finished[fold]) < len(model):
            return {}
        names = [samples.app_names[app] for app in np.unique(samples.apps[fold.test])]
        return dict(zip(names, samples.app_errors(mean_prediction(finished[fold]), fold.test).tolist(), strict=True))

    waves = [wave_of(place) for place in range(len(folds)) for _ in model]
    results = iter(runner.map(tasks, errors_from, waves))
    return assemble(samples, folds, [list(islice(results, len(model))) for _ in folds])


def wave_of(fold: int) -> int:
    """One fold, then 3, 9, 27 and so on: a first figure comes early, and most folds still train in large stacks."""
    wave, end = 0, 1
    while fold >= end:
        wave += 1
        end += WAVE_GROWTH**wave
    return wave


def evaluate_all(runner: Runner, experiments: Sequence[Experiment]) -> list[Evaluation]:
    """As one piece of work, so that they share the workers, the progress bar and any fits that they have in common."""
    fitted = fit_all(runner, experiments)
    return [assemble(one.samples, one.folds, results) for one, results in zip(experiments, fitted, strict=True)]


def fit_all(runner: Runner, experiments: Sequence[Experiment]) -> list[Results]:
    """Each experiment's results as they are, for folds that hold out a sample more than once."""
    results = iter(runner.map([task for one in experiments for task in one.tasks()]))
    return [[list(islice(results, len(one.model))) for _ in one.folds] for one in experiments]


def assemble(samples: Samples, folds: Sequence[Fold], results: Results) -> Evaluation:
    predicted = np.full(len(samples.y), np.nan)
    scored = np.zeros(len(samples.y), bool)
    for fold, members in zip(folds, results, strict=True):
        if scored[fold.test].any():
            raise ValueError("A sample may be held out by one fold at most.")
        predicted[fold.test] = mean_prediction(members)
        scored[fold.test] = True
    return Evaluation(samples, predicted, scored, folds, results)


def mean_prediction(members: Sequence[FoldResult]) -> Floats:
    return blended([result.held_out for result in members], weights_in(members))


def weights_in(members: Sequence[FoldResult]) -> Floats | None:
    """Each member's weight in one fold. None where they count alike."""
    return weights_of([result.inner for result in members])
