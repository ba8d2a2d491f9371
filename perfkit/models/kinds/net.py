"""The mean of several small nets, each from a random start of its own. models/net trains them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.models import defaults
from perfkit.models.member import Key, MemberSpec, SetSize, Tick
from perfkit.models.net import Net, NetSpec, Problem, train
from perfkit.models.net.types import Activation, forward, widths
from perfkit.models.scaling import PlainEstimator, Preparation, ScaledFit, Scaling, Shapes
from perfkit.models.script import MemberScript, no_script
from perfkit.models.training_set import TrainingSet

OTHER_LBFGS = "scikit-learn's lbfgs takes other steps than perfkit's, so the error differs as it does between seeds."
Trainer = Callable[..., list[list[Net]]]  # `train`, or a stand-in that adds monitors and checkpoints


@dataclass(frozen=True, eq=False)
class Nets(PlainEstimator):
    """The weights of several nets of one hidden layer, whose predictions are averaged."""

    NAME = "nets"
    SHAPES: ClassVar[Shapes] = {
        "w1": (float, "nets inputs hidden"),
        "b1": (float, "nets hidden"),
        "w2": (float, "nets hidden"),
        "b2": (float, "nets"),
        "tanh": (bool, ""),
    }
    LONGEST: ClassVar[dict[str, int]] = {"nets": 1000, "hidden": 10_000}
    w1: Floats
    b1: Floats
    w2: Floats
    b2: Floats
    tanh: Mask

    @staticmethod
    def of(nets: Sequence[Net]) -> "Nets":
        w1, b1, *middle, w2, b2 = (np.array(layer) for layer in zip(*(net.layers for net in nets), strict=True))
        tanh = np.array(nets[0].activation == "tanh")
        if not middle:
            return Nets(w1, b1, w2, b2, tanh)
        between = np.hstack([layer.reshape(len(nets), -1) for layer in middle])
        return DeepNets(w1, b1, w2, b2, tanh, np.array([biases.shape[1] for biases in middle[1::2]]), between)

    @property
    def middle(self) -> list[Floats]:
        return []

    def check(self, inputs: int) -> None:
        if not self.w1.size:
            raise ValueError("a net has no weights")

    def each(self, x: Floats) -> Floats:
        """Each net's predictions, of shape (nets, runs)."""
        activation: Activation = "tanh" if self.tanh else "relu"
        weights = zip(self.w1, self.b1, *self.middle, self.w2, self.b2, strict=True)
        return np.array([forward(x, layers, activation) for layers in weights])

    def predict(self, x: Floats) -> Floats:
        mean: Floats = self.each(x).mean(axis=0)
        return mean


@dataclass(frozen=True, eq=False)
class DeepNets(Nets):
    """`widths` are those of the hidden layers after the first. `between` has their weights and biases, end to end."""

    NAME = "deep_nets"
    SHAPES: ClassVar[Shapes] = Nets.SHAPES | {
        "w2": (float, "nets last"),
        "widths": (int, "layers"),
        "between": (float, "nets between"),
    }
    LONGEST: ClassVar[dict[str, int]] = Nets.LONGEST | {"layers": 100, "last": 10_000}
    widths: Ints
    between: Floats

    def check(self, inputs: int) -> None:
        super().check(inputs)
        sizes = [self.b1.shape[1], *self.widths.tolist()]
        needed = sum((below + 1) * above for below, above in pairwise(sizes))
        if not 1 <= min(sizes) <= max(sizes) <= self.LONGEST["hidden"]:
            raise ValueError("a net's layer has an impossible size")
        if sizes[-1] != self.w2.shape[1] or needed != self.between.shape[1]:
            raise ValueError("a net's layers do not join up")

    @property
    def middle(self) -> list[Floats]:
        layers, rest = [], self.between
        for below, above in pairwise([self.b1.shape[1], *self.widths.tolist()]):
            weights, biases, rest = np.hsplit(rest, [below * above, (below + 1) * above])
            layers += [weights.reshape(-1, below, above), biases]
        return layers


@dataclass(frozen=True, eq=False)
class NetFit(ScaledFit):
    estimator: Nets
    endings: tuple[tuple[int, str], ...]  # each net's iterations, and why it stopped

    def by_seed(self, x: Floats) -> Floats:
        return self.scaling.log_target(x, self.estimator.each(self.scaling.inputs(x)))

    @property
    def iterations(self) -> tuple[int, ...]:
        return tuple(iterations for iterations, _ in self.endings)

    @property
    def stop_reasons(self) -> tuple[str, ...]:
        return tuple(reason for _, reason in self.endings)


