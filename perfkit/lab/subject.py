"""The net that the lab studies, and its folds, prepared exactly as scoring prepares them."""

from dataclasses import replace

from perfkit.errors import PerfkitError
from perfkit.evaluation.score import effective_members
from perfkit.models.kinds.net import NetMember
from perfkit.models.net import NetSpec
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
    members = effective_members(runs, with_solver(settings, settings.solver))
    return next((member, member.net) for member in members if isinstance(member, NetMember))
