"""From one run of an application to its time, power and energy at the other configurations. See docs/forecasting.md."""

from perfkit.forecasting.baselines import BASELINES
from perfkit.forecasting.case import CaseForecast
from perfkit.forecasting.curves import Curves
from perfkit.forecasting.forecaster import Forecaster
from perfkit.forecasting.grid import Grid
from perfkit.forecasting.more_runs import first_runs
from perfkit.forecasting.new_forecasts import NewForecasts
from perfkit.forecasting.picks import Pick, Picks
from perfkit.forecasting.quantities import LABELS, UNITS
from perfkit.forecasting.reading import read_curves
from perfkit.forecasting.report import ForecastReport
from perfkit.forecasting.scoring import ForecastScore, score_forecasts
from perfkit.forecasting.stored import is_forecaster
from perfkit.forecasting.verdict import QuantityScore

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
