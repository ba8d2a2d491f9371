"""Measured curves with their noise taken out. The least of noisy values flatters, and the least of these does not.

A curve is the applications' mean curve, a slope of its own and a smooth bend: a Gaussian process. How large the slopes,
the bends and the noise are is learnt from all the curves and from their repeats. Exact curves come back unchanged.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.decisions.forecasting.grid import Grid

# The standard deviations that are tried, in natural logs. A bend is in multiples of the slope.
BENDS = (0.03, 0.1, 0.3, 1.0, 5.0)
SLOPES = np.geomspace(0.003, 3, 10)
NOISES = np.geomspace(0.0002, 0.3, 40)
USUAL_NOISE, USUAL_NOISE_SPREAD = 0.02, 1.0  # this decides only where the runs cannot, as with two of each application
NOISE_SPREADS = (0.2, 0.5, 1.0)  # how far one application's log noise may stray from the table's
FEWEST_FOR_A_MEAN = 5
MEDIAN_VARIANCE = 1.4  # of the median of three or more repeats, over that of their mean


@dataclass(frozen=True, eq=False)
class Measured:
    """Natural logs of one quantity. Every application was run at the default and at another level."""

    medians: Floats  # (applications, levels), NaN where there is no run
    repeats: Floats  # (applications, levels)
    squares: Floats  # (applications,): the sum of the repeats' squared distances from their level's mean
    freedom: Floats  # (applications,): that sum's degrees of freedom


@dataclass(frozen=True, eq=False)
class Smoothed:
    """Natural logs of ratios to the default, at every level. The arrays have shape (applications, levels)."""

    ratios: Floats
    errors: Floats  # standard deviations
    shared_errors: Floats  # (levels,): the part of those that all applications have in common
    noises: Floats  # (applications,): the standard deviation of one run


def smooth(measured: Measured, grid: Grid, default: int) -> Smoothed:
    ratios = measured.medians - measured.medians[:, [default]]
    weights = np.where(measured.repeats > 2, measured.repeats / MEDIAN_VARIANCE, measured.repeats)
    kernels = _kernels(grid, default)
    is_whole = np.isfinite(ratios).all(axis=1)
    whole = int(is_whole.sum())
    if whole < FEWEST_FOR_A_MEAN:
        return _fit(ratios, weights, measured.squares, measured.freedom, kernels, default)

    def around(shares: Floats) -> tuple[Floats, Smoothed]:
        mean = np.average(ratios[is_whole], axis=0, weights=shares)
        # The mean holds a share of each curve's own noise, so what is left of a curve is that much less noisy.
        left = weights * whole / (whole - 1)
        return mean, _fit(ratios - mean, left, measured.squares, measured.freedom, kernels, default)

    # One application's outlier must not bend every curve, so the noisier half count for less in the mean.
    noises = around(np.ones(whole))[1].noises[is_whole]
    shares = np.minimum(1, np.median(noises) / noises) ** 2
    mean, own = around(shares)
    known = np.array([1000.0])  # degrees of freedom that leave no doubt about the noise
    squares = known * np.median(own.noises[is_whole]) ** 2
    shared = _fit(mean[None], (shares @ weights[is_whole])[None], squares, known, kernels, default)
    return Smoothed(own.ratios + shared.ratios, np.hypot(own.errors, shared.errors), shared.errors[0], own.noises)


def _kernels(grid: Grid, default: int) -> list[Floats]:
    """For each of BENDS, the covariance of a curve's ratios to the default, shape (levels, levels)."""
    axes = []
    for _, levels in grid.frame().items():
        if levels.dtype.kind not in "if":
            axes.append(pd.get_dummies(levels).to_numpy(float))
            continue
        along = levels.rank(method="dense").to_numpy(float)
        if levels.min() > 0:
            along = np.log(levels.to_numpy(float))
        axes.append((along / (np.ptp(along) or 1))[:, None])
    places = np.hstack(axes)
    places = places - places[default]
    apart = np.sqrt(3) * np.linalg.norm(places[:, None] - places, axis=2)
    bend = (1 + apart) * np.exp(-apart)  # Matérn 3/2, which allows the corner where a code reaches the bandwidth
    bend = bend - bend[:, [default]] - bend[[default]] + 1
    return [places @ places.T + size**2 * bend for size in BENDS]


