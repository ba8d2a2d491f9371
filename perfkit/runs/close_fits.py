"""Find the columns, and the pairs of columns, that fit a target almost exactly."""

from typing import NamedTuple

import numpy as np

from perfkit.arrays import Floats, Ints
from perfkit.recipes.recipe import GiveawayRules

PAIR_GAIN = 20  # how many times less a pair must leave unexplained than the better of its two columns
MOST_CONFIRMED = 200
MOST_LEFT_WITHIN_APPS = 0.05


class CloseFit(NamedTuple):
    first: int
    second: int  # the same as the first for a column that fits alone
    r2: float


def close_fits(x: Floats, basis: Floats, y: Floats, apps: Ints, rules: GiveawayRules) -> list[CloseFit]:
    """Single columns of x, then pairs, that fit what the basis leaves of y. The closest come first."""
    if len(y) < rules.spare_rows + 3 or len(y) - np.linalg.matrix_rank(basis) - 2 < rules.spare_rows:
        return []
    r2 = _r2_of_pairs(_normalised_residuals(np.column_stack([y, x]), basis))
    fits = []
    for first, second in np.argwhere(r2 >= rules.r2):
        fit = CloseFit(int(first), int(second), min(1.0, float(r2[first, second])))
        # A pair counts when it takes both: otherwise any column would be caught beside one that nearly fits alone.
        left_by_one = 1 - max(r2[first, first], r2[second, second])
        if first == second or left_by_one > max(1 - rules.r2, PAIR_GAIN * (1 - fit.r2)):
            fits.append(fit)
    fits.sort(key=lambda fit: (fit.first != fit.second, -fit.r2))
    if not fits or len(np.unique(apps)) >= rules.enough_apps:
        return fits
    return _holding_within_apps(fits[:MOST_CONFIRMED], x, basis, y, apps)


def _r2_of_pairs(residuals: Floats) -> Floats:
    """Column 0 is the target. The diagonal has each other column alone, and the upper triangle each pair."""
    target, columns = residuals[:, 0], residuals[:, 1:]
    with_target, among = target @ columns, columns.T @ columns  # correlations, since each has length 1
    independence = 1 - among**2
    joint = with_target[:, None] ** 2 + with_target**2 - 2 * among * np.outer(with_target, with_target)
    r2: Floats = np.triu(joint / np.where(independence > 1e-9, independence, np.inf), 1) + np.diag(with_target**2)
    return r2


def _holding_within_apps(fits: list[CloseFit], x: Floats, basis: Floats, y: Floats, apps: Ints) -> list[CloseFit]:
    """Two columns can fit a few applications' levels by luck. A give-away also fits how their runs differ."""
    app_flags = apps[:, None] == np.unique(apps)
    within = _normalised_residuals(np.column_stack([y, x]), np.column_stack([basis, app_flags]))
    target, columns = within[:, :1], within[:, 1:]
    if not target.any():
        return []
    return [
        fit
        for fit in fits
        if np.sum(_residuals(target, columns[:, [fit.first, fit.second]]) ** 2) < MOST_LEFT_WITHIN_APPS
    ]


def _residuals(columns: Floats, basis: Floats) -> Floats:
    """What a least-squares fit on the basis leaves of each column."""
    centred = columns - columns.mean(axis=0)
    rest: Floats = centred - basis @ np.linalg.lstsq(basis, centred, rcond=None)[0]
    return rest


def _normalised_residuals(columns: Floats, basis: Floats) -> Floats:
    """Scaled to length 1, or zero where only rounding errors are left."""
    rest = _residuals(columns, basis)
    size = np.linalg.norm(rest, axis=0)
    rounding = 1e-6 * np.linalg.norm(columns - columns.mean(axis=0), axis=0) + 1e-12
    return rest / np.where(size > rounding, size, np.inf)