@dataclass(frozen=True)
class NetMember:
    preparation: Preparation
    net: NetSpec
    seeds: int
    early_stopping: bool

    @property
    def key(self) -> Key:
        return ("net", self.preparation.key, self.net.key, self.seeds, self.early_stopping)

    @property
    def most_rows(self) -> int | None:
        return self.preparation.most_rows

    def seconds(self, shape: SetSize) -> float:
        rows = self.preparation.rows(shape.rows)
        iterations = min(self.net.max_iter, 150 + rows // 2)
        work = sum((below + 20) * above for below, above in pairwise((shape.features, *widths(self.net.hidden))))
        return 1e-3 + self.seeds * iterations * (3e-6 + 2e-10 * rows * work)

    def fit_many(self, sets: Sequence[TrainingSet], tick: Tick, trainer: Trainer = train) -> list[NetFit]:
        """One fit for each set. All their nets are trained together, which is where the speed comes from."""
        prepared = [prepare(self, training) for training in sets]
        trained = trainer([problem for _, problem in prepared], range(self.seeds), self.net, tick=tick)
        return [
            NetFit(scaling, Nets.of(nets), tuple((net.iterations, net.stop_reason) for net in nets))
            for (scaling, _), nets in zip(prepared, trained, strict=True)
        ]

    def script(self, rows: int) -> MemberScript:
        spec = self.net
        if spec.solver not in ("lbfgs", "adam", "sgd"):
            raise no_script(f"A net trained by {spec.solver}", "Choose the solver lbfgs, adam or sgd.")
        if self.early_stopping:
            raise no_script("Early stopping on whole applications", "Turn early stopping off.")
        lines = (
            f"net = MLPRegressor(hidden_layer_sizes={widths(spec.hidden)}, solver={spec.solver!r}, alpha={spec.l2})",
            f"net.set_params(max_iter={spec.max_iter}, tol={spec.tol})",
            "with catch_warnings():",
            '    simplefilter("ignore", ConvergenceWarning)  # it may stop at max_iter, as it does in perfkit',
            f"    each = [net.set_params(random_state=seed).fit(x, y).predict(new) for seed in range({self.seeds})]",
            "predicted = np.mean(each, axis=0)",
        )
        imports = (
            "from warnings import catch_warnings, simplefilter",
            "from sklearn.exceptions import ConvergenceWarning",
            "from sklearn.neural_network import MLPRegressor",
        )
        cautions = (OTHER_LBFGS,) if spec.solver == "lbfgs" else ()
        return self.preparation.around(MemberScript("nets", lines, imports, cautions=cautions), rows)


def prepare(member: NetMember, training: TrainingSet, *, validate: bool = False) -> tuple[Scaling, Problem]:
    """The fitted scaling and the scaled runs. With `validate` or early stopping, whole applications are set aside."""
    scaling, scaled = member.preparation.apply(training)
    x, y = scaled.x, scaled.y
    if validate or member.early_stopping:
        aside = _validation_rows(scaled.groups)
        if aside.any():
            return scaling, Problem(x[~aside], y[~aside], x[aside], y[aside], stop_early=member.early_stopping)
    return scaling, Problem(x, y)


def _validation_rows(groups: Ints) -> Mask:
    """The runs to validate on: those of at least one application, so long as one is left to train on."""
    apps = np.random.default_rng(0).permutation(np.unique(groups))
    wanted = max(1, round(defaults.VALIDATION_SHARE * len(apps)))
    return np.isin(groups, apps[: min(wanted, len(apps) - 1)])


def member_for(spec: MemberSpec) -> NetMember:
    settings = spec.settings
    limit = defaults.NET_ITERATIONS
    if spec.part.short and settings.solver == "lbfgs":
        limit = defaults.SHORT_ITERATIONS
    elif spec.part.short:
        limit = defaults.SHORT_EPOCHS
    net = NetSpec(settings.hidden, "relu", settings.solver, float(settings.l2), limit, defaults.NET_TOLERANCE)
    return NetMember(Preparation.of(spec), net, settings.seeds, settings.early_stopping)
