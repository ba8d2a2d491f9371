"""The floor that no model can beat: how much measurements of the same run differ."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.engine.task import mean_by
from perfkit.runs import Role, Runs
from perfkit.runs.build import remembered

MOST_UNLABELLED_NOISE_PCT = 25.0


@dataclass(frozen=True, eq=False)
class Noise:
    """How far one measurement of a run lies from the others of the same run."""

    source: str  # "repeats" or "passes"
    spread_pct: Floats  # for each run; NaN where it was measured once
    floor_pct: float


@remembered
def noise(runs: Runs) -> Noise | None:
    """The measurement noise: from repeats, or else from the passes if the target is a time. None without either."""
    return repeat_noise(runs) or (pass_noise(runs) if runs.target.follows_wall_time else None)


def repeat_noise(runs: Runs) -> Noise | None:
    same = pd.Series(runs.y).groupby([runs.app_codes, runs.configuration_id])
    sizes = same.transform("size").to_numpy(float)
    found = _noise(runs, "repeats", np.abs(runs.y - same.transform("mean").to_numpy(float)), sizes)
    # With no repeat column, rows of one configuration may differ in some way that the table does not record.
    plausible = found and runs.is_config.any() and found.floor_pct < MOST_UNLABELLED_NOISE_PCT
    if plausible or runs.data.column(Role.REPEAT):
        return found
    return None


def pass_noise(runs: Runs) -> Noise | None:
    times = pd.DataFrame(np.log10(runs.data.passes.to_numpy(float)[runs.rows]))
    deviation = times.sub(times.mean(axis=1), axis=0).abs().mean(axis=1).to_numpy(float)
    return _noise(runs, "passes", deviation, times.count(axis=1).to_numpy().astype(float))


def _noise(runs: Runs, source: str, deviation: Floats, sizes: Floats) -> Noise | None:
    repeated = sizes > 1
    if repeated.mean() < 0.25:
        return None
    spread = np.full(len(sizes), np.nan)
    # A mean of few values sits closer to them than the truth does.
    spread[repeated] = 100 * (10 ** (deviation[repeated] * np.sqrt(sizes[repeated] / (sizes[repeated] - 1))) - 1)
    return Noise(source, spread, float(mean_by(runs.app_codes[repeated], spread[repeated]).mean()))
