"""One application's measured time, power and energy across its settings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.runs.measured import MeasuredRuns
from perfkit.tables.columns.plain import configuration_in_words, opening
from perfkit.wording import percent

MOST_LINES = 6


@dataclass(frozen=True, eq=False)
class Slice:
    """Medians of repeats, along some settings. `settings` and `outcomes` have the same rows."""

    settings: pd.DataFrame
    outcomes: pd.DataFrame
    held: dict[str, object]  # the other settings that the application was run with, and the level of each here


def varied(runs: MeasuredRuns, app: str) -> list[str]:
    """The settings that the application was run at several levels of, the clock and the cores first."""
    own = runs.settings[runs.apps == app]
    names = dict.fromkeys([runs.clock_column, runs.cores_column, *own.columns])
    return [name for name in names if name and own[name].nunique() > 1]


def along(runs: MeasuredRuns, app: str, free: Sequence[str]) -> Slice:
    """Every other setting is held where most of the free ones' levels were measured: the highest, among equals."""
    own = runs.settings[runs.apps == app].dropna(subset=list(free))
    others = [name for name in varied(runs, app) if name not in free]
    held: dict[str, object] = {}
    if others and len(own):
        distinct = own.drop_duplicates([*free, *others]).sort_values(others, ascending=False)
        fullest = distinct.groupby(others, dropna=False, sort=False)[others[0]].transform("size").idxmax()
        group = own.groupby(others, dropna=False).ngroup()
        held = {name: own.loc[fullest, name] for name in others if pd.notna(own.loc[fullest, name])}
        own = own[group == group[fullest]]
    medians = runs.outcomes.loc[own.index].groupby([own[name] for name in free]).median()
    return Slice(medians.index.to_frame(index=False), medians.reset_index(drop=True), held)


def with_few_lines(curves: Slice, setting: str) -> Slice:
    """Evenly spaced levels of the setting that tells the lines apart, from its first to its last."""
    levels = np.sort(curves.settings[setting].unique())
    places = np.linspace(0, len(levels) - 1, min(MOST_LINES, len(levels))).round().astype(int)
    kept = curves.settings[setting].isin(levels[places])
    return Slice(curves.settings[kept], curves.outcomes[kept], curves.held)


def best_sentence(runs: MeasuredRuns, app: str) -> str | None:
    """Only the clock and the cores are compared: another setting, such as a size, may change the work itself."""
    free = [name for name in varied(runs, app) if name in (runs.clock_column, runs.cores_column)]
    if not free or "runtime" not in runs.outcomes:
        return None
    curves = along(runs, app, free)
    time = curves.outcomes["runtime"].to_numpy(float)
    if np.isfinite(time).sum() < 2:
        return None

    def at(row: int) -> str:
        return configuration_in_words({name: curves.settings[name].iloc[row] for name in free})

    held = opening(curves.held)
    fastest, slowest = int(np.nanargmin(time)), int(np.nanargmax(time))
    start = f"{held}{app} ran fastest at {at(fastest)}"
    energy = curves.outcomes.reindex(columns=["energy"])["energy"].where(np.isfinite(time)).to_numpy(float)
    if np.isfinite(energy).sum() < 2 or np.isnan(energy[fastest]):
        return f"{start}: {time[slowest] / time[fastest]:.2f} times as fast as at {at(slowest)}."
    leanest = int(np.nanargmin(energy))
    if leanest == fastest:
        return f"{start}, and used least energy there too."
    saved, slower = 100 * (1 - energy[leanest] / energy[fastest]), 100 * (time[leanest] / time[fastest] - 1)
    return f"{start}. At {at(leanest)} it used {percent(saved)} less energy, and took {percent(slower)} longer."
