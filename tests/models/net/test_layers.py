"""Nets of several hidden layers."""

import numpy as np
import pytest

from perfkit.models.kinds.net import Nets
from perfkit.models.net import NetSpec, train
from perfkit.models.net.monitors import WeightAverage
from perfkit.models.net.types import weight_count
from tests.models.net.problems import oracle, problem


@pytest.mark.parametrize(
    ("solver", "activation", "outputs", "hidden"),
    [("adam", "relu", None, (64, 32)), ("sgd", "tanh", 2, (5, 7, 3)), ("sgd", "relu", None, (4, 1))],
)
def test_they_equal_scikit_learn(solver, activation, outputs, hidden):
    folds = [problem(rows, features, outputs) for rows, features in [(30, 6), (32, 7), (201, 4), (430, 17)]]
    spec = NetSpec(hidden, activation, solver, l2=0.3, max_iter=20)
    for fold, nets in zip(folds, train(folds, [0, 7], spec), strict=True):
        for seed, net in zip([0, 7], nets, strict=True):
            expected = oracle(fold, seed, spec)
            np.testing.assert_allclose(net.predict(fold.x), expected.predict(fold.x), rtol=0, atol=1e-8)
            np.testing.assert_allclose(net.loss_curve, expected.loss_curve_, rtol=0, atol=1e-8)


@pytest.mark.parametrize(("rows", "features"), [(40, 6), (700, 70)])  # the larger is cut into blocks of rows
def test_lbfgs_reaches_as_low_a_loss(rows, features):
    fold, spec = problem(rows, features), NetSpec((6, 4), "tanh", l2=10.0)
    (ours,) = train([fold], range(3), spec)
    losses = [oracle(fold, seed, spec).loss_ for seed in range(3)]
    assert np.mean([net.loss for net in ours]) == pytest.approx(np.mean(losses), abs=max(np.ptp(losses), 1e-4))


def test_validation_the_weight_count_and_the_saved_form_cover_every_layer():
    fold, average = problem(validated=True), WeightAverage(decay=1e-12, scored=True)
    (nets,) = train([fold], [0, 1], NetSpec((5, 4, 3), solver="adam", max_iter=5), [average])
    assert average.loss.of(0)[-1] == pytest.approx(((nets[0].predict(fold.x_val) - fold.y_val) ** 2).mean() / 2)
    assert weight_count(6, (5, 4, 3)) == sum(layer.size for layer in nets[0].layers)
    np.testing.assert_allclose(Nets.of(nets).each(fold.x), [net.predict(fold.x) for net in nets])
