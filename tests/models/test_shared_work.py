"""Work that members share, or do by a shorter way, gives what the plain way does."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfkit.engine import blend
from perfkit.engine.blend import Blend
from perfkit.engine.cross_validation import cross_validate
from perfkit.engine.task import Task, group_folds
from perfkit.models.configuration import Configurations
from perfkit.models.kinds import additive, median
from perfkit.models.members import members_of
from perfkit.models.preprocess import Preprocessor, Steps
from perfkit.models.settings import RECOMMENDED, ModelSettings
from perfkit.models.training_set import even_sample, in_order
from perfkit.models.weighing import inner_cv_errors
from tests.made_up import fresh_runner


def samples_of_size(rows, seed):
    random = np.random.default_rng(seed)
    x = np.column_stack([random.integers(1, 4, rows), random.uniform(1, 9, (rows, 2))])
    y, apps = np.log10(x @ [1, 2, 3]) + random.normal(0, 0.05, rows), np.arange(rows) % 6
    return Task(x, y, np.array([True, False, False]), apps, list("abcdef"), apps)


def counted(monkeypatch, module, name):
    calls, function = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(1) or function(*arguments))
    return calls


def test_a_blend_orders_a_fold_once_and_fits_each_set_of_costs_once(monkeypatch):
    samples = samples_of_size(1500, seed=1)  # enough for the inner folds to be thinned
    orders, costs = counted(monkeypatch, blend, "order_of"), counted(monkeypatch, additive, "_costs")
    cross_validate(
        samples, Blend(members_of(RECOMMENDED)), fresh_runner(), group_folds(samples.groups, samples.app_names)[:1]
    )
    assert (len(orders), len(costs)) == (1, 1 + 4)


def test_folds_share_inner_fits_and_each_gets_what_it_would_alone(monkeypatch):
    task = samples_of_size(60, seed=3)
    sets, members = [task.split(fold).training for fold in task.folds], members_of(RECOMMENDED)
    for member in members:
        for training, shared in zip(sets, inner_cv_errors(member, sets, lambda: None), strict=True):
            np.testing.assert_array_equal(shared, inner_cv_errors(member, [training], lambda: None)[0])
    fits = counted(monkeypatch, median, "_fit")
    inner_cv_errors(members[-1], sets, lambda: None)
    assert len(fits) <= 4 * len(sets) - (len(sets) - 1)


@pytest.mark.parametrize("change", [{}, {"log1p": False}, {"rescale": False}, {"indicators": False}, {"clip": False}])
def test_a_preprocessor_is_shared_only_where_it_is_the_same(change):
    x, steps = np.array([[1, 2], [3, np.nan], [7, 5]]), Steps(log1p=True, rescale=True, indicators=True, clip=True)
    first, second = (Preprocessor.fit(x, one).transform(2 * x) for one in (steps, replace(steps, **change)))
    assert np.array_equal(first, second) == (not change)
    assert not np.array_equal(first, Preprocessor.fit(x + 1, steps).transform(2 * x))


@pytest.mark.parametrize(
    ("changed", "change"), [("x", np.sqrt), ("y", np.sqrt), ("groups", np.sign), ("is_config", np.flip)]
)
def test_costs_are_not_shared_between_other_runs(changed, change):
    (member,) = members_of(ModelSettings(model="additive"))
    first = in_order(samples_of_size(60, seed=2).training())
    second = replace(first, **{changed: change(getattr(first, changed))})
    one, other = (fit.predict(first.x) for fit in member.fit_many([first, second], lambda: None))
    assert not np.array_equal(one, other)


@given(st.lists(st.sampled_from([0, 1, 2, 300, 70_000]), min_size=1, max_size=40), st.integers(1, 40))
def test_thinning_takes_from_each_application_in_turn(groups, most):
    shuffled = np.random.default_rng(0).permutation(len(groups)).tolist()
    turn = {row: sum(groups[earlier] == groups[row] for earlier in shuffled[:at]) for at, row in enumerate(shuffled)}
    expected = sorted(sorted(shuffled, key=lambda row: (turn[row], groups[row]))[:most])
    assert even_sample(np.array(groups), most).tolist() == expected


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1), st.integers(0, 2), st.floats(-9, 9)), min_size=1))
def test_medians_by_configuration_are_numpys(rows):
    table = np.array(rows)
    config, groups, y = table[:, :2], table[:, 2].astype(int), table[:, 3]
    known = Configurations.of(config, groups, fewest_apps=2)
    for setup, found in zip(known.setups, known.medians(y), strict=True):
        same = (config == setup).all(axis=1)
        assert found == np.median(y[same] if len(set(groups[same])) >= 2 else y)
