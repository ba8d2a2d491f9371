"""Every solver on the user's data: error, convergence, speed, memory and stability."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.diagnostics.lab.timing import PARAMETERS, StepTimes, step_times_section
from perfkit.diagnostics.lab.trials import Trials, run_trials, with_solver
from perfkit.engine.compute import Runner
from perfkit.engine.paired import Paired, fewest_units, holm, paired, paired_by_group
from perfkit.engine.score import Score, baselines, score_all
from perfkit.engine.task import HeldOut
from perfkit.loading import notes_of
from perfkit.models.net import SOLVERS
from perfkit.models.settings import ModelSettings
from perfkit.results import ERROR_AXIS, ChartSpec, Result, Section
from perfkit.runs import Runs
from perfkit.runs.notes import summary as runs_summary
from perfkit.wording import count, listing, percent

HEADINGS = {
    "error_pct": "error (%)",
    "net_error_pct": "net alone (%)",
    "final_loss": "final loss",
    "iteration_ms": "ms/iteration",
    "iterations_to_common_loss": "iterations to common",
    "ms_to_common_loss": "ms to common",
    "state_bytes": "state (bytes)",
    "seed_spread_pct": "seed noise (%)",
}


@dataclass(frozen=True, eq=False)
class Measures:
    solver: str
    score: HeldOut  # of the whole model
    net_alone: HeldOut  # the same, unless the model is a blend
    spread: Floats  # for each application, the standard deviation of one net's error over random seeds
    diverged: int
    nets: int
    # For each net of the trials, and infinite where it diverged:
    final_loss: Floats
    to_common: Floats  # iterations
    iteration_ms: float
    state_bytes: int

    @property
    def to_common_ms(self) -> Floats:
        return self.to_common * self.iteration_ms

    def figures(self) -> dict[str, str | float]:
        """By their names in JSON."""
        return {
            "solver": self.solver,
            "error_pct": self.score.error_pct,
            "net_error_pct": self.net_alone.error_pct,
            "final_loss": _median(self.final_loss),
            "iteration_ms": self.iteration_ms,
            "iterations_to_common_loss": _median(self.to_common),
            "ms_to_common_loss": _median(self.to_common_ms),
            "state_bytes": self.state_bytes,
            "seed_spread_pct": float(self.spread.mean()),
            "diverged": self.diverged,
            "nets": self.nets,
        }


def _median(values: Floats) -> float:
    middle = float(np.median(values))
    if np.isfinite(middle):
        return middle
    return np.nan


# Name the best solver for each purpose, and the solvers that cannot be told apart from it.


TIMING_NOISE = 0.10
SAME_LOSS = 0.01
SAME_ERROR = 0.10

TEST = (
    "A solver is behind the leader only if a paired sign-flip test says so at 5%, with Holm's correction for testing "
    "the leader against all the rest. Errors and seed noise are paired by application; times and losses by fold "
    "and seed."
)


@dataclass(frozen=True)
class Award:
    best: str
    level_with: tuple[str, ...]
    rule: str


def give_awards(runs: Runs, solvers: Mapping[str, Measures]) -> dict[str, Award]:
    fewest = min(measures.diverged for measures in solvers.values())
    steady = {name: measures for name, measures in solvers.items() if measures.diverged == fewest}
    by_application = partial(paired_by_group, groups=runs.group_of_app)

    times = {name: measures.to_common_ms for name, measures in solvers.items()}
    losses = {name: measures.final_loss for name, measures in solvers.items()}
    spreads = {name: measures.spread for name, measures in steady.items()}
    errors = {name: measures.score.per_app for name, measures in steady.items()}
    least = min(measures.state_bytes for measures in solvers.values())
    smallest = [name for name, measures in solvers.items() if measures.state_bytes == least]
    accurate = _leaders(errors, np.mean, by_application)
    close = [name for name in accurate if errors[name].mean() <= (1 + SAME_ERROR) * errors[accurate[0]].mean()]
    overall = min(close, key=lambda name: float(np.median(times[name])))

    rankings = {
        "overall": (
            [overall, *(name for name in accurate if name != overall)],
            f"Fewest divergences, then lowest held-out error. Among errors within {SAME_ERROR:.0%} of the lowest that "
            "cannot be told from it, the fastest.",
        ),
        "speed": (
            _leaders(times, np.median, _by_net, TIMING_NOISE),
            f"Least time to the common loss. Within {TIMING_NOISE:.0%} is a tie.",
        ),
        "memory": (smallest, "Fewest bytes of solver state for one net."),
        "convergence": (
            _leaders(losses, np.median, _by_net, SAME_LOSS),
            f"Lowest training loss on stopping. Within {SAME_LOSS:.0%} is a tie.",
        ),
        "stability": (
            _leaders(spreads, np.mean, by_application),
            "Fewest divergences, then least noise in the error over random seeds.",
        ),
    }
    return {title: Award(names[0], tuple(names[1:]), rule) for title, (names, rule) in rankings.items()}


def _leaders(
    values: Mapping[str, Floats],
    centre: Callable[[Floats], float | np.floating],
    test: Callable[[Floats, Floats], Paired],
    margin: float = 0.0,
) -> list[str]:
    """The solver with the lowest values, then those that cannot be told from it, in order."""
    first, *rest = sorted(values, key=lambda name: float(centre(values[name])))
    tests = holm([test(values[name], values[first]) for name in rest])
    near = (1 + margin) * centre(values[first])
    level = [n for n, result in zip(rest, tests, strict=True) if result.label != "hurts" or centre(values[n]) <= near]
    return [first, *level]


def _by_net(after: Floats, before: Floats) -> Paired:
    """The paired test over nets, on logarithms so that each weighs the same. A diverged net counts as very bad."""
    return paired(np.log(after.clip(1e-12, 1e12)), np.log(before.clip(1e-12, 1e12)))


FEWEST_SEEDS = 5  # for a spread
CURVE_POINTS = 40


@dataclass(frozen=True, eq=False, repr=False)
class SolverComparison(Result):
    runs: Runs
    settings: ModelSettings
    seeds: int
    trials: Trials
    common_loss: float | None  # the median over nets; each net has its own
    solvers: dict[str, Measures]
    awards: dict[str, Award]
    step_times: Sequence[StepTimes] = ()  # of larger nets, if they were asked for

    @property
    def notes(self) -> list[str]:
        return list(notes_of(self.runs))

    def sections(self) -> Iterator[Section]:
        yield Section(text=self.summary, notes=[runs_summary(self.runs)], simulated=self.runs.simulated)
        yield self.measures_section()
        for purpose in self.awards:
            yield self.award_section(purpose)
        if self.step_times:
            yield step_times_section(self.step_times)

    def measures_section(self) -> Section:
        """What was measured of every solver."""
        errors = [measures.score.error_pct for measures in self.solvers.values()]
        best = [self.awards["overall"].best]
        charts = [
            ChartSpec("How closely each fits the training runs", "loss_curves", self),
            ChartSpec(
                "How far off on a new application",
                "bars",
                list(self.solvers),
                errors,
                ERROR_AXIS,
                highlight=best,
                suffix="%",
            ),
        ]
        return Section("Every solver", charts=charts, table=self.table(), notes=[self.basis])

    def award_section(self, purpose: str) -> Section:
        """The best solver for one purpose, and the rule that chose it."""
        return Section(f"{purpose.capitalize()}: {self.verdict(purpose)}", notes=[self.awards[purpose].rule])

    @property
    def summary(self) -> str:
        if self.runs.invalid:
            return "The data is invalid, so these errors cannot be believed. The validity checks say why."
        constant = baselines(self.runs).median.error_pct
        if all(measures.score.error_pct >= constant for measures in self.solvers.values()):
            return f"{self._choice()} But with these settings, no solver beats a constant guess ({percent(constant)})."
        return self._choice()

    def _choice(self) -> str:
        overall = self.awards["overall"]
        best, others = self.solvers[overall.best], overall.level_with
        off = f"on a new application, {self.runs.target.quantity} is typically {percent(best.score.error_pct)} off"
        groups = len(self.runs.group_names)
        if not others:
            return f"{best.solver} is the best solver here: {off}, and the others do measurably worse."
        if groups < fewest_units(together=len(self.solvers) - 1):
            doubt = f"{count(groups, 'application')} are too few to tell the solvers' errors apart"
        elif len(others) == len(self.solvers) - 1:
            doubt = "The solvers' errors cannot be told apart here"
        else:
            doubt = f"The errors of {listing([best.solver, *others])} cannot be told apart here"
        return f"{doubt}. The best choice overall is {best.solver}: {off}."

    @property
    def basis(self) -> str:
        """What the figures were measured on."""
        nets = next(iter(self.solvers.values())).nets
        model = "the blend, of which the net is one part" if self.settings.model == "blend" else "the net"
        return (
            f"Errors are those of {model}. Seed noise and divergences are over {count(nets, 'net')} a solver. "
            f"Losses and times are medians over {count(self.trials.folds, 'fold')} × {self.seeds} random seeds, for a "
            f"net of {self.trials.parameters:,} parameters."
        )

    def verdict(self, purpose: str) -> str:
        award = self.awards[purpose]
        if len(award.level_with) == len(self.solvers) - 1:
            return f"{award.best}, but no solver can be told apart from it"
        return award.best + (f", level with {listing(award.level_with)}" if award.level_with else "")

    def table(self) -> pd.DataFrame:
        """One row for each solver. NaN marks what could not be measured, because nets diverged."""
        frame = pd.DataFrame([measures.figures() for measures in self.solvers.values()])
        same = [] if self.settings.model == "blend" else ["net_error_pct"]
        return frame.drop(columns=["nets", *same]).astype({"state_bytes": float}).rename(columns=HEADINGS)

    def curves(self) -> pd.DataFrame:
        """The lowest training loss so far, as the median over each solver's nets, until the last of them stops."""
        rows: list[tuple[str, int, float]] = []
        for solver, every in self.trials.curves.items():
            curves = [np.fmin.accumulate(curve) for curve in every if len(curve)]
            if curves:
                steps = np.unique(np.geomspace(1, max(map(len, curves)), CURVE_POINTS).round().astype(int))
                loss = np.median([curve[np.minimum(steps, len(curve)) - 1] for curve in curves], axis=0)
                rows += [(solver, *point) for point in zip(steps.tolist(), loss.tolist(), strict=True)]
        return pd.DataFrame(rows, columns=["solver", "iteration", "loss"])

    def to_dict(self) -> dict[str, Any]:
        document: dict[str, Any] = {
            "rows": len(self.runs.y),
            "target": self.runs.target.name,
            "summary": self.summary,
            "common_loss": self.common_loss,
            "solvers": [measures.figures() for measures in self.solvers.values()],
            "best": {
                name: {"solver": award.best, "level_with": list(award.level_with), "rule": award.rule}
                for name, award in self.awards.items()
            },
        }
        if self.step_times:
            document["growth"] = [asdict(times) | {"parameters": PARAMETERS} for times in self.step_times]
        return document


