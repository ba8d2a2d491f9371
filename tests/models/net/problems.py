"""Made-up folds, and the scikit-learn net that each should match."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from perfkit.models.net import Problem
from perfkit.models.net.types import widths


def problem(rows=32, features=6, outputs=None, seed=0, validated=False, stop_early=False, noise=0.3):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows + 24, features))
    y = np.sin(x @ random.normal(size=(features, outputs or 1)) / 2) + noise * random.normal(size=(len(x), 1))
    y = y if outputs else y[:, 0]
    held = (x[rows:], y[rows:]) if validated or stop_early else (None, None)
    return Problem(x[:rows], y[:rows], *held, stop_early=stop_early)


def oracle(fold, seed, spec):
    net = MLPRegressor(
        hidden_layer_sizes=widths(spec.hidden),
        activation=spec.activation,
        solver=spec.solver,
        alpha=spec.l2,
        max_iter=spec.max_iter,
        tol=spec.tol,
        random_state=seed,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return net.fit(fold.x, fold.y)


def bits(net):
    arrays = net.w1, net.b1, net.w2, net.b2, net.loss_curve
    return [array.tobytes() for array in arrays], net.iterations, net.stop_reason, net.loss
