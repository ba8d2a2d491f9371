"""Loss curves and time per iteration: every solver on the same folds, from the same starting weights."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from perfkit.arrays import Floats
from perfkit.engine.compute import Call, Runner, Tick
from perfkit.engine.score import effective_members, score_task
from perfkit.engine.task import Fold, Task, application_folds
from perfkit.errors import PerfkitError
from perfkit.models.kinds.net import NetMember, prepare
from perfkit.models.member import SetSize
from perfkit.models.net import SOLVERS, Monitor, NetSpec, Problem, train
from perfkit.models.net.stack import Memory, NetStack
from perfkit.models.net.types import weight_count
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs


def with_solver(settings: ModelSettings, solver: str) -> ModelSettings:
    """The same settings with this solver. A family that has no net gives way to the net."""
    if settings.is_own:  # perfkit's net would pass for the user's
        raise PerfkitError(
            f"The solver lab studies perfkit's own net, and cannot look inside {settings.title}.",
            "Choose the family net. To try lbfgs, adam and sgd on your estimator, use Compare.",
            option="model",
        )
    return replace(settings, solver=solver, model=settings.model if settings.uses_net else "net")


def net_member(runs: Runs, settings: ModelSettings) -> tuple[NetMember, NetSpec]:
    """The net that the lab studies, exactly as scoring makes it, and how it is trained."""
    members = effective_members(runs, with_solver(settings, settings.solver))
    return next((member, member.net) for member in members if isinstance(member, NetMember))


# Curves and timings vary little between folds, which share most of their runs, so a few folds serve.
MOST_FOLDS, MOST_ROWS = 5, 6000
REPEATS = 5


@dataclass(frozen=True, eq=False)
class Trials:
    folds: int
    parameters: int  # of the first fold's net
    curves: dict[str, list[Floats]]  # by solver, then net; empty for a net that diverged
    iteration_ms: dict[str, Floats]  # by solver, then repeat; for one net, among others in a stack


def run_trials(runner: Runner, runs: Runs, settings: ModelSettings) -> Trials:
    """Every solver's loss curves and milliseconds per iteration, on a few of the folds."""
    members = {solver: net_member(runs, with_solver(settings, solver)) for solver in SOLVERS}
    member, spec = members[settings.solver]
    task, folds = score_task(runs), application_folds(runs)
    rows = min(len(runs.y), member.most_rows or len(runs.y))
    number = min(len(folds), MOST_FOLDS, max(1, MOST_ROWS // rows))
    chosen = [folds[index * len(folds) // number] for index in range(number)]
    seconds = number * member.seconds(SetSize(rows, len(runs.features)))
    specs = tuple(solver_spec for _, solver_spec in members.values())
    key = task.key, tuple(fold.key for fold in chosen), tuple(members.values())
    training, timing = runner.stages(2)
    curves = training.map(
        [Call(("loss curves", key, one), seconds, _curves, (task, chosen, member, one)) for one in specs]
    )
    # One task, after the others, so that every solver is timed on the same core under the same load.
    times = timing.run(Call(("iteration times", key), 3 * seconds, _time, (task, chosen, member, specs)))
    inputs = _problems(task, chosen[:1], member)[0].x.shape[1]
    return Trials(
        folds=number,
        parameters=weight_count(inputs, spec.hidden),
        curves=dict(zip(SOLVERS, curves, strict=True)),
        iteration_ms=dict(zip(SOLVERS, times, strict=True)),
    )


def _problems(task: Task, folds: Sequence[Fold], member: NetMember) -> list[Problem]:
    return [prepare(member, task.training(fold.train_mask))[1] for fold in folds]


def _curves(task: Task, folds: Sequence[Fold], member: NetMember, spec: NetSpec, tick: Tick) -> list[Floats]:
    by_fold = train(_problems(task, folds, member), range(member.seeds), spec, tick=tick)
    return [np.empty(0) if net.stop_reason == "diverged" else net.loss_curve for nets in by_fold for net in nets]


class _Stopwatch(Monitor):
    """CPU time and iterations, from each stack's second round on, which leaves out setting it up."""

    def __init__(self) -> None:
        self.seconds, self.iterations, self._last = 0.0, 0, 0.0

    def watch(self, stack: NetStack, memory: Memory) -> None:
        if stack.rounds > 1:
            self.seconds += time.thread_time() - self._last
            self.iterations += int(stack.stepped.sum())
        self._last = time.thread_time()


def _time(task: Task, folds: Sequence[Fold], member: NetMember, specs: Sequence[NetSpec], tick: Tick) -> Floats:
    """Milliseconds per iteration, of shape (solvers, repeats)."""
    problems = [replace(problem, stop_early=False) for problem in _problems(task, folds, member)]

    def iteration_ms(spec: NetSpec) -> float:
        # So few iterations that no net stops: a stack that has thinned out costs more for each net.
        clock = _Stopwatch()
        train(problems, range(member.seeds), replace(spec, max_iter=10), [clock], tick)
        return max(1000 * clock.seconds, 1e-6) / max(clock.iterations, 1)

    return np.array([[iteration_ms(spec) for spec in specs] for _ in range(REPEATS)]).T
