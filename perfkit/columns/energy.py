"""Units of power and energy in a header."""

from perfkit.columns.tokens import tokenise
from perfkit.columns.units import ELECTRICAL_UNITS


def watts(name: str) -> float:
    """What 1 in this column is worth if it is taken as a power."""
    return _factor(name, "power")


def joules(name: str) -> float:
    """What 1 in this column is worth if it is taken as an energy."""
    return _factor(name, "energy")


def _factor(name: str, kind: str) -> float:
    units = [ELECTRICAL_UNITS[word] for word in tokenise(name).words if word in ELECTRICAL_UNITS]
    return next((unit.factor for unit in units if unit.kind == kind), 1.0)
