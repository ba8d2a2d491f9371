"""One application beside the others: its counters and its nearest neighbours."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Mask
from perfkit.decisions.applications import scaling
from perfkit.decisions.applications.measured import ProfiledRuns
from perfkit.diagnostics.checks.profiles import distances_between, logged
from perfkit.runs.measured import OUTCOME_TITLES
from perfkit.wording import count

NEIGHBOURS = 5


@dataclass(frozen=True, eq=False)
class Portrait:
    app: str
    runs: ProfiledRuns  # the table that holds it
    summary: str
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


def portrait_of(known: ProfiledRuns, app: str, new: ProfiledRuns | None = None) -> Portrait:
    """`app` is one of the `new` applications, or else a known one."""
    is_new = new is not None and app in new.app_names
    runs = new if new is not None and is_new else known
    own = runs.apps == app
    others = _run_alike(known, runs.settings[own]) if is_new else known.apps != app
    other_rates = known.rates[others].groupby(known.apps[others]).median()
    own_rates = _most_unusual_first(runs.rates[own].median(), other_rates)
    neighbours = _neighbours(known, others, runs, app)
    summary = scaling.best_sentence(runs, app) or _plain_summary(app, int(own.sum()), neighbours)
    return Portrait(app, runs, summary, own_rates, other_rates[own_rates.index], neighbours)


def _run_alike(known: ProfiledRuns, settings: pd.DataFrame) -> Mask:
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


def _neighbours(known: ProfiledRuns, others: Mask, runs: ProfiledRuns, app: str) -> "pd.Series[float]":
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
