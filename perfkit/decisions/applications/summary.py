"""One row for each application: what it costs, how it scales, and what bounds it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perfkit.decisions.applications.bounds import TO_COLLECT, bounds_of
from perfkit.decisions.applications.configurations import Configurations, configurations_of
from perfkit.errors import PerfkitError
from perfkit.results import ChartSpec, Result, Section, records
from perfkit.runs.measured import MeasuredRuns, configuration_numbers, configurations
from perfkit.tables.columns.plain import configuration_in_words
from perfkit.wording import count, listing

BOUND_WORDS = {"memory": "by memory", "compute": "by compute", "branches": "by mispredicted branches"}
ADVICE = {
    "memory": "moving less data will help more than faster cores",
    "compute": "a higher clock or better vector code will help more than faster memory",
    "branches": "more predictable branches will help more than faster memory",
}
HEADINGS = {
    "app": "application",
    "bound": "bound",
    "runs": "runs",
    "runtime_s": "time (s)",
    "spread_pct": "noise (%)",
    "power_w": "power (W)",
    "energy_j": "energy (J)",
    "parallel_efficiency_pct": "efficiency (%)",
    "gflops": "GFLOP/s",
    "gbs": "GB/s",
    "fastest_at": "fastest at",
}
POOR_EFFICIENCY = 50  # per cent
MOST_CHARTED = 24
MOST_EXPLAINED = 100
MOST_ROOFLINES = 4


@dataclass(frozen=True, eq=False)
class Roofline:
    machine: str  # empty where the table names none
    points: pd.DataFrame  # app, bound, gflops and gbs, at each application's fastest configuration there
    peak_gflops: float
    peak_gbs: float
    gflops_given: bool  # by the user, and not the best that was measured
    gbs_given: bool


def summarise(runs: MeasuredRuns, peak_gflops: float | None = None, peak_gbs: float | None = None) -> "Applications":
    """Every application's row, the longest-running first. The peaks are the roofline's ceilings."""
    for option, peak in (("peak_gflops", peak_gflops), ("peak_gbs", peak_gbs)):
        if peak is not None and not 0 < peak < np.inf:
            raise PerfkitError(f"A peak of {peak:g} makes no sense.", "Give a number above 0.", option=option)
    measured = configurations_of(runs)
    apps = pd.Index(runs.app_names, dtype=object, name="app")
    bounds = bounds_of(measured)
    medians = runs.outcomes.reindex(columns=["runtime", "power", "energy"]).groupby(runs.apps).median()
    choices = pd.Series(measured.apps).value_counts()
    fastest = measured.fastest("runtime")
    best_rows = {app: row for app, row in fastest.items() if choices[app] > 1}  # a size alone is no choice
    frame = pd.DataFrame(
        {
            "runs": pd.Series(runs.apps).value_counts(),
            "bound": pd.Series({app: bound.code for app, bound in bounds.items()}, dtype=object),
            "basis": pd.Series({app: bound.basis for app, bound in bounds.items()}, dtype=object),
            "why": {app: bound.why for app, bound in bounds.items()},
            "runtime_s": medians["runtime"],
            "spread_pct": _spread(runs),
            "power_w": medians["power"],
            "energy_j": medians["energy"],
            "fastest_at": {app: configuration_in_words(measured.where(row)) for app, row in best_rows.items()},
            "fastest_runtime_s": _at(measured, fastest, "runtime"),
            "least_energy_at": _least_energy(measured),
            **_efficiency(measured),
            "gflops": _at(measured, measured.fastest("gflops"), "gflops"),
            "gbs": _at(measured, measured.fastest("gbs"), "gbs"),
        },
        apps,
    )
    best = dict(zip(best_rows, configurations(measured.settings.iloc[list(best_rows.values())]), strict=True))
    rooflines = _rooflines(measured, frame["bound"], peak_gflops, peak_gbs)
    frame = frame.sort_values("runtime_s", ascending=False, kind="stable").reset_index()
    return Applications(frame, best, rooflines, runs.simulated, runs.notes)


def why_no_bounds(runs: MeasuredRuns) -> str | None:
    """What to collect before the table can say what bounds any application, or None if it can."""
    if any(bound.basis for bound in bounds_of(configurations_of(runs)).values()):
        return None
    return f"Nothing that was measured shows what bounds an application. {TO_COLLECT}"


def _at(measured: Configurations, rows: dict[str, int], name: str) -> "pd.Series[float]":
    return pd.Series(measured.values[name].to_numpy()[list(rows.values())], list(rows), dtype=float)


def _spread(runs: MeasuredRuns) -> "pd.Series[float]":
    """By application, the standard deviation of its repeats' times in per cent, pooled over its configurations."""
    logs = runs.outcomes.reindex(columns=["runtime"])["runtime"].apply(np.log)
    repeats = logs.groupby([runs.apps, configuration_numbers(runs.apps, runs.settings)])
    freedom = (repeats.count() - 1).clip(lower=0)
    variance = (repeats.var() * freedom).groupby(level=0).sum() / freedom.groupby(level=0).sum()
    return 100 * variance**0.5


