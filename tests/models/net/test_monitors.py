import numpy as np
import pytest

from perfkit.models.net import NetSpec, Problem, initial_net, train
from perfkit.models.net.monitors import (
    EpochLog,
    GradientNorms,
    PhaseTimes,
    Validation,
    WeightAverage,
    WeightHistograms,
)
from tests.models.net.problems import bits, problem


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_monitors_see_every_iteration_and_change_nothing(solver):
    folds = [problem(validated=True), problem(300, validated=True)]
    spec, written = NetSpec(solver=solver, max_iter=70, tol=3e-3), []
    log, watch, norms, phases = EpochLog(written.append), Validation(), GradientNorms(), PhaseTimes()
    watched = train(folds, [5, 6], spec, [log, watch, norms, phases, WeightAverage(scored=True), WeightHistograms()])
    for index, (fold, nets, plain) in enumerate(zip(folds, watched, train(folds, [5, 6], spec), strict=True)):
        for place, net in enumerate(nets):
            number = 2 * index + place
            assert bits(net) == bits(plain[place])
            lines = [(line.iteration, line.loss) for line in written if (line.problem, line.seed) == (index, 5 + place)]
            assert lines == list(enumerate(net.loss_curve, 1)) == list(enumerate(log.loss.of(number), 1))
            assert watch.loss.of(number)[-1] == pytest.approx(((net.predict(fold.x_val) - fold.y_val) ** 2).mean() / 2)
            assert (norms.vanishes_at(number), norms.explodes_at(number)) == (None, None)
    assert set(phases.seconds) == {"forward", "backward", "update", "monitors"}


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_the_average_weighs_each_iteration_by_its_age(solver):
    steps = [train([problem()], [0], NetSpec(solver=solver, max_iter=n))[0][0].w1 for n in (1, 2, 3)]
    average = WeightAverage(0.5)
    train([problem()], [0], NetSpec(solver=solver, max_iter=3), [average])
    np.testing.assert_allclose(average.final[0][0], np.average(steps, axis=0, weights=[1, 2, 4]))


def test_the_output_gradient_has_the_length_worked_out_from_the_initial_net():
    fold, spec, norms = problem(), NetSpec(solver="sgd", l2=0.0, max_iter=1), GradientNorms()
    train([fold], [0], spec, [norms])
    net = initial_net(6, 1, 0, spec)
    units = np.c_[np.maximum(fold.x @ net.w1 + net.b1, 0), np.ones(32)]
    assert norms.output.of(0) == pytest.approx([np.linalg.norm((net.predict(fold.x) - fold.y) @ units / 32)])


def test_exploding_and_vanishing_gradients_are_told_apart():
    fold, wild, saturated = problem(), GradientNorms(), GradientNorms()
    huge = [Problem(fold.x * 1e6, fold.y)]
    train(huge, [0], NetSpec(solver="sgd", max_iter=5), [wild])
    train(huge, [0], NetSpec(activation="tanh", solver="sgd", l2=0.0, max_iter=5), [saturated])
    assert wild.explodes_at(0) == 2
    assert (saturated.vanishes_at(0), saturated.explodes_at(0)) == (1, None)


def test_histograms_hold_the_real_weights_and_no_padding():
    watch = WeightHistograms()
    ((net,),) = train([problem(features=3)], [0], NetSpec(solver="adam", max_iter=20), [watch])
    assert list(watch.weights[0]) == [0, 1, 4, 16, 20]
    assert sorted(watch.weights[0][20]) == sorted([*net.w1.flat, *net.w2.flat])
