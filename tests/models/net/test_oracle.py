"""scikit-learn's MLPRegressor is the oracle."""

import numpy as np
import pytest

from perfkit.models.net import NetSpec, initial_net, train
from tests.models.net.problems import oracle, problem


@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize(("activation", "outputs"), [("relu", None), ("tanh", None), ("relu", 3), ("tanh", 2)])
def test_uneven_folds_and_mini_batches_equal_scikit_learn(solver, activation, outputs):
    shapes = [(5, 3), (30, 6), (32, 7), (200, 9), (201, 4), (300, 4), (400, 4), (530, 17)]
    folds = [problem(rows, features, outputs) for rows, features in shapes]
    spec = NetSpec(hidden=5, activation=activation, solver=solver, l2=0.3, max_iter=30)
    for fold, nets in zip(folds, train(folds, [0, 7], spec), strict=True):
        for seed, net in zip([0, 7], nets, strict=True):
            expected = oracle(fold, seed, spec)
            assert net.predict(fold.x).shape == fold.y.shape
            np.testing.assert_allclose(net.predict(fold.x), expected.predict(fold.x), rtol=0, atol=1e-8)
            np.testing.assert_allclose(net.loss_curve, expected.loss_curve_, rtol=0, atol=1e-8)


@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_each_net_stops_in_the_same_epoch_as_scikit_learn(solver):
    fold, spec = problem(), NetSpec(hidden=32, solver=solver, l2=1e-4, tol=1e-3)
    (nets,) = train([fold], range(4), spec)
    assert len({net.iterations for net in nets}) > 1
    for seed, net in enumerate(nets):
        expected = oracle(fold, seed, spec)
        assert (net.iterations, net.stop_reason) == (expected.n_iter_, "no_improvement")
        np.testing.assert_allclose(net.predict(fold.x), expected.predict(fold.x), rtol=0, atol=1e-8)


@pytest.mark.parametrize(("rows", "activation"), [(32, "relu"), (150, "relu"), (60, "tanh")])
def test_lbfgs_reaches_as_low_a_loss_and_the_same_held_out_error(rows, activation):
    fold, spec = problem(rows, validated=True), NetSpec(activation=activation)
    (ours,) = train([fold], range(10), spec)
    theirs = [oracle(fold, seed, spec) for seed in range(10)]
    losses = [net.loss_ for net in theirs]
    assert np.mean([net.loss for net in ours]) <= np.mean(losses) + max(np.std(losses), 1e-5)
    mine, expected = ([np.abs(net.predict(fold.x_val) - fold.y_val).mean() for net in nets] for nets in (ours, theirs))
    assert abs(np.mean(mine) - np.mean(expected)) <= max(np.std(expected), 1e-3)


@pytest.mark.parametrize("outputs", [None, 3])
def test_lbfgs_on_a_fold_of_many_blocks_ends_at_a_minimum_of_the_stated_loss(outputs):
    fold, spec = problem(1300, 70, outputs, noise=0.0), NetSpec(hidden=2, activation="tanh", l2=30.0)
    ((net,),) = train([fold], [0], spec)

    def loss():
        squares = ((net.predict(fold.x) - fold.y) ** 2).sum() + spec.l2 * ((net.w1**2).sum() + (net.w2**2).sum())
        return squares / 2 / len(fold.x)

    assert net.loss == pytest.approx(loss(), rel=1e-12)
    assert (np.diff(net.loss_curve) < 0).all()
    for layer in net.w1, net.b1, net.w2:
        layer.flat[0] += 1e-6
        assert abs(loss() - net.loss) / 1e-6 < 1e-2
        layer.flat[0] -= 1e-6


def test_the_initial_net_is_where_scikit_learn_starts():
    fold, spec = problem(), NetSpec(solver="sgd", l2=0.0, max_iter=1)
    net = initial_net(6, 1, 3, spec)
    assert ((net.predict(fold.x) - fold.y) ** 2).mean() / 2 == pytest.approx(oracle(fold, 3, spec).loss_curve_[0])