def _least_energy(measured: Configurations) -> dict[str, str]:
    energy = measured.values["energy"].dropna()
    own = energy.groupby(measured.apps[energy.index])
    rows = own.idxmin()[own.size() > 1]
    return {str(app): configuration_in_words(measured.where(int(row))) for app, row in rows.items()}


def _efficiency(measured: Configurations) -> dict[str, Any]:
    """By application: its speedup from its fewest cores to its most, over the ideal one, and those two counts."""
    sweeps = measured.sweeps(measured.values["scale"].to_numpy(), measured.scale_columns)
    sweeps = sweeps.assign(span=sweeps["high"] / sweeps["low"]).sort_values("span", ascending=False, kind="stable")
    sweeps = sweeps.drop_duplicates("app").set_index("app")
    spans = [measured.scale_in_words(low, high) for low, high in zip(sweeps["low"], sweeps["high"], strict=True)]
    return {
        "parallel_efficiency_pct": 100 * sweeps["times"] / sweeps["span"],
        "scaled_from": pd.Series(spans, sweeps.index, dtype=object),
    }


def _rooflines(
    measured: Configurations, bounds: "pd.Series[str]", peak_gflops: float | None, peak_gbs: float | None
) -> list[Roofline]:
    values = measured.values.assign(app=measured.apps)
    values = values[(values["gflops"] > 0) & (values["gbs"] > 0)].drop_duplicates(["machine", "app"])
    found = []
    for machine, own in values.groupby("machine"):
        points = own[["app", "gflops", "gbs"]].assign(bound=own["app"].map(bounds))
        best = measured.ceilings.to_dict("index")[machine]
        peaks = peak_gflops or best["gflops"], peak_gbs or best["gbs"]
        found.append(Roofline(str(machine), points, *peaks, peak_gflops is not None, peak_gbs is not None))
    return found