def compare_solvers(runner: Runner, runs: Runs, settings: ModelSettings) -> SolverComparison:
    """The measures and the awards. The errors are those of the current model with only its solver changed."""
    settings = with_solver(settings, settings.solver)
    seeded = replace(settings, seeds=max(settings.seeds, FEWEST_SEEDS))
    scoring, trying = runner.stages(2)
    candidates = [with_solver(one, solver) for solver in SOLVERS for one in (settings, seeded)]
    scores = score_all(scoring, runs, candidates)
    trials = run_trials(trying, runs, seeded)
    common = common_losses(trials)
    solvers = {
        solver: _measures(solver, score, several, trials, common)
        for solver, score, several in zip(SOLVERS, scores[::2], scores[1::2], strict=True)
    }
    known = common[np.isfinite(common)]
    typical = float(np.median(known)) if len(known) else None
    return SolverComparison(runs, settings, seeded.seeds, trials, typical, solvers, give_awards(runs, solvers))


def common_losses(trials: Trials) -> Floats:
    """For each fold and seed, the lowest loss that every solver reached, leaving aside those that diverged."""
    lowest = [[curve.min() if len(curve) else np.nan for curve in curves] for curves in trials.curves.values()]
    common: Floats = np.fmax.reduce(lowest, axis=0)
    return common


