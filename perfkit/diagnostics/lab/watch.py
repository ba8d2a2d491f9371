"""One net on one fold, trained with every monitor on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.diagnostics.lab.trials import net_member
from perfkit.engine.compute import Call, Runner, Tick
from perfkit.engine.score import score_task
from perfkit.engine.task import Fold
from perfkit.models.kinds.net import prepare
from perfkit.models.member import SetSize
from perfkit.models.net import Net, NetSpec, Problem, StopReason, monitors, train
from perfkit.models.net.types import units
from perfkit.models.scaling import Scaling
from perfkit.models.settings import ModelSettings
from perfkit.runs import Runs
from perfkit.wording import count, percent

ENDINGS: dict[StopReason, str] = {
    "converged": "converged after {}",
    "no_improvement": "stopped improving after {}",
    "max_iter": "ran to its limit of {}",
    "diverged": "diverged within {}",
}
LAST, EARLY, AVERAGE = "last iteration", "early stopping", "moving average"
BINS = 41
MONITORED_COST = 10  # against a plain fit: the net is trained twice, alone rather than stacked, and watched
LOG_HEADINGS = {
    "training": "training loss",
    "validation": "validation loss",
    "averaged": "of the moving average",
    "hidden": "hidden gradient",
    "output": "output gradient",
}


@dataclass(frozen=True, eq=False)
class Record:
    """What the monitors saw. `log` has one row for each iteration."""

    nets: dict[str, Net]  # by which weights are kept: LAST, EARLY or AVERAGE
    log: pd.DataFrame
    weights: dict[int, Floats]  # by iteration
    phase_seconds: dict[str, float]
    vanishes_at: int | None
    explodes_at: int | None


@dataclass(frozen=True, eq=False)
class Watched:
    """One net's monitored training, with the fold and scaling that it had."""

    runs: Runs
    fold: Fold
    spec: NetSpec
    scaling: Scaling
    problem: Problem
    record: Record

    @property
    def kept_at(self) -> int:
        """The iteration whose weights early stopping keeps."""
        seen = self.record.log["validation"].to_numpy()[: self.record.nets[EARLY].iterations]
        if len(seen):
            return int(np.nan_to_num(seen, nan=np.inf).argmin()) + 1
        return 0

    def error_pct(self, kept: str) -> float:
        """The error in percent on the held-out runs, with the weights of LAST, EARLY or AVERAGE."""
        runs, rows, scaling = self.runs, self.fold.test, self.scaling
        outputs = self.record.nets[kept].predict(scaling.inputs(runs.x[rows]))
        predicted = scaling.offset(runs.x[rows]) + scaling.spread * outputs
        return float(score_task(runs).app_errors(predicted, rows).mean())

    @property
    def summary(self) -> str:
        """A sentence on how training ended. It names no application, so it holds none of the user's text."""
        net, early = self.record.nets[LAST], self.record.nets[EARLY]
        ending = ENDINGS[net.stop_reason].format(count(net.iterations, "iteration"))
        text = f"{self.spec.solver} {ending}, and this net is {percent(self.error_pct(LAST))} off on the held-out runs"
        if self.kept_at == net.iterations or early.stop_reason == "diverged":
            return f"{text}; early stopping would change nothing."
        return (
            f"{text}; stopped early, at iteration {self.kept_at:,}, it would be {percent(self.error_pct(EARLY))} off."
        )

    @property
    def warnings(self) -> list[str]:
        found, norms = [], monitors.GradientNorms
        at = self.record.explodes_at
        if at:
            found.append(
                f"The gradient explodes: at iteration {at:,} it is over {norms.EXPLODED:g} times its first length."
            )
        at = self.record.vanishes_at
        if at:
            found.append(f"The gradient vanishes: at iteration {at:,} the hidden layer's is below {norms.VANISHED:g}.")
        return found

    @property
    def basis(self) -> str:
        validating = 0 if self.problem.y_val is None else len(self.problem.y_val)
        return (
            f"One net of {units(self.spec.hidden)}: {count(len(self.problem.y), 'run')} to train on, "
            f"{validating:,} from other applications to validate on, and {len(self.fold.test):,} held out."
        )

    @property
    def weights_summary(self) -> str:
        weights = self.record.weights
        first, last = np.abs(weights[0]), np.abs(weights[max(weights)])
        if not np.isfinite(last).all():
            return "The weights overflowed."
        return (
            f"The median weight's size goes from {np.median(first):.2g} to {np.median(last):.2g}, and "
            f"{(last < 0.01).mean():.0%} of the {len(last):,} weights end within 0.01 of zero."
        )

    def log(self) -> pd.DataFrame:
        return self.record.log.rename(columns=LOG_HEADINGS)

    def outcomes(self) -> pd.DataFrame:
        last = self.record.nets[LAST].iterations
        rows = [(kept, self.kept_at if kept == EARLY else last, self.error_pct(kept)) for kept in self.record.nets]
        return pd.DataFrame(rows, columns=["weights kept", "iteration", "held-out error (%)"])

    def histograms(self) -> pd.DataFrame:
        """The share of the weights in each bin, at each iteration kept. The outer bins take in the most extreme 1%."""
        kept = {step: values for step, values in self.record.weights.items() if np.isfinite(values).all()}
        reach = float(np.quantile(np.abs(np.concatenate(list(kept.values()))), 0.99))
        edges = np.linspace(-reach, reach, BINS + 1)
        rows = [
            (step, low, high, number / len(values))
            for step, values in kept.items()
            for low, high, number in zip(
                edges, edges[1:], np.histogram(values.clip(-reach, reach), edges)[0], strict=False
            )
        ]
        return pd.DataFrame(rows, columns=["iteration", "low", "high", "share"])

    def phase_ms(self) -> dict[str, float]:
        return {phase: 1000 * seconds for phase, seconds in self.record.phase_seconds.items()}


