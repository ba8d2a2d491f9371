"""The newest recipe's held-out error and CPU time on measured data, beside recipe 1, a constant and three peers.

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
from perfkit.engine.cross_validation import evaluate
from perfkit.engine.score import baselines, effective_members, judge_runs, samples_of
from perfkit.engine.task import HeldOutPredictions, application_folds, mean_by
from perfkit.models.fit import even_sample
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.settings import recommended
from perfkit.recipes import FIRST, NEWEST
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
    found: HeldOutPredictions
    seconds: float = 0.0

    @property
    def pct(self):
        return self.found.error_pct

    @property
    def log(self):
        """The mean absolute error of the natural logarithm. Unlike the percentage, it does not favour low guesses."""
        samples = self.found.samples
        return float(np.log(10) * mean_by(samples.apps, np.abs(self.found.predicted - samples.y)).mean())

    def __str__(self):
        return f"{self.pct:.1f}% ({self.log:.3f})"


def by_recipe(runs, recipe):
    members = effective_members(runs, recommended(recipe.number))
    return Measured(*timed(lambda: evaluate(fresh_runner(), samples_of(runs), members, application_folds(runs))))


def peer_fold(samples, fold, make):
    rows = fold.train[even_sample(samples.groups[fold.train], PEER_ROWS)]
    features = Preprocessor.fit(samples.x[rows], Steps(log1p=True, rescale=True, indicators=True, clip=False))
    model = make().fit(features.transform(samples.x[rows]), samples.y[rows])
    return model.predict(features.transform(samples.x[fold.test]))


def by_peer(runs, make):
    """Peers are not timed, so they may use every core. joblib cannot track memory maps beside our own loky."""
    samples, folds, predicted = samples_of(runs), application_folds(runs), np.empty(len(runs.y))
    each = Parallel(-1, max_nbytes=None)(delayed(peer_fold)(samples, fold, make) for fold in folds)
    for fold, values in zip(folds, each, strict=True):
        predicted[fold.test] = values
    return Measured(HeldOutPredictions.of_all(samples, predicted))


def summary(results, peers):
    def ratios(other, measure="pct"):
        return np.array([getattr(one["new"], measure) / getattr(one[other], measure) for one in results])

    mean, worst, losses = gmean(ratios("old")), ratios("old").max(), int((ratios("constant") > 1.05).sum())
    heading(f"Over {len(results)} tasks", "Measured", "Target")
    targets = f"{against('at most 0.93', mean <= 0.93)}; {against('aim 0.85', mean <= 0.85)}"
    row("Error over recipe 1's, geometric mean", f"{mean:.3f}", targets)
    row("The same for the log error", f"{gmean(ratios('old', 'log')):.3f}", "")
    row("Largest error over recipe 1's", f"{worst:.3f}", against("at most 1.15", worst <= 1.15))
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
    new = f"Recipe {NEWEST.number}"
    heading("Table", "Target", "Constant", *(PEERS[peer][0] for peer in peers), "Recipe 1", new, "Ratio", "Verdict")
    results = {}
    for table, target in tasks:
        runs = runs_at(data / table, READING.get(table, ReadOptions()), target=target)
        one = {"constant": Measured(baselines(runs).median)} | {peer: by_peer(runs, PEERS[peer][1]) for peer in peers}
        one |= {"old": by_recipe(runs, FIRST), "new": by_recipe(runs, NEWEST)}
        verdict = judge_runs(runs, one["new"].found).title.lower()
        row(table.split("/")[1], target, *one.values(), f"{one['new'].pct / one['old'].pct:.2f}", verdict)
        results[table, target] = one
    if counted := [results[task] for task in scored if task in results]:
        print()
        summary(counted, peers)
    print()
    heading("CPU time", "Recipe 1", new, "Ratio", "Target")
    for task, one in results.items():
        old, now = one["old"].seconds, one["new"].seconds
        target = against("at most 0.5", now <= old / 2) if task in TIMED else ""
        row(" ".join(task), f"{old:.1f} s", f"{now:.1f} s", f"{now / old:.2f}", target)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
