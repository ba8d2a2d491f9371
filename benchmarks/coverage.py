"""Do the intervals hold what they say on an application that they never saw? `python -m benchmarks.coverage`

Each application is taken out of the table. The whole of `perfkit fit` then runs on the rest, with a leave-one-out of
its own for the intervals, and the model predicts the application as `perfkit predict` would.
Name tables after the command to measure only those.
"""

import sys
from dataclasses import replace

import pandas as pd

from benchmarks.common import data_folder
from perfkit.decisions.predict.model import fit_runs
from perfkit.engine.compute import Runner
from perfkit.runs import DataSettings, build_runs
from perfkit.settings import Settings
from perfkit.tables.csv import csv_bytes
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.tables.table import Source, Table

TABLES, TARGETS = ("parsec_a15.csv", "cbench_a15.csv"), ("eta", "cpi", "power_w")
COVERAGE, TARGET = 80, (70, 92)


def nested(frame: pd.DataFrame, settings: Settings, runner: Runner) -> pd.DataFrame:
    """Every run's prediction and interval, from a model that was never shown a row of its application."""
    parts = []
    for app in frame["app"].unique():
        held = frame["app"] == app
        model = fit_runs(build_runs(_table(frame[~held]), settings.data), settings, runner)
        parts.append(model.predict(_table(frame[held]), COVERAGE).frame)
    return pd.concat(parts)


def _table(frame: pd.DataFrame) -> Table:
    return read([Source("runs.csv", csv_bytes(frame))])


def _inside_pct(frame: pd.DataFrame) -> float:
    return float(100 * frame["measured"].between(frame["low"], frame["high"]).mean())


def main() -> None:
    folder = data_folder() / "tables"
    runner, results = Runner(2), []
    print(f"| Table | Target | Applications | Runs | Inside the {COVERAGE}% interval | Median upper end |")
    print("|---|---|---:|---:|---:|---:|")
    for name in sys.argv[1:] or TABLES:
        frame = read(read_paths([folder / name])).frame
        for target in TARGETS:
            result = nested(frame, replace(Settings(), data=DataSettings(target=target)), runner)
            results.append(result)
            above = 100 * ((result["high"] / result["predicted"]).median() - 1)
            cells = [
                name,
                target,
                result["app"].nunique(),
                len(result),
                f"{_inside_pct(result):.1f}%",
                f"+{above:.1f}%",
            ]
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    runner.close()
    overall = _inside_pct(pd.concat(results))
    outcome = "met" if TARGET[0] <= overall <= TARGET[1] else "missed"
    print(f"\nOverall: {overall:.1f}% of held-out runs. Target: {TARGET[0]} to {TARGET[1]}%, {outcome}.")


if __name__ == "__main__":
    main()
