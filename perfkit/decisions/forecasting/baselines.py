"""What a person would do instead of the forecast. The typical curve is in method.py, which shrinks towards it."""

import numpy as np

from perfkit.arrays import Floats
from perfkit.decisions.forecasting.curves import Curves
from perfkit.decisions.forecasting.quantities import median_of_known
from perfkit.runs import Role

BASELINES = {
    "unchanged": "unchanged",
    "ideal_scaling": "ideal scaling",
    "typical_curve": "typical curve",
    "linear_projection": "linear projection",
}
FIGURES = 3


def ideal_scaling(curves: Curves, origin: int) -> Floats | None:
    """Time falls with clock × cores. None where neither is forecast across."""
    speed = curves.grid.product(curves.layout.named(Role.CLOCK, Role.CORES))
    if not np.isfinite(speed).all() or not np.ptp(speed):
        return None
    ratios: Floats = speed[origin] - speed
    return ratios


def linear_projection(curves: Curves, x: Floats, ratios: Floats, new_x: Floats) -> Floats:
    """For each configuration, least squares of the ratio on up to three figures of the given run."""
    figures = _figures(curves, np.vstack([x, new_x]), ratios)
    design, new_design = np.split(np.column_stack([np.ones(len(figures)), figures]), [len(x)])
    projected = np.full((len(new_x), ratios.shape[1]), np.nan)
    patterns, pattern_of = np.unique(np.isfinite(ratios), axis=1, return_inverse=True)
    for number, rows in enumerate(patterns.T):
        if rows.any():
            columns, terms = pattern_of == number, max(1, rows.sum() // 2)  # at least two cases for each term
            seen = np.exp(ratios[np.ix_(rows, columns)])
            slopes = np.linalg.lstsq(design[rows, :terms], seen)[0]
            projected[:, columns] = np.log(np.maximum(new_design[:, :terms] @ slopes, seen.min(axis=0) / 2))
    return projected


def _figures(curves: Curves, rows: Floats, ratios: Floats) -> Floats:
    """Cycles per instruction and power where there are such, then the counters that best follow the training ratios."""
    cases, counters = len(ratios), list(curves.counters)
    pair = [
        counters.index(n)
        for role in (Role.CYCLES, Role.INSTRUCTIONS)
        for n in curves.layout.named(role)
        if n in counters
    ]
    cpi = rows[:, pair[0]] / rows[:, pair[1]] if len(pair) == 2 else np.full(len(rows), np.nan)
    candidates = np.column_stack([cpi, rows[:, -2], rows[:, :-2]])
    candidates = np.where(np.isfinite(candidates), candidates, median_of_known(candidates[:cases]))
    spread = candidates[:cases].std(axis=0)
    varies = spread > 1e-9 * np.abs(candidates[:cases]).max(axis=0)
    scores = (candidates - candidates[:cases].mean(axis=0)) / np.where(varies, spread, 1)
    strength = ((scores[:cases].T @ np.nan_to_num(ratios - median_of_known(ratios))) ** 2).sum(axis=1)
    strength[:2] = np.inf
    ranked = [place for place in np.argsort(-strength, kind="stable") if varies[place]]
    figures: Floats = scores[:, ranked[:FIGURES]]
    return figures
