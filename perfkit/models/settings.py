"""What to fit. The recipe gives the presets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from perfkit.errors import PerfkitError
from perfkit.models.kinds import KINDS
from perfkit.models.net import SOLVERS
from perfkit.models.net.types import Hidden, checked
from perfkit.models.own import estimator
from perfkit.models.own.estimator import SOLVERS as OWN_SOLVERS
from perfkit.recipes import NEWEST, recipe_of
from perfkit.wording import listing

# Each value of the setting `model`, and its title. What the blend is made of is up to the recipe.
MODEL_TITLES = {"blend": "blend"} | {kind.name: kind.title for kind in KINDS.values() if kind.is_family}
RANGES = {"seeds": (1, 50), "l2": (0.0, 1000.0)}
_NEW_WORK: Mapping[str, Any] = NEWEST.presets["recommended"]


# The settings that users flip most. Their effects are tested together, and so share one Holm correction.
TOGGLES = ("log1p", "indicators", "solver")
IN_FRONT = ("log1p", "indicators", "standardise", "rescale", "clip")  # these act on a user's estimator too
OF_OUR_NET = ("hidden", "l2", "seeds", "early_stopping")  # and these do not


@dataclass(frozen=True)
class ModelSettings:
    """The defaults are for new work: the newest recipe's recommended preset."""

    model: str = _NEW_WORK["model"]
    log1p: bool = _NEW_WORK["log1p"]
    indicators: bool = _NEW_WORK["indicators"]
    solver: str = _NEW_WORK["solver"]
    hidden: Hidden = _NEW_WORK["hidden"]  # units, or the units of each layer
    l2: float = _NEW_WORK["l2"]
    seeds: int = _NEW_WORK["seeds"]
    early_stopping: bool = _NEW_WORK["early_stopping"]
    standardise: bool = _NEW_WORK["standardise"]  # the target
    rescale: bool = _NEW_WORK["rescale"]  # each feature by its typical training value, before log1p
    clip: bool = _NEW_WORK["clip"]  # new runs' features to the training range
    recipe: int = NEWEST.number

    def __post_init__(self) -> None:
        recipe_of(self.recipe)
        object.__setattr__(self, "hidden", checked(self.hidden))
        # Saved work must open where its estimator is absent, so that is refused only when it is to be fitted.
        models = [self.model] if self.is_own else list(MODEL_TITLES)
        for name, known in (("model", models), ("solver", list(SOLVERS))):
            if getattr(self, name) not in known:
                raise PerfkitError(f"There is no {name} “{getattr(self, name)}”.", f"Choose from {listing(known, 20)}.")
        for name, (low, high) in RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise PerfkitError(f"The setting {name} is {getattr(self, name)}.", f"Use {low:g} to {high:g}.")

    @property
    def is_own(self) -> bool:
        """Whether the model is a user's estimator."""
        return estimator.is_own(self.model)

    @property
    def title(self) -> str:
        return estimator.title_of(self.model) if self.is_own else MODEL_TITLES[self.model]

    @property
    def solvers(self) -> tuple[str, ...]:
        """Those that can train the model. There are none unless it holds a net, perfkit's or the user's."""
        if not self.is_own:
            return tuple(SOLVERS) if self.uses_net else ()
        if estimator.is_missing(self.model) or estimator.find(self.model).net is None:
            return ()
        return OWN_SOLVERS

    @property
    def uses_net(self) -> bool:
        """Whether the model holds perfkit's net."""
        return any(part.kind == "net" for part in recipe_of(self.recipe).parts(self.model))

    @property
    def preset(self) -> str | None:
        """The preset of their recipe that these settings equal, if any."""
        return next((name for name, settings in presets(self.recipe).items() if settings == self), None)

    def changed(self, values: Mapping[str, Any]) -> "ModelSettings":
        return replace(self, **values)

    def with_model(self, model: str) -> "ModelSettings":
        """A user's estimator starts as its author made it: with nothing in front of it, and its own solver."""
        chosen = replace(self, model=model)
        if model == self.model or not chosen.is_own:
            return chosen
        solver = estimator.find(model).net.solver if chosen.solvers else self.solver
        return chosen.changed({**dict.fromkeys(IN_FRONT, False), "solver": solver})

    def under_recipe(self, number: int) -> "ModelSettings":
        """The same choices in another recipe: a preset stays that preset, and values set by hand are kept."""
        if self.is_own:
            return replace(self, recipe=number)
        if self.preset in presets(number):
            return preset_of(self.preset, number)
        before = recipe_of(self.recipe).presets["recommended"]
        by_hand = {name: getattr(self, name) for name in before if getattr(self, name) != before[name]}
        return recommended(number).changed(by_hand)


def families(recipe: int) -> list[str]:
    """The values of `model` that a comparison tries."""
    return list(recipe_of(recipe).families or MODEL_TITLES)


def presets(recipe: int) -> dict[str, ModelSettings]:
    stated: Mapping[str, Mapping[str, Any]] = recipe_of(recipe).presets
    return {name: ModelSettings(**values, recipe=recipe) for name, values in stated.items()}


def preset_of(name: object, recipe: int) -> ModelSettings:
    known = presets(recipe)
    if not isinstance(name, str) or name not in known:
        raise PerfkitError(f"There is no preset “{str(name)[:40]}”.", f"Choose from {listing(known)}.")
    return known[name]


def recommended(recipe: int) -> ModelSettings:
    return preset_of("recommended", recipe)


PRESETS = presets(NEWEST.number)  # for new work; where settings are in hand, use presets(settings.recipe)
