from dataclasses import replace

import numpy as np
import pytest

from perfkit.decisions.predict.run_folder import RunFolder
from perfkit.engine import blend
from perfkit.engine.compute import Runner
from perfkit.engine.compute import runner as dispatch
from perfkit.engine.compute import runner as runner_module
from perfkit.engine.score import score_runs
from perfkit.errors import PerfkitError
from perfkit.models.settings import PRESETS, ModelSettings
from perfkit.runs.examples import simulate
from perfkit.settings import Settings
from tests.made_up import RIDGE, clean, fresh_runner, runs_of


@pytest.fixture
def fits(monkeypatch):
    """The kind of each model that is fitted."""
    kinds, fit_member = [], blend.fit_member

    def counting(member, sets, tick):
        kinds.extend([member.key[0]] * len(sets))
        return fit_member(member, sets, tick)

    monkeypatch.setattr(blend, "fit_member", counting)
    return kinds


def test_every_application_weighs_the_same():
    runs = runs_of(simulate().iloc[6:])  # the first application has 2 runs, and the others 8
    predicted = runs.y - np.log10(np.where(runs.apps == "ocean", 1.5, 1.0))  # a low eta is a long runtime
    errors = replace(score_runs(fresh_runner(), runs, RIDGE), predicted=predicted)
    assert errors.error_pct == pytest.approx(10)
    assert errors.worst == ("ocean", pytest.approx(50))
    assert errors.predictions()["predicted"][0] == pytest.approx(1.5 * runs.measured[0])


def test_going_back_trains_nothing_and_a_toggle_refits_only_what_it_touches(fits):
    runs, runner = runs_of(simulate()), fresh_runner()
    score_runs(runner, runs, ModelSettings())
    fits.clear()
    score_runs(runner, runs, ModelSettings(solver="adam"))
    assert fits == ["net"] * 5
    score_runs(runner, runs_of(simulate()), ModelSettings())
    assert fits == ["net"] * 5


def test_a_toggle_with_no_effect_trains_nothing(fits):
    runs, runner = runs_of(clean(4)), fresh_runner()
    score_runs(runner, runs, ModelSettings())
    fits.clear()
    score_runs(runner, runs, ModelSettings(indicators=False))
    assert fits == []


@pytest.mark.parametrize("preset", PRESETS)
def test_results_do_not_depend_on_the_stacking(preset, monkeypatch):
    runs = runs_of(simulate().iloc[3:])

    def predicted(batch_seconds):
        monkeypatch.setattr(dispatch, "BATCH_SECONDS", batch_seconds)
        return score_runs(fresh_runner(), runs, PRESETS[preset]).predicted.tolist()

    assert predicted(0) == predicted(1e9)


def test_results_do_not_depend_on_the_number_of_processes(monkeypatch):
    monkeypatch.setattr(runner_module, "HEAVY_SECONDS", 0)
    monkeypatch.setattr(dispatch, "BATCH_SECONDS", 0.02)
    runs = runs_of(simulate())
    with fresh_runner(jobs=2) as runner:
        spread = score_runs(runner, runs, ModelSettings())
    assert spread.predicted.tolist() == score_runs(fresh_runner(), runs, ModelSettings()).predicted.tolist()


def test_abandoned_work_is_kept_and_applications_fill_in_one_by_one(fits, monkeypatch):
    runs, seen = runs_of(simulate()), []

    def stop_after_two(progress):
        seen.append(progress)
        if len(progress.errors) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(dispatch, "BATCH_SECONDS", 0)
    runner = fresh_runner()
    with pytest.raises(KeyboardInterrupt):
        score_runs(runner.reporting(stop_after_two), runs, ModelSettings())
    assert [state.done for state in seen] == sorted(state.done for state in seen)
    score = score_runs(runner, runs, ModelSettings())
    assert len(fits) == 5 * 6
    assert seen[-1].errors == pytest.approx(dict(zip(runs.app_names[:2], score.per_app, strict=False)))


def test_a_run_folder_gives_back_whole_fold_results_and_declines_anything_else(tmp_path, fits):
    runs, settings = runs_of(clean(3)), Settings(model=PRESETS["naive"])
    folder = RunFolder(tmp_path, runs, settings, print)
    first, again = (score_runs(Runner(cache=folder), runs, settings.model) for _ in range(2))
    assert fits == ["net"] * 3
    for (fitted,), (read,) in zip(first.results, again.results, strict=True):
        assert fitted.stop_reasons
        assert (read.iterations, read.stop_reasons) == (fitted.iterations, fitted.stop_reasons)
    folder.put("other", [1, 2])
    assert folder.get("other") is None


def test_two_applications_are_too_few():
    with pytest.raises(PerfkitError, match=r"2 applications.*at least 3"):
        score_runs(fresh_runner(), runs_of(clean(2)), ModelSettings())


@pytest.mark.parametrize("preset", PRESETS)
def test_one_run_for_each_application_is_scored(preset):
    settings = replace(PRESETS[preset], early_stopping=True)
    assert np.isfinite(score_runs(fresh_runner(), runs_of(clean(3).iloc[::8]), settings).error_pct)
