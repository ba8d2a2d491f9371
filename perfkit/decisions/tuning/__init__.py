"""Pick the fastest configuration for a problem never seen: table -> sweep -> held-out picks -> result."""

from perfkit.decisions.tuning.evaluate import pick_new, tune
from perfkit.decisions.tuning.reading import sweep_of_runs, sweep_of_table
from perfkit.decisions.tuning.result import Tuned
from perfkit.decisions.tuning.selectors import SELECTORS, Selector
from perfkit.decisions.tuning.sweep import Sweep
from perfkit.decisions.tuning.sweep_columns import SweepColumns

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
