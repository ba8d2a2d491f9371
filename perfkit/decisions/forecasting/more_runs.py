"""Which runs of a new application are worth making: the first, the second and the third."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.decisions.forecasting.curves import Curves
from perfkit.decisions.forecasting.fitting import cases_at, fit_task
from perfkit.decisions.forecasting.method import most_telling
from perfkit.decisions.forecasting.outlook import Outlook
from perfkit.decisions.forecasting.quantities import mean_of_known, with_derived
from perfkit.decisions.forecasting.verdict import app_errors
from perfkit.engine.compute import Runner

MOST_RUNS = 3
MOST_ORIGINS = 40
USUAL_SUPPORT = 0.75  # of the best-measured origin's; with fewer applications an error is not comparable


def further_runs(
    curves: Curves, origin: int, cases: list[int], outlook_of: Callable[[int, Sequence[int]], Outlook]
) -> pd.DataFrame:
    """Each further run is chosen from the training cases' errors, and the typical curve is given it too.

    A given run is no longer scored, so `one_run_error_pct` is the first forecast's error on what is left.
    """
    truths = with_derived(curves.ratios(origin), None)
    first = [outlook_of(case, ()) for case in cases]
    chosen = [_next_runs(outlook, curves.has_run[case]) for case, outlook in zip(cases, first, strict=True)]
    rows = []
    for further in range(MOST_RUNS):
        outlooks = [outlook_of(case, places[:further]) for case, places in zip(cases, chosen, strict=True)]
        last = Counter(places[further - 1] if further else origin for places in chosen if len(places) >= further)
        for name, ratios in truths.items():
            truth = np.where([np.isfinite(outlook.forecast[name]) for outlook in first], ratios[cases], np.nan)
            for row, places in enumerate(chosen):
                truth[row, [origin, *places[:further]]] = np.nan
            if not np.isfinite(truth).any():
                continue
            forecasts = {
                "error_pct": [outlook.forecast[name] for outlook in outlooks],
                "typical_curve_error_pct": [outlook.typical[name] for outlook in outlooks],
                "one_run_error_pct": [outlook.forecast[name] for outlook in first],
            }
            errors = {key: _error(curves, cases, np.array(values), truth) for key, values in forecasts.items()}
            usual = curves.grid.label(last.most_common(1)[0][0])
            rows.append({"runs": further + 1, "quantity": name, **errors, "configuration": usual})
    return pd.DataFrame(rows)


def _next_runs(outlook: Outlook, has_run: Mask) -> list[int]:
    residuals = [outlook.inner_truth[name] - outlook.inner[name] for name in outlook.fit.learnt]
    known = np.isfinite(residuals).any(axis=(0, 1))
    candidates = [int(place) for place in np.flatnonzero(has_run & known) if place != outlook.origin]
    return most_telling(outlook.curves.grid, outlook.origin, residuals, candidates, MOST_RUNS - 1)


def _error(curves: Curves, cases: Sequence[int], forecast: Floats, truth: Floats) -> float:
    return float(mean_of_known(app_errors(curves, np.array(cases), forecast, truth)))


def first_runs(runner: Runner, curves: Curves) -> pd.DataFrame:
    """The error from each origin, averaged over time and power, best first. A large grid is sampled.

    One fit's inner errors stand in for a whole score. They rank the origins, but run a little below the score's.
    """
    origins = [place for place in curves.origins if curves.support[place] >= USUAL_SUPPORT * curves.support.max()]
    if len(origins) > MOST_ORIGINS:
        sample = np.random.default_rng(0).choice(origins, MOST_ORIGINS - 1, replace=False)
        origins = sorted({*sample.tolist(), curves.usual_origin})
    tasks = [fit_task(curves, place, cases_at(curves, place), curves.features(place)[:0]) for place in origins]
    rows = []
    for origin, fit in zip(origins, runner.map(tasks), strict=True):
        errors = []
        for name, ratios in curves.ratios(origin).items():
            truth, learnt = ratios[fit.training], fit.learnt[name]
            truth[:, origin] = np.nan
            errors.append(
                [_error(curves, list(fit.training), one.inner, truth) for one in (learnt.forecast, learnt.typical)]
            )
        rows.append((origin, curves.grid.label(origin), *mean_of_known(np.array(errors), axis=0)))
    frame = pd.DataFrame(rows, columns=["origin", "configuration", "error_pct", "typical_curve_error_pct"])
    return frame.dropna().sort_values("error_pct", kind="stable", ignore_index=True)
