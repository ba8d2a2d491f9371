"""Pick the fastest configuration for a problem never seen: table -> sweep -> held-out picks -> result."""

from perfkit.tuning.evaluate import pick_new, tune
from perfkit.tuning.from_runs import sweep_of_runs
from perfkit.tuning.from_table import sweep_of_table
from perfkit.tuning.result import Tuned
from perfkit.tuning.selectors import SELECTORS, Selector
from perfkit.tuning.sweep import Sweep
from perfkit.tuning.sweep_columns import SweepColumns

__all__ = [
    "SELECTORS",
    "Selector",
    "Sweep",
    "SweepColumns",
    "Tuned",
    "pick_new",
    "sweep_of_runs",
    "sweep_of_table",
    "tune",
]
