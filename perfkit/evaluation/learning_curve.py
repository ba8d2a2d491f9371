"""Would more applications help, or more runs? Take some away and see."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from perfkit.arrays import Floats, Mask
from perfkit.evaluation.engine import Engine
from perfkit.evaluation.folds import Fold, blocks
from perfkit.evaluation.held_out import compare_errors
from perfkit.evaluation.paired import Paired
from perfkit.models.fit import shuffled_within
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs

BLOCKS = 6  # of held-out applications, so that the cost does not grow with their number
DRAWS = 2
SHARES = (0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Halving:
    """The error with half of something, and with all of it."""

    half_pct: float
    full_pct: float
    test: Paired  # full minus half


@dataclass(frozen=True)
class Growth:
    curve: dict[int, float]  # training applications -> error
    apps: Halving
    runs: Halving | None  # None where applications have one run each
    in_blocks: bool  # whether applications were held out several at a time, unlike in the score


def growth(engine: Engine, runs: Runs, settings: ModelSettings) -> Growth:
    block = blocks(runs, BLOCKS)
    held = [block == number for number in range(block.max() + 1)]
    most = min(len(np.unique(runs.group_codes[~rows])) for rows in held)
    sizes = sorted({max(1, round(most * share)) for share in SHARES})

    def per_app(step: int, keep: Callable[[Mask, np.random.Generator], Mask], draws: int) -> Floats:
        errors = []
        for draw in range(draws):
            folds = [
                Fold("", np.flatnonzero(rows), keep(~rows, np.random.default_rng([draw, number])))
                for number, rows in enumerate(held)
            ]
            errors.append(engine.step(step, len(sizes) + 1).step(draw, draws).errors(runs, settings, folds).per_app)
        mean: Floats = np.mean(errors, axis=0)
        return mean

    def some_apps(size: int) -> Callable[[Mask, np.random.Generator], Mask]:
        return lambda rows, rng: np.isin(runs.group_codes, rng.permutation(np.unique(runs.group_codes[rows]))[:size])

    def half_the_runs(rows: Mask, rng: np.random.Generator) -> Mask:
        ordered, place = shuffled_within(runs.app_codes, np.flatnonzero(rows), rng)
        return np.isin(np.arange(len(rows)), ordered[place % 2 == 0])

    errors = {size: per_app(step, some_apps(size), DRAWS) for step, size in enumerate(sizes[:-1])}
    errors[most] = full = per_app(len(sizes) - 1, lambda rows, _: rows, 1)

    def halving(half: Floats) -> Halving:
        return Halving(float(half.mean()), float(full.mean()), compare_errors(runs, full, half))

    repeated = len(runs.y) >= 2 * len(runs.app_names)
    return Growth(
        {size: float(values.mean()) for size, values in errors.items()},
        halving(errors[max(1, round(most / 2))]),
        halving(per_app(len(sizes), half_the_runs, DRAWS)) if repeated else None,
        in_blocks=len(held) < len(runs.group_names),
    )