@dataclass(frozen=True, eq=False, repr=False)
class Applications(Result):
    frame: pd.DataFrame  # a row for each application. Time, power and energy are medians over all its runs
    best: dict[str, dict[str, object]]  # by application, its fastest configuration, if it had a choice
    rooflines: list[Roofline]  # one for each machine
    simulated: bool
    notes: tuple[str, ...]

    @property
    def sentence(self) -> str:
        """What bounds the applications, and what follows from that."""
        frame = self.frame
        tally = frame["bound"].value_counts()
        clear = [code for code in tally.index if code in BOUND_WORDS]
        if len(frame) == 1:
            subject = frame["app"].iloc[0]
            if clear:
                return f"{subject} is bound {BOUND_WORDS[clear[0]]}, so {ADVICE[clear[0]]}."
        else:
            subject = f"these {len(frame):,} applications"
        if frame["basis"].isna().all():
            return f"To learn what bounds {subject}, {TO_COLLECT[0].lower()}{TO_COLLECT[1:]}"
        if not clear:
            return f"No one thing bounds {subject}: the evidence for each is mixed."
        first, *others = clear
        names = (
            listing(frame.loc[frame["bound"] == first, "app"])
            if tally[first] <= 3
            else f"those bound {BOUND_WORDS[first]}"
        )
        verb = "is" if tally[first] == 1 else "are"
        counts = [f"{tally[first]:,} {verb} bound {BOUND_WORDS[first]}"]
        counts += [f"{tally[code]:,} {BOUND_WORDS[code]}" for code in others]
        return f"Of {len(frame):,} applications, {listing(counts)}: for {names}, {ADVICE[first]}."

    @property
    def scaling_sentence(self) -> str:
        """Which applications scale badly. Empty if none does."""
        poor = self.frame[self.frame["parallel_efficiency_pct"] < POOR_EFFICIENCY]
        if poor.empty:
            return ""
        worst = poor.nsmallest(1, "parallel_efficiency_pct").iloc[0]
        figure = f"{worst['parallel_efficiency_pct']:.0f}% efficient from {worst['scaled_from']}"
        if len(poor) == 1:
            return f"{worst['app']} scales badly: it is {figure}."
        many = count(len(poor), "application")
        return f"{many} scale at under {POOR_EFFICIENCY}% efficiency; the worst, {worst['app']}, is {figure}."

    def answer(self) -> Section:
        return Section(text=f"{self.sentence} {self.scaling_sentence}".strip(), simulated=self.simulated)

    def sections(self) -> Iterator[Section]:
        yield self.answer()
        frame = self.frame
        table = frame[list(HEADINGS)].dropna(axis=1, how="all").rename(columns=HEADINGS)
        notes = ["Time, power and energy are medians over all of an application's runs."]
        if "noise (%)" in table:
            notes.append("Noise is the standard deviation of the time between repeats.")
        if "efficiency (%)" in table:
            notes.append("Efficiency is from its fewest cores or nodes to its most.")
        if "GFLOP/s" in table or "GB/s" in table:
            notes.append("Rates are those of its fastest configuration that has the counts.")
        yield Section("Every application", charts=self._charts(), table=table, notes=[" ".join(notes)])
        judged = frame[frame["basis"].notna()]
        if len(judged):
            shown = judged.head(MOST_EXPLAINED)
            titles = [f"{app}: {bound or 'not known'}" for app, bound in zip(shown["app"], shown["bound"], strict=True)]
            notes = []
            if len(shown) < len(judged):
                notes.append(f"The {len(shown)} that run longest. The CSV and the JSON have all.")
            if len(judged) < len(frame):
                unknown = listing(frame.loc[frame["basis"].isna(), "app"], 3)
                notes.append(f"Nothing that was measured settles it for {unknown}. {TO_COLLECT}")
            yield Section("What bounds each", steps=list(zip(titles, shown["why"], strict=True)), notes=notes)

    def _charts(self) -> list[ChartSpec]:
        charts = []
        for roofline in self.rooflines[:MOST_ROOFLINES]:
            title = f"Roofline on {roofline.machine}" if roofline.machine else "Roofline"
            charts.append(ChartSpec(title, "roofline", roofline))
        for name in ("runtime_s", "power_w"):
            shown = self.frame.dropna(subset=name).nlargest(MOST_CHARTED, name)
            if len(shown) > 1 and not charts:
                title = f"Median {HEADINGS[name]}"
                if len(shown) < self.frame[name].count():
                    title += f", the highest {len(shown)} of {count(len(self.frame), 'application')}"
                charts.append(ChartSpec(title, "by_bound", shown, name, HEADINGS[name]))
        return charts

    def to_dict(self) -> dict[str, Any]:
        ceilings = ("machine", "peak_gflops", "peak_gbs", "gflops_given", "gbs_given")
        return {
            "sentence": self.sentence,
            "apps": [row | {"best": self.best.get(row["app"])} for row in records(self.frame)],
            "rooflines": [
                {name: getattr(one, name) for name in ceilings} | {"points": records(one.points)}
                for one in self.rooflines
            ],
            "simulated": self.simulated,
        }
