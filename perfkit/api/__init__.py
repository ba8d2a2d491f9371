"""The public functions. Each takes runs, and the same choices as the command line."""

from perfkit.api.counter_sets import counters
from perfkit.api.exporting import export
from perfkit.api.forecasts import forecast
from perfkit.api.judging import judge
from perfkit.api.reports import report
from perfkit.api.run_plans import plan
from perfkit.api.scoring import compare, diagnose, fit, score
from perfkit.api.sweeps import tune
from perfkit.estimator import PerfkitRegressor
from perfkit.forecasting import Forecaster
from perfkit.predict import Model
from perfkit.settings import Settings

__all__ = [
    "Forecaster",
    "Model",
    "PerfkitRegressor",
    "Settings",
    "compare",
    "counters",
    "diagnose",
    "export",
    "fit",
    "forecast",
    "judge",
    "plan",
    "report",
    "score",
    "tune",
]
