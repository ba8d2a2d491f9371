"""A model is the mean of one or more members, each fitted and cached by itself."""

from dataclasses import dataclass, replace
from typing import Literal

from perfkit.models.net import NetSpec
from perfkit.models.preprocess import Steps
from perfkit.models.settings import ModelSettings

# These keep time and memory level on large tables, where further runs of the same applications add little.
MOST_ROWS = 1500
BLEND_ITERATIONS = {"lbfgs": 150}
BLEND_EPOCHS = 500


@dataclass(frozen=True)
class Member:
    """Holds only the settings that can change its predictions, so that equal members share their results."""

    kind: Literal["net", "ridge", "svr", "trees"]
    steps: Steps
    standardise: bool = False
    on_configuration: bool = False  # learn what the configuration's median leaves over
    most_rows: int | None = None
    net: NetSpec | None = None
    seeds: int = 1
    early_stopping: bool = False


def members_of(settings: ModelSettings, *, has_gaps: bool = True, has_configuration: bool = True) -> list[Member]:
    steps = Steps(settings.log1p, settings.log1p and settings.rescale, settings.indicators and has_gaps, settings.clip)
    spec = NetSpec(hidden=settings.hidden, solver=settings.solver, l2=float(settings.l2))
    net = Member(
        "net", steps, settings.standardise, net=spec, seeds=settings.seeds, early_stopping=settings.early_stopping
    )
    svr = Member("svr", steps, settings.standardise, most_rows=MOST_ROWS)
    # Trees do not extrapolate, and neither they nor ridge care about the target's scale.
    trees = Member("trees", replace(steps, clip=False), most_rows=MOST_ROWS)
    if settings.model != "blend":
        return [{"net": net, "svr": svr, "trees": trees, "ridge": Member("ridge", steps)}[settings.model]]
    short = replace(spec, max_iter=BLEND_ITERATIONS.get(spec.solver, BLEND_EPOCHS))
    return [replace(net, net=short, most_rows=MOST_ROWS), trees, svr, replace(svr, on_configuration=has_configuration)]
