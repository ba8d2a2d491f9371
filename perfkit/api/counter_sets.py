"""Choose the counters for one pass."""

from collections.abc import Sequence
from typing import Unpack

from perfkit.api.options import DataOptions, runs_of, table_of
from perfkit.compute import Runner
from perfkit.forecasting import read_curves
from perfkit.forecasting.report import Setting
from perfkit.intake.files.sources import Data
from perfkit.planning.counter_choice import check_slots, choose_counters
from perfkit.planning.counter_question import forecast_question, origin_of, target_question
from perfkit.planning.counter_set import CounterSet
from perfkit.settings import Settings


def counters(
    data: Data,
    settings: Settings = Settings(),
    *,
    slots: int,
    require: str | Sequence[str] = (),
    forbid: str | Sequence[str] = (),
    forecast: bool = False,
    origin: Setting | None = None,
    jobs: int = 1,
    **options: Unpack[DataOptions],
) -> CounterSet:
    """Choose the events to count in one pass, and score the choice on applications that had no part in it.

    Args:
        data: Runs with every counter that you might want: a data frame, a path or a list of paths.
        settings: What the app exports. Only those for reading the data apply.
        slots: How many events the processor counts at once, with cycles and instructions.
        require: Events that the set must have.
        forbid: Events that it must not have.
        forecast: Choose for the forecast, and not for the target.
        origin: Choose for the forecast from this configuration, such as `{"freq_mhz": 2000}`.
        jobs: The number of processes to work in.
        **options: Single settings to change, such as `target` or `roles`.

    Returns:
        The set as `events`, its `error_pct` beside `all_error_pct`, `random_error_pct` and `no_counters_error_pct`,
        and `curve()`, `chosen()`, `lines()`, `keep_only(settings)`, `notes`, `chart()` and `to_dict()`.

    Raises:
        PerfkitError: The input cannot be used. It names the cause and the remedy.

    Example:
        >>> perfkit.counters("runs.csv", slots=3, require="PAPI_BR_MSP").events
        ['PAPI_TOT_CYC', 'PAPI_TOT_INS', 'PAPI_BR_MSP']
    """
    check_slots(slots)
    settings = settings.with_options(**options)
    if forecast or origin:
        table = table_of(data, settings)
        curves = read_curves(table, settings)
        question = forecast_question(curves, origin_of(curves, origin))
    else:
        question = target_question(runs_of(data, settings))
    required, forbidden = ([names] if isinstance(names, str) else names for names in (require, forbid))
    with Runner(jobs) as runner:
        return choose_counters(runner, question, slots, required, forbidden)
