"""The stacked trainer against a loop over scikit-learn's MLPRegressor: `python -m benchmarks.nets`.

Both sides train the same nets on the same preprocessed folds, on one core, and are timed in CPU time.
"""

import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

from benchmarks.common import data_folder, timed
from perfkit.diagnostics.lab.trials import net_member
from perfkit.engine.score import score_task
from perfkit.engine.task import application_folds
from perfkit.models.kinds.net import prepare
from perfkit.models.net import train
from perfkit.models.settings import PRESETS
from perfkit.runs import DataSettings, build_runs
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read

REPEAT_FOR_S = 2.0  # a side that takes less is run again, and its best time counts
NETS = [("naive", "adam"), ("textbook", "adam"), ("textbook", "lbfgs"), ("recommended", "lbfgs")]


@dataclass(frozen=True)
class Case:
    path: str
    targets: dict[str, float]  # the least speed-up, by solver
    settings: DataSettings = DataSettings()
    seeds: int = 10
    folds: int | None = None
    iterations: dict[str, int] | None = None  # a cap for both sides, by solver


NEVER_SLOWER = {"adam": 1, "lbfgs": 1}
CASES = [
    Case("tables/campaign.csv", {"adam": 25, "lbfgs": 8}, DataSettings(exclude_apps=("chemistry",))),
    Case("tables/cbench_a15.csv", {"adam": 10, "lbfgs": 5}),
    Case("raw/powmon-a15", NEVER_SLOWER, DataSettings(target="Power A15"), 3, 2, {"adam": 60, "lbfgs": 200}),
    Case("raw/rodinia-k40", NEVER_SLOWER, DataSettings(target="duration"), 2, 2, {"adam": 10, "lbfgs": 50}),
]


def plain_loop(problems, seeds, spec):
    same = {"hidden_layer_sizes": (spec.hidden,), "solver": spec.solver, "alpha": spec.l2, "max_iter": spec.max_iter}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return [[MLPRegressor(**same, random_state=s).fit(p.x, p.y) for s in range(seeds)] for p in problems]


def measure(case, runs, preset, solver):
    member, spec = net_member(runs, replace(PRESETS[preset], solver=solver))
    if case.iterations:
        spec = replace(spec, max_iter=min(spec.max_iter, case.iterations[solver]))
    # The folds with the most training runs come first.
    folds = sorted(application_folds(runs), key=lambda fold: len(fold.test))[: case.folds]
    scalings, problems = zip(
        *(prepare(member, score_task(runs).training(fold.train_mask)) for fold in folds), strict=True
    )
    ours, our_s = timed(lambda: train(problems, range(case.seeds), spec), REPEAT_FOR_S)
    theirs, their_s = timed(lambda: plain_loop(problems, case.seeds, spec), REPEAT_FOR_S)

    def held_out(nets):
        """For each fold, (seeds, runs) predictions of the log target."""
        for fold, scaling, row in zip(folds, scalings, nets, strict=True):
            inputs = scaling.inputs(runs.x[fold.test])
            yield scaling.offset(runs.x[fold.test]) + scaling.spread * np.array([net.predict(inputs) for net in row])

    def errors(nets):
        pairs = zip(folds, held_out(nets), strict=True)
        return np.mean(
            [np.abs(score_task(runs).percent_off(found, fold.test)).mean(axis=1) for fold, found in pairs], axis=0
        )

    if solver == "lbfgs":
        ratio = np.mean([[net.loss for net in row] for row in ours]) / np.mean([[n.loss_ for n in r] for r in theirs])
        mine, expected = errors(ours), errors(theirs)
        agreement = (
            f"loss {ratio:.3f}x; error {mine.mean():.1f}% and {expected.mean():.1f} ± {expected.std(ddof=1):.1f}%"
        )
    else:
        gap = max(np.abs(a - b).max() for a, b in zip(held_out(ours), held_out(theirs), strict=True))
        agreement = f"predictions within {gap:.0e}"
    rows, features = problems[0].x.shape
    cap = f", at most {spec.max_iter} iterations" if spec.max_iter < 20000 else ""
    target = case.targets[solver]
    return [
        Path(case.path).name,
        f"{preset}, {solver}, {spec.hidden} units",
        f"{len(folds)} folds x {case.seeds} seeds, {rows:,} x {features}{cap}",
        f"{their_s:.2f}",
        f"{our_s:.3f}",
        f"{their_s / our_s:.1f}x",
        f"{target}x: {'met' if their_s / our_s >= target else 'MISSED'}",
        agreement,
    ]


def main():
    print("| Table | Net | Work | scikit-learn (s) | perfkit (s) | Speed-up | Target | Against scikit-learn |")
    print("|---|---|---|---:|---:|---:|---|---|")
    with threadpool_limits(1):
        for case in CASES:
            path = data_folder() / case.path
            runs = build_runs(read(read_paths(sorted(path.glob("*.csv")) or [path])), case.settings)
            for preset, solver in NETS:
                print("| " + " | ".join(measure(case, runs, preset, solver)) + " |", flush=True)


if __name__ == "__main__":
    main()
