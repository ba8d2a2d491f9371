"""Plan the next runs."""

from typing import Unpack

from perfkit.api.options import DataOptions, runs_of
from perfkit.intake.files.sources import Data
from perfkit.planning.run_plan import RunPlan, plan_runs
from perfkit.settings import Settings


def plan(data: Data, settings: Settings = Settings(), *, core_hours: float, **options: Unpack[DataOptions]) -> RunPlan:
    """Choose the runs to make with a budget: flagged runs, missing passes, unmeasured configurations and repeats.

    Args:
        data: The runs so far, with wall times and core counts: a data frame, a path or a list of paths.
        settings: What the app exports. Only those for reading the data apply.
        core_hours: The budget, up to 1,000,000,000.
        **options: Single settings to change, such as `roles` or `target`.

    Returns:
        The plan, most useful first: `runs`, `frame`, `core_hours`, `summary`, `notes`, `chart()` and `to_dict()`.
        `script("./bin/{app} {size}").text` is a Slurm array script.

    Raises:
        PerfkitError: The input cannot be used, or the budget buys no run. It names the cause and the remedy.

    Example:
        >>> result = perfkit.plan("runs.csv", core_hours=50)
        >>> result.core_hours <= 50
        True
    """
    return plan_runs(runs_of(data, settings.with_options(**options)), core_hours)
