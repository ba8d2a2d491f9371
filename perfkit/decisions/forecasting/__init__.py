"""From one run of an application to its time, power and energy at the other configurations. See docs/forecasting.md."""

from perfkit.decisions.forecasting.case import CaseForecast
from perfkit.decisions.forecasting.curves import LABELS, UNITS, Curves
from perfkit.decisions.forecasting.forecaster import Forecaster, is_forecaster
from perfkit.decisions.forecasting.grid import Grid
from perfkit.decisions.forecasting.new_forecasts import NewForecasts
from perfkit.decisions.forecasting.picks import Pick, Picks
from perfkit.decisions.forecasting.reading import read_curves
from perfkit.decisions.forecasting.report import ForecastReport
from perfkit.decisions.forecasting.scoring import ForecastScore, QuantityScore, first_runs, score_forecasts
from perfkit.decisions.forecasting.task import BASELINES

__all__ = [
    "BASELINES",
    "LABELS",
    "UNITS",
    "CaseForecast",
    "Curves",
    "ForecastReport",
    "ForecastScore",
    "Forecaster",
    "Grid",
    "NewForecasts",
    "Pick",
    "Picks",
    "QuantityScore",
    "first_runs",
    "is_forecaster",
    "read_curves",
    "score_forecasts",
]
