"""Nothing fitted may see the held-out application."""

import io
import pickle
from dataclasses import replace

import numpy as np
import pytest

from perfkit.decisions.forecasting.method import CurveForest
from perfkit.decisions.forecasting.task import LinearProjection, forecast_tasks
from perfkit.diagnostics.best_of import family_settings, pick_the_best
from perfkit.engine import blend
from perfkit.engine.cross_validation import cross_validate, held_out_baselines
from perfkit.engine.score import baselines, effective_members, score_runs, score_task
from perfkit.engine.task import application_folds, blocks
from perfkit.models.settings import MODEL_TITLES, PRESETS, ModelSettings
from perfkit.runs.examples import simulate
from tests.decisions.forecasting.sweeps import curves_of, sweep
from tests.made_up import clean, fresh_runner, runs_of

HELD_OUT = "ocean"
SETTINGS = {
    **PRESETS,
    **{family: ModelSettings(model=family) for family in MODEL_TITLES if family != "blend"},
    "early stopping": ModelSettings(solver="adam", early_stopping=True),
}


def tampered(frame, app):
    """The same table with one application's targets, counters, gaps and configuration all changed."""
    frame, rng = frame.astype(dict.fromkeys(frame.filter(like="PAPI"), float)), np.random.default_rng(1)
    own = frame["app"] == app
    frame.loc[own, frame.filter(regex="^(wall|runtime)").columns] *= 3.7
    for name in ("PAPI_FP_OPS", "PAPI_L1_DCA", "PAPI_L2_DCM", "PAPI_TLB_DM"):
        frame.loc[own, name] *= rng.lognormal(2, 1, own.sum())
    frame.loc[own, "PAPI_L1_DCA"] = np.nan
    frame.loc[own, "size"] *= 3
    return frame


def bytes_of(model):
    """Of its values alone. A plain pickle also tells whether two equal parts are one object, which caches decide."""
    pickler = pickle.Pickler(written := io.BytesIO())
    pickler.fast = True
    pickler.dump(model)
    return written.getvalue()


def everything_fitted(runs, settings, monkeypatch):
    """The bytes of every model fitted for the held-out application's fold, while all folds are scored together."""
    fitted, fit_member = [], blend.fit_member

    def recording(member, sets, tick):
        models = fit_member(member, sets, tick)
        fitted.extend(bytes_of(m) for m, one in zip(models, sets, strict=True) if one.held_out == HELD_OUT)
        return models

    with monkeypatch.context() as patch:
        patch.setattr(blend, "fit_member", recording)
        return fitted, score_runs(fresh_runner(), runs, settings)


@pytest.mark.parametrize("name", SETTINGS)
def test_changing_the_held_out_application_changes_nothing_fitted_in_its_fold(name, monkeypatch):
    before, first = everything_fitted(runs_of(simulate()), SETTINGS[name], monkeypatch)
    after, second = everything_fitted(runs_of(tampered(simulate(), HELD_OUT)), SETTINGS[name], monkeypatch)
    assert len(before) == len(first.results[0])
    assert before == after
    others = first.runs.apps != HELD_OUT
    assert not np.allclose(first.predicted[others], second.predicted[others])  # the change did reach the other folds


def test_the_baselines_do_not_see_it_either():
    frame = simulate()
    slower = frame.copy()
    slower.loc[frame["app"] == HELD_OUT, frame.filter(like="wall").columns] *= 5
    own = (frame["app"] == HELD_OUT).to_numpy()
    for name in ("median", "mean", "configuration"):
        first, second = (getattr(baselines(runs_of(table)), name).predicted for table in (frame, slower))
        assert first[own].tolist() == second[own].tolist()


@pytest.mark.parametrize("preset", PRESETS)
def test_a_counter_that_only_the_held_out_application_has_does_not_reach_its_model(preset):
    frame = simulate()
    own = (frame["app"] == HELD_OUT).to_numpy()
    without, lone = (
        runs_of(frame.drop(columns="PAPI_L1_DCA")),
        runs_of(frame.assign(PAPI_L1_DCA=frame["PAPI_L1_DCA"].where(own))),
    )
    first, second = (score_runs(fresh_runner(), runs, PRESETS[preset]).predicted for runs in (without, lone))
    assert first[own].tolist() == second[own].tolist()


def test_the_nested_pick_for_an_application_ignores_its_own_results():
    frame, candidates = clean(5), family_settings(replace(PRESETS["recommended"], seeds=1))
    for app in frame["app"].unique()[:3]:
        first, second = (runs_of(table) for table in (frame, tampered(frame, app)))
        block = blocks(first.group_codes, 5)[first.apps == app][0]
        picks = [pick_the_best(fresh_runner(), runs, candidates).picks[block] for runs in (first, second)]
        assert picks[0] == picks[1]


def test_no_application_is_on_both_sides_of_a_fold():
    many = runs_of(clean(105).iloc[::4])
    family = runs_of(clean(6), families=(("app01", "app04"),))
    assert [len(application_folds(runs)) for runs in (many, family)] == [20, 5]
    for runs in (many, family):
        folds = application_folds(runs)
        assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(runs.y)))
        assert all(set(runs.groups[fold.train]).isdisjoint(runs.groups[fold.test]) for fold in folds)


def scoring():
    runs = runs_of(clean(6))
    return score_task(runs), blend.Blend(effective_members(runs, ModelSettings()))


def forecasting():
    return forecast_tasks(curves_of(sweep()), origin=0)["runtime"], CurveForest(trees=10)


def projecting():
    return forecasting()[0], LinearProjection(())


@pytest.mark.parametrize("kind", [scoring, forecasting, projecting])
def test_a_held_out_group_s_targets_reach_neither_its_predictions_nor_its_baselines(kind):
    task, learner = kind()
    task = replace(task, groups=np.maximum(task.groups - 1, 0))  # the first two applications make one group
    held = task.groups == 0
    y = task.y.copy()
    y[held] += np.random.default_rng(0).normal(0, 1, y[held].shape)
    before, after = (
        [cross_validate(one, learner, fresh_runner()), *held_out_baselines(one).values()]
        for one in (task, replace(task, y=y))
    )
    for one, other in zip(before, after, strict=True):
        np.testing.assert_array_equal(one.predicted[held], other.predicted[held])
        assert not np.array_equal(one.predicted[~held], other.predicted[~held])
