"""The later steps' work, done while the presenter talks. Like any job, it must not touch Streamlit."""

from contextlib import suppress

from perfkit.analysis.demo import STEPS, earlier_scores
from perfkit.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.forecasting import read_curves, score_forecasts
from perfkit.runs import Runs


def work_ahead(runner: Runner, runs: Runs) -> None:
    earlier_scores(runner, runs, STEPS[-1].name)
    with suppress(PerfkitError):  # the forecast's own step says why there is none
        score_forecasts(runner, read_curves(runs.table, runs.settings))
