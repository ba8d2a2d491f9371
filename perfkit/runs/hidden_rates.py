"""Find the columns that carry the wall time, whatever they are called.

A column c is a rate when log c + log wall - log k is nearly constant for another column k.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.runs.settings import COUNTS, RUN_TIMES, TEXTUAL, Column, Role
from perfkit.tables.columns import Term, meaning, saying

NEARLY = 1 / 20  # of the wall time's range, from its 10th to its 90th percentile
OF_ITS_OWN = 1 / 4  # of the column's range: else any steady column would be cycles over the wall time
FEWEST_RUNS = 6
MOST_RUNS = 400
PAIRS = 24  # of runs, on which a wide table's columns are first tried
SHORTLIST = 16


def counts_per_second(frame: pd.DataFrame, columns: Iterable[Column]) -> list[Column]:
    """All the counts as rates, if the runs are long and their fractional cycles stop at the clock. Else none."""
    guessed = [column for column in columns if not column.chosen]
    wall = next((column.name for column in guessed if column.role is Role.WALL_TIME), None)
    counts = [column.name for column in guessed if column.role in COUNTS]
    cycles = frame[saying(Term.TOTAL_CYCLES, counts)].to_numpy(float)
    cycles = cycles[np.isfinite(cycles)]
    if wall is None or not cycles.size:
        return []
    seconds = frame[wall].median() * meaning(wall).seconds
    if seconds > 10 and 1e8 < cycles.max() < 5e9 and (cycles % 1 != 0).mean() > 0.9:
        return [Column(name, Role.RATE, "too few cycles for a total: taken as counts per second") for name in counts]
    return []


def made_of_wall_time(frame: pd.DataFrame, columns: list[Column], suspects: list[Column]) -> list[Column]:
    """The suspects that are another column over the wall time, or the wall time itself, with their new roles."""
    numeric = [column for column in columns if frame[column.name].dtype.kind == "f"]
    times = [column.name for column in numeric if column.role in RUN_TIMES]
    if not (times and suspects):
        return []
    wall = _logs((frame[times] * [meaning(name).seconds for name in times]).median(axis=1).to_numpy(float))
    rows = _spread_over(wall)
    if len(rows) < FEWEST_RUNS:
        return []
    frame, wall = frame.iloc[rows], wall[rows]
    names = [column.name for column in numeric if column.role not in TEXTUAL and column.name not in times]
    # The last row stands for a fixed amount of work, which no column need hold.
    sources = np.vstack([_logs(frame[names].to_numpy(float)).T, np.zeros(len(rows))])
    labels = [*names, "a constant"]
    cores = _logs(frame[[column.name for column in numeric if column.role is Role.CORES]].prod(axis=1).to_numpy(float))
    place = {name: index for index, name in enumerate(names)}
    # A named ratio over cycles or instructions can pass the test too. Only busy time over the wall time surely is one.
    busy = {column.name for column in numeric if column.role in (Role.CPU_TIME, Role.CYCLES)}
    found: dict[str, Column] = {}
    for time, wording in _divisors(wall, cores):
        search = _Search(sources, time)
        for column in suspects:
            source = None if column.name in found else search.source_of(place[column.name])
            if source is not None and (labels[source] in busy or not _is_named_ratio(column)):
                found[column.name] = Column(column.name, Role.RATE, f"it follows {labels[source]} / {wording}")
    follows_wall = _ranges(sources - wall) < NEARLY * _ranges(wall[None])[0]
    for column in suspects:
        # Counts of cycles follow the wall time too, so a name that says count is believed.
        if column.unconfirmed and follows_wall[place[column.name]]:
            found[column.name] = Column(column.name, Role.OUTCOME, "it follows the wall time")
    clocks = {column.name for column in suspects if column.role is Role.CLOCK}
    return [replace(column, role=Role.OUTCOME) if name in clocks else column for name, column in found.items()]


def _is_named_ratio(column: Column) -> bool:
    return column.role is Role.METRIC and not column.unconfirmed


def _divisors(wall: Floats, cores: Floats) -> Iterator[tuple[Floats, str]]:
    """The log times that a count may be divided by, with their words. A rate may be one rank's or the run's."""
    yield wall, "wall time"
    if _ranges(cores[None])[0] > 0:
        yield wall - cores, "wall time, times the cores"
        yield wall + cores, "wall time, for each core"


class _Search:
    """`sources` has a row of logarithms for each column, and `time` is the logarithm of what they may be divided by."""

    def __init__(self, sources: Floats, time: Floats) -> None:
        self.sources, self.time = sources, time
        self.tolerance = float(NEARLY * _ranges(time[None])[0])
        self.own_ranges = _ranges(sources)
        half = len(time) // 2
        short = np.unique(np.linspace(0, half - 1, PAIRS).astype(int))
        # The runs are in order of their wall time, so each step goes from a short run to a long one.
        self.steps = np.ascontiguousarray((sources[:, short + half] - sources[:, short]).T, np.float32)
        self.time_steps = (time[short + half] - time[short]).astype(np.float32)

    def source_of(self, suspect: int) -> int | None:
        gaps = np.abs(self.steps - (self.steps[:, suspect] + self.time_steps)[:, None])
        # A pair with a missing value neither agrees nor disagrees.
        agreeing = (gaps < self.tolerance).sum(axis=0, dtype=np.int8)
        lead = agreeing - (gaps >= self.tolerance).sum(axis=0, dtype=np.int8)
        tried = np.flatnonzero(lead >= 0)
        if not len(tried):
            return None
        tried = tried[np.argsort(-lead[tried], kind="stable")[:SHORTLIST]]
        left = _ranges(self.sources[suspect] + self.time - self.sources[tried])
        close = left < min(self.tolerance, OF_ITS_OWN * self.own_ranges[suspect])
        return int(tried[close][left[close].argmin()]) if close.any() else None


def _spread_over(wall: Floats) -> Ints:
    """The places of at most MOST_RUNS runs, from the shortest to the longest."""
    order = np.argsort(wall, kind="stable")[: np.isfinite(wall).sum()]
    return order[:: 1 + len(order) // MOST_RUNS]


def _logs(values: Floats) -> Floats:
    return np.log(np.where(np.isfinite(values) & (values > 0), values, np.nan))


def _ranges(rows: Floats) -> Floats:
    """From the 10th to the 90th percentile of each row, or NaN where it has too few values."""
    ordered, present = np.sort(rows, axis=1), np.isfinite(rows).sum(axis=1)
    low = present // 10
    each = np.arange(len(rows))
    return np.where(present >= FEWEST_RUNS, ordered[each, present - 1 - low] - ordered[each, low], np.nan)
