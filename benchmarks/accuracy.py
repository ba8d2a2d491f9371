"""The blend's held-out error and CPU time on measured data, beside a constant and three peers.

`python -m benchmarks.accuracy [--peers NAME,NAME] [TEXT...]`. With TEXT, only tasks whose table and target hold one of
them are run. `--peers none` leaves the peers out; LightGBM and CatBoost come with `pip install '.[bench]'`.
"""

import argparse
import json
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from benchmarks.common import against, data_folder, heading, row, timed
from perfkit.engine.blend import Blend
from perfkit.engine.cross_validation import cross_validate
from perfkit.engine.score import baselines, effective_members, score_task
from perfkit.engine.task import HeldOut, application_folds, mean_by
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.settings import RECOMMENDED
from perfkit.models.training_set import even_sample
from perfkit.tables.table import ReadOptions
from tests.made_up import fresh_runner, runs_at

READING = {
    "raw/npb-papi-long": ReadOptions(fold_by=("version", "app", "threads")),
    "raw/shortcut-perf": ReadOptions(pattern="{machine}/{mode}/{compiler}/{app}.txt"),
}
TIMED = [("raw/powmon-a15", "Power A15"), ("sweeps/lulesh_icelake.csv", "cpi"), ("sweeps/titanx_power.csv", "power_w")]
PEER_ROWS = 1500


def extra_trees():
    from sklearn.ensemble import ExtraTreesRegressor

    return ExtraTreesRegressor(100, random_state=0)


def lightgbm():
    from lightgbm import LGBMRegressor

    return LGBMRegressor(n_estimators=300, learning_rate=0.05, min_child_samples=5, n_jobs=1, verbose=-1)


def catboost():
    from catboost import CatBoostRegressor

    return CatBoostRegressor(iterations=300, thread_count=1, verbose=False, allow_writing_files=False)


PEERS = {"trees": ("Extra trees", extra_trees), "lightgbm": ("LightGBM", lightgbm), "catboost": ("CatBoost", catboost)}


@dataclass
class Measured:
    found: HeldOut
    seconds: float = 0.0

    @property
    def pct(self):
        return self.found.error_pct

    @property
    def log(self):
        """The mean absolute error of the natural logarithm. Unlike the percentage, it does not favour low guesses."""
        task = self.found.task
        return float(np.log(10) * mean_by(task.apps, np.abs(self.found.predicted - task.y)).mean())

    def __str__(self):
        return f"{self.pct:.1f}% ({self.log:.3f})"


def by_blend(runs):
    members = effective_members(runs, RECOMMENDED)
    return Measured(
        *timed(lambda: cross_validate(score_task(runs), Blend(members), fresh_runner(), application_folds(runs)))
    )


def peer_fold(task, fold, make):
    rows = fold.train[even_sample(task.groups[fold.train], PEER_ROWS)]
    features = Preprocessor.fit(task.x[rows], Steps(log1p=True, rescale=True, indicators=True, clip=False))
    model = make().fit(features.transform(task.x[rows]), task.y[rows])
    return model.predict(features.transform(task.x[fold.test]))


def by_peer(runs, make):
    """Peers are not timed, so they may use every core. joblib cannot track memory maps beside our own loky."""
    task, folds, predicted = score_task(runs), application_folds(runs), np.empty(len(runs.y))
    each = Parallel(-1, max_nbytes=None)(delayed(peer_fold)(task, fold, make) for fold in folds)
    for fold, values in zip(folds, each, strict=True):
        predicted[fold.test] = values
    return Measured(HeldOut.of_all(task, predicted))


def summary(results, peers):
    def ratios(other, measure="pct"):
        return np.array([getattr(one["blend"], measure) / getattr(one[other], measure) for one in results])

    losses = int((ratios("constant") > 1.05).sum())
    heading(f"Over {len(results)} tasks", "Measured", "Target")
    row("Error over the constant's, geometric mean", f"{gmean(ratios('constant')):.3f}", "")
    row("The same for the log error", f"{gmean(ratios('constant', 'log')):.3f}", "")
    row("Tasks above 1.05 of the constant", losses, against("at most 1", losses <= 1))
    for peer in peers:
        row(f"Error over that of {PEERS[peer][0]}, geometric mean", f"{gmean(ratios(peer)):.3f}", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--peers", default=",".join(PEERS))
    given, data = parser.parse_args(), data_folder()
    peers = [] if given.peers == "none" else given.peers.split(",")
    if unknown := set(peers) - set(PEERS):
        parser.error(f"no peer is called {', '.join(unknown)}: choose from {', '.join(PEERS)}")
    listed = json.loads((data / "sweeps" / "scores_release_1.json").read_text())
    scored = [(task["table"], task["target"]) for task in listed]
    tasks = [
        task for task in dict.fromkeys(scored + TIMED) if any(text in " ".join(task) for text in given.texts or [""])
    ]

    print("Held-out error, with the mean absolute log error in brackets.\n")
    heading("Table", "Target", "Constant", *(PEERS[peer][0] for peer in peers), "Blend", "CPU time")
    results = {}
    for table, target in tasks:
        runs = runs_at(data / table, READING.get(table, ReadOptions()), target=target, twins="apart")
        one = {"constant": Measured(baselines(runs).median)} | {peer: by_peer(runs, PEERS[peer][1]) for peer in peers}
        one["blend"] = by_blend(runs)
        row(table.split("/")[1], target, *one.values(), f"{one['blend'].seconds:.1f} s")
        results[table, target] = one
    if counted := [results[task] for task in scored if task in results]:
        print()
        summary(counted, peers)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
