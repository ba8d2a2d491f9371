from dataclasses import fields, replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import perfkit
from perfkit.decisions.forecasting import score_forecasts
from perfkit.decisions.forecasting.method import CurveForest
from perfkit.diagnostics.scored import ScoreReport
from perfkit.engine.blend import FoldResult, MemberLearner
from perfkit.engine.compute import MemoryCache, Runner
from perfkit.engine.compute.cache import DiskCaches
from perfkit.engine.cross_validation import FoldStack
from perfkit.engine.score import effective_members, score_runs, score_task
from perfkit.engine.task import application_folds
from perfkit.models.kinds import constants
from perfkit.models.settings import ModelSettings
from perfkit.runs.examples import simulate
from perfkit.settings import Settings
from perfkit.storage import Store
from perfkit.storage.backup import back_up
from perfkit.storage.files import FOLDS as FOLDER
from perfkit.storage.scores import to_saved
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import Source
from perfkit.web.server import resources
from perfkit.web.server.fold_cache import FoldCache, build_of, disk_caches
from perfkit.wording import percent
from tests.decisions.forecasting.sweeps import curves_of, sweep
from tests.made_up import RIDGE, fresh_runner, runs_of
from tests.storage.samples import ADA
from tests.web.driver import App, serving

FRAME = simulate(4)
SERVERS_RUNNER = resources.runner.__wrapped__


@pytest.fixture(scope="module")
def runs():
    return runs_of(FRAME)


@pytest.fixture
def fitted(monkeypatch):
    """The members that are fitted, once for each fold. The baselines are only medians and means."""
    members, run_together = [], FoldStack.run_together

    def counting(self, tasks, tick):
        if type(self.learner.member).__module__ != constants.__name__:
            members.extend([self.learner.member] * len(tasks))
        return run_together(self, tasks, tick)

    monkeypatch.setattr(FoldStack, "run_together", counting)
    return members


def restarted(folder, build="one"):
    return Runner(cache=FoldCache(MemoryCache(), DiskCaches(folder / FOLDER, 10**7), "runs", build, folder))


@pytest.mark.slow
def test_a_saved_analysis_reopens_after_a_restart_with_no_refit(tmp_path, runs, fitted):
    store, score = Store(tmp_path), score_runs(fresh_runner(), runs, ModelSettings())
    upload = store.add_upload("runs.csv", [Source("runs.csv", csv_bytes(FRAME))], ADA)
    store.save_analysis(upload, "First", Settings().to_json(), "", to_saved(ScoreReport(score)), ADA)

    def visit():
        fitted.clear()
        with serving(tmp_path), pytest.MonkeyPatch.context() as patch:
            runner = SERVERS_RUNNER().on_this_thread()
            patch.setattr(resources, "runner", lambda: runner)
            app = App("/library")
            app.click("Open")
            query, shown = app.query(), []
            for page in "", "scores", "h2":
                app.goto(f"/{page}?{query}")
                shown += [app.score(), *(table.to_csv() for table in app.tables())]
        return shown, len(fitted)

    before, fits = visit()
    assert fits > 0
    assert before[0] == percent(score.error_pct)
    assert visit() == (before, 0)

    back_up(tmp_path, tmp_path / "backup")
    assert not (tmp_path / "backup" / FOLDER).exists()

    dataset = store.open(upload, ADA).sha256
    assert [file.name for file in (tmp_path / FOLDER).iterdir()] == [f"{dataset}.sqlite"]
    disk_caches(tmp_path, 10).delete(dataset)
    assert visit() == (before, fits)


def test_every_field_of_a_fold_comes_back(tmp_path, runs):
    net = effective_members(runs, ModelSettings())[0]
    task = FoldStack(score_task(runs), MemberLearner(net, shuffle=True)).fit(application_folds(runs)[0])
    made, found = restarted(tmp_path).run(task), restarted(tmp_path).cache.get(task.key)
    for field in fields(FoldResult):
        assert len(getattr(made, field.name))
        assert type(getattr(found, field.name)) is type(getattr(made, field.name))
        np.testing.assert_array_equal(getattr(found, field.name), getattr(made, field.name), strict=True)


def test_a_forecast_comes_back_after_a_restart_and_goes_with_its_data_set(tmp_path, monkeypatch):
    frame = sweep()
    curves = curves_of(frame.drop(frame.index[-1]))
    before = score_forecasts(restarted(tmp_path), curves, trees=10)
    monkeypatch.setattr(CurveForest, "fit_predict", lambda *given: 1 / 0)
    after = score_forecasts(restarted(tmp_path), curves, trees=10)
    assert after.table().equals(before.table())
    assert after.further_runs().equals(before.further_runs())
    disk_caches(tmp_path, 10).delete("runs")
    with pytest.raises(ZeroDivisionError):
        score_forecasts(restarted(tmp_path), curves, trees=10)


def test_other_runs_settings_or_code_are_fitted_afresh(tmp_path, runs, fitted):
    def fits(runs, model, build="one"):
        fitted.clear()
        score_runs(restarted(tmp_path, build), runs, model)
        return len(fitted)

    assert [fits(runs, RIDGE), fits(runs, RIDGE)] == [4, 0]
    assert fits(runs_of(FRAME[1:]), RIDGE) == 4
    assert fits(runs, ModelSettings(model="ridge", log1p=False)) == 4
    assert fits(runs, RIDGE, build="two") == 4


def test_the_build_changes_with_the_release_or_the_source(tmp_path, monkeypatch):
    (tmp_path / "fit.py").write_text("ROUNDS = 3")
    builds = [build_of(tmp_path), build_of(tmp_path)]
    (tmp_path / "fit.py").write_text("ROUNDS = 4")
    builds.append(build_of(tmp_path))
    monkeypatch.setattr(perfkit, "__version__", "99")
    assert len({*builds, build_of(tmp_path)}) == 3


def test_a_users_estimator_stays_in_memory(tmp_path, runs, fitted):
    runner, own = restarted(tmp_path), Settings().with_options(model=Ridge()).model
    for _ in range(2):
        tasks = [
            FoldStack(score_task(runs), MemberLearner(*effective_members(runs, own))).fit(application_folds(runs)[0])
        ]
        runner.map(tasks)
    assert len(fitted) == 1
    assert restarted(tmp_path).cache.get(tasks[0].key) is None


def test_a_size_of_0_writes_nothing(tmp_path, runs, monkeypatch):
    without_disk = replace(resources.instance(), cache_mb=0)
    monkeypatch.setattr(resources, "instance", lambda: without_disk)
    with serving(tmp_path):
        score_runs(resources.keeping_folds(fresh_runner(), runs.table.sha256), runs, RIDGE)
    assert not (tmp_path / FOLDER).exists()


def test_the_one_file_of_release_2_is_removed(tmp_path):
    (tmp_path / FOLDER).mkdir()
    (tmp_path / FOLDER / "folds.sqlite").touch()
    disk_caches(tmp_path, 10)
    assert not list((tmp_path / FOLDER).iterdir())
