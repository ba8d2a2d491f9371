"""Name the best solver for each purpose, and the solvers that cannot be told apart from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from perfkit.arrays import Floats
from perfkit.evaluation.paired import Paired, holm, paired, paired_by_group
from perfkit.lab.measures import Measures
from perfkit.runs import Runs

TIMING_NOISE = 0.10
SAME_LOSS = 0.01
SAME_ERROR = 0.10

TEST = (
    "A solver is behind the leader only if a paired sign-flip test says so at 5%, with Holm's correction for testing "
    "the leader against all the rest. Errors and spreads are paired by application; times and losses by fold and seed."
)


@dataclass(frozen=True)
class Award:
    best: str
    level_with: tuple[str, ...]
    rule: str


def give_awards(runs: Runs, solvers: Mapping[str, Measures]) -> dict[str, Award]:
    fewest = min(measures.diverged for measures in solvers.values())
    steady = {name: measures for name, measures in solvers.items() if measures.diverged == fewest}
    by_application = partial(paired_by_group, groups=runs.group_of_app)

    times = {name: measures.to_common_ms for name, measures in solvers.items()}
    losses = {name: measures.final_loss for name, measures in solvers.items()}
    spreads = {name: measures.spread for name, measures in steady.items()}
    errors = {name: measures.score.per_app for name, measures in steady.items()}
    least = min(measures.state_bytes for measures in solvers.values())
    smallest = [name for name, measures in solvers.items() if measures.state_bytes == least]
    accurate = _leaders(errors, np.mean, by_application)
    close = [name for name in accurate if errors[name].mean() <= (1 + SAME_ERROR) * errors[accurate[0]].mean()]
    overall = min(close, key=lambda name: float(np.median(times[name])))

    rankings = {
        "overall": (
            [overall, *(name for name in accurate if name != overall)],
            f"Fewest divergences, then lowest held-out error. Among errors within {SAME_ERROR:.0%} of the lowest that "
            "cannot be told from it, the fastest.",
        ),
        "speed": (
            _leaders(times, np.median, _by_net, TIMING_NOISE),
            f"Least time to the common loss. Within {TIMING_NOISE:.0%} is a tie.",
        ),
        "memory": (smallest, "Fewest bytes of solver state for one net."),
        "convergence": (
            _leaders(losses, np.median, _by_net, SAME_LOSS),
            f"Lowest training loss on stopping. Within {SAME_LOSS:.0%} is a tie.",
        ),
        "stability": (
            _leaders(spreads, np.mean, by_application),
            "Fewest divergences, then least spread of the error over random seeds.",
        ),
    }
    return {title: Award(names[0], tuple(names[1:]), rule) for title, (names, rule) in rankings.items()}


def _leaders(
    values: Mapping[str, Floats],
    centre: Callable[[Floats], float | np.floating],
    test: Callable[[Floats, Floats], Paired],
    margin: float = 0.0,
) -> list[str]:
    """The solver with the lowest values, then those that cannot be told from it, in order."""
    first, *rest = sorted(values, key=lambda name: float(centre(values[name])))
    tests = holm([test(values[name], values[first]) for name in rest])
    near = (1 + margin) * centre(values[first])
    level = [n for n, result in zip(rest, tests, strict=True) if result.label != "hurts" or centre(values[n]) <= near]
    return [first, *level]


def _by_net(after: Floats, before: Floats) -> Paired:
    """On logarithms, so that every net weighs the same. A diverged net counts as very bad, not as infinitely so."""
    return paired(np.log(after.clip(1e-12, 1e12)), np.log(before.clip(1e-12, 1e12)))
