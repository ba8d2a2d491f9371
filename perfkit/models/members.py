"""A model is a mean of one or more members, each fitted and cached by itself. The recipe says which."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from perfkit.errors import PerfkitError
from perfkit.models.fit import Training
from perfkit.models.kinds import KINDS
from perfkit.models.kinds.net import NetMember, Trainer
from perfkit.models.member import Fitted, Member, Rehearsal, Request, Tick
from perfkit.models.net import train
from perfkit.models.own import estimator
from perfkit.models.own.member import OwnMember
from perfkit.models.preprocess import Steps
from perfkit.models.settings import ModelSettings
from perfkit.recipes import recipe_of
from perfkit.recipes.recipe import Part, WeighingRules
from perfkit.wording import listing


def members_of(
    settings: ModelSettings,
    *,
    has_gaps: bool = True,
    has_configuration: bool = True,
    names: tuple[str, ...] = (),
    sign: float = 1,
) -> list[Member]:
    """A setting that cannot act on these runs is turned off, so that flipping it leaves the members equal.

    `names` are the features', which only a user's estimator is told. `sign` is the target's.
    """
    recipe = recipe_of(settings.recipe)
    steps = Steps(
        log1p=settings.log1p,
        rescale=settings.log1p and settings.rescale,
        indicators=settings.indicators and has_gaps,
        clip=settings.clip,
    )
    if settings.is_own:
        return [_own_member(settings, steps, names)]
    members = []
    parts = recipe.parts(settings.model)
    for part in parts:
        possible = part if has_configuration else replace(part, on_configuration=False)
        request = Request(settings, recipe, possible, steps, sign)
        if recipe.weighing and len(parts) > 1:
            request = replace(request, rehearsal=_rehearsal(request, recipe.weighing))
        members.append(KINDS[part.kind].member(request))
    return members


def _rehearsal(request: Request, rules: WeighingRules) -> Rehearsal:
    def thinner(part: Part) -> Part:
        return replace(part, most_rows=round(part.most_rows * rules.share_of_rows)) if part.most_rows else part

    # The recipe's other models too, since a member may build on one.
    models = {name: tuple(map(thinner, parts)) for name, parts in request.recipe.models.items()}
    part, recipe = thinner(request.part), replace(request.recipe, models=models, short_trees=rules.trees)
    lighter = replace(request, settings=replace(request.settings, seeds=1), recipe=recipe, part=part)
    return Rehearsal(KINDS[part.kind].member(lighter), rules.blocks, rules.rows)


def _own_member(settings: ModelSettings, steps: Steps, names: tuple[str, ...]) -> OwnMember:
    own = estimator.find(settings.model)
    if settings.solvers and settings.solver not in settings.solvers:
        cause = f"The net in {settings.title} is scikit-learn's, which has no solver {settings.solver}."
        raise PerfkitError(cause, f"Choose from {listing(settings.solvers)}.", option="solver")
    typical = recipe_of(settings.recipe).features.typical
    return OwnMember(own, names, steps, typical, settings.standardise, settings.solver if settings.solvers else None)


def own_of(members: Iterable[Member]) -> OwnMember | None:
    return next((member for member in members if isinstance(member, OwnMember)), None)


def net_of(members: Iterable[Member]) -> NetMember | None:
    return next((member for member in members if isinstance(member, NetMember)), None)


def fit_member(
    member: Member, sets: Sequence[Training], tick: Tick = lambda: None, trainer: Trainer = train
) -> Sequence[Fitted]:
    """`member.fit_many`, with `trainer` standing in for `train` if the member is a net."""
    if isinstance(member, NetMember):
        return member.fit_many(sets, tick, trainer)
    return member.fit_many(sets, tick)
