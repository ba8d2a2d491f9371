"""The campaign at a glance: applications by configurations."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from perfkit.arrays import Ints
from perfkit.diagnostics.campaign import Cell, Coverage, coverage
from perfkit.runs import Runs
from perfkit.views.charts.theme import BLUE, MOST_MARKS, ORANGE, RED, Chart, finish, names_axis, series_colours
from perfkit.wording import count

PARTLY_RUN = len(Cell)  # only where neighbouring configurations have to share a mark
SERIES: dict[int, tuple[str, str]] = {
    Cell.MEASURED: ("measured", BLUE),
    PARTLY_RUN: ("partly run", "#93bfe2"),
    Cell.NOT_RUN: ("not run", "#8a94a040"),
    Cell.PARTLY_LEFT_OUT: ("some left out", ORANGE),
    Cell.LEFT_OUT: ("left out", RED),
}
MOST_APPS = 150
MOST_SEPARATE_CELLS = 250
MOST_RULED_COLUMNS = 64
MOST_NAMED_LEVELS = 8
MOST_LEVEL_LETTERS = 32
HEIGHT = 250  # of the cells alone
MOST_ROW_HEIGHT = 40
NAME_ROOM = 125  # pixels


def campaign_map(runs: Runs, height: int = HEIGHT) -> Chart:
    """Which cells were measured, which were not run, and where runs are left out."""
    found = coverage(runs)
    apps, columns = found.apps[:MOST_APPS], found.used.shape[1]
    height = min(height, MOST_ROW_HEIGHT * len(apps))
    marks = _marks(found)
    names, colours = zip(*(series for series in SERIES.values() if series[0] in set(marks["series"])), strict=True)
    scale = alt.Scale(domain=[0, columns], nice=False)
    if columns <= MOST_RULED_COLUMNS:
        rules = list(range(1, columns))
    else:
        rules = _level_starts(found)[1:MOST_RULED_COLUMNS]
    # The grid is drawn over the marks, which cuts a merged stretch back into its cells.
    grid: dict[str, Any] = {"values": rules, "grid": True, "gridColor": "white", "gridOpacity": 0.5, "zindex": 1}
    levels = _named_levels(found)
    axis = alt.Axis(labels=False, ticks=False, domain=False, titlePadding=8 if levels is None else 24, **grid)
    x = alt.X("start:Q", title=_title(found), scale=scale, axis=axis)
    row_height = height / len(apps)
    font_size = int(np.clip(row_height, 11, 14))
    bare = {"ticks": False, "domain": False, "grid": False}
    # The theme reckons a name's room at its own font size, and smaller letters fit more.
    names_beside = names_axis(apps, NAME_ROOM * 14 // font_size, labelFontSize=font_size, **bare)
    names_beside.labelOverlap = row_height < 10
    rows = alt.Scale(domain=apps, paddingInner=0.1 if row_height >= 6 else 0.2)
    y = alt.Y("label:N", title=None, scale=rows, axis=names_beside)
    tooltip = [
        alt.Tooltip("label:N", title="application"),
        alt.Tooltip("where:N", title="at"),
        alt.Tooltip("used:Q", title="runs in use"),
        alt.Tooltip("left_out:Q", title="runs left out"),
    ]
    colour = series_colours(names, colours).legend(symbolType="square", offset=4, columnPadding=8)
    layers = [alt.Chart(marks).mark_rect().encode(x, y, colour, x2="end:Q", tooltip=tooltip)]
    if levels is not None:
        words = alt.Chart(levels).mark_text(baseline="top", dy=5, fontSize=13, color="#7d8793", limit=90)
        layers.append(words.encode(x, y=alt.value("height"), text="level:N"))
    return finish(alt.layer(*layers), height)


def _title(found: Coverage) -> list[str]:
    title = ["each application’s runs"]
    if found.has_configurations:
        first, *others = found.settings.columns
        more = f" and {len(others) - 2} more" if len(others) > 2 else ""
        title = [f"{first}, then {', '.join(others[:2])}{more}" if others else first]
    if len(found.apps) > MOST_APPS:
        title.append(f"(the first {MOST_APPS} of {len(found.apps):,} applications)")
    return title


def _level_starts(found: Coverage) -> list[int]:
    """The columns at which the first setting changes."""
    if not found.has_configurations:
        return []
    return list(found.settings.iloc[:, 0].drop_duplicates().index)


def _named_levels(found: Coverage) -> pd.DataFrame | None:
    """The first setting's values, each under the middle of its columns. Of those that would collide, some go."""
    starts = _level_starts(found)
    if not starts:
        return None
    columns = len(found.settings)
    named: list[dict[str, Any]] = []
    for start, end in zip(starts, [*starts[1:], columns], strict=True):
        middle = (start + end) / 2
        if not named or middle - named[-1]["start"] >= columns / MOST_NAMED_LEVELS:
            named.append({"start": middle, "level": found.settings.iloc[start, 0]})
    if sum(len(one["level"]) for one in named) > MOST_LEVEL_LETTERS:
        return None  # they would run into each other, and the tooltips have them
    return pd.DataFrame(named)


def _marks(found: Coverage) -> pd.DataFrame:
    """One for each stretch of equal cells. While that is too many, neighbouring columns are taken together."""
    cells = found.cells[:MOST_APPS]
    columns, width = cells.shape[1], 1
    while True:
        states = _together(cells, width)
        begins = np.ones(states.shape, bool)
        if cells.size > MOST_SEPARATE_CELLS:
            begins[:, 1:] = states[:, 1:] != states[:, :-1]
        if begins.sum() <= MOST_MARKS:
            break
        width *= 2
    marks = []
    for row, app in enumerate(found.apps[:MOST_APPS]):
        starts = (np.flatnonzero(begins[row]) * width).tolist()
        for start, end in zip(starts, [*starts[1:], columns], strict=True):
            state = int(states[row, start // width])
            if state == Cell.NOT_RUN and not found.has_configurations:
                continue  # an application with fewer runs than another has no gap
            stretch = count(end - start, "configuration" if found.has_configurations else "run")
            marks.append(
                {
                    "label": app,
                    "start": start,
                    "end": end,
                    "series": SERIES[state][0],
                    "where": found.label(start) if end - start == 1 else f"{stretch} from {found.label(start)}",
                    "used": int(found.used[row, start:end].sum()),
                    "left_out": int(found.left_out[row, start:end].sum()),
                }
            )
    return pd.DataFrame(marks)


def _together(cells: Ints, width: int) -> Ints:
    """One state for every `width` columns. A run that is left out never disappears among its neighbours."""
    starts = np.arange(0, cells.shape[1], width)
    lowest, highest = np.minimum.reduceat(cells, starts, axis=1), np.maximum.reduceat(cells, starts, axis=1)
    mixed = np.where(highest > Cell.MEASURED, Cell.PARTLY_LEFT_OUT, PARTLY_RUN)
    return np.where(lowest == highest, lowest, mixed)
