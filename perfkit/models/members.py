"""A model is a mean of one or more members, each fitted and cached by itself. `defaults.PARTS` says which."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from perfkit.errors import PerfkitError
from perfkit.models import defaults
from perfkit.models.kinds import KINDS
from perfkit.models.kinds.net import NetMember, Trainer
from perfkit.models.member import Fitted, InnerCV, Member, MemberSpec, Tick
from perfkit.models.net import train
from perfkit.models.own import estimator
from perfkit.models.own.member import OwnMember
from perfkit.models.preprocess import Steps
from perfkit.models.settings import ModelSettings
from perfkit.models.training_set import TrainingSet
from perfkit.wording import listing


def members_of(
    settings: ModelSettings,
    *,
    has_gaps: bool = True,
    names: tuple[str, ...] = (),
    sign: float = 1,
    weighed: bool = True,
) -> list[Member]:
    """The members of the model that these settings describe.

    A setting that cannot act on these runs is turned off, so that flipping it leaves the members equal. `names` are
    the features', which only a user's estimator is told. `sign` is the target's. A blend's members that are not
    `weighed` skip their inner cross-validation, for a caller who has weights already.
    """
    steps = Steps(
        log1p=settings.log1p,
        rescale=settings.log1p and settings.rescale,
        indicators=settings.indicators and has_gaps,
        clip=settings.clip,
    )
    if settings.is_own:
        return [_own_member(settings, steps, names)]
    members = []
    parts = defaults.PARTS[settings.model]
    for part in parts:
        spec = MemberSpec(settings, part, steps, sign)
        if weighed and len(parts) > 1:
            lighter = MemberSpec(replace(settings, seeds=1), _lighter(part), steps, sign)
            inner_cv = InnerCV(KINDS[part.kind](lighter), defaults.INNER_FOLDS, defaults.INNER_TEST_ROWS)
            spec = replace(spec, inner_cv=inner_cv)
        members.append(KINDS[part.kind](spec))
    return members


def _lighter(part: defaults.Part) -> defaults.Part:
    """The part with fewer rows and trees, for the inner cross-validation."""
    if part.most_rows:
        part = replace(part, most_rows=round(part.most_rows * defaults.INNER_SHARE_OF_ROWS))
    if part.base:
        part = replace(part, base=_lighter(part.base))
    return replace(part, trees=defaults.INNER_TREES)


def _own_member(settings: ModelSettings, steps: Steps, names: tuple[str, ...]) -> OwnMember:
    own = estimator.find(settings.model)
    if settings.solvers and settings.solver not in settings.solvers:
        cause = f"The net in {settings.title} is scikit-learn's, which has no solver {settings.solver}."
        raise PerfkitError(cause, f"Choose from {listing(settings.solvers)}.", option="solver")
    solver = None
    if settings.solvers:
        solver = settings.solver
    return OwnMember(own, names, steps, settings.standardise, solver)


def own_of(members: Iterable[Member]) -> OwnMember | None:
    """The member that is a user's estimator, if there is one."""
    return next((member for member in members if isinstance(member, OwnMember)), None)


def net_of(members: Iterable[Member]) -> NetMember | None:
    """The member that is perfkit's net, if there is one."""
    return next((member for member in members if isinstance(member, NetMember)), None)


def fit_member(
    member: Member, sets: Sequence[TrainingSet], tick: Tick = lambda: None, trainer: Trainer = train
) -> Sequence[Fitted]:
    """`member.fit_many`, with `trainer` standing in for `train` if the member is a net."""
    if isinstance(member, NetMember):
        return member.fit_many(sets, tick, trainer)
    return member.fit_many(sets, tick)
