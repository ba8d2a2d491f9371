"""Loss curves and time per iteration: every solver on the same folds, from the same starting weights."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from perfkit.arrays import Floats
from perfkit.compute.cache import Cache
from perfkit.compute.executor import Tick
from perfkit.evaluation.engine import Engine, Progress
from perfkit.evaluation.folds import application_folds
from perfkit.lab.subject import HEAVY_VALUES, net_member, run_one, training_runs, with_solver
from perfkit.models.fit import prepare
from perfkit.models.net import SOLVERS, Monitor, NetSpec, Problem, train
from perfkit.models.net.stack import Memory, Stack
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs

# Curves and timings vary little between folds, which share most of their runs, so a few folds serve.
MOST_FOLDS, MOST_ROWS = 5, 6000
REPEATS = 5


@dataclass(frozen=True, eq=False)
class Trials:
    folds: int
    parameters: int  # of the first fold's net
    curves: dict[str, list[Floats]]  # by solver, then net; empty for a net that diverged
    iteration_ms: dict[str, Floats]  # by solver, then repeat; for one net, among others in a stack

    @property
    def nbytes(self) -> int:
        return sum(curve.nbytes for curves in self.curves.values() for curve in curves)


_CACHE: Cache[Trials] = Cache(32 * 2**20)


def run_trials(engine: Engine, runs: Runs, settings: ModelSettings) -> Trials:
    members = {solver: net_member(runs, with_solver(settings, solver)) for solver in SOLVERS}
    key = runs.key, tuple(members.values())
    if known := _CACHE.get(key):
        return known
    member, spec = members[settings.solver]
    folds = application_folds(runs)
    number = min(len(folds), MOST_FOLDS, max(1, MOST_ROWS // min(len(runs.y), member.most_rows or len(runs.y))))
    chosen = [folds[index * len(folds) // number] for index in range(number)]
    problems = [prepare(member, training_runs(runs, fold))[1] for fold in chosen]
    specs = [spec for _, spec in members.values()]
    heavy = sum(problem.x.size for problem in problems) > HEAVY_VALUES
    curves: dict[int, list[Floats]] = {}

    def tick() -> None:
        engine.progress(Progress(len(curves) / (len(specs) + 1), {}))

    tasks = [(problems, member.seeds, spec) for spec in specs]
    for index, result in engine.executor.run(_curves, tasks, heavy=heavy, tick=tick):
        curves[index] = result
    # One task, after the others, so that every solver is timed on the same core under the same load.
    times = run_one(engine, _time, (problems, member.seeds, specs), heavy=heavy, done=len(specs) / (len(specs) + 1))
    trials = Trials(
        number,
        (problems[0].x.shape[1] + 2) * spec.hidden + 1,
        {solver: curves[index] for index, solver in enumerate(SOLVERS)},
        dict(zip(SOLVERS, times, strict=True)),
    )
    _CACHE.put(key, trials)
    return trials


def _curves(task: tuple[Sequence[Problem], int, NetSpec], tick: Tick) -> list[Floats]:
    problems, seeds, spec = task
    nets = [net for row in train(problems, range(seeds), spec, tick=tick) for net in row]
    return [np.empty(0) if net.stop_reason == "diverged" else net.loss_curve for net in nets]


class _Stopwatch(Monitor):
    """CPU time and iterations, from each stack's second round on, which leaves out setting it up."""

    def __init__(self) -> None:
        self.seconds, self.iterations, self._last = 0.0, 0, 0.0

    def watch(self, stack: Stack, memory: Memory) -> None:
        if stack.rounds > 1:
            self.seconds += time.thread_time() - self._last
            self.iterations += int(stack.stepped.sum())
        self._last = time.thread_time()


def _time(task: tuple[Sequence[Problem], int, Sequence[NetSpec]], tick: Tick) -> Floats:
    problems, seeds, specs = task
    problems = [replace(problem, stop_early=False) for problem in problems]

    def iteration_ms(spec: NetSpec) -> float:
        # So few iterations that no net stops: a stack that has thinned out costs more for each net.
        clock = _Stopwatch()
        train(problems, range(seeds), replace(spec, max_iter=10), [clock], tick)
        return max(1000 * clock.seconds, 1e-6) / max(clock.iterations, 1)

    return np.array([[iteration_ms(spec) for spec in specs] for _ in range(REPEATS)]).T
