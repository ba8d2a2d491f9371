"""The net that the lab studies, and its folds, prepared exactly as scoring prepares them."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from perfkit.compute.executor import Tick
from perfkit.evaluation.engine import Engine, Progress, effective_members
from perfkit.evaluation.folds import Fold
from perfkit.models.fit import Training
from perfkit.models.members import Member
from perfkit.models.net import NetSpec
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs

T = TypeVar("T")
R = TypeVar("R")
HEAVY_VALUES = 20_000  # in the features; with fewer, sending the work to another process costs more than it saves


def with_solver(settings: ModelSettings, solver: str) -> ModelSettings:
    """The same settings with this solver. A family that has no net gives way to the net."""
    return replace(settings, solver=solver, model=settings.model if settings.uses_net else "net")


def net_member(runs: Runs, settings: ModelSettings) -> tuple[Member, NetSpec]:
    members = effective_members(runs, with_solver(settings, settings.solver))
    return next((member, member.net) for member in members if member.net)


def training_runs(runs: Runs, fold: Fold) -> Training:
    rows = fold.train_mask
    return Training(runs.x[rows], runs.y[rows], runs.group_codes[rows], runs.is_config)


def run_one(engine: Engine, work: Callable[[T, Tick], R], task: T, *, heavy: bool, done: float = 0.0) -> R:
    """Do a single task on the engine's executor, with its progress standing at `done` meanwhile."""
    ((_, result),) = engine.executor.run(work, [task], heavy=heavy, tick=lambda: engine.progress(Progress(done, {})))
    return result
