"""Forecasts on the measured tables: errors, coverage, picks and CPU time. `python -m benchmarks.forecast`"""

import json
import runpy

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.common import against, data_folder, heading, row, timed
from perfkit.decisions.forecasting import read_curves, score_forecasts
from perfkit.engine.compute import MemoryCache, Runner
from perfkit.loading import load_table
from perfkit.settings import Settings

PICKED = "sweeps/lulesh_icelake.csv"


def curves_of(data, twins="together"):
    settings = Settings().with_options(twins=twins)
    return read_curves(load_table(data, settings), settings)


def errors(expected):
    heading(
        "Table", "Quantity", "Forecast", "Reference trees", "Typical curve", "Linear projection", "Covered", "Verdict"
    )
    of_trees, of_typical, covered = [], [], []
    for name, answers in expected.items():
        curves = curves_of(data_folder() / name)
        score = score_forecasts(Runner(), curves, curves.grid.find(answers["from"]))
        # The reference holds out one name at a time, so only this score compares with it.
        apart = score_forecasts(Runner(), curves_of(data_folder() / name, "apart"), score.origin)
        for quantity in ("runtime", "power"):
            if quantity in answers:
                result, trees = score.quantities[quantity], answers[quantity]["trees"]
                typical, linear = result.baselines["typical_curve"], result.baselines["linear_projection"]
                of_trees.append(apart.quantities[quantity].error_pct / trees)
                of_typical.append(result.error_pct / typical)
                covered.append(result.coverage_pct)
                figures = [f"{error:.2f}%" for error in (result.error_pct, trees, typical, linear)]
                row(name, quantity, *figures, f"{result.coverage_pct:.0f}%", result.verdict.code)
    mean, worst, coverage = np.exp(np.log(of_trees).mean()), max(of_typical), np.mean(covered)
    print(f"\nWith twins apart, against the reference trees: {mean:.3f}. {against('At most 0.95', mean <= 0.95)}")
    print(f"Worst against the typical curve: {worst:.3f}. {against('At most 1.10', worst <= 1.1)}")
    print(f"80% intervals cover {coverage:.1f}%. {against('70 to 92%', 70 <= coverage <= 92)}\n")


def picks_and_cost(answers):
    path = data_folder() / PICKED
    curves, runner = curves_of(path), Runner(cache=MemoryCache())
    origin = curves.grid.find(answers["from"])
    score, points = timed(lambda: score_forecasts(runner, curves, origin))
    _, intervals = timed(lambda: score.quantities)
    _, further = timed(score.further_runs)
    picks, picking = timed(lambda: score.picks("energy", 10))
    print(
        picks.summary,
        against("At least 11%, too slow for 10% at most", picks.saving_pct >= 11 and picks.over_limit_pct <= 10),
    )
    print(f"\nCPU seconds: point forecasts {points:.2f}, intervals and verdicts {intervals:.2f}, ", end="")
    print(f"further runs {further:.2f}, picks {picking:.2f}.")
    script = data_folder().parent / "tools" / "forecast_reference.py"
    if not script.is_file():
        print(f"No CPU time to compare with: {script} is missing.\n")
        return
    reference, runs = runpy.run_path(str(script))["answers"], pd.read_csv(path)
    ratio = points / timed(lambda: reference(runs, answers["from"]))[1]
    print(f"Point forecasts take {ratio:.2f} of the reference's CPU time. {against('At most 1', ratio <= 1)}\n")


if __name__ == "__main__":
    with threadpool_limits(1):
        expected = json.loads((data_folder() / "sweeps" / "forecast_expected.json").read_text())
        errors(expected)
        picks_and_cost(expected[PICKED])
