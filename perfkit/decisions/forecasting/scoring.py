"""Forecast each application from the others and its own given runs, and say how well that went."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.decisions.forecasting.baselines import BASELINES, ideal_scaling
from perfkit.decisions.forecasting.case import CaseForecast, given_ratios
from perfkit.decisions.forecasting.curves import Curves
from perfkit.decisions.forecasting.fitting import Fit, held_out_fits
from perfkit.decisions.forecasting.method import TREES
from perfkit.decisions.forecasting.more_runs import further_runs
from perfkit.decisions.forecasting.outlook import Outlook, Ratios
from perfkit.decisions.forecasting.picks import Picks, score_picks
from perfkit.decisions.forecasting.quantities import LABELS, mean_of_each, mean_of_known, with_derived
from perfkit.decisions.forecasting.verdict import QuantityScore, score_quantity
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import USUAL_COVERAGE
from perfkit.errors import PerfkitError
from perfkit.wording import count, listing, percent


@dataclass(frozen=True, eq=False)
class ForecastScore:
    """Holds the fits, so nothing here fits again."""

    curves: Curves
    origin: int
    fits: dict[int, tuple[Fit, int]]  # case -> the fit that held it out, and its row there

    @property
    def cases(self) -> list[str]:
        return [self.curves.cases[case] for case in self.fits]

    @cached_property
    def _ratios(self) -> Ratios:
        return self.curves.ratios(self.origin)

    def outlook(self, case: int, also: Iterable[int] = ()) -> Outlook:
        own = {name: ratios[case] for name, ratios in self._ratios.items()}
        return Outlook(self.curves, self.origin, *self.fits[case], given_ratios(own, (self.origin, *also)))

    @cached_property
    def _outlooks(self) -> list[Outlook]:
        return [self.outlook(case) for case in self.fits]

    def case(self, label: str, also: Iterable[int] = ()) -> CaseForecast:
        """One case, held out but for its run at the origin and its runs at `also`."""
        case = self.curves.place_of(label)
        given = tuple(dict.fromkeys([self.origin, *also]))
        if lacking := [self.curves.grid.label(place) for place in given if not self.curves.has_run[case, place]]:
            raise PerfkitError(f"{label} has no run at {lacking[0]}.", "Choose a configuration that it was run at.")
        measured = {name: logs[case] for name, logs in self.curves.logs.items()}
        return CaseForecast(self.curves.cases[case], self.curves.apps[case], self.outlook(case, given), measured, given)

    @cached_property
    def quantities(self) -> dict[str, QuantityScore]:
        """Core-hours are not listed, as their error is that of the time."""
        cases = np.array(list(self.fits))
        truths = with_derived({name: ratios[cases] for name, ratios in self._ratios.items()}, None)
        projected = {
            name: np.array([fit.projected[name][row] for fit, row in self.fits.values()]) for name in self._ratios
        }
        scores = {}
        for name, truth in truths.items():
            forecast = np.array([outlook.forecast[name] for outlook in self._outlooks])
            rivals = {
                "unchanged": np.zeros_like(truth),
                "typical_curve": np.array([outlook.typical[name] for outlook in self._outlooks]),
                "linear_projection": with_derived(projected, None)[name],
            }
            if name == "runtime" and (ideal := ideal_scaling(self.curves, self.origin)) is not None:
                rivals["ideal_scaling"] = np.broadcast_to(ideal, truth.shape)
            scored = np.where(np.isfinite(forecast) & (np.arange(truth.shape[1]) != self.origin), truth, np.nan)
            if len(rows := np.flatnonzero(np.isfinite(scored).any(axis=1))):
                coverage = self._coverage(name, cases, np.abs(scored - forecast))
                rivals = {rival: rivals[rival][rows] for rival in BASELINES if rival in rivals}
                scores[name] = score_quantity(
                    self.curves, name, cases[rows], scored[rows], forecast[rows], rivals, coverage
                )
        return scores

    def _coverage(self, quantity: str, cases: Ints, misses: Floats) -> float | None:
        widths = np.array([outlook.half_width(quantity, USUAL_COVERAGE) for outlook in self._outlooks])
        inside = np.where(np.isfinite(misses + widths), misses <= widths + 1e-9, np.nan)
        share = float(mean_of_known(mean_of_each(mean_of_known(inside), self.curves.app_codes[cases])))
        return 100 * share if np.isfinite(share) else None

    @property
    def summary(self) -> str:
        scores = {LABELS[name]: score for name, score in self.quantities.items()}
        errors = listing(f"{label} to {percent(score.error_pct)}" for label, score in scores.items())
        typical = listing(percent(score.baselines["typical_curve"]) for score in scores.values())
        return (
            f"One run at {self.curves.grid.label(self.origin)} gives a new application's {errors} at the other "
            f"configurations; the typical curve gives {typical}."
        )

    @property
    def notes(self) -> list[str]:
        notes = list(self.curves.notes)
        if others := [case for place, case in enumerate(self.curves.cases) if place not in self.fits]:
            at = self.curves.grid.label(self.origin)
            notes.append(f"Not scored or learnt from, for having no run at {at}: {listing(others)}.")
        return notes

    def table(self) -> pd.DataFrame:
        """One row for each quantity, for people."""
        rows = [
            {
                "quantity": LABELS[name],
                "forecast error %": score.error_pct,
                **{f"{words} %": score.baselines.get(rival, np.nan) for rival, words in BASELINES.items()},
                f"inside the {USUAL_COVERAGE}% interval %": np.nan
                if score.coverage_pct is None
                else score.coverage_pct,
                "verdict": score.verdict.title,
            }
            for name, score in self.quantities.items()
        ]
        return pd.DataFrame(rows).dropna(axis=1, how="all")

    def picks(self, objective: str = "energy", max_slowdown: float | None = None) -> Picks:
        return score_picks(self.curves, list(zip(self.fits, self._outlooks, strict=True)), objective, max_slowdown)

    def further_runs(self) -> pd.DataFrame:
        """The error with one, two and three given runs."""
        return further_runs(self.curves, self.origin, list(self.fits), self.outlook)


def score_forecasts(runner: Runner, curves: Curves, origin: int | None = None, *, trees: int = TREES) -> ForecastScore:
    origin = curves.usual_origin if origin is None else origin
    held_out = held_out_fits(runner, curves, origin, trees)
    fits = {int(case): (one.fit, row) for one in held_out for row, case in enumerate(one.cases)}
    score = ForecastScore(curves, origin, dict(sorted(fits.items())))
    if not score.quantities:
        raise PerfkitError(
            f"The {count(len(fits), 'case')} run at {curves.grid.label(origin)} share no other configuration.",
            "Start from another configuration, or add runs.",
            option="origin",
        )
    return score
