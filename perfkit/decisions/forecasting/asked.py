"""The known applications at configurations that the user names, which may lie beyond the measured levels."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perfkit.decisions.forecasting.curves import LABELS, UNITS, Curves, learnt_quantities
from perfkit.decisions.forecasting.gaps import fill_gaps, frame_of
from perfkit.decisions.forecasting.grid import Configuration, Level
from perfkit.decisions.forecasting.laws import rehearse
from perfkit.decisions.forecasting.off_grid import Extension, OwnCurve, Point, trend
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import USUAL_COVERAGE
from perfkit.errors import PerfkitError
from perfkit.results import ChartSpec, Result, Section
from perfkit.tables.columns.plain import in_words
from perfkit.wording import count, listing, percent

MOST_POINTS = 50_000
MOST_PRINTED = 40


@dataclass(frozen=True, eq=False, repr=False)
class AskedForecasts(Result):
    curves: Curves
    points: list[tuple[int, Configuration, Point]]  # by case

    @cached_property
    def frame(self) -> pd.DataFrame:
        return frame_of(self.curves, self.points)

    @cached_property
    def rehearsals(self) -> list[dict[str, Any]]:
        """For each setting that was carried beyond its levels, and each quantity: the error beside the baselines."""
        asked: dict[tuple[int, bool], list[Extension]] = defaultdict(list)
        for _, _, point in self.points:
            if point.extension:
                asked[point.extension.axis, point.extension.upward].append(point.extension)
        found = []
        for (axis, upward), extensions in asked.items():
            for name in learnt_quantities(self.curves.logs):
                if rehearsal := rehearse(self.curves, name, axis, upward):
                    lines, distances = {one.line for one in extensions}, [one.distance for one in extensions]
                    error, verdict = rehearsal.verdict(lines, distances)
                    rivals = {f"{one.baseline}_error_pct": one.baseline_pct for one in verdict.contests}
                    about = {"setting": self.curves.grid.columns[axis], "quantity": name}
                    found.append({**about, "error_pct": error, **rivals, "verdict": verdict.code})
        return found

    @property
    def summary(self) -> str:
        quantity = next(iter(self.curves.logs))
        rows = self.frame[(self.frame["quantity"] == quantity) & self.frame["predicted"].notna()]
        if rows.empty:
            return "Nothing was forecast: what could be answered was measured."
        text = f"Made {count(len(rows), 'forecast')} for {count(rows['app'].nunique(), 'application')}."
        if len(rows) == 1:
            row = rows.iloc[0]
            value, low, high = (f"{float(f'{row[name]:.3g}'):,g}" for name in ("predicted", "low", "high"))
            text = f"The {LABELS[quantity]} of {row['app']} is forecast to be {value} {UNITS[quantity]}"
            text += "." if pd.isna(row["low"]) else f" ({low} to {high})."
        for one in self.rehearsals:
            if one["quantity"] == quantity:
                axis = self.curves.grid.columns.index(one["setting"])
                further = [point.extension for _, _, point in self.points if point.extension]
                usual = float(np.median([each.exponent for each in further if each.axis == axis]))
                text += f" Beyond the measured levels, {LABELS[quantity]} typically {trend(usual)}"
                text += f" for each doubling of {in_words(one['setting'])}."
                rivals = {"“unchanged”": "unchanged_error_pct", "ideal scaling": "ideal_scaling_error_pct"}
                beside = listing(f"{percent(one[key])} for {words}" for words, key in rivals.items() if key in one)
                text += (
                    f" Tested on those levels, the forecast was "
                    f"{percent(one['error_pct'])} off on average, against {beside}."
                )
        return text

    @property
    def notes(self) -> list[str]:
        refused: dict[str, list[str]] = defaultdict(list)
        for case, _, point in self.points:
            if not point.values:
                refused[point.remark].append(self.curves.cases[case])
        return [f"{listing(dict.fromkeys(cases), 3)}: {remark}" for remark, cases in refused.items()]

    @cached_property
    def laws(self) -> pd.DataFrame:
        """app, configuration, law and paying, at the furthest level that was asked of each curve."""
        furthest = {}
        extended = [(point.extension, case, one) for case, one, point in self.points if point.extension]
        for extension, case, one in sorted(extended, key=lambda item: (item[1], item[0].distance)):
            row = (self.curves.cases[case], self.curves.grid.describe(one), extension.law, extension.paying)
            furthest[case, extension.axis, extension.upward, extension.line] = row
        return pd.DataFrame(list(furthest.values()), columns=["app", "configuration", "law", "paying"])

    @cached_property
    def words_of_label(self) -> dict[str, str]:
        grid = self.curves.grid
        return {grid.describe(one): grid.in_words(one) for one in {one for _, one, _ in self.points}}

    def sections(self) -> Iterator[Section]:
        yield Section(text=self.summary, notes=self.notes, simulated=self.curves.simulated)
        quantity = next(iter(self.curves.logs))
        rows = self.frame[self.frame["quantity"] == quantity].drop(columns=["quantity", "pick", "warning"])
        charts = []
        if len(self.laws):
            first = self.laws["app"].iloc[0]
            charts.append(ChartSpec(first, "extended_curve", *self.curve(first, quantity), quantity))
        title = f"{LABELS[quantity].capitalize()} in {UNITS[quantity]}, with its {USUAL_COVERAGE}% interval"
        yield Section(title, charts=charts, table=rows.dropna(axis=1, how="all"), terminal_rows=MOST_PRINTED)
        if len(self.laws):
            laws = self.laws.head(MOST_PRINTED).to_numpy()
            notes = [f"{app}, at {self.words_of_label[at]}. {law} {paying}".strip() for app, at, law, paying in laws]
            yield Section("The laws", notes=notes)

    def curve(self, label: str, quantity: str) -> tuple[pd.DataFrame, str]:
        """A case's last extended curve, measured and then forecast, as rows for `forecast_curve`; and its setting."""
        case, grid = self.curves.place_of(label), self.curves.grid
        own = [(one, point.extension) for place, one, point in self.points if place == case and point.extension]
        wanted, extension = own[-1]
        axis, rows = extension.axis, []
        for place in grid.lines(axis)[extension.line]:
            if np.isfinite(value := self.curves.logs[quantity][case, place]):
                rows.append({"level": grid.configurations[place][axis], "measured": np.exp(value)})
        points = [(wanted, point) for place, one, point in self.points if place == case and one == wanted]
        if rows:
            last = rows[-1] if extension.upward else rows[0]
            last |= dict.fromkeys(["predicted", "low", "high"], last["measured"])
            steps = np.geomspace(float(last["level"]), float(wanted[axis]), 5)[1:-1]
            measured = _as_measured(self.curves, case)
            between = [(*wanted[:axis], float(f"{level:.3g}"), *wanted[axis + 1 :]) for level in steps]
            points += [(one, measured.at(one)) for one in between]
        for one, point in points:
            value, width = point.values.get(quantity, (np.nan, np.nan))
            ends = np.exp([value, value - width, value + width])
            rows.append({"level": one[axis], **dict(zip(["predicted", "low", "high"], ends, strict=True))})
        frame = pd.DataFrame(rows).reindex(columns=["level", "predicted", "low", "high", "measured"])
        return frame.sort_values("level").assign(typical=np.nan, given=False), grid.columns[axis]

    def to_dict(self) -> dict[str, Any]:
        laws = self.laws.to_dict("records")
        return {"forecasts": self.frame.to_dict("records"), "laws": laws, "rehearsals": self.rehearsals}


