"""The questions about the table's own applications: another machine, levels beyond those measured, and gaps."""

from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from perfkit.decisions.forecasting import LABELS, Curves
from perfkit.decisions.forecasting.asked import AskedForecasts, forecast_asked
from perfkit.decisions.forecasting.gaps import Filled, fill_gaps
from perfkit.decisions.forecasting.grid import level_text
from perfkit.decisions.forecasting.target import ABOUT_THE_SCORE, forecast_target
from perfkit.engine.compute import Runner
from perfkit.errors import PerfkitError
from perfkit.tables.columns.plain import in_words, level_in_words
from perfkit.views.charts import forecast as charts
from perfkit.views.charts.basic import bars
from perfkit.web.pages.forecast import one_case, scoring
from perfkit.web.shell import sidebar
from perfkit.web.widgets import choices, jobs, parts, sections, text

# In the address. The first is followed by a column's name.
TO, SETTING, LEVEL, CASE = "forecast-to-", "forecast-further", "forecast-level-", "forecast-curve"
ANY = "any"


def _key(curves: Curves) -> tuple[object, ...]:
    return curves.key, curves.name, curves.simulated


def asked_machine(curves: Curves, select: choices.Select = choices.select) -> dict[str, str]:
    """The machine to forecast for, and any other levels there. At first, the one with fewest applications."""
    grid, machine = curves.grid, curves.machine or ""
    axis = grid.columns.index(machine)
    levels = grid.levels(axis)
    usual = min(levels[::-1], key=lambda one: curves.has_run[:, grid.matching({axis: one})].any(axis=1).sum())
    to = {machine: select(TO + machine, "Forecast for", levels, usual)}
    for other, name in enumerate(grid.columns):
        there = {grid.configurations[one][other] for one in np.flatnonzero(grid.matching(grid.parse_some(to)))}
        if other != axis and len(there) > 1:
            level = select(TO + name, f"with {text.setting(name)}", [ANY, *map(level_text, sorted(there))])
            to |= {} if level == ANY else {name: level}
    return to


def another_machine(curves: Curves) -> None:
    """Draw the speed-up table for the machine that the sidebar names."""
    with sidebar.page_controls():
        to = asked_machine(curves)
    result = jobs.result_of((_key(curves), repr(to)), forecast_target, curves, to, doing="Forecasting that machine")
    if result is None:
        return
    sections.show(result)
    parts.download_table("Download the forecast", result.filled.frame, "forecast")
    if result.score:
        text.name("How good is it?")
        text.small(ABOUT_THE_SCORE)
        scoring.errors(result.score)


def asked_level(curves: Curves, select: choices.Select = choices.select) -> tuple[str, float]:
    """The setting to carry further, and how far. At first, to twice the most cores."""
    grid = curves.grid
    settings = [name for name, is_number in zip(grid.columns, grid.numeric, strict=True) if is_number]
    first = max(settings, key=curves.counts_workers)
    setting = select(SETTING, "Go beyond the measured", settings, first, format_func=in_words)
    highest = float(grid.levels(grid.columns.index(setting))[-1])
    usual = highest * (2 if curves.counts_workers(setting) else 1.2)
    return setting, one_case.typed_level(LEVEL + setting) or usual


def further(curves: Curves) -> None:
    """Draw each application at the level of a setting that the sidebar names."""
    with sidebar.page_controls():
        setting, level = asked_level(curves)
        kept = choices.showing(f"forecast_level_{setting}", level, partial(choices.remember, LEVEL + setting))
        st.number_input(f"to {text.setting(setting)}", step=1.0, format="%g", **kept)
    try:
        key = (_key(curves), setting, level)
        result = jobs.result_of(key, forecast_asked, curves, [{setting: level}], doing="Testing the scaling laws")
    except PerfkitError as problem:
        text.callout(f"At {level_in_words(setting, level)}", problem.cause, problem.remedy, tone="warn")
        return
    if result:
        _asked(result)


def _asked(result: AskedForecasts) -> None:
    answer, values, *_ = result.sections()
    sections.headline(answer)
    if len(result.laws):
        laws = result.laws.groupby("app", sort=False).last()
        name = choices.select(CASE, "Application", list(laws.index), width=320)
        label, law, paying = laws.loc[name].tolist()
        text.body(f"At {result.words_of_label[label]}: {law} {paying}")
        quantities = [one for one in ("runtime", "energy", "power") if one in result.curves.logs][:2]
        for column, quantity in zip(st.columns(len(quantities), gap="medium"), quantities, strict=True):
            rows, setting = result.curve(name, quantity)
            if rows["predicted"].notna().any():
                with column:
                    parts.chart(charts.extended_curve(rows, setting, quantity))
    sections.draw(replace(values, charts=()))
    parts.download_table("Download the forecast", result.frame, "forecast")


def _fill(runner: Runner, curves: Curves) -> Filled:
    return fill_gaps(runner, curves, curves, np.ones(len(curves.grid), bool))


def gaps(curves: Curves) -> None:
    filled = jobs.result_of(_key(curves), _fill, curves, doing="Filling the gaps")
    if filled is None:
        return
    text.lead(filled.summary, "simulated" if curves.simulated else None)
    rows = filled.frame.dropna(subset="predicted").drop(columns=["measured", "pick"])
    if rows.empty:
        return
    most = rows[rows["quantity"] == rows["quantity"].iloc[0]]["app"].value_counts().head(charts.MOST_ROWS)
    parts.chart(bars(list(most.index), most.to_numpy(), "gaps filled"))
    parts.table(rows.assign(quantity=rows["quantity"].map(LABELS)).replace("", None).dropna(axis=1, how="all"))
    parts.download_table("Download the measured and forecast values", filled.frame, "forecast")
