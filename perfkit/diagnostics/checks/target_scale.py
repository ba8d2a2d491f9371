"""H1: is the target well scaled for a net?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.diagnostics.checks.finding import Advice, Case, Check, Finding, Remedy, RunValues
from perfkit.diagnostics.checks.own_net import untrained_fits
from perfkit.engine.task import mean_by
from perfkit.glossary import with_meaning
from perfkit.models.net import NetSpec, initial_net
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.settings import ModelSettings
from perfkit.models.training_set import even_sample
from perfkit.runs import Runs
from perfkit.wording import cell

TOO_FAR = 2.0  # times the target's spread
STARTS = 10  # untrained nets
MOST_ROWS = 2000


def run(case: Case) -> Finding:
    runs, settings, y = case.runs, case.settings, case.runs.y
    sd = float(y.std())
    between = float(mean_by(runs.app_codes, y)[runs.app_codes].var() / y.var())
    rows = even_sample(runs.app_codes, MOST_ROWS)
    outputs = _untrained_outputs(runs, settings, rows)
    untrained_sd, distance = None, 0.0
    if outputs is not None:
        untrained_sd = float(np.median(outputs.std(axis=1)))
        distance = float(np.median(np.sqrt(((outputs - y[rows]) ** 2).mean(axis=1)))) / sd

    too_far = distance > TOO_FAR and bool(settings.solvers)
    trouble = too_far and not settings.standardise
    extent = f"{with_meaning(runs.target.name)} runs from {cell(10 ** y.min())} to {cell(10 ** y.max())}"
    summary = f"Here {extent}; {_start(settings, None if outputs is None else distance)}."
    notes = list(runs.target.definition())
    notes.append(
        f"On the log scale the standard deviation is {sd:.2g}, and the target spans {np.ptp(y):.2g} factors of ten. "
        f"{between:.0%} of its variance lies between applications, and the rest between runs of the same one."
    )
    if outputs is not None:
        net = f"The untrained net in {settings.title}" if settings.is_own else "An untrained net"
        notes.append(f"{net} starts {distance:.1f} standard deviations from the target.")
    remedies, advice = [], []
    if trouble:
        remedies.append(Remedy("Standardise the target", replace(settings, standardise=True)))
        advice.append(Advice("Standardise the target", f"Without that, {_start(settings, distance)}."))
    frame = pd.DataFrame({"application": runs.apps, "value": 10**y})
    evidence = frame.groupby("application", sort=False)["value"].agg(["size", "min", "median", "max"])
    return Finding(
        "warning" if trouble else "ok",
        summary,
        {
            "min": y.min(),
            "max": y.max(),
            "sd": sd,
            "decades": np.ptp(y),
            "between_apps": between,
            "untrained_sd": untrained_sd,
            "untrained_distance": None if outputs is None else distance * sd,
        },
        evidence.rename(columns={"size": "runs", "min": "lowest", "max": "highest"}).reset_index(),
        notes=tuple(notes),
        remedies=tuple(remedies),
        advice=tuple(advice),
        plot=RunValues("The target in each run", runs.target.words, 10**y),
    )


def _start(settings: ModelSettings, distance: float | None) -> str:
    """A sentence on how far off an untrained net starts. Guessing the average misses by one standard deviation."""
    if distance is None:
        return f"where a net starts does not apply: there is no single MLPRegressor in {settings.title}"
    if not settings.solvers:
        return "this model holds no net, so that scale does no harm"
    if distance <= TOO_FAR:
        return "an untrained net starts close enough to that range to learn it"
    far = f"{distance:,.{0 if distance >= 10 else 1}f} times as far off as guessing the average"
    if settings.standardise:
        return f"an untrained net would start {far}, but standardising prevents that"
    return f"an untrained net starts {far}, which wastes its training"


def _untrained_outputs(runs: Runs, settings: ModelSettings, rows: Ints) -> Floats | None:
    """Shape (STARTS, rows), with the target as it is. None for a user's estimator that holds no net."""
    if settings.is_own:
        fits = untrained_fits(runs, replace(settings, standardise=False), rows, STARTS)
        return np.array([fit.predict(runs.x[rows]) for fit in fits]) if fits else None
    steps = Steps(settings.log1p, settings.rescale, settings.indicators, settings.clip)
    x = Preprocessor.fit(runs.x[rows], steps).transform(runs.x[rows])
    spec = NetSpec(hidden=settings.hidden)
    return np.array([initial_net(x.shape[1], 1, seed, spec).predict(x).ravel() for seed in range(STARTS)])


CHECK = Check(
    "H1",
    "Target scale",
    "Is the target well scaled for a net?",
    "The model learns log10 of the target. Untrained nets "
    f"of the current size, {STARTS} of them, are run on the features. Their root-mean-square distance from the "
    "target, over its standard deviation, says how much of training goes into forgetting the random start. "
    f"Above {TOO_FAR:g}, with an unstandardised target, this warns.",
    run,
    page="h1",
    terms=("target", "net", "standard deviation", "standardise"),
)
