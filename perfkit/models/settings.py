"""What to fit, and the presets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from perfkit.errors import PerfkitError
from perfkit.models.defaults import PARTS, TITLES
from perfkit.models.net import SOLVERS
from perfkit.models.net.types import Hidden, checked
from perfkit.models.own import estimator
from perfkit.models.own.estimator import SOLVERS as OWN_SOLVERS
from perfkit.wording import listing

# Each value of the setting `model`, and its title.
MODEL_TITLES = {family: TITLES[family] for family in PARTS}
RANGES = {"seeds": (1, 50), "l2": (0.0, 1000.0)}


# The settings that users flip most. Their effects are tested together, and so share one Holm correction.
TOGGLES = ("log1p", "indicators", "solver")
IN_FRONT = ("log1p", "indicators", "standardise", "rescale", "clip")  # these act on a user's estimator too
OF_OUR_NET = ("hidden", "l2", "seeds", "early_stopping")  # and these do not


@dataclass(frozen=True)
class ModelSettings:
    """What to fit. The defaults are the recommended preset."""

    model: str = "blend"
    log1p: bool = True
    indicators: bool = True
    solver: str = "lbfgs"
    hidden: Hidden = 8  # units, or the units of each layer
    l2: float = 1.0
    seeds: int = 5
    early_stopping: bool = False
    standardise: bool = True  # the target
    rescale: bool = True  # each feature by its typical training value, before log1p
    clip: bool = True  # new runs' features to the training range

    def __post_init__(self) -> None:
        object.__setattr__(self, "hidden", checked(self.hidden))
        # Saved work must open where its estimator is absent, so that is refused only when it is to be fitted.
        models = list(MODEL_TITLES)
        if self.is_own:
            models = [self.model]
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
        if self.is_own:
            return estimator.title_of(self.model)
        return MODEL_TITLES[self.model]

    @property
    def solvers(self) -> tuple[str, ...]:
        """The solvers that can train the model. There are none unless it holds a net, perfkit's or the user's."""
        if not self.is_own:
            if self.uses_net:
                return tuple(SOLVERS)
            return ()
        if estimator.is_missing(self.model) or estimator.find(self.model).net is None:
            return ()
        return OWN_SOLVERS

    @property
    def uses_net(self) -> bool:
        """Whether the model holds perfkit's net."""
        return any(part.kind == "net" for part in PARTS.get(self.model, ()))

    @property
    def preset(self) -> str | None:
        """The name of the preset that these settings equal, if any."""
        return next((name for name, settings in PRESETS.items() if settings == self), None)

    def changed(self, values: Mapping[str, Any]) -> "ModelSettings":
        return replace(self, **values)

    def with_model(self, model: str) -> "ModelSettings":
        """These settings with another model.

        A user's estimator starts as its author made it: with no preprocessing, and its own solver.
        """
        chosen = replace(self, model=model)
        if model == self.model or not chosen.is_own:
            return chosen
        solver = self.solver
        if chosen.solvers:
            solver = estimator.find(model).net.solver
        return chosen.changed({**dict.fromkeys(IN_FRONT, False), "solver": solver})


RECOMMENDED = ModelSettings()
TEXTBOOK = ModelSettings(model="net", seeds=10, standardise=False, rescale=False, clip=False)
NAIVE = replace(TEXTBOOK, log1p=False, indicators=False, solver="adam", hidden=32, l2=1e-4, seeds=1)
PRESETS = {"naive": NAIVE, "textbook": TEXTBOOK, "recommended": RECOMMENDED}


def preset_of(name: object) -> ModelSettings:
    if not isinstance(name, str) or name not in PRESETS:
        raise PerfkitError(f"There is no preset “{str(name)[:40]}”.", f"Choose from {listing(PRESETS)}.")
    return PRESETS[name]
