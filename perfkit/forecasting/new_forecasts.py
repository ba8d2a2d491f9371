"""Forecast new applications from all the known ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.compute import Runner
from perfkit.forecasting.case import CaseForecast
from perfkit.forecasting.curves import Curves
from perfkit.forecasting.fitting import cases_at, fit_task
from perfkit.forecasting.grid import Configuration
from perfkit.forecasting.interpolation import weights_for, why_unreachable
from perfkit.forecasting.new_cases import NewCases
from perfkit.forecasting.outlook import Outlook
from perfkit.forecasting.quantities import LABELS
from perfkit.results import Glance, Result
from perfkit.wording import count, listing

ONLY_FOR_CHARTS = ["typical", "given", "configuration"]


@dataclass(frozen=True, eq=False, repr=False)
class NewForecasts(Result):
    cases: tuple[CaseForecast, ...]
    notes: list[str]
    minimise: str | None = None
    max_slowdown: float | None = None

    @cached_property
    def frame(self) -> pd.DataFrame:
        """app, the configuration, quantity, predicted, low, high, measured, pick and warning."""
        frames = [case.frame(self.minimise, self.max_slowdown) for case in self.cases]
        return pd.concat(frames, ignore_index=True).drop(columns=ONLY_FOR_CHARTS)

    @property
    def picks(self) -> list[str]:
        """A sentence for each case, where there is an objective."""
        if self.minimise is None:
            return []
        return [f"{case.case}: {case.pick(self.minimise, self.max_slowdown).sentence}" for case in self.cases]

    @property
    def summary(self) -> str:
        apps = count(len({case.app for case in self.cases}), "application")
        given = count(sum(len(case.given) for case in self.cases), "measured run")
        return f"Forecast {apps} at {count(len(self.cases[0].grid), 'configuration')}, from {given}."

    def glance(self) -> Glance:
        return Glance(self.summary, self.frame, self.notes)


def forecast_cases(
    runner: Runner, known: Curves, usual: int, new: NewCases, coverage: int, at: Sequence[Configuration]
) -> tuple[tuple[CaseForecast, ...], list[str]]:
    """Each case's forecast, and notes. Cases with the same origin and the same counters share a fit."""
    curves = new.curves
    origins = [_origin(known, usual, curves, case) for case in range(len(curves.cases))]
    features = {origin: curves.features(origin) for origin in set(origins)}
    batches: dict[tuple[int, bytes], list[int]] = {}
    for case, origin in enumerate(origins):
        batches.setdefault((origin, np.isnan(features[origin][case]).tobytes()), []).append(case)
    tasks = [
        fit_task(known, origin, cases_at(known, origin), features[origin][b]) for (origin, _), b in batches.items()
    ]
    forecasts = {}
    for ((origin, _), batch), fit in zip(batches.items(), runner.map(tasks), strict=True):
        ratios, seen = curves.ratios(origin), known.features(origin)[fit.training]
        for row, case in enumerate(batch):
            label = curves.cases[case]
            measured = {name: logs[case] for name, logs in curves.logs.items()}
            forecasts[case] = CaseForecast(
                case=label,
                app=curves.apps[case],
                outlook=Outlook(known, origin, fit, row, {name: values[case] for name, values in ratios.items()}),
                measured=measured,
                given=tuple(dict.fromkeys([origin, *curves.measured(label)])),
                cautions=_cautions(known, curves.apps[case], seen, features[origin][case]),
                coverage=coverage,
                asked=tuple(dict.fromkeys([*at, *new.asked.get(label, ())])),
            )
    cases = tuple(forecasts[case] for case in sorted(forecasts))
    return cases, _notes(known, usual, cases)


def _origin(known: Curves, usual: int, new: Curves, case: int) -> int:
    """The run with the most quantities and counters; of equals the scored origin, or else the best-measured one."""

    def merit(place: int) -> tuple[int, ...]:
        quantities = sum(int(np.isfinite(logs[case, place])) for logs in new.logs.values())
        has_counters = bool(np.isfinite(new.readings[case, place]).any())
        return quantities, has_counters, place == usual, int(known.support[place]), place

    return max(new.measured(new.cases[case]), key=merit)


def _cautions(known: Curves, app: str, seen: Floats, features: Floats) -> tuple[str, ...]:
    cautions = []
    names = np.array([*known.counters, "power"], object)
    seen, features = seen[:, :-1], features[:-1]  # a run may be of any length
    if len(lacking := names[np.isnan(features) & np.isfinite(seen).any(axis=0)]):
        cautions.append(f"The given run lacks {listing(lacking, 3)}.")
    low, high = np.fmin.reduce(seen), np.fmax.reduce(seen)
    if len(unusual := names[(features < low - (high - low) / 2) | (features > high + (high - low) / 2)]):
        cautions.append(f"The given run is unlike any in training in {listing(unusual, 3)}: trust the intervals less.")
    if app in known.apps:
        cautions.append("An application of this name is among the training ones, so this forecast is not held out.")
    return tuple(cautions)


def _notes(known: Curves, usual: int, cases: Sequence[CaseForecast]) -> list[str]:
    notes, grid = [], known.grid
    if elsewhere := [case.case for case in cases if case.origin != usual]:
        notes.append(f"The score is from {grid.label(usual)}, but {listing(elsewhere)} started from another run.")
    for quantity in known.quantities:
        if without := [case.case for case in cases if quantity not in case.quantities]:
            notes.append(f"No {LABELS[quantity]} is forecast for {listing(without)}: the given run does not have it.")
    for one in dict.fromkeys(one for case in cases for one in case.asked):
        if weights_for(grid, grid.places, one) is None:
            notes.append(f"No forecast at {grid.describe(one)}: {why_unreachable(grid, one)}.")
    return notes
