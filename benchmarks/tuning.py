"""What the selectors gain, on measured and on simulated sweeps: `python -m benchmarks.tuning`."""

import numpy as np

from benchmarks import common
from perfkit.decisions.tuning import SELECTORS, Sweep, sweep_of_table, tune
from perfkit.decisions.tuning.example import simulate_sweep
from perfkit.decisions.tuning.result import times
from perfkit.tables.csv import csv_bytes
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.tables.table import Source

SIMULATIONS = 20
SHUFFLES = 5


def row(what: str, measured: str, target: str = "", met: bool | None = None) -> None:
    common.row(what, measured, "" if met is None else common.against(target, met))


def measured_sweep() -> None:
    table = read(read_paths([common.data_folder() / "tuning/heuristics.csv"]))
    sweep = sweep_of_table(table)
    results = {name: tune(sweep, name) for name in SELECTORS}
    cautious, forest = results["cautious"].held_out, results["trees"].random
    row("SpMV: default", results["cautious"].default, "merge-path", results["cautious"].default == "merge-path")
    row("SpMV: oracle", times(cautious.oracle_speedup), "1.27×", round(cautious.oracle_speedup, 2) == 1.27)
    row("SpMV: tree ensemble, random split", times(forest.speedup), "at least 1.18×", forest.speedup >= 1.18)
    for target in (1.0, 1.1):
        met = cautious.speedup >= target
        row("SpMV: cautious, unseen families", f"{cautious.speedup:.3f}×", f"at least {times(target)}", met)
    for name, result in results.items():
        picks = result.held_out
        row(
            f"SpMV: {SELECTORS[name].lower()} in full",
            f"{times(picks.speedup)} ({' to '.join(map(times, picks.interval))}); switches on {picks.switched:.0%}; "
            f"worst pick {times(picks.speedups.min())}; random split {times(result.random.speedup)}",
        )
    # The order of the rows decides the folds and each tree's families, so this shows how much is luck.
    shuffled = [as_sweep(csv_bytes(table.frame.sample(frac=1, random_state=seed))) for seed in range(SHUFFLES)]
    speedups = [tune(other).held_out.speedup for other in shuffled]
    spread = f"{min(speedups):.3f}× to {max(speedups):.3f}×"
    row(f"SpMV: cautious, {SHUFFLES} other row orders", spread, "at least 1.00×", min(speedups) >= 1)


def simulated_sweeps() -> None:
    reached, alarms, unguided = [], 0, []
    for seed in range(SIMULATIONS):
        frame = simulate_sweep(seed=seed)
        reached.append(tune(as_sweep(csv_bytes(frame))).held_out.reached or 0.0)
        # Another simulation's features: families still look alike, but that says nothing of the timings.
        frame[["rows", "nonzeros"]] = simulate_sweep(seed=SIMULATIONS + seed)[["rows", "nonzeros"]]
        result = tune(as_sweep(csv_bytes(frame)))
        alarms += result.verdict == "better"
        unguided.append(result.held_out.speedup)
    gain = f"median {np.median(reached):.0%}, least {min(reached):.0%}"
    row(f"Planted rule, {SIMULATIONS} simulations: share of the oracle's gain", gain, "over 50%", min(reached) > 0.5)
    what = f"Useless features, {SIMULATIONS} simulations"
    row(f"{what}: called better", str(alarms), "at most 5%", alarms <= 0.05 * SIMULATIONS)
    row(f"{what}: speedup", f"median {times(float(np.median(unguided)))}, least {times(min(unguided))}")


def as_sweep(content: bytes) -> Sweep:
    return sweep_of_table(read([Source("sweep.csv", content)]))


def main() -> None:
    common.heading("Tuning", "Measured", "Target")
    simulated_sweeps()
    measured_sweep()


if __name__ == "__main__":
    main()
