"""Many ridge regressions on one to three features each, averaged by their evidence (marginal likelihood).

With a few dozen applications, one or two counters are all that can be learnt, and which ones is uncertain. Unlike
trees, a line can follow a code that is a little more extreme than any seen. Leaving a group out has a closed form.
"""

import numpy as np

from perfkit.arrays import Floats, Ints

SUBSETS = 60  # of two or three features, besides each feature alone
WIDTH = 3
NOISES = (0.1, 0.5)  # the variance that a line leaves, beside the 1 that it explains
LEVEL_VARIANCE = 10.0  # of the intercept, which is hardly held back


def line_curves(x: Floats, curves: Floats, groups: Ints) -> Floats:
    cases = len(curves)
    designs = _designs(_standardised(x, cases))  # (models, rows, WIDTH + 1)
    noise = np.repeat(NOISES, len(designs))[:, None, None]
    designs = np.concatenate([designs] * len(NOISES))
    training = designs[:, :cases]
    # Sums over all the cases, from which those of one group are then taken away.
    gram, cross = training.mT @ training + noise * np.eye(WIDTH + 1), training.mT @ curves
    design_sums = training.sum(axis=1)

    def forecast(left_out: Ints, rows: Ints) -> Floats:
        out, kept = training[:, left_out], np.delete(curves, left_out, axis=0)
        centre = kept.mean(axis=0)
        kept_gram = gram - out.mT @ out
        kept_cross = cross - out.mT @ curves[left_out] - (design_sums - out.sum(axis=1))[..., None] * centre
        slopes = np.linalg.inv(kept_gram) @ kept_cross
        unexplained = np.maximum(((kept - centre) ** 2).sum() - (slopes * kept_cross).sum(axis=(1, 2)), 1e-12)
        log_noise = np.log(noise[:, 0, 0])
        complexity = np.linalg.slogdet(kept_gram)[1] + (len(kept) - WIDTH - 1) * log_noise
        evidence = -0.5 * ((len(kept) - 1) * (np.log(unexplained) - log_noise) + complexity)
        weights = np.exp(evidence - evidence.max())
        lines = centre + np.tensordot(weights / weights.sum(), designs[:, rows] @ slopes, axes=1)
        return _within_reach(lines, kept)

    result = np.empty((len(x), curves.shape[1]))
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        result[members] = forecast(members, members)
    result[cases:] = forecast(np.empty(0, np.intp), np.arange(cases, len(x)))
    return result


def _within_reach(values: Floats, seen: Floats) -> Floats:
    """A line is followed for one standard deviation beyond what was seen, and no further."""
    return values.clip(seen.min(axis=0) - seen.std(axis=0), seen.max(axis=0) + seen.std(axis=0))


def _standardised(x: Floats, cases: int) -> Floats:
    seen = x[:cases]
    scores: Floats = (_within_reach(x, seen) - seen.mean(axis=0)) / seen.std(axis=0)
    return scores


def _designs(x: Floats) -> Floats:
    features, random = x.shape[1], np.random.default_rng(0)
    subsets = [np.array([feature]) for feature in range(features)]
    for size in random.integers(2, WIDTH + 1, SUBSETS):
        subsets.append(random.permutation(features)[:size])
    designs = np.zeros((len(subsets), len(x), WIDTH + 1))
    designs[:, :, -1] = np.sqrt(LEVEL_VARIANCE)
    for design, subset in zip(designs, subsets, strict=True):
        design[:, : len(subset)] = x[:, subset] / np.sqrt(len(subset))
    return designs
