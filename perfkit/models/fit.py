"""Fit one member on training runs. This is the only way in to a model, and it is never given a held-out run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from perfkit.arrays import Floats, Ints, Mask
from perfkit.models.configuration import ConfigurationMedians
from perfkit.models.families import FITTERS, Estimator
from perfkit.models.members import Member
from perfkit.models.net import Net, Problem, train
from perfkit.models.preprocess import Preprocessor

VALIDATION_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Training:
    x: Floats
    y: Floats
    groups: Ints
    is_config: Mask


@dataclass(frozen=True, eq=False)
class Scaling:
    """The way from runs to a model's inputs and target, and back."""

    features: Preprocessor
    is_config: Mask
    configuration: ConfigurationMedians | None
    centre: float
    spread: float

    def offset(self, x: Floats) -> Floats | float:
        return self.centre + (self.configuration.predict(x[:, self.is_config]) if self.configuration else 0.0)


@dataclass(frozen=True, eq=False)
class NetEnsemble:
    nets: tuple[Net, ...]

    def predict(self, x: Floats) -> Floats:
        mean: Floats = np.mean([net.predict(x) for net in self.nets], axis=0)
        return mean


@dataclass(frozen=True, eq=False)
class Fitted:
    scaling: Scaling
    estimator: Estimator

    def predict(self, x: Floats) -> Floats:
        """The log target, from raw features."""
        return self.scaling.offset(x) + self.scaling.spread * self.estimator.predict(self.scaling.features.transform(x))


def fit_member(
    member: Member,
    sets: Sequence[Training],
    tick: Callable[[], None] = lambda: None,
    trainer: Callable[..., list[list[Net]]] = train,
) -> list[Fitted]:
    """One fit for each training set. Nets are trained together, which is where the speed comes from.

    `trainer` stands in for `train`, to add monitors and checkpoints.
    """
    prepared = [prepare(member, training) for training in sets]
    estimators: list[Estimator]
    if member.net:
        stacks = trainer([problem for _, problem in prepared], range(member.seeds), member.net, tick=tick)
        estimators = [NetEnsemble(tuple(nets)) for nets in stacks]
    else:
        estimators = [FITTERS[member.kind](problem.x, problem.y, tick) for _, problem in prepared]
    return [Fitted(scaling, estimator) for (scaling, _), estimator in zip(prepared, estimators, strict=True)]


def prepare(member: Member, training: Training, *, validate: bool = False) -> tuple[Scaling, Problem]:
    """Fit the scaling and apply it. With `validate` or early stopping, whole applications are set aside."""
    rows = even_sample(training.groups, member.most_rows)
    x, y, groups = training.x[rows], training.y[rows], training.groups[rows]
    features = Preprocessor.fit(x, member.steps)
    configuration = None
    if member.on_configuration:
        # One application's own median would leave nothing of it to learn.
        configuration = ConfigurationMedians.fit(x[:, training.is_config], y, groups, fewest_apps=2)
        y = y - configuration.predict(x[:, training.is_config])
    centre, spread = (float(y.mean()), float(y.std()) or 1.0) if member.standardise else (0.0, 1.0)
    scaling = Scaling(features, training.is_config, configuration, centre, spread)
    x, y = features.transform(x), (y - centre) / spread
    aside = _validation_rows(groups) if validate or member.early_stopping else np.zeros(len(y), bool)
    if not aside.any():
        return scaling, Problem(x, y)
    return scaling, Problem(x[~aside], y[~aside], x[aside], y[aside], stop_early=member.early_stopping)


def even_sample(groups: Ints, most: int | None) -> Ints:
    """At most that many rows, in order, taken from the largest applications last."""
    if most is None or len(groups) <= most:
        return np.arange(len(groups))
    by_group, place = shuffled_within(groups, np.arange(len(groups)), np.random.default_rng(0))
    return np.sort(by_group[np.argsort(place, kind="stable")[:most]])


def shuffled_within(groups: Ints, rows: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The rows group by group, in random order within each, and each one's place in its group."""
    shuffled = rng.permutation(rows)
    by_group = shuffled[np.argsort(groups[shuffled], kind="stable")]
    return by_group, np.arange(len(rows)) - np.searchsorted(groups[by_group], groups[by_group])


def _validation_rows(groups: Ints) -> Mask:
    apps = np.random.default_rng(0).permutation(np.unique(groups))
    return np.isin(groups, apps[: min(len(apps) - 1, max(1, round(VALIDATION_SHARE * len(apps))))])
