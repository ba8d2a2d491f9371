import io
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from loky import ProcessPoolExecutor

from perfkit.errors import PerfkitError
from perfkit.models.net import SOLVERS, Checkpoints, NetSpec, Problem, train, trainer
from perfkit.models.net.monitors import Validation, WeightAverage
from tests.models.net.problems import bits, problem

SHAPES = [(32, 6), (29, 7), (17, 3), (33, 9), (170, 12), (174, 13), (230, 5), (290, 5), (900, 60)]


def all_bits(nets):
    return [[bits(net) for net in row] for row in nets]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("activation", "outputs", "hidden"), [("relu", None, 8), ("tanh", 2, 5), ("relu", None, 1), ("relu", None, (4, 3))]
)
def test_a_net_does_not_depend_on_its_neighbours(solver, activation, outputs, hidden):
    folds = [problem(*shape, outputs, seed) for seed, shape in enumerate(SHAPES)]
    folds += [problem(30, 6, outputs, seed, stop_early=True) for seed in range(2)]
    spec = NetSpec(hidden, activation, solver, max_iter=60 if solver == "lbfgs" else 25, tol=3e-3)
    together = all_bits(train(folds, range(5), spec))
    assert all_bits(train(folds[::-1], [4, 1], spec))[::-1] == [[row[4], row[1]] for row in together]
    for fold, row in zip(folds, together, strict=True):
        assert bits(train([fold], [2], spec)[0][0]) == row[2]


def test_a_net_does_not_depend_on_the_chunking_or_the_process(monkeypatch):
    folds = [problem(seed=seed) for seed in range(3)]
    expected = all_bits(train(folds, range(4), NetSpec()))
    with ProcessPoolExecutor(1) as pool:
        assert all_bits(pool.submit(train, folds, range(4), NetSpec()).result()) == expected
    monkeypatch.setattr(trainer, "STACK_WEIGHTS", 250)
    assert all_bits(train(folds, range(4), NetSpec())) == expected


@pytest.mark.parametrize("solver", SOLVERS)
def test_training_resumes_from_any_checkpoint_to_the_same_nets(solver):
    folds = [problem(), problem(seed=1, stop_early=True), problem(450, 4)]
    spec, states = NetSpec(solver=solver, max_iter=40, tol=5e-3), []
    expected = all_bits(train(folds, range(3), spec))
    assert all_bits(train(folds, range(3), spec, checkpoints=Checkpoints(states.append, 0.0))) == expected
    assert len(states) > 20
    for state in states[:: len(states) // 8]:
        file = io.BytesIO()
        np.savez(file, allow_pickle=False, **state)
        file.seek(0)
        resumed = train(folds, range(3), spec, [WeightAverage()], resume=dict(np.load(file)))
        assert all_bits(resumed) == expected


def test_a_checkpoint_of_other_work_or_a_damaged_one_is_refused():
    states, spec = [], NetSpec(max_iter=3)
    train([problem()], [0], spec, checkpoints=Checkpoints(states.append, 0.0))
    for folds, seeds, other in ([problem(seed=1)], [0], spec), ([problem()], [1], spec), ([problem()], [0], NetSpec()):
        with pytest.raises(PerfkitError, match="other data"):
            train(folds, seeds, other, resume=states[0])
    for name in states[0]:
        for damage in {}, {name: states[0][name][..., None]}, {name: np.tile(states[0][name], 2)}:
            damaged = {key: value for key, value in states[0].items() if key != name} | damage
            with pytest.raises(PerfkitError, match="damaged"):
                train([problem()], [0], spec, resume=damaged)


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_early_stopping_keeps_the_weights_with_the_best_validation_loss(solver):
    fold, watch = problem(20, 10, stop_early=True, noise=1.0), Validation()
    (nets,) = train([fold], range(3), NetSpec(32, solver=solver, l2=0.0, tol=0.0), [watch])
    for index, net in enumerate(nets):
        curve = watch.loss.of(index)
        assert net.stop_reason == "early_stopping"
        assert net.iterations == len(curve) == curve.argmin() + 12
        assert ((net.predict(fold.x_val) - fold.y_val) ** 2).mean() / 2 == pytest.approx(curve.min())
        assert net.loss == net.loss_curve[curve.argmin()]


def test_a_diverged_net_predicts_the_mean_and_spares_its_neighbours():
    calm = problem()
    wild, spec = Problem(calm.x * 1e4, calm.y), NetSpec(solver="sgd", max_iter=50)
    (blown,), (spared,) = train([wild, calm], [0], spec)
    assert blown.stop_reason == "diverged"
    np.testing.assert_allclose(blown.predict(wild.x), calm.y.mean())
    assert bits(spared) == bits(train([calm], [0], spec)[0][0])


@pytest.mark.parametrize("solver", SOLVERS)
def test_odd_folds_train_to_finite_nets(solver):
    fold = problem()
    odd = [Problem(fold.x[:, :0], fold.y), Problem(fold.x[:1], fold.y[:1]), Problem(fold.x * 0, fold.y * 0)]
    odd.append(Problem(fold.x * 1e200, fold.y))
    for each, (net,) in zip(odd, train(odd, [0], NetSpec(solver=solver, max_iter=30)), strict=True):
        assert np.isfinite(net.predict(each.x)).all()


def test_why_a_net_stopped():
    assert train([problem()], [0], NetSpec(activation="tanh"))[0][0].stop_reason == "converged"
    for solver in "lbfgs", "adam":
        ((net,),) = train([problem()], [0], NetSpec(solver=solver, max_iter=4))
        assert (net.stop_reason, net.iterations) == ("max_iter", 4)


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_tick_can_abandon_the_work_inside_an_epoch(solver, monkeypatch):
    monkeypatch.setattr(trainer, "TICK_SECONDS", 0.0)
    calls, watch = iter(range(3)), Validation()
    with pytest.raises(StopIteration):
        train([problem(5000, 60)], [0], NetSpec(solver=solver), [watch], calls.__next__)
    assert not len(watch.loss.of(0))


@pytest.mark.parametrize("solver", ["lbfgs", "adam"])
def test_a_large_fold_is_not_copied_for_each_seed(solver):
    fold = problem(10_000, 60)
    tracemalloc.start()
    train([fold], range(10), NetSpec(solver=solver, max_iter=2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * fold.x.nbytes


def test_bad_requests_are_refused():
    fold = problem()
    with pytest.raises(PerfkitError, match="bge-adam"):
        train([fold], [0], NetSpec(solver="newton"))
    for change in {"stop_early": True}, {"y": fold.y[1:]}, {"x": fold.x * np.nan}, {"x_val": fold.x}:
        with pytest.raises(ValueError, match=r"validation|shape|finite|together"):
            replace(fold, **change)
