"""The Forecast page's controls: the goal of a pick, and a configuration to ask for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import streamlit as st

from perfkit.decisions.forecasting import CaseForecast, Grid
from perfkit.decisions.forecasting.grid import Configuration
from perfkit.runs.costs import OBJECTIVES
from perfkit.web.shell import address
from perfkit.web.widgets import choices, text

# What a pick is to have least of, and how much slower it may be.


OBJECTIVE, LIMIT = "forecast-minimise", "forecast-limit"  # in the address
NO_LIMIT = "none"
LIMITS = ("0", "2", "5", "10", "15", "20", "30", "50", "100", NO_LIMIT)
USUAL_OBJECTIVE, USUAL_LIMIT = "energy", "10"


@dataclass(frozen=True)
class Goal:
    objective: str | None = None  # None where the table has nothing to pick by
    max_slowdown: float | None = None


def controls(objectives: Sequence[str], usual_limit: str = USUAL_LIMIT) -> Goal:
    if not objectives:
        return Goal()
    objective = choices.select(
        OBJECTIVE,
        "Pick the configuration with",
        list(objectives),
        USUAL_OBJECTIVE if USUAL_OBJECTIVE in objectives else None,
        format_func=lambda name: f"least {OBJECTIVES[name].label}",
        width=210,
    )
    if objective == "time" or "time" not in objectives:
        return Goal(objective)
    limit = choices.select(
        LIMIT,
        "Slower than the given run by",
        LIMITS,
        usual_limit,
        format_func=lambda limit: "any amount" if limit == NO_LIMIT else f"at most {limit}%",
        width=210,
    )
    return Goal(objective, None if limit == NO_LIMIT else float(limit))


# A configuration that the user asks for, between or beyond the measured levels.


PREFIX = "forecast-at-"  # in the address, before a column's name


def _numeric(grid: Grid) -> list[str]:
    return [name for name, is_numeric in zip(grid.columns, grid.numeric, strict=True) if is_numeric]


def _level(column: str) -> float | None:
    try:
        value = float(address.get(PREFIX + column) or "")
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def asked(case: CaseForecast) -> Configuration | None:
    """A setting that is left empty stays as in the given run."""
    levels = {name: value for name in _numeric(case.grid) if (value := _level(name)) is not None}
    return case.grid.parse({**case.grid.settings(case.origin), **levels}) if levels else None


def with_asked(case: CaseForecast) -> CaseForecast:
    configuration = asked(case)
    if configuration is None or configuration in case.asked:
        return case
    return replace(case, asked=(*case.asked, configuration))


def inputs(grid: Grid, given: Mapping[str, object]) -> None:
    for name in _numeric(grid):
        kept = choices.showing(f"forecast_at_{name}", _level(name), partial(choices.remember, PREFIX + name))
        label = f"Ask for {text.code(name)}"
        st.number_input(label, value=None, step=1.0, format="%g", placeholder=f"{given[name]:g}", width=170, **kept)
