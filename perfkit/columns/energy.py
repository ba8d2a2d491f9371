"""Units of power and energy in a header."""

from perfkit.columns.tokens import tokenise

# Names lose their case, so mW and mJ are read as milli: no single run draws megawatts.
_WATTS = {"uw microwatts": 1e-6, "mw milliwatts": 1e-3, "kw kilowatts": 1e3}
_JOULES = {
    "nj": 1e-9,
    "uj μj microjoules": 1e-6,
    "mj millijoules": 1e-3,
    "kj kilojoules": 1e3,
    "wh": 3600.0,
    "kwh": 3.6e6,
}


def watts(name: str) -> float:
    """What 1 in this column is worth if it is taken as a power."""
    return _factor(name, _WATTS)


def joules(name: str) -> float:
    """What 1 in this column is worth if it is taken as an energy."""
    return _factor(name, _JOULES)


def _factor(name: str, units: dict[str, float]) -> float:
    said = set(tokenise(name).words)
    return next((factor for words, factor in units.items() if said.intersection(words.split())), 1.0)
