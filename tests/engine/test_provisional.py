"""The figure before a score has finished, and the scores that are worked out ahead."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from perfkit.diagnostics import effects as neighbours_module
from perfkit.diagnostics.effects import neighbours, score_neighbours
from perfkit.engine import score as score_module
from perfkit.engine.compute import runner as dispatch
from perfkit.engine.cross_validation import wave_of
from perfkit.engine.score import baselines, provisional, score_runs
from perfkit.models.settings import ModelSettings
from tests.made_up import clean, fresh_runner, runs_of

RIDGE = ModelSettings(model="ridge")


@pytest.fixture(scope="module")
def runs():
    return runs_of(clean(8))


def test_waves_start_with_one_fold_and_grow():
    assert Counter(map(wave_of, range(60))) == {0: 1, 1: 3, 2: 9, 3: 27, 4: 20}


def test_the_figure_and_its_constant_are_those_of_the_finished_applications(runs, monkeypatch):
    monkeypatch.setattr(dispatch, "BATCH_SECONDS", 0)
    seen = []
    score = score_runs(fresh_runner().reporting(seen.append), runs, RIDGE)
    figure = provisional(runs, next(one.errors for one in seen if len(one.errors) == 3))
    assert figure.error_pct == pytest.approx(score.per_app[:3].mean())
    assert figure.constant_pct == pytest.approx(baselines(runs).median.per_app[:3].mean())
    assert "on 3 of 8 applications so far" in figure.sentence


def test_a_second_look_never_shows_its_own_errors(runs, monkeypatch):
    monkeypatch.setattr(dispatch, "BATCH_SECONDS", 0)
    monkeypatch.setattr(score_module, "unconfirmed", lambda runs: [runs.features[0]])
    monkeypatch.setattr(score_module, "without_columns", lambda runs, names: runs_of(clean(7)))
    seen = []
    score = score_runs(fresh_runner().reporting(seen.append), runs, RIDGE)
    final = dict(zip(score.app_names, score.per_app, strict=True))
    assert {len(one.errors) for one in seen if one.done < 0.5} == set(range(8))
    assert all(error == pytest.approx(final[app]) for one in seen for app, error in one.errors.items())
    assert provisional(runs, seen[-1].errors).extent == "on all 8 applications"


def test_neighbours_are_the_toggles_that_can_act(runs):
    settings, frame = ModelSettings(), clean(8)
    frame.loc[0, "PAPI_BR_MSP"] = np.nan
    flipped = [replace(settings, log1p=False), replace(settings, indicators=False), replace(settings, solver="adam")]
    assert neighbours(runs_of(frame), settings) == flipped
    assert neighbours(runs, flipped[2]) == [replace(flipped[2], log1p=False), settings]
    assert neighbours(runs, RIDGE) == [replace(RIDGE, log1p=False)]


@pytest.mark.parametrize(("most_seconds", "is_cached"), [(300, True), (0, False)])
def test_a_neighbour_needs_no_more_work_unless_it_was_too_costly(runs, monkeypatch, most_seconds, is_cached):
    monkeypatch.setattr(neighbours_module, "MOST_SECONDS", most_seconds)
    runner, ticks = fresh_runner(), []
    score_neighbours(runner, runs, RIDGE)
    score_runs(runner.reporting(ticks.append), runs, replace(RIDGE, log1p=False))
    assert (not ticks) == is_cached
