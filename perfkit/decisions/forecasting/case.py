"""One case's forecast in the user's units."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.decisions.forecasting.case_ratios import CaseRatios
from perfkit.decisions.forecasting.curves import FACTORS, LABELS
from perfkit.decisions.forecasting.grid import Configuration, Grid
from perfkit.decisions.forecasting.off_grid import OwnCurve
from perfkit.decisions.forecasting.picks import Pick, pick_for
from perfkit.engine.intervals import USUAL_COVERAGE, apps_needed
from perfkit.wording import listing

VALUES = ["predicted", "low", "high", "typical"]


@dataclass(frozen=True, eq=False)
class CaseForecast:
    case: str
    app: str
    case_ratios: CaseRatios
    measured: dict[str, Floats]  # logs. The forecast uses those of the given runs, and the rest are only shown
    given: tuple[int, ...]  # the origin first
    cautions: tuple[str, ...] = ()
    coverage: int = USUAL_COVERAGE
    asked: tuple[Configuration, ...] = ()  # besides the grid's own

    @property
    def grid(self) -> Grid:
        return self.case_ratios.curves.grid

    @property
    def origin(self) -> int:
        return self.case_ratios.origin

    @property
    def quantities(self) -> list[str]:
        """Those that were measured at the origin: a ratio needs something to multiply."""
        return [name for name in self.case_ratios.forecast if np.isfinite(self.measured[name][self.origin])]

    @property
    def warnings(self) -> tuple[str, ...]:
        warnings = list(self.cautions)
        learnt = self.case_ratios.fit.learnt
        if plain := [LABELS[name] for name in learnt if not learnt[name].share and name in self.quantities]:
            warnings.append(f"The typical curve is used for {listing(plain)}: in training, nothing improved on it.")
        if len(set(self.case_ratios.groups)) < (needed := apps_needed(self.coverage)):
            warnings.append(f"An interval that holds {self.coverage}% needs {needed} applications to learn from.")
        return tuple(warnings)

    def can_pick(self, objective: str, max_slowdown: float | None) -> bool:
        """Whether the given run has what the objective and the limit are worked out from."""
        needed = set(FACTORS[self.case_ratios.curves.goal(objective, max_slowdown).name])
        if max_slowdown is not None:
            needed.add("runtime")
        return needed <= set(self.quantities)

    def pick(self, objective: str = "energy", max_slowdown: float | None = None) -> Pick:
        if self.can_pick(objective, max_slowdown):
            return pick_for(self.case_ratios, objective, max_slowdown)
        lacking = [LABELS[name] for name in self.case_ratios.forecast if name not in self.quantities]
        sentence = (
            f"There is no pick: the given run has no {listing(lacking)}. Measure that, or pick by something else."
        )
        return Pick(self.origin, self.grid.label(self.origin), 0.0, 0.0, sentence, np.zeros(len(self.grid)))

    def holding(self, settings: Collection[str]) -> "CaseForecast":
        """The same forecast, whose picks also leave these settings alone."""
        curves = self.case_ratios.curves.holding(settings)
        return replace(self, case_ratios=replace(self.case_ratios, curves=curves))

    def frame(self, objective: str | None = None, max_slowdown: float | None = None) -> pd.DataFrame:
        """One row for each quantity and configuration."""
        picked, margin = None, np.zeros(len(self.grid))
        if objective and self.can_pick(objective, max_slowdown):
            chosen = self.pick(objective, max_slowdown)
            picked, margin = chosen.index, chosen.margin
        margin = np.where(self.case_ratios.curves.choosable(self.origin), np.nan_to_num(margin), np.nan)
        asked = [one for one in self.asked if one not in self.grid.places]
        shown = Grid(self.grid.columns, self.grid.numeric, (*self.grid.configurations, *asked), tied=self.grid.tied)
        places, common = np.arange(len(shown)), " ".join(self.warnings)
        parts = []
        for quantity in self.quantities:
            logs, remarks = self._logs(quantity, shown)
            part = pd.DataFrame(np.exp(logs), columns=VALUES).assign(
                app=self.case,
                quantity=quantity,
                measured=np.exp(np.append(self.measured[quantity], [np.nan] * len(asked))),
                pick=places == picked,
                warning=[f"{remark} {common}".strip() for remark in remarks],
                margin=np.append(margin, [np.nan] * len(asked)),  # NaN where no pick may go
                given=np.isin(places, self.given),
                configuration=[shown.describe(one) for one in shown.configurations],
                in_words=[shown.in_words(one) for one in shown.configurations],
            )
            settings = shown.frame().rename(columns={name: f"{name} (setting)" for name in part})
            rest = ["quantity", "predicted", "low", "high", "measured", "pick", "warning", "typical", "given", "margin"]
            parts.append(pd.concat([part["app"], settings, part[[*rest, "configuration", "in_words"]]], axis=1))
        return pd.concat(parts, ignore_index=True)

    def setting_columns(self, frame: pd.DataFrame) -> list[str]:
        """The `frame` renames a setting that is named like another of its columns."""
        return list(frame.columns[1 : 1 + len(self.grid.columns)])

    def longest_curve(self, frame: pd.DataFrame) -> tuple[str, pd.DataFrame]:
        """The setting with the most levels when the others stay as in the given run, and the rows along it."""
        settings, known = self.setting_columns(frame), frame.dropna(subset="predicted")
        given = frame[frame["configuration"] == self.grid.label(self.origin)].iloc[0]
        along = {}
        for across in reversed(settings):
            others = [name for name in settings if name != across]
            along[across] = known[known[others].eq(given[others]).all(axis=1)].sort_values(across)
        return max(along.items(), key=lambda item: len(item[1]))

    @cached_property
    def own_curve(self) -> OwnCurve:
        """The forecast on the grid, in the logs of the user's units."""
        ratios, logs, widths = self.case_ratios, {}, {}
        for name in self.quantities:
            is_given = np.isin(np.arange(len(self.grid)), self.given) & np.isfinite(self.measured[name])
            logs[name] = ratios.forecast[name] + self.measured[name][self.origin]
            widths[name] = np.where(is_given, 0, ratios.half_width(name, self.coverage))
        return OwnCurve(ratios.curves, logs, widths, self.coverage)

    def _logs(self, quantity: str, shown: Grid) -> tuple[Floats, list[str]]:
        """A row of VALUES for each configuration, and what there is to say of it."""
        logs, widths = self.own_curve.logs[quantity], self.own_curve.widths[quantity]
        typical = self.case_ratios.typical[quantity] + self.measured[quantity][self.origin]
        rows, remarks = [], []
        for place, one in enumerate(shown.configurations):
            if place < len(logs) and np.isfinite(logs[place]):
                value, width, usual, remark = logs[place], widths[place], typical[place], ""
            else:
                point = self.own_curve.at(one)
                value, width = point.values.get(quantity, (np.nan, np.nan))
                usual, remark = np.nan, point.remark
            rows.append([value, value - width, value + width, usual])
            remarks.append(remark)
        return np.array(rows), remarks


def given_ratios(ratios: dict[str, Floats], given: tuple[int, ...]) -> dict[str, Floats]:
    """A case's ratios with all but the given runs blanked. Nothing else of it goes into a CaseRatios."""
    return {name: np.where(np.isin(np.arange(len(row)), given), row, np.nan) for name, row in ratios.items()}
