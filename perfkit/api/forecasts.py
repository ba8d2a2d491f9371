"""Forecast runs that were never made."""

from collections.abc import Sequence
from typing import Unpack

from perfkit.api.options import DataOptions, table_of
from perfkit.compute import Runner
from perfkit.forecasting import ForecastReport
from perfkit.forecasting.report import Setting, forecast_table
from perfkit.intake.files.sources import Data, sources_of
from perfkit.loading import warn_of_lost_rows
from perfkit.predict.new_runs import read_as_before
from perfkit.runs.costs import ObjectiveName
from perfkit.settings import Settings


def forecast(
    data: Data,
    settings: Settings = Settings(),
    *,
    origin: Setting | None = None,
    new: Data | None = None,
    at: Sequence[Setting] = (),
    minimise: ObjectiveName | None = None,
    max_slowdown: float | None = None,
    jobs: int = 1,
    **options: Unpack[DataOptions],
) -> ForecastReport:
    """From one run of an application, forecast its time, power and energy at the other configurations.

    Args:
        data: Runs of several applications at several configurations: a data frame, a path or a list of paths.
        settings: What the app exports. Only those for reading the data apply.
        origin: The configuration of the one given run, such as `{"freq_mhz": 2000}`. By default, the best-measured.
        new: Measured runs of new applications to forecast.
        at: Configurations between the measured levels to forecast them at too.
        minimise: What to pick a configuration by.
        max_slowdown: In per cent, how much slower than the given run a pick may be.
        jobs: The number of processes to work in.
        **options: Single settings to change, such as `roles` or `families`.

    Returns:
        The score with each application held out: `quantities`, `pick`, `further_runs()`, `notes`, `chart()` and
        `to_dict()`. The new applications' forecasts are in `new.frame`, and `save(path)` keeps the forecaster.

    Raises:
        PerfkitError: The input cannot be used. It names the cause and the remedy.

    Example:
        >>> result = perfkit.forecast("runs.csv", minimise="core-hours", max_slowdown=10)
        >>> list(result.quantities)
        ['runtime']
    """
    settings = settings.with_options(**options)
    table = table_of(data, settings)
    new_table = None
    if new is not None:
        new_table = read_as_before(settings.read, sources_of(new))
        warn_of_lost_rows(new_table, None, stacklevel=2)
    with Runner(jobs) as runner:
        return forecast_table(
            runner, table, settings, origin=origin, minimise=minimise, max_slowdown=max_slowdown, new=new_table, at=at
        )
