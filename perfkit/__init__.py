"""Answers from a table of application runs: what bounds each code, what got slower, and which clock saves energy.

The names in `__all__` are the public API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from perfkit.errors import PerfkitError
from perfkit.version import __version__ as __version__

__all__ = [
    "Forecaster",
    "Model",
    "PerfkitError",
    "PerfkitRegressor",
    "Settings",
    "applications",
    "changes",
    "compare",
    "counters",
    "diagnose",
    "export",
    "fit",
    "forecast",
    "judge",
    "plan",
    "policy",
    "report",
    "score",
    "tune",
]

if TYPE_CHECKING:
    from perfkit.api import (
        Forecaster,
        Model,
        PerfkitRegressor,
        Settings,
        applications,
        changes,
        compare,
        counters,
        diagnose,
        export,
        fit,
        forecast,
        judge,
        plan,
        policy,
        report,
        score,
        tune,
    )
else:

    def __getattr__(name):
        """perfkit.api brings in pandas and NumPy, which `perfkit --help` should not wait for."""
        if name not in __all__:
            raise AttributeError(f"module 'perfkit' has no attribute {name!r}")
        return getattr(import_module("perfkit.api"), name)

    def __dir__():
        return sorted({*globals(), *__all__})
