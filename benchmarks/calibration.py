"""How often the verdict is wrong, on simulated data: `python -m benchmarks.calibration [CAMPAIGNS [FAMILY...]]`."""

import sys

import numpy as np
from joblib import Parallel, delayed

from benchmarks.common import against, heading, row
from perfkit.engine.score import score_runs
from perfkit.models.settings import MODEL_TITLES, ModelSettings
from perfkit.runs.examples import simulate
from tests.made_up import fresh_runner, runs_of

CAMPAIGNS = 200
# What is counted, applications, signal, and the bounds on its share.
SCENARIOS = [
    ("No signal, 5 applications: called better", 5, "none", 0, 0.08),
    ("No signal, 12 applications: called better", 12, "none", 0, 0.08),
    ("Clear signal, 12 applications: called better", 12, "counters", 0.8, 1),
    ("Configuration only, 12 applications: says so", 12, "configuration", 0.92, 1),
]


def outcomes(apps, signal, seed, families):
    runs, runner = runs_of(simulate(apps, seed=seed, signal=signal)), fresh_runner()
    verdicts = [score_runs(runner, runs, ModelSettings(model=family)).verdict for family in families]
    if signal == "configuration":
        return ["add nothing beyond the configuration" in verdict.text for verdict in verdicts]
    return [verdict.code == "better" for verdict in verdicts]


def main():
    campaigns, families = int(sys.argv[1]) if sys.argv[1:] else CAMPAIGNS, sys.argv[2:] or list(MODEL_TITLES)
    heading(f"Of {campaigns} campaigns", *(MODEL_TITLES[family] for family in families), "Target")
    for title, apps, signal, low, high in SCENARIOS:
        each = (delayed(outcomes)(apps, signal, seed, families) for seed in range(campaigns))
        shares = np.mean(Parallel(-1)(each), axis=0)
        target = f"at least {low:.0%}" if low else f"at most {high:.0%}"
        row(title, *(f"{share:.1%}" for share in shares), against(target, low <= shares.min() and shares.max() <= high))


if __name__ == "__main__":
    main()
