"""Table + column roles -> target, features and groups."""

from perfkit.runs.build import Runs, build_runs
from perfkit.runs.settings import DataSettings, Role

__all__ = ["DataSettings", "Role", "Runs", "build_runs"]