def _as_measured(curves: Curves, case: int) -> OwnCurve:
    logs = {name: values[case] for name, values in curves.logs.items()}
    return OwnCurve(curves, logs, dict.fromkeys(logs, np.zeros(len(curves.grid))), USUAL_COVERAGE)


def forecast_asked(runner: Runner, curves: Curves, at: Sequence[Mapping[str, object]]) -> AskedForecasts:
    """Each case at each of `at`. A setting that is left out takes every level that the case was run at.

    A case's own curve answers where it can. Otherwise its gaps are first filled from the other applications.
    """
    grid, asked = curves.grid, [curves.grid.parse_some(one) for one in at]
    wanted = {
        (case, one): None
        for case in range(len(curves.cases))
        for some in asked
        for one in _completed(curves, case, some)
    }
    if len(wanted) > MOST_POINTS:
        cause = f"That asks for {len(wanted):,} forecasts, and the limit is {MOST_POINTS:,}."
        raise PerfkitError(cause, "Give a level for more of the settings.")
    points = {(case, one): _as_measured(curves, case).at(one) for case, one in wanted}
    lacking = [(case, one) for (case, one), point in points.items() if not point.values]
    needed = np.zeros(len(grid), bool)
    for one in {one for _, one in lacking}:
        needed |= grid.matching(grid.categories(dict(enumerate(one))))
    if lacking and len(curves.origins):
        filled = fill_gaps(runner, curves, curves, needed)
        for case, one in lacking:
            borrowed = filled.own_curve(curves, case).at(one)
            if one in grid.places and filled.point(case, grid.places[one]).values:
                borrowed = filled.point(case, grid.places[one])
            if borrowed.values:
                points[case, one] = borrowed
    if not any(point.values for point in points.values()):
        cause = next(iter(points.values())).remark
        raise PerfkitError(cause, f"Ask for something nearer, or measure further out first. {grid.choices()}")
    return AskedForecasts(curves, [(case, one, point) for (case, one), point in points.items()])


def _completed(curves: Curves, case: int, levels: Mapping[int, Level]) -> list[Configuration]:
    """Whole configurations with these levels, and the other settings as in the case's runs on such a machine."""
    grid = curves.grid
    same_kind = grid.matching(grid.categories(levels))
    runs = curves.has_run[case] & same_kind
    if not runs.any():
        runs = same_kind if same_kind.any() else curves.has_run[case]
    own = [grid.configurations[place] for place in np.flatnonzero(runs)]
    return list(dict.fromkeys(tuple(levels.get(axis, level) for axis, level in enumerate(one)) for one in own))
