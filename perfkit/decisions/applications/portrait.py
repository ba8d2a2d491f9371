"""One application beside the others: its counters, its nearest neighbours and what seems to bound it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from perfkit.arrays import Mask
from perfkit.decisions.applications import scaling
from perfkit.decisions.applications.measured import OUTCOME_TITLES, MeasuredRuns
from perfkit.decisions.applications.scaling import Speedup
from perfkit.diagnostics.checks.profiles import distances_between, logged
from perfkit.tables.columns.events import label_of
from perfkit.wording import count

# What seems to hold an application back. These are rules of thumb, so each needs two signs that agree.


# Events are per 1,000 instructions.
LAST_CACHE = ("l3_misses", "llc_load_misses", "cache_misses")
MANY_MISSES, MANY_L2_MISSES, FEW_MISSES = 5.0, 15.0, 1.0  # a further cache may catch what L2 misses
MANY_MISPREDICTIONS = 10.0
BUSY_IPC = 1.2
FOLLOWS_CLOCK = 0.75  # see Speedup.follows
SCALES_BADLY = 0.5  # of the ideal speedup over cores

Code = Literal["memory", "branches", "core"]
TITLES = {
    "memory": "Seems bound by memory",
    "branches": "Seems held back by mispredicted branches",
    "core": "Seems bound by the cores’ own work",
}


@dataclass(frozen=True)
class Bound:
    code: Code
    evidence: str

    @property
    def title(self) -> str:
        return TITLES[self.code]


def seeming_bound(
    per_instruction: "pd.Series[float]", with_clock: Speedup | None, with_cores: Speedup | None
) -> Bound | None:
    """None where the counters support nothing, or the measured speedup over clocks says otherwise."""
    known = per_instruction.dropna()
    cache = next((quantity for quantity in (*LAST_CACHE, "l2_misses") if quantity in known), None)
    if cache is None or "cycles" not in known:
        return None
    ipc, misses = 1 / known["cycles"], 1000 * known[cache]
    mispredictions = 1000 * known.get("branch_misses", 0.0)
    signs = f"It has {misses:.2g} {label_of(cache)} per 1,000 instructions, and {ipc:.2f} instructions per cycle."
    code: Code
    if misses >= (MANY_MISSES if cache in LAST_CACHE else MANY_L2_MISSES) and ipc < BUSY_IPC:
        code = "memory"
    elif misses < FEW_MISSES and ipc >= BUSY_IPC:
        code = "core"
    elif misses < FEW_MISSES and mispredictions >= MANY_MISPREDICTIONS:
        code = "branches"
        signs += f" It mispredicts {mispredictions:.0f} branches per 1,000 instructions."
    else:
        return None
    if with_clock:
        if (with_clock.follows >= FOLLOWS_CLOCK) == (code == "memory"):
            return None
        signs += (
            f" At {with_clock.high / with_clock.low:.2g} times the clock it ran {with_clock.times:.2f} times as fast."
        )
    if code != "memory" and with_cores and with_cores.times < SCALES_BADLY * with_cores.high / with_cores.low:
        signs += (
            f" But {with_cores.high / with_cores.low:.3g} times the cores made it only {with_cores.times:.1f} times as "
            "fast, so serial work or waiting may matter more."
        )
    return Bound(code, signs)


NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class Portrait:
    app: str
    runs: MeasuredRuns  # the table that holds it
    summary: str
    bound: Bound | None
    own_rates: "pd.Series[float]"  # medians, the most unusual first; only those that another application has too
    other_rates: pd.DataFrame  # the same counters, with a row for each other application
    neighbours: "pd.Series[float]"  # distances by application, the nearest first; a typical pair is 1 apart

    def counters(self) -> pd.DataFrame:
        lower = (self.other_rates < self.own_rates).sum()
        return pd.DataFrame(
            {
                "counter": self.own_rates.index,
                "this application": self.own_rates.to_numpy(),
                "the others' median": self.other_rates.median().to_numpy(),
                "higher than": [f"{lower[name]} of {self.other_rates[name].count()}" for name in self.own_rates.index],
            }
        )

    def configurations(self) -> pd.DataFrame:
        """The median of the runs at each configuration."""
        own = self.runs.apps == self.app
        settings: pd.DataFrame = self.runs.settings[own].dropna(axis=1, how="all")
        outcomes: pd.DataFrame = self.runs.outcomes[own].rename(columns=OUTCOME_TITLES)
        if settings.empty or outcomes.empty:
            return outcomes if settings.empty else settings.drop_duplicates()
        medians = outcomes.groupby([settings[name] for name in settings], dropna=False).median()
        return medians.drop(columns=settings.columns, errors="ignore").reset_index()


def portrait_of(known: MeasuredRuns, app: str, new: MeasuredRuns | None = None) -> Portrait:
    """`app` is one of the `new` applications, or else a known one."""
    is_new = new is not None and app in new.app_names
    runs = new if new is not None and is_new else known
    own = runs.apps == app
    others = _run_alike(known, runs.settings[own]) if is_new else known.apps != app
    other_rates = known.rates[others].groupby(known.apps[others]).median()
    own_rates = _most_unusual_first(runs.rates[own].median(), other_rates)
    neighbours = _neighbours(known, others, runs, app)
    bound = seeming_bound(
        runs.per_instruction[own].median(),
        scaling.speedup(runs, app, runs.clock_column),
        scaling.speedup(runs, app, runs.cores_column),
    )
    summary = scaling.best_sentence(runs, app) or _plain_summary(app, int(own.sum()), neighbours)
    return Portrait(app, runs, summary, bound, own_rates, other_rates[own_rates.index], neighbours)


def _run_alike(known: MeasuredRuns, settings: pd.DataFrame) -> Mask:
    """Each known application's runs at these configurations, or all its runs if it has none there.

    Counters move with the configuration, and a new application has often been run at only one.
    """
    shared = [name for name in settings if name in known.settings and settings[name].notna().all()]
    if not shared:
        return np.ones(len(known.apps), bool)
    alike = pd.MultiIndex.from_frame(known.settings[shared]).isin(pd.MultiIndex.from_frame(settings[shared]))
    chosen: Mask = alike | ~pd.Series(known.apps).isin(known.apps[alike]).to_numpy()
    return chosen


def _most_unusual_first(own: "pd.Series[float]", others: pd.DataFrame) -> "pd.Series[float]":
    own = own[own.notna() & (others.count() > 0)]
    others = others[own.index]
    lopsided = ((others < own).sum() - (others > own).sum()).abs() / others.count()
    return own[lopsided.sort_values(ascending=False, kind="stable").index]


def _neighbours(known: MeasuredRuns, others: Mask, runs: MeasuredRuns, app: str) -> "pd.Series[float]":
    own = runs.profile[runs.apps == app]
    codes, names = pd.factorize(np.concatenate([np.full(len(own), app, object), known.apps[others]]))
    apart = distances_between(logged(np.vstack([own, known.profile[others]])), codes) if own.size else None
    if apart is None:
        return pd.Series(dtype=float)
    distances = pd.Series(apart[0], names)
    return distances[np.isfinite(distances)].nsmallest(NEIGHBOURS)


def _plain_summary(app: str, runs: int, neighbours: "pd.Series[float]") -> str:
    if neighbours.empty:
        return f"{app} has {count(runs, 'run')}, and no counters to compare with another application's."
    return f"By the counters of its {count(runs, 'run')}, {app} is most like {neighbours.index[0]}."
