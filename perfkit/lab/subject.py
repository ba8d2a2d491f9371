"""The net that the lab studies, and its folds, prepared exactly as scoring prepares them."""

from dataclasses import replace

from perfkit.evaluation.score import effective_members
from perfkit.models.kinds.net import NetMember
from perfkit.models.net import NetSpec
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs


def with_solver(settings: ModelSettings, solver: str) -> ModelSettings:
    """The same settings with this solver. A family that has no net gives way to the net."""
    return replace(settings, solver=solver, model=settings.model if settings.uses_net else "net")


def net_member(runs: Runs, settings: ModelSettings) -> tuple[NetMember, NetSpec]:
    members = effective_members(runs, with_solver(settings, settings.solver))
    return next((member, member.net) for member in members if isinstance(member, NetMember))
