"""An application under two names is one piece of evidence, in forecasts and in fitted models."""

import numpy as np
import pandas as pd
import pytest

import perfkit
from perfkit import PerfkitError
from perfkit.decisions.forecasting import Forecaster
from tests.decisions.forecasting.sweeps import score_of, sweep

RUNS = sweep().drop(columns=["power_w", "cache-misses"])  # what is left says nothing of a curve
NEW = sweep(apps=4, seed=1).drop(columns=["power_w", "cache-misses"]).query("freq_mhz == 2500 and cores == 4")


def copied(runs):
    return pd.concat([runs, runs.assign(app="copy of " + runs["app"])])


def widths(frame):
    return np.log(frame["high"] / frame["low"]).mean()


def test_copies_change_neither_the_verdict_nor_much_of_the_error():
    once, twice = (score_of(runs).quantities["runtime"] for runs in (RUNS, copied(RUNS)))
    assert once.verdict.code == twice.verdict.code == "cannot_tell"
    assert twice.verdict.contests[0].test.units == 7
    assert twice.baselines["typical_curve"] == pytest.approx(once.baselines["typical_curve"])
    assert twice.error_pct == pytest.approx(once.error_pct, rel=0.2)


@pytest.mark.parametrize("twins", ["together", "apart"])
def test_copies_do_not_narrow_the_intervals_of_a_saved_forecaster(twins):
    score = score_of(copied(RUNS), twins=twins)
    assert score.quantities["runtime"].verdict.code == "cannot_tell"
    saved = Forecaster.from_bytes(Forecaster.of(score).to_bytes())
    honest = Forecaster.of(score_of(RUNS))
    assert widths(saved.predict(NEW).frame) == pytest.approx(widths(honest.predict(NEW).frame), rel=0.25)


def test_too_few_different_applications_give_no_forecaster():
    runs = copied(RUNS.query("app in ('app0', 'app6')"))
    with pytest.raises(PerfkitError, match="twins count as one"):
        score_of(runs)
    with pytest.raises(PerfkitError, match="twins counted once"):
        Forecaster.of(score_of(runs, twins="apart")).to_bytes()


def test_copies_do_not_narrow_the_intervals_of_a_model():
    once, twice = (perfkit.fit(runs, model="ridge").card for runs in (RUNS, copied(RUNS)))
    assert twice.groups == 7
    assert twice.half_widths[79] == pytest.approx(once.half_widths[79], rel=0.25)
