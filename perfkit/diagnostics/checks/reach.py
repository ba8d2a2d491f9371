"""V6: is the held-out application within the range of the training ones?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.diagnostics.checks.finding import MOST_FEATURES, Advice, Bars, Case, Check, Finding
from perfkit.diagnostics.checks.profiles import distances, log_features
from perfkit.engine.task import application_folds, why_no_score
from perfkit.models.preprocess import column_medians
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.wording import count, listing

FAR = 0.5  # distance beyond the training range, as a share of that range's width


@dataclass(frozen=True, eq=False)
class Reach:
    """One held-out application against its fold's training runs. Arrays have an entry for each feature."""

    low: Floats
    high: Floats
    median: Floats
    outside: Floats  # share of its runs that lie outside low to high
    beyond: Floats  # how far its median lies outside, in training ranges on the log scale
    filled: Floats  # share of its runs that lack the feature
    nearest: str | None
    distance: float


@remembered
def reaches(runs: Runs) -> dict[str, Reach]:
    logs, apart, found = log_features(runs), distances(runs), {}
    for fold in application_folds(runs):
        train = fold.train
        low, high = _range(runs.x[train])
        log_low, log_high = _range(logs[train])
        width = np.where(log_high > log_low, log_high - log_low, np.nan)
        others = np.unique(runs.app_codes[train])
        for code in np.unique(runs.app_codes[fold.test]):
            own = fold.test[runs.app_codes[fold.test] == code]
            x, middle = runs.x[own], column_medians(logs[own])
            beyond = np.nan_to_num(np.maximum(log_low - middle, middle - log_high) / width).clip(0)
            outside = ((x < low) | (x > high)).mean(axis=0)
            nearest, distance = None, np.nan
            if apart is not None and np.isfinite(apart[code, others]).any():
                other = others[apart[code, others].argmin()]
                nearest, distance = runs.app_names[other], float(apart[code, other])
            filled = np.isnan(x).mean(axis=0)
            found[runs.app_names[code]] = Reach(
                low, high, column_medians(x), outside, beyond, filled, nearest, distance
            )
    return found


def _range(x: Floats) -> tuple[Floats, Floats]:
    """Each column's least and greatest value. Unlike nanmin, fmin does not warn of an empty column."""
    return np.fmin.reduce(x, axis=0), np.fmax.reduce(x, axis=0)


def run(case: Case) -> Finding:
    runs = case.runs
    if why_no_score(runs):
        return Finding("not_applicable", "There are no folds, so no training range to compare with.")
    names = np.array([feature.name for feature in runs.features], dtype=object)
    found = dict(sorted(reaches(runs).items(), key=lambda item: -item[1].beyond.max()))
    far = {app: list(names[reach.beyond > FAR]) for app, reach in found.items() if reach.beyond.max() > FAR}
    outside = {app: int((reach.outside > 0).sum()) for app, reach in found.items()}
    evidence = pd.DataFrame(
        [
            (app, outside[app], listing(far.get(app, []), 3), reach.nearest, reach.distance)
            for app, reach in found.items()
        ],
        columns=["application", "features out of range", "far out of range", "nearest", "distance (typical: 1)"],
    )
    values = {"far_outside": far, "nearest": {app: reach.nearest for app, reach in found.items()}}
    worst = sorted(outside, key=lambda app: -outside[app])[:MOST_FEATURES]
    title = f"Features outside the training range, of {len(runs.features)}"
    plot = Bars(title, "features", worst, np.array([outside[app] for app in worst]), highlight=list(far) or None)
    if not far:
        return Finding("ok", "No application lies far outside the range of the others.", values, evidence, plot=plot)
    first, reach = next(iter(found.items()))
    feature = names[reach.beyond.argmax()]
    summary = (
        f"{count(len(far), 'application')} {'lies' if len(far) == 1 else 'lie'} far outside the range of the others, "
        f"where the model has to guess: {listing(far, 4)}. The furthest is {first}, in {feature}."
    )
    advice = tuple(
        Advice(f"Add an application like {app}", f"No other comes near it in {listing(features, 3)}.", (app,))
        for app, features in far.items()
    )
    # Clipping limits the damage but brings nothing into range, so it is advice and no fix.
    if not case.settings.clip:
        why = f"It keeps the model from extrapolating for {listing(far, 3)}. It is under More settings."
        advice = (Advice("Clip to the training range", why, tuple(far)), *advice)
    return Finding("warning", summary, values, evidence, advice=advice, plot=plot)


CHECK = Check(
    "V6",
    "Range",
    "Is the held-out application in range?",
    "A feature is *out of range* when any of the application's runs lies outside its fold's training runs, and *far* "
    f"out when the application's median lies more than {FAR:.0%} of that range beyond it, on a log scale. The nearest "
    "training application is found from the medians of the log counter features.",
    run,
)
