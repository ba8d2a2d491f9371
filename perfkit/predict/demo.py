"""Simulated new runs, to try a model of the example on."""

from perfkit.example import Profile, simulate
from perfkit.formats.csv import csv_bytes
from perfkit.intake import Source

NEW_APPLICATIONS = (
    Profile("weather", 0.60, 0.41, 1.1e-2, 8e-4, 0.07, 0.009),
    Profile("plasma", 1.50, 0.35, 3.0e-3, 2e-4, 0.05, 0.008, ("PAPI_TLB_DM",)),
)


def simulated_new_runs() -> Source:
    """Two applications that the example lacks, with their runtimes, so that the predictions can be checked."""
    return Source("simulated-new-runs.csv", csv_bytes(simulate(NEW_APPLICATIONS, seed=1)))
