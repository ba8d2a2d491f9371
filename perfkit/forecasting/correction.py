"""Correct a forecast by the residuals of further runs, most strongly where residuals have gone with theirs.

This is kriging. The covariance is that of the training cases' held-out residuals, mixed with one that falls with the
distance between configurations, because a few applications cannot estimate it alone.
"""

from collections.abc import Sequence

import numpy as np

from perfkit.arrays import Floats
from perfkit.forecasting.averages import mean_of_known
from perfkit.forecasting.grid import Grid

PRIOR_CASES = 3  # how many cases the covariance by distance is worth
NOISE = 0.05  # the share of a residual's variance that belongs to that one run


def _covariance(grid: Grid, origin: int, residuals: Floats, places: Sequence[int]) -> Floats:
    """Between every configuration and each of `places`."""
    chosen = np.array(places, np.intp)
    spread = np.sqrt(np.nan_to_num(mean_of_known(residuals**2, axis=0))) + 1e-6
    # Each case counts alike, or the one that was furthest off would decide how all residuals go together.
    scaled = residuals / spread
    scaled = np.nan_to_num(scaled / (np.sqrt(mean_of_known(scaled**2))[:, None] + 1e-6))
    # The residual at the origin is zero by construction, so it is taken as given.
    near_origin = np.exp(-grid.distances(np.array([origin]))[:, 0])
    free = np.sqrt(1 - near_origin**2) + 1e-6
    nearness = np.exp(-grid.distances(chosen)) - np.outer(near_origin, near_origin[chosen])
    together = scaled.T @ scaled[:, chosen] + PRIOR_CASES * nearness / np.outer(free, free[chosen])
    scale = spread / np.sqrt((scaled**2).sum(axis=0) + PRIOR_CASES)
    covariance: Floats = together * np.outer(scale, scale[chosen])
    return covariance


def corrected(grid: Grid, origin: int, residuals: Floats, forecast: Floats, given: Floats) -> Floats:
    """`given` holds the log ratios of the given runs, and NaN elsewhere. `residuals` are those of other groups."""
    places = [int(place) for place in np.flatnonzero(np.isfinite(given - forecast)) if place != origin]
    if places and len(residuals):
        covariance = _covariance(grid, origin, residuals, places)
        among_given = covariance[places] * (1 + NOISE * np.eye(len(places)))
        forecast = forecast + covariance @ np.linalg.solve(among_given, (given - forecast)[places])
    return np.where(np.isfinite(given), given, forecast)


def most_telling(grid: Grid, origin: int, residuals: Sequence[Floats], candidates: list[int], number: int) -> list[int]:
    """The candidates to measure next, in turn: each most reduces the variance left at the others, in all quantities."""
    covariances = [_covariance(grid, origin, one, candidates)[candidates] for one in residuals]
    noises = [NOISE * np.diag(covariance) for covariance in covariances]
    chosen: list[int] = []
    for _ in range(min(number, len(candidates))):
        gains = np.zeros(len(candidates))
        for covariance, noise in zip(covariances, noises, strict=True):
            own = np.diag(covariance)
            gains += ((covariance**2).sum(axis=0) - own**2) / (own + noise)
        gains[chosen] = -np.inf
        chosen.append(best := int(gains.argmax()))
        for covariance, noise in zip(covariances, noises, strict=True):
            covariance -= np.outer(covariance[best], covariance[best]) / (covariance[best, best] + noise[best])
    return [candidates[place] for place in chosen]
