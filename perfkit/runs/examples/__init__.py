"""The bundled examples. Both are simulated, and a column of each says so. See `measured` for the others."""

from collections.abc import Callable
from dataclasses import dataclass

from perfkit.runs.examples.campaign import EXAMPLE, Profile, Signal, example_source, simulate, template_csv
from perfkit.runs.examples.energy import energy_source, simulate_energy
from perfkit.tables.table import Source


@dataclass(frozen=True)
class Example:
    title: str
    about: str
    source: Callable[[], Source]


# By the name that `perfkit example --name` takes.
EXAMPLES = {
    "campaign": Example("Example campaign", "A simulated campaign of 5 applications × 8 runs.", example_source),
    "energy": Example(
        "Energy example", "14 simulated applications at 4 clocks × 4 core counts, with power.", energy_source
    ),
}

__all__ = [
    "EXAMPLE",
    "EXAMPLES",
    "Profile",
    "Signal",
    "energy_source",
    "example_source",
    "simulate",
    "simulate_energy",
    "template_csv",
]
