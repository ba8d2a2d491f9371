"""Configurations between the measured levels. Logs of the values are joined by straight lines in logs of the levels."""

import math
from collections.abc import Collection

from perfkit.forecasting.grid import Configuration, Grid, level_text
from perfkit.wording import listing

Weights = dict[Configuration, float]


def weights_for(grid: Grid, known: Collection[Configuration], wanted: Configuration) -> Weights | None:
    """The known configurations around `wanted`, each with its weight. None where they do not surround it."""
    return _between(grid, known, wanted, [axis for axis, numeric in enumerate(grid.numeric) if numeric])


def _between(grid: Grid, known: Collection[Configuration], wanted: Configuration, axes: list[int]) -> Weights | None:
    if wanted in known:
        return {wanted: 1.0}
    if not axes:
        return None
    axis, others = axes[0], axes[1:]
    if on_this_level := _between(grid, known, wanted, others):
        return on_this_level
    level, levels = float(wanted[axis]), [float(one) for one in grid.levels(axis)]

    def nearest(candidates: list[float]) -> tuple[float, Weights] | None:
        for candidate in candidates:
            if found := _between(grid, known, (*wanted[:axis], candidate, *wanted[axis + 1 :]), others):
                return candidate, found
        return None

    below = nearest([one for one in reversed(levels) if one < level])
    above = nearest([one for one in levels if one > level])
    if below is None or above is None:
        return None
    (low, low_weights), (high, high_weights) = below, above
    share = math.log(level / low) / math.log(high / low) if low > 0 else (level - low) / (high - low)
    weights = {one: weight * (1 - share) for one, weight in low_weights.items()}
    return weights | {one: weight * share for one, weight in high_weights.items()}


def why_unreachable(grid: Grid, wanted: Configuration) -> str:
    for axis, (name, level) in enumerate(zip(grid.columns, wanted, strict=True)):
        levels = grid.levels(axis)
        if not grid.numeric[axis] and level not in levels:
            return f"{name}={level} was never measured, only {listing(levels)}"
        if grid.numeric[axis] and not float(levels[0]) <= float(level) <= float(levels[-1]):
            span = f"{level_text(levels[0])} to {level_text(levels[-1])}"
            return f"{name}={level_text(level)} is beyond the measured levels, {span}, and perfkit does not extrapolate"
    return "too few applications were run at or around this configuration"
