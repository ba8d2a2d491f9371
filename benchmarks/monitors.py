"""What each training monitor costs on 1,000 simulated rows of 20 features: `python -m benchmarks.monitors`."""

import numpy as np

from perfkit.diagnostics.lab.timing import measure_overhead
from perfkit.engine.compute import Runner
from perfkit.models.net import NetSpec, Problem

ROWS, VALIDATION_ROWS, FEATURES, REPEATS = 1000, 200, 20, 15
SPECS = NetSpec(hidden=32, solver="adam", l2=1e-4), NetSpec(hidden=8, solver="lbfgs")


def main() -> None:
    random = np.random.default_rng(0)
    x = random.normal(size=(ROWS + VALIDATION_ROWS, FEATURES))
    y = np.tanh(x @ random.normal(size=FEATURES) / 3) + 0.1 * random.normal(size=len(x))
    problem = Problem(x[:ROWS], y[:ROWS], x[ROWS:], y[ROWS:])
    results = [measure_overhead(Runner(), problem, spec, REPEATS) for spec in SPECS]

    print(f"Extra CPU time for one net on {ROWS:,} simulated rows x {FEATURES} features, with {VALIDATION_ROWS} more")
    print(f"to validate on: the median of {REPEATS} repeats, and its quartiles. No target is set.\n")
    heads = [
        f"{spec.solver}, {spec.hidden} units ({result.iterations} iterations of {result.iteration_ms:.2f} ms)"
        for spec, result in zip(SPECS, results, strict=True)
    ]
    print("| Monitors | " + " | ".join(heads) + " |\n|---" + "|---:" * len(SPECS) + "|")
    for costs in zip(*(result.costs for result in results), strict=True):
        cells = [f"{cost.percent:+.1f}% ({cost.low:+.1f} to {cost.high:+.1f})" for cost in costs]
        print(f"| {costs[0].name} | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
