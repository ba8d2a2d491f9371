"""A configuration that the user asks for, between or beyond the measured levels."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import streamlit as st

from perfkit.forecasting import CaseForecast, Grid
from perfkit.forecasting.grid import Configuration
from perfkit.ui.shell import address
from perfkit.ui.widgets import choices, text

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
