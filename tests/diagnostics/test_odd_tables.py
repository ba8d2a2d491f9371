"""Whatever shape a table of runs has, it gets a diagnosis or a clear error."""

import json

import numpy as np
import pytest

from perfkit.diagnostics.diagnosis import diagnose
from perfkit.diagnostics.explain import cost_terms, explain, importance
from perfkit.engine.task import why_no_score
from perfkit.errors import PerfkitError
from perfkit.models.settings import MODEL_TITLES, PRESETS, ModelSettings
from perfkit.runs.examples import simulate
from perfkit.views.charts.results import draw_chart
from perfkit.views.charts.runs import beside_baseline, predicted_against_measured
from tests.made_up import fresh_runner, runs_of

SEEDS = range(24)
SETTINGS = [PRESETS["naive"], *(ModelSettings(model=family, seeds=1) for family in MODEL_TITLES)]


def odd_table(rng):
    frame = simulate(int(rng.integers(1, 7)), seed=int(rng.integers(99)))
    frame = frame.sample(frac=rng.choice([0.1, 0.4, 1]), random_state=0)
    frame = frame[[name for name in frame if name == "app" or rng.random() < rng.choice([0.5, 0.95])]]
    for name in frame.select_dtypes("number"):
        values, some = frame[name].astype(float), rng.random(len(frame)) < rng.choice([0.1, 0.6, 1])
        spoilt = [values.mask(some, value) for value in (np.nan, 0, 7, -values, values * 1e12, values * 1e-12)]
        frame[name] = spoilt[rng.integers(len(spoilt))] if rng.random() < 0.2 else values
    return frame.assign(power=rng.lognormal(3, rng.choice([0.01, 3]), len(frame)))


def odd_runs(seed):
    """The runs, or the error that refused them."""
    rng = np.random.default_rng(seed)
    try:
        return runs_of(odd_table(rng), target=[None, "cpi", "power", "runtime_s"][rng.integers(4)])
    except PerfkitError as error:
        return error


def test_the_odd_tables_are_not_all_refused():
    accepted = [runs for runs in map(odd_runs, SEEDS) if not isinstance(runs, PerfkitError)]
    assert len(SEEDS) * 2 / 3 <= len(accepted) < len(SEEDS)
    assert sum(not why_no_score(runs) for runs in accepted) >= len(SEEDS) / 2


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.slow
def test_a_diagnosis_or_a_clear_error(seed):
    settings, runner, runs = SETTINGS[seed % len(SETTINGS)], fresh_runner(), odd_runs(seed)
    if isinstance(runs, PerfkitError):
        assert runs.cause
        assert runs.remedy
        return
    result = diagnose(runner, runs, settings)
    text = json.dumps(result.to_dict(), allow_nan=False)
    assert not {"nan", "nan%", "inf", "inf%"} & set(text.replace(".", " ").replace(",", " ").split())
    charts = [draw_chart(spec) for section in result.sections() for spec in section.charts]
    assert bool(result.score) == (not why_no_score(runs))
    if result.score:
        assert np.isfinite(result.score.error_pct)
        assert explain(result.score, runs.app_names[0]).sentences
        terms = cost_terms(runs, runs.app_names[0])
        assert terms.frame["share_pct"].sum() == pytest.approx(100)
        assert len(importance(runner, runs, settings)) == len(runs.features)
        charts += [beside_baseline(result.score), predicted_against_measured(result.score)]
    assert all(json.dumps(chart.to_dict(validate=False), allow_nan=False) for chart in charts)
