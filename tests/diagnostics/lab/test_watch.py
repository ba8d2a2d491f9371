from dataclasses import replace

import numpy as np
import pytest

from perfkit.diagnostics.lab.timing import MONITORS, NONE, measure_overhead
from perfkit.diagnostics.lab.watch import EARLY, LAST, watch_training
from perfkit.engine.compute import Runner
from perfkit.engine.task import application_folds
from perfkit.models.net import SOLVERS, NetSpec
from perfkit.models.net.solvers import descent
from perfkit.models.settings import PRESETS, ModelSettings
from perfkit.views.charts import lab as charts
from tests.models.net.problems import problem


def watch(runs, settings):
    return watch_training(Runner(), runs, settings, application_folds(runs)[1])


def drawn(watched):
    return [
        draw(watched).to_dict() for draw in (charts.training_losses, charts.gradient_norms, charts.weight_histograms)
    ]


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_log_covers_the_fit_and_marks_what_early_stopping_keeps(runs, solver):
    watched = watch(runs, ModelSettings(solver=solver, early_stopping=True))
    log, nets, fold = watched.record.log, watched.record.nets, watched.problem
    assert log["training"].tolist() == nets[LAST].loss_curve.tolist()
    kept = ((nets[EARLY].predict(fold.x_val) - fold.y_val) ** 2).mean() / 2
    assert log["validation"][watched.kept_at - 1] == pytest.approx(kept)
    assert np.allclose(watched.histograms().groupby("iteration")["share"].sum(), 1)
    assert watched.summary.startswith(solver)
    assert watched.warnings == []
    assert all(drawn(watched))


def test_the_held_out_application_reaches_neither_training_nor_validation(runs):
    held = ~application_folds(runs)[1].train_mask
    changed = replace(runs, x=np.where(held[:, None], runs.x * 7, runs.x), y=runs.y + held)
    before, after = (watch(each, ModelSettings()) for each in (runs, changed))
    assert before.record.log.drop(columns="ms").equals(after.record.log.drop(columns="ms"))
    assert before.error_pct(LAST) != after.error_pct(LAST)
    assert len(before.problem.y) + len(before.problem.y_val) == (~held).sum()


def test_a_fit_that_blows_up_is_explained_and_drawn(runs, monkeypatch):
    monkeypatch.setattr(descent, "RATE", 1e3)
    watched = watch(runs, replace(PRESETS["naive"], solver="sgd", hidden=31))
    assert "diverged" in watched.summary
    assert "explodes" in watched.warnings[0]
    assert np.isfinite(watched.outcomes()["held-out error (%)"]).all()
    assert watched.weights_summary == "The weights overflowed."
    assert all(drawn(watched))


def test_overhead_is_measured_for_each_monitor_and_each_crowd():
    found = measure_overhead(Runner(), problem(stop_early=True), NetSpec(solver="adam", max_iter=20), repeats=3)
    assert [cost.name for cost in found.costs] == [NONE, *MONITORS, *(f"{n} together" for n in (1, 3, 5, 10))]
    assert all(cost.low <= cost.percent <= cost.high for cost in found.costs)
    assert found.iterations == 20
