"""The blend: its weights, and that a table's order cannot change it."""

from dataclasses import replace

import numpy as np
import pytest

import perfkit
from perfkit.decisions.predict.model import Model, fit_final, predict_final
from perfkit.diagnostics.explain import cost_terms
from perfkit.engine.blend import Blend, weights_in
from perfkit.engine.cross_validation import cross_validate
from perfkit.engine.score import effective_members, score_runs
from perfkit.engine.task import application_folds
from perfkit.models import weighing
from perfkit.models.configuration import Configurations
from perfkit.models.members import members_of
from perfkit.models.settings import ModelSettings
from perfkit.models.training_set import TrainingSet
from perfkit.runs.examples import simulate
from tests.made_up import fresh_runner, runs_of

BLEND = ModelSettings()


@pytest.fixture(scope="module")
def frame():
    runs = simulate()
    runs.loc[::5, "PAPI_L2_DCM"] = np.nan
    return runs


@pytest.fixture(scope="module")
def score(frame):
    return score_runs(fresh_runner(), runs_of(frame), BLEND)


def test_the_order_of_rows_and_columns_does_not_matter(frame, score):
    rng = np.random.default_rng(1)
    rows = rng.permutation(len(frame))
    shuffled = score_runs(fresh_runner(), runs_of(frame.iloc[rows, rng.permutation(frame.shape[1])]), BLEND)
    assert shuffled.runs.app_names != score.runs.app_names
    np.testing.assert_allclose(shuffled.predicted, score.predicted[rows], rtol=0, atol=1e-12)


def test_nor_where_runs_are_thinned_and_targets_tie():
    rng = np.random.default_rng(0)
    x, groups = rng.lognormal(size=(900, 4)), np.arange(900) % 6
    x[:, 0] = rng.integers(1, 4, 900)
    training = TrainingSet(x, np.log10(1 + x.sum(axis=1)).round(1), groups, np.arange(4) == 0)
    rows, columns = rng.permutation(900), np.array([2, 0, 3, 1])
    other = TrainingSet(x[rows][:, columns], training.y[rows], 5 - groups[rows], training.is_config[columns])
    for member in members_of(replace(BLEND, seeds=1)):
        first, second = member.fit_many([training, other], lambda: None)
        np.testing.assert_allclose(first.predict(x[:50]), second.predict(x[:50, columns]), rtol=0, atol=1e-12)
        np.testing.assert_allclose(
            *weighing.inner_cv_errors(member, [training, other], lambda: None), rtol=0, atol=1e-12
        )


def test_nor_for_the_folds_of_very_many_applications():
    frame = simulate(101)
    both = [runs_of(table) for table in (frame, frame[::-1])]
    first, second = ([set(runs.apps[fold.test]) for fold in application_folds(runs)] for runs in both)
    assert first == second


def test_the_held_out_application_has_no_say_in_the_weights(score):
    samples, fold = score.task, score.folds[0]
    x, y = samples.x.copy(), samples.y.copy()
    x[fold.test] *= 7
    y[fold.test] += 1
    changed = cross_validate(
        replace(samples, x=x, y=y), Blend(effective_members(score.runs, BLEND)), fresh_runner(), [fold]
    )
    weights = weights_in(score.results[0])
    assert weights.sum() == pytest.approx(1)
    assert weights.min() >= 0
    assert np.ptp(weights) > 0.05
    np.testing.assert_array_equal(weights_in(changed.results[0]), weights)


def test_a_final_fit_is_the_model_that_was_scored(score):
    samples, fold = score.task, score.folds[0]
    rest = replace(samples, **{name: getattr(samples, name)[fold.train] for name in ("x", "y", "apps", "groups")})
    final = fit_final(fresh_runner(), rest, effective_members(score.runs, BLEND))
    np.testing.assert_allclose(predict_final(final, samples.x[fold.test]), score.predicted[fold.test], atol=1e-9)


def test_a_model_file_keeps_the_weights(frame, score):
    final = fit_final(fresh_runner(), score.task, effective_members(score.runs, BLEND))
    opened = Model.from_bytes(perfkit.fit(frame).to_bytes())
    assert [member.weight for member in opened.members] == [member.weight for member in final]
    np.testing.assert_allclose(opened.predict_log(score.task.x), predict_final(final, score.task.x), atol=1e-12)


@pytest.mark.parametrize("change", [{"log1p": False}, {"indicators": False}, {"solver": "adam"}])
def test_each_toggle_acts(score, change):
    members, fold = effective_members(score.runs, replace(BLEND, **change)), score.folds[0]
    flipped = cross_validate(score.task, Blend(members), fresh_runner(), [fold])
    assert np.abs(flipped.predicted - score.predicted)[fold.test].max() > 1e-4


def test_it_falls_back_where_the_counters_say_nothing():
    """On average: in any one small table, some counter may go with the target by chance."""
    rng, groups, sets = np.random.default_rng(0), np.arange(48) // 4, []
    for _ in range(8):
        x = rng.lognormal(size=(12, 6))[groups] * rng.lognormal(0, 0.02, (48, 6))  # they only tell applications apart
        sets.append(TrainingSet(x, rng.normal(0, 0.2, 12)[groups], groups, np.zeros(6, bool)))
    members = members_of(BLEND, has_gaps=False)
    inner_errors = zip(*(weighing.inner_cv_errors(member, sets, lambda: None) for member in members), strict=True)
    weights = np.mean([weighing.weights_of(one) for one in inner_errors], axis=0)
    assert members[weights.argmax()].key[0] == "interpolated median"


@pytest.mark.parametrize("sign", [1, -1])
def test_additive_costs_are_recovered(sign):
    rng = np.random.default_rng(0)
    x = np.column_stack([np.tile([1.0, 2.0], 100), rng.lognormal(size=(200, 3))])
    y = sign * np.log10(x[:, 0] * (0.5 + x[:, 1:] @ [2, 0, 0.3]))
    (member,) = members_of(replace(BLEND, model="additive", clip=False), sign=sign)
    (fit,) = member.fit_many([TrainingSet(x, y, np.arange(200) // 20, np.arange(4) == 0)], lambda: None)
    assert 10 ** (sign * fit.predict(np.array([[2.0, 100, 50, 10]]))) == pytest.approx(2 * 203.5, rel=0.01)


def test_a_configuration_between_two_levels_is_interpolated():
    config = np.tile([[1.0], [3.0]], (2, 1))
    medians = Configurations.of(config, np.array([0, 0, 1, 1]), 2).interpolating(np.array([10.0, 30, 10, 30]))
    assert medians.predict(np.array([[1.0], [1.5], [9.0]])).tolist() == [10, 15, 30]


def test_an_applications_terms_add_up_to_its_held_out_prediction(frame):
    runs = runs_of(frame)
    alone = score_runs(fresh_runner(), runs, replace(BLEND, model="additive"))
    terms, rows = cost_terms(runs, runs.app_names[1]), application_folds(runs)[1].test
    assert terms.frame["value"].sum() == pytest.approx((10 ** (runs.target.sign * alone.predicted[rows])).mean())
    assert terms.frame[["share_pct", "others_share_pct"]].sum().tolist() == pytest.approx([100, 100])
    assert terms.error_pct == pytest.approx(alone.per_app[1])
    assert "fitted, not measured" in terms.sentence
