"""Add runs to a data set as a new version, and say what they changed."""

from perfkit.versions.adding import Added, add_runs, version_numbers
from perfkit.versions.comparing import VersionComparison, compare_versions

__all__ = ["Added", "VersionComparison", "add_runs", "compare_versions", "version_numbers"]