def watch_training(runner: Runner, runs: Runs, settings: ModelSettings, fold: Fold, seed: int = 0) -> Watched:
    """One net, trained to its end with every monitor on. Some training applications are set aside to validate on."""
    member, spec = net_member(runs, replace(settings, early_stopping=False, seeds=1))
    task = score_task(runs)
    scaling, problem = prepare(member, task.training(fold.train_mask), validate=True)
    key = "monitored fit", task.key, member, fold.key, seed
    seconds = MONITORED_COST * member.seconds(SetSize(*problem.x.shape))
    record = runner.run(Call(key, seconds, _record, (problem, seed, spec)))
    return Watched(runs, fold, spec, scaling, problem, record)


def _record(problem: Problem, seed: int, spec: NetSpec, tick: Tick) -> Record:
    log, validation, average = monitors.EpochLog(), monitors.Validation(), monitors.WeightAverage(scored=True)
    norms, histograms, phases = monitors.GradientNorms(), monitors.WeightHistograms(), monitors.PhaseTimes()
    ((net,),) = train([problem], [seed], spec, [log, validation, average, norms, histograms, phases], tick)
    # Held to the same length, so that what it keeps is one of the iterations in the log.
    shorter = replace(spec, max_iter=max(1, net.iterations))
    ((early,),) = train([replace(problem, stop_early=True)], [seed], shorter, tick=tick)
    w1, b1, *middle, w2, b2 = average.final[0]
    averaged = net
    if net.stop_reason != "diverged":
        averaged = replace(net, w1=w1, b1=b1, middle=tuple(middle), w2=w2[:, 0], b2=b2.reshape(()))
    columns = {
        "iteration": np.arange(1, net.iterations + 1),
        "ms": 1000 * log.seconds.of(0),
        "training": log.loss.of(0),
        "validation": validation.loss.of(0),
        "averaged": average.loss.of(0),
        "hidden": norms.hidden.of(0),
        "output": norms.output.of(0),
    }
    return Record(
        {LAST: net, EARLY: early, AVERAGE: averaged},
        pd.DataFrame(columns).replace(np.inf, np.nan),
        histograms.weights[0],
        dict(phases.seconds),
        norms.vanishes_at(0),
        norms.explodes_at(0),
    )
