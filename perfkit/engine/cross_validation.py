"""The one held-out loop: fit a learner on each fold of a task, and gather what it predicts for the rows left out."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Generic

import numpy as np

from perfkit.arrays import Floats, digest
from perfkit.engine.compute import Call, Runner, Tick
from perfkit.engine.task import Fold, HeldOut, Learner, P, Split, Task
from perfkit.models.member import SetSize

WAVE_GROWTH = 3


@dataclass(frozen=True, eq=False)
class CrossValidated(HeldOut, Generic[P]):
    """Held-out predictions, with all that the learner returned in each fold."""

    folds: Sequence[Fold]
    results: Sequence[P]  # by fold


@dataclass(frozen=True, eq=False)
class FoldFit:
    """The runner's unit of work, and of caching: one learner on one fold."""

    stack: "FoldStack"
    fold: Fold
    key: Hashable
    seconds: float

    def run(self, tick: Tick) -> Any:
        return self.stack.run_together([self], tick)[0]


@dataclass(frozen=True, eq=False)
class FoldStack:
    """One learner on any folds of a task. The runner sends several folds off together, with one copy of the task."""

    task: Task
    learner: Learner[Any]

    def fit(self, fold: Fold) -> FoldFit:
        shape = SetSize(fold.training_size, self.task.x.shape[1])
        return FoldFit(self, fold, self.learner.cache_key(self.task.key, fold.key), self.learner.seconds(shape))

    def run_together(self, fits: Sequence[FoldFit], tick: Tick) -> Sequence[Any]:
        return self.learner.fit_predict([self.task.split(fit.fold) for fit in fits], tick)


@dataclass(frozen=True, eq=False)
class Experiment(Generic[P]):
    """One learner on some folds of a task."""

    task: Task
    learner: Learner[P]
    folds: Sequence[Fold]

    def fits(self) -> list[FoldFit]:
        """The work, fold by fold rather than part by part, so that applications finish one after another."""
        stacks = [FoldStack(self.task, part) for part in self.learner.parts]
        return [stack.fit(fold) for fold in self.folds for stack in stacks]

    def by_fold(self, results: Sequence[Any]) -> list[P]:
        """The learner's result in each fold, from the results of `fits`."""
        parts = len(self.learner.parts)
        return [self.learner.combine(results[start : start + parts]) for start in range(0, len(results), parts)]


def cross_validate(
    task: Task, learner: Learner[P], runner: Runner, folds: Sequence[Fold] | None = None
) -> CrossValidated[P]:
    """Each row's prediction from the fold that holds it out. By default each group is held out in turn.

    Folds are cached one by one. The runner's progress has each application's error as soon as it is known.
    """
    experiment = Experiment(task, learner, task.folds if folds is None else folds)
    fits, parts = experiment.fits(), len(learner.parts)
    finished: dict[Fold, dict[int, Any]] = defaultdict(dict)

    def errors_from(index: int, result: Any) -> dict[str, float]:
        fold = fits[index].fold
        finished[fold][index % parts] = result
        if len(finished[fold]) < parts:
            return {}
        predicted = learner.combine([finished[fold][part] for part in range(parts)]).held_out
        names = [task.app_names[app] for app in np.unique(task.apps[fold.test])]
        return known_errors(names, task.app_errors(predicted, fold.test))

    waves = [wave_of(index // parts) for index in range(len(fits))]
    return _gather(experiment, experiment.by_fold(runner.map(fits, errors_from, waves)))


def known_errors(names: Sequence[str], errors: Floats) -> dict[str, float]:
    """The errors by name, for a runner's progress. An application with nothing to score is left out."""
    return {name: float(error) for name, error in zip(names, errors, strict=True) if not np.isnan(error)}


def wave_of(fold: int) -> int:
    """The wave that a fold is fitted in: one fold, then 3, 9, 27 and so on.

    A first figure comes early, and most folds still train in large stacks.
    """
    wave, end = 0, 1
    while fold >= end:
        wave += 1
        end += WAVE_GROWTH**wave
    return wave


def cross_validate_all(runner: Runner, experiments: Sequence[Experiment[P]]) -> list[CrossValidated[P]]:
    """`cross_validate` for each. They share the workers, the progress bar and any fits that they have in common."""
    return [_gather(one, results) for one, results in zip(experiments, fit_all(runner, experiments), strict=True)]


def fit_all(runner: Runner, experiments: Sequence[Experiment[P]]) -> list[list[P]]:
    """The results by experiment and fold, not gathered, for folds that hold out a row more than once."""
    fits = [one.fits() for one in experiments]
    results = iter(runner.map([fit for own in fits for fit in own]))
    return [one.by_fold(list(islice(results, len(own)))) for one, own in zip(experiments, fits, strict=True)]


def _gather(experiment: Experiment[P], results: Sequence[P]) -> CrossValidated[P]:
    rows = len(experiment.task.y)
    pieces = [result.held_out for result in results]
    predicted, scored = np.full((rows, *pieces[0].shape[1:]), np.nan), np.zeros(rows, bool)
    for fold, piece in zip(experiment.folds, pieces, strict=True):
        if scored[fold.test].any():
            raise ValueError("A row may be held out by one fold at most.")
        predicted[fold.test] = piece
        scored[fold.test] = True
    return CrossValidated(experiment.task, predicted, scored, experiment.folds, results)


def held_out_baselines(task: Task, folds: Sequence[Fold] | None = None) -> dict[str, HeldOut]:
    """The held-out predictions of each of the task's baselines, by name. They are worked out on this thread."""
    config = task.is_config
    without_counters = replace(task, x=task.x[:, config], is_config=config[config])
    if folds is None:
        folds = task.folds
    found = cross_validate_all(Runner(), [Experiment(without_counters, one.learner, folds) for one in task.baselines])
    return {
        baseline.name: HeldOut(task, one.predicted, one.scored)
        for baseline, one in zip(task.baselines, found, strict=True)
    }


def fit_for_new(task: Task, learner: Learner[P], new_x: Floats) -> Call[P]:
    """Work for a runner: learn from the whole task, and predict rows that are not in it. Its result is cached."""
    new_key = digest(("new rows", new_x.shape), new_x)
    split = Split(task.training(), new_x, np.arange(len(task.y)), np.zeros(len(new_x), np.intp), (task.key, new_key))
    seconds = learner.seconds(SetSize(*task.x.shape))
    return Call(learner.cache_key(task.key, new_key), seconds, _fit_predict, (learner, split))


def _fit_predict(learner: Learner[P], split: Split, tick: Tick) -> P:
    return learner.fit_predict([split], tick)[0]
