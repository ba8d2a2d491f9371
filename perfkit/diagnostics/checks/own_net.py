"""What H1, H4 and H5 read from a user's estimator."""

from collections.abc import Sequence

from perfkit.arrays import Ints
from perfkit.engine.score import effective_members
from perfkit.models.members import own_of
from perfkit.models.own.member import OwnFit, OwnMember
from perfkit.models.settings import ModelSettings
from perfkit.models.training_set import TrainingSet, even_sample
from perfkit.runs import Runs
from perfkit.wording import count, listing

MOST_ROWS = 2000


def untrained_fits(runs: Runs, settings: ModelSettings, rows: Ints, starts: int) -> list[OwnFit]:
    """The estimator with its net at several random starts. Empty unless it holds one, and there are features."""
    member = own_of(effective_members(runs, settings))
    if member is None or member.solver is None or not runs.features:
        return []
    training = TrainingSet(runs.x[rows], runs.y[rows], runs.group_codes[rows], runs.is_config)
    return [member.untrained(training, seed) for seed in range(starts)]


def layers_of(runs: Runs, settings: ModelSettings) -> list[int]:
    """The widths of a user's net, from its inputs to its output. Earlier steps may add or drop inputs, so it is run."""
    fits = untrained_fits(runs, settings, even_sample(runs.app_codes, MOST_ROWS), 1)
    if not fits or fits[0].net is None:
        return []
    return [len(weights) for weights in fits[0].net.coefs_] + [1]


def layers_phrase(layers: Sequence[int]) -> str:
    inputs, hidden = count(layers[0], "input"), layers[1:-1]
    if not hidden:
        return f"{inputs} and no hidden layer"
    if len(hidden) == 1:
        return f"{inputs} and {count(hidden[0], 'hidden unit')}"
    return f"{inputs} and hidden layers of {listing(hidden, 10)} units"


def stops_early(member: OwnMember) -> bool:
    """Whether the user's net stops early. MLPRegressor ignores the parameter under lbfgs."""
    return member.solver not in (None, "lbfgs") and bool(member.own.net.early_stopping)


def protocol_notes(member: OwnMember, has_gaps: bool) -> list[str]:
    notes, net = [], member.own.net
    if net is not None:
        if member.solver != net.solver:
            notes.append(f"Your code says {net.solver}; the solver setting replaces it with {member.solver}.")
        if stops_early(member):
            notes.append(
                f"Early stopping is on. It sets aside {net.validation_fraction:.0%} of the training runs at random, "
                "not whole applications, so it cannot see what goes wrong on a new one."
            )
        else:
            notes.append("lbfgs ignores early stopping." if net.early_stopping else "Early stopping is off.")
    if member.own.was_unseeded:
        notes.append("Its random_state was not set, so perfkit uses 0.")
    if has_gaps and not member.own.handles_gaps:
        notes.append("It has no imputer, so perfkit fills gaps with the training median in front of it.")
    return notes
