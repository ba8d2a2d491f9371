"""What a pick is to have least of, and how much slower it may be."""

from collections.abc import Sequence
from dataclasses import dataclass

from perfkit.runs.costs import OBJECTIVES
from perfkit.ui.widgets import choices

OBJECTIVE, LIMIT = "forecast-minimise", "forecast-limit"  # in the address
NO_LIMIT = "none"
LIMITS = ("0", "2", "5", "10", "15", "20", "30", "50", "100", NO_LIMIT)
USUAL_OBJECTIVE, USUAL_LIMIT = "energy", "10"


@dataclass(frozen=True)
class Goal:
    objective: str | None = None  # None where the table has nothing to pick by
    max_slowdown: float | None = None


def controls(objectives: Sequence[str], usual_limit: str = USUAL_LIMIT) -> Goal:
    if not objectives:
        return Goal()
    objective = choices.select(
        OBJECTIVE,
        "Pick the configuration with",
        list(objectives),
        USUAL_OBJECTIVE if USUAL_OBJECTIVE in objectives else None,
        format_func=lambda name: f"least {OBJECTIVES[name].label}",
        width=210,
    )
    if objective == "time" or "time" not in objectives:
        return Goal(objective)
    limit = choices.select(
        LIMIT,
        "Slower than the given run by",
        LIMITS,
        usual_limit,
        format_func=lambda limit: "any amount" if limit == NO_LIMIT else f"at most {limit}%",
        width=210,
    )
    return Goal(objective, None if limit == NO_LIMIT else float(limit))
