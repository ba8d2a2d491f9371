"""The CPU time of scores, diagnoses and forecasts on one core: `python -m benchmarks.speed --help`."""

import subprocess
import sys
import tempfile
import tracemalloc

import click
import numpy as np
from scipy.stats import gmean
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from threadpoolctl import threadpool_limits

from benchmarks.calibration import sweep
from benchmarks.common import against, data_folder, heading, row, timed
from perfkit.decisions.forecasting import read_curves, score_forecasts
from perfkit.engine.score import score_runs
from perfkit.loading import load_table
from perfkit.models.settings import RECOMMENDED
from perfkit.runs.examples import simulate
from perfkit.settings import Settings
from perfkit.tables.table import ReadOptions
from tests.made_up import fresh_runner, runs_at, runs_of

TABLES = (
    "tables/parsec_a15.csv",
    "tables/cbench_a15.csv",
    "sweeps/titanx_power.csv",
    "sweeps/lulesh_icelake.csv",
    "sweeps/spechpc_tiny.csv",
)
# One call of the public API in a process of its own, so that any release can be timed and nothing is cached.
ONE_CALL = """
import sys, time
import scipy.optimize, sklearn.ensemble, sklearn.svm, threadpoolctl
import perfkit
call, options = getattr(perfkit, sys.argv[1]), {"target": "power_w"} if sys.argv[1] == "diagnose" else {}
with threadpoolctl.threadpool_limits(1):
    began = time.process_time()
    call(sys.argv[2], jobs=1, **options).to_dict()
print(time.process_time() - began)
"""
MOST_OF_EARLIER = {"forecast": 0.25, "diagnose": 0.5}


def loop_seconds(model, runs):
    x = np.nan_to_num(runs.x)
    return timed(lambda: cross_val_predict(model, x, runs.y, groups=runs.app_codes, cv=LeaveOneGroupOut()))[1]


def scores():
    from lightgbm import LGBMRegressor

    # A library's first call in a process costs more, so each side makes it on a table that is not timed.
    first = runs_of(simulate(5))
    assert score_runs(fresh_runner(), first, RECOMMENDED).verdict
    for model in ExtraTreesRegressor(100), LGBMRegressor(n_jobs=1, verbose=-1):
        loop_seconds(model, first)

    heading("Score of power", "Seconds", "Of the extra trees' loop", "LightGBM's loop, of the same")
    ratios = []
    for table in TABLES:
        runs = runs_at(data_folder() / table, ReadOptions(), target="power_w")
        ours = timed(lambda runs=runs: score_runs(fresh_runner(), runs, RECOMMENDED).verdict)[1]
        trees = loop_seconds(ExtraTreesRegressor(100), runs)
        boosted = loop_seconds(LGBMRegressor(n_jobs=1, verbose=-1), runs)
        ratios.append(ours / trees)
        row(table, f"{ours:.2f}", f"{ours / trees:.2f}", f"{boosted / trees:.2f}")
    print(f"\nGeometric mean {gmean(ratios):.3f}.", against("At most 0.25", gmean(ratios) <= 0.25))
    print(f"Worst {max(ratios):.2f}.", against("At most 0.5", max(ratios) <= 0.5), "\n")


def call_seconds(python, call, table):
    with tempfile.TemporaryDirectory() as outside_any_checkout:
        command = [python, "-W", "ignore", "-c", ONE_CALL, call, data_folder().resolve() / table]
        return float(subprocess.check_output(command, cwd=outside_any_checkout))


def calls(call, earlier):
    heading(f"`{call}`", "Seconds", "Earlier release", "Ratio")
    ratios = []
    for table in TABLES:
        now, then = call_seconds(sys.executable, call, table), np.nan
        if earlier:
            then = call_seconds(earlier, call, table)
        ratios.append(now / then)
        row(table, f"{now:.1f}", f"{then:.1f}", f"{now / then:.2f}")
    if earlier:
        mean, most = gmean(ratios), MOST_OF_EARLIER[call]
        print(f"\nGeometric mean {mean:.3f}.", against(f"At most {most}", mean <= most), "\n")


def whole_forecast(curves):
    score = score_forecasts(fresh_runner(), curves)
    return score.quantities["runtime"].error_pct, score.picks("time", 10), score.further_runs()


def growth():
    heading("Simulated applications", "Error", "Seconds", "Peak allocated MB")
    found = []
    for apps in 100, 1000:
        curves = read_curves(load_table(sweep(apps, True, 0), Settings()))
        (error, *_), seconds = timed(lambda curves=curves: whole_forecast(curves))
        tracemalloc.start()
        whole_forecast(curves)
        found.append((seconds, tracemalloc.get_traced_memory()[1] / 1e6))
        tracemalloc.stop()
        row(apps, f"{error:.1f}%", *(f"{value:.1f}" for value in found[-1]))
    time, memory = np.divide(found[1], found[0])
    print(f"\n{time:.1f}x the time, {memory:.1f}x the memory.", against("At most 12x", max(time, memory) <= 12))


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(["score", *MOST_OF_EARLIER, "growth"]))
@click.option("--earlier", help="The Python of an environment with release 2, to time beside this one.")
def main(parts, earlier):
    for part in parts or ["score", *MOST_OF_EARLIER, "growth"]:
        if part == "score":
            scores()
        elif part == "growth":
            growth()
        else:
            calls(part, earlier)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
