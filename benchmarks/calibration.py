"""How often verdicts are wrong and intervals hold, on simulated tables: `python -m benchmarks.calibration --help`."""

from typing import NamedTuple

import click
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.common import against, heading, row
from perfkit.decisions import tuning
from perfkit.decisions.forecasting import Forecaster, read_curves, score_forecasts
from perfkit.decisions.predict.model import fit_runs
from perfkit.decisions.tuning.example import simulate_sweep
from perfkit.engine.score import score_runs
from perfkit.loading import load_table
from perfkit.models.settings import MODEL_TITLES, ModelSettings
from perfkit.runs.examples import simulate
from perfkit.settings import Settings
from tests.made_up import fresh_runner, runs_of

NEW_APPS = 10  # beside each table's own, to check its intervals on
CLOCKS = (1000, 1500, 2000, 2500)
# Known names, since a win that rests on unconfirmed columns never counts, and that would hide false wins.
EVENTS = ("PAPI_L3_TCM", "PAPI_TOT_INS", "PAPI_BR_MSP", "PAPI_BR_INS", "PAPI_FP_OPS", "PAPI_TLB_DM")
TWIN_NOISE = (0.002, 0.02)  # of a copy, and of a near-twin
PROBLEMS_EACH = 12  # in a family of a sweep
COVERED = (0.70, 0.92)


class Scenario(NamedTuple):
    title: str
    sizes: tuple[int, ...]  # numbers of different applications, taken in turn
    signal: bool
    twins: bool


SCENARIOS = [
    Scenario("No signal, 5 to 20 applications", (5, 6, 9, 12, 20), signal=False, twins=False),
    Scenario("The same, each with a twin", (5, 6, 9, 12, 20), signal=False, twins=True),
    Scenario("Clear signal, 12 applications", (12,), signal=True, twins=False),
]


class Outcome(NamedTuple):
    better: bool
    covered: float  # the share of new applications' runs inside their 80% interval; NaN for a question with none


def known_and_new(frame, apps, twins, seed):
    """The runs of the first `apps` applications, each under a second name too if `twins`, and those of the rest."""
    is_known = frame["app"].isin(frame["app"].unique()[:apps])
    known, new = frame[is_known], frame[~is_known]
    if twins:
        random, noise = np.random.default_rng([seed, 1]), TWIN_NOISE[seed % 2]
        other_names = {app: f"other{number}" for number, app in enumerate(known["app"].unique())}
        measured = known.filter(regex="^(PAPI|wall|runtime)")
        measured = measured * random.lognormal(0, noise, measured.shape)
        counts = measured.filter(like="PAPI").round()
        known = pd.concat([known, known.assign(app=known["app"].map(other_names), **measured).assign(**counts)])
    return known, new


def score(apps, signal, twins, seed, family):
    frame = simulate(apps + NEW_APPS, seed=seed, signal="counters" if signal else "none")
    known, new = known_and_new(frame, apps, twins, seed)
    model = fit_runs(runs_of(known), Settings().with_options(model=family), fresh_runner())
    predicted = model.predict(new).frame
    return Outcome(
        model.card.verdict == "better", predicted["measured"].between(predicted["low"], predicted["high"]).mean()
    )


def sweep(apps, signal, seed):
    """Applications whose curves differ. With a signal, one counter follows the time that the clock cannot shorten."""
    random, rows = np.random.default_rng(seed), []
    for app in range(apps):
        stalled, seconds = random.uniform(0, 0.8), random.lognormal(3, 1)
        rates = random.lognormal(15, 1, len(EVENTS)) * [1, 1e4, 1, 100, 10, 1]
        if signal:
            rates[0] = 1e7 * stalled * random.lognormal(0, 0.05)
        for mhz in CLOCKS:
            time = seconds * (stalled + (1 - stalled) * CLOCKS[-1] / mhz) * random.lognormal(0, 0.02)
            counts = dict(zip(EVENTS, (rates * time).round(), strict=True))
            rows.append({"app": f"app{app}", "freq_mhz": mhz, "runtime_s": time, **counts})
    return pd.DataFrame(rows)


def forecast(apps, signal, twins, seed, family):
    known, new = known_and_new(sweep(apps + NEW_APPS, signal, seed), apps, twins, seed)
    scored = score_forecasts(fresh_runner(), read_curves(load_table(known, Settings())))
    is_given = new["freq_mhz"] == CLOCKS[-1]
    predicted = Forecaster.of(scored).predict(new[is_given], runner=fresh_runner()).frame
    both = new[~is_given].merge(predicted.query("quantity == 'runtime'"), on=["app", "freq_mhz"])
    return Outcome(
        scored.verdict("runtime").code == "better", both["runtime_s"].between(both["low"], both["high"]).mean()
    )


def tune(apps, signal, twins, seed, family):
    """`apps` families of problems. Without a signal their features are another simulation's."""
    frame, other = (simulate_sweep(PROBLEMS_EACH, seed=one)[: apps * PROBLEMS_EACH] for one in (seed, seed + 10_000))
    if not signal:
        frame = frame.assign(rows=other["rows"], nonzeros=other["nonzeros"])
    if twins:
        numbers = frame.select_dtypes("number")
        numbers = numbers * np.random.default_rng([seed, 1]).lognormal(0, TWIN_NOISE[seed % 2], numbers.shape)
        twin = frame.assign(matrix="other" + frame["matrix"], **numbers).round({"rows": 0, "nonzeros": 0})
        frame = pd.concat([frame, twin])
    tuned = tuning.tune(tuning.sweep_of_table(load_table(frame, Settings())), runner=fresh_runner())
    return Outcome(tuned.verdict == "better", np.nan)


def says_configuration_only(seed, family):
    runs = runs_of(simulate(12, seed=seed, signal="configuration"))
    verdict = score_runs(fresh_runner(), runs, ModelSettings(model=family)).verdict
    return "add nothing beyond the configuration" in verdict.text


QUESTIONS = {"score": score, "forecast": forecast, "tune": tune}


@click.command()
@click.option("--tables", default=200, show_default=True, help="Simulated tables for each row.")
@click.option("--question", "questions", multiple=True, type=click.Choice(list(QUESTIONS)), help="By default, all.")
@click.option("--model", "family", default="blend", type=click.Choice(list(MODEL_TITLES)), help="For the score.")
@click.option("--jobs", default=-1, help="Processes. By default, one a core.")
def main(tables, questions, family, jobs):
    heading("Question", f"Of {tables} tables", "Called better", "Target", "Inside the 80% interval", "Target")
    for name in questions or QUESTIONS:
        for title, sizes, signal, twins in SCENARIOS:
            trial = delayed(QUESTIONS[name])
            trials = (trial(sizes[seed % len(sizes)], signal, twins, seed, family) for seed in range(tables))
            better, covered = np.mean(Parallel(jobs)(trials), axis=0)
            target = against("at most 5%", better <= 0.05)
            if signal:
                target = against("at least 95%", better >= 0.95)
            coverage = ["", ""]
            if np.isfinite(covered):
                coverage = [f"{covered:.1%}", against("70 to 92%", COVERED[0] <= covered <= COVERED[1])]
            row(name, title, f"{better:.1%}", target, *coverage)
    if "score" in (questions or QUESTIONS):
        share = np.mean(Parallel(jobs)(delayed(says_configuration_only)(seed, family) for seed in range(tables)))
        print(
            f"\nWhere only the configuration matters, {share:.1%} of scores say so.",
            against("At least 92%", share >= 0.92),
        )


if __name__ == "__main__":
    main()