def _iterations_to(loss: float, curve: Floats) -> float:
    """The iterations that a net took to reach this loss. Infinite for one that diverged, whose curve is empty."""
    if len(curve):
        return float(np.argmax(curve <= loss) + 1)
    return np.inf


def _measures(solver: str, score: Score, several: Score, trials: Trials, common: Floats) -> Measures:
    runs, curves = score.runs, trials.curves[solver]
    by_seed = np.empty((several.settings.seeds, len(runs.y)))
    reasons: list[str] = []
    for fold, members in zip(several.folds, several.results, strict=True):
        net = next(result for result in members if result.stop_reasons)
        by_seed[:, fold.test] = net.by_seed
        reasons += net.stop_reasons
    reached = [_iterations_to(loss, curve) for curve, loss in zip(curves, common, strict=True)]
    memory = SOLVERS[solver].new_memory(np.zeros((1, trials.parameters)))
    return Measures(
        solver=solver,
        score=score,
        net_alone=HeldOut.of_all(score.task, by_seed[: score.settings.seeds].mean(axis=0)),
        spread=np.std([HeldOut.of_all(score.task, row).per_app for row in by_seed], axis=0, ddof=1),
        diverged=reasons.count("diverged"),
        nets=len(reasons),
        final_loss=np.array([curve[-1] if len(curve) else np.inf for curve in curves]),
        to_common=np.array(reached, float),
        iteration_ms=float(np.median(trials.iteration_ms[solver])),
        state_bytes=sum(values.nbytes for values in memory.values()),
    )
