"""What to fit, and the three presets."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

from perfkit.errors import PerfkitError
from perfkit.models.net import SOLVERS
from perfkit.wording import listing

Family = Literal["blend", "net", "ridge", "svr", "trees"]
FAMILIES: dict[Family, str] = {
    "blend": "blend",
    "net": "net",
    "ridge": "ridge",
    "svr": "support vectors",
    "trees": "extra trees",
}
RANGES = {"hidden": (1, 512), "seeds": (1, 50), "l2": (0.0, 1000.0)}


@dataclass(frozen=True)
class ModelSettings:
    """The defaults are the recommended preset."""

    model: Family = "blend"
    log1p: bool = True
    indicators: bool = True
    solver: str = "lbfgs"
    hidden: int = 8
    l2: float = 1.0
    seeds: int = 5
    early_stopping: bool = False
    standardise: bool = True  # the target
    rescale: bool = True  # each feature by its typical training value, before log1p
    clip: bool = True  # new runs' features to the training range

    def __post_init__(self) -> None:
        for name, known in (("model", get_args(Family)), ("solver", SOLVERS)):
            if getattr(self, name) not in known:
                raise PerfkitError(f"There is no {name} “{getattr(self, name)}”.", f"Choose from {listing(known, 20)}.")
        for name, (low, high) in RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise PerfkitError(f"The setting {name} is {getattr(self, name)}.", f"Use {low:g} to {high:g}.")

    @property
    def uses_net(self) -> bool:
        return self.model in ("net", "blend")

    @property
    def preset(self) -> str | None:
        """The preset that these settings equal, if any."""
        return next((name for name, settings in PRESETS.items() if settings == self), None)


_TEXTBOOK = ModelSettings(model="net", seeds=10, standardise=False, rescale=False, clip=False)
PRESETS = {
    "naive": replace(_TEXTBOOK, log1p=False, indicators=False, solver="adam", hidden=32, l2=1e-4, seeds=1),
    "textbook": _TEXTBOOK,
    "recommended": ModelSettings(),
}
