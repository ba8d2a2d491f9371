"""What one application is like, beside the others. All of it describes measured runs: nothing is fitted."""

from perfkit.decisions.applications.measured import MeasuredRuns, known_runs, new_runs
from perfkit.decisions.applications.portrait import Portrait, portrait_of

__all__ = ["MeasuredRuns", "Portrait", "known_runs", "new_runs", "portrait_of"]
