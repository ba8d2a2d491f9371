"""What a model has to beat: models that use no counters, on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from perfkit.compute import Runner
from perfkit.evaluation.evaluate import Experiment, evaluate_all
from perfkit.evaluation.folds import Fold, application_folds
from perfkit.evaluation.held_out import HeldOutPredictions
from perfkit.evaluation.run_samples import samples_of
from perfkit.evaluation.samples import Samples
from perfkit.models.kinds.constants import ConfigurationMedian, Mean, Median
from perfkit.models.member import Member
from perfkit.runs import Runs
from perfkit.runs.build import remembered


@dataclass(frozen=True)
class Baselines:
    """Predictions that use no counters, each from the fold's training applications alone."""

    median: HeldOutPredictions
    mean: HeldOutPredictions
    configuration: HeldOutPredictions | None  # None where applications share no configurations


def evaluate_baselines(runner: Runner, samples: Samples, folds: Sequence[Fold]) -> Baselines:
    config = samples.is_config
    without_counters = replace(samples, x=samples.x[:, config], is_config=config[config])
    models: list[Member] = [Median(), Mean(), ConfigurationMedian()]
    found = evaluate_all(runner, [Experiment(without_counters, [model], folds) for model in models])
    median, mean, configured = (HeldOutPredictions(samples, one.predicted, one.scored) for one in found)
    differs = not np.allclose(configured.predicted, median.predicted, equal_nan=True)
    return Baselines(median, mean, configured if differs else None)


@remembered
def baselines(runs: Runs) -> Baselines:
    """With each application held out in turn. They are quick enough to work out on the spot."""
    return evaluate_baselines(Runner(), samples_of(runs), application_folds(runs))