def _independent(kernel: Floats, seen: Mask, weights: Floats, default: int) -> tuple[Floats, Floats]:
    """A matrix that turns the seen ratios into independent values of unit noise, and the curve's variance in each."""
    noise = np.diag(1 / weights[seen]) + 1 / weights[default]  # the default's own noise is in every ratio
    whiten = np.linalg.inv(np.linalg.cholesky(noise))
    variances, vectors = np.linalg.eigh(whiten @ kernel[np.ix_(seen, seen)] @ whiten.T)
    return vectors.T @ whiten, np.maximum(variances, 0)


def _fit(
    ratios: Floats, weights: Floats, squares: Floats, freedom: Floats, kernels: list[Floats], default: int
) -> Smoothed:
    """The likeliest sizes of slope, bend and noise, and then each curve's expected value given its runs."""
    seen = np.isfinite(ratios) & (np.arange(ratios.shape[1]) != default)
    designs, design_of_app = np.unique(weights, axis=0, return_inverse=True)
    alike = [np.flatnonzero(design_of_app.ravel() == design) for design in range(len(designs))]

    likelihood = np.empty((len(ratios), len(BENDS), len(SLOPES), len(NOISES)))
    for apps in alike:
        for bend, kernel in enumerate(kernels):
            turn, variances = _independent(kernel, seen[apps[0]], weights[apps[0]], default)
            values = ratios[np.ix_(apps, seen[apps[0]])] @ turn.T
            total = SLOPES[:, None, None] ** 2 * variances + NOISES[:, None] ** 2
            likelihood[apps, bend] = -0.5 * (np.einsum("av,snv->asn", values**2, 1 / total) + np.log(total).sum(axis=2))
    likelihood -= (freedom[:, None] * np.log(NOISES) + squares[:, None] / (2 * NOISES**2))[:, None, None]
    best_bend, best_slope, noises = _likeliest(likelihood)

    kernel = SLOPES[best_slope] ** 2 * kernels[best_bend]
    means, errors = np.empty((2, *ratios.shape))
    for apps in alike:
        turn, variances = _independent(kernel, seen[apps[0]], weights[apps[0]], default)
        values, links = ratios[np.ix_(apps, seen[apps[0]])] @ turn.T, turn @ kernel[seen[apps[0]]]
        trust = 1 / (variances + noises[apps, None] ** 2)
        means[apps] = (values * trust) @ links
        errors[apps] = np.sqrt(np.maximum(np.diag(kernel) - trust @ links**2, 0))
    means[:, default] = errors[:, default] = 0
    return Smoothed(means, errors, np.zeros(ratios.shape[1]), noises)


def _likeliest(likelihood: Floats) -> tuple[int, int, Floats]:
    """The table's places in BENDS and SLOPES, and each application's noise. A short run is often the noisier.

    `likelihood` is in logs, with shape (applications, bends, slopes, noises).
    """
    strays = np.log(NOISES[:, None] / NOISES)
    priors = np.exp(-0.5 * (strays / np.array(NOISE_SPREADS)[:, None, None]) ** 2)  # (spreads, own noise, table's)
    priors /= priors.sum(axis=1, keepdims=True)
    chances = np.exp(likelihood - likelihood.max(axis=(1, 2, 3), keepdims=True))
    pooled = np.array([np.log(chances @ prior + 1e-300).sum(axis=0) for prior in priors])
    pooled -= 0.5 * (np.log(NOISES / USUAL_NOISE) / USUAL_NOISE_SPREAD) ** 2
    spread, bend, slope, noise = np.unravel_index(pooled.argmax(), pooled.shape)
    own = likelihood[:, bend, slope] - 0.5 * (strays[:, noise] / NOISE_SPREADS[spread]) ** 2
    return int(bend), int(slope), NOISES[own.argmax(axis=1)]
