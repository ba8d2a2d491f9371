"""What a solver's step and a monitor cost in time."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np
import pandas as pd

from perfkit.engine.compute import Call, Runner, Tick
from perfkit.models.net import SOLVERS, Monitor, NetSpec, Problem, monitors, train
from perfkit.models.net.monitors import EarlyStopping
from perfkit.models.net.stack import Memory, NetStack
from perfkit.results import ChartSpec, Section

# How each solver's step time grows with the size of the net, on simulated rows.


PARAMETERS = (1_000, 10_000, 50_000, 100_000)
ROWS, FEATURES = 32, 98  # with its bias and its outgoing weight, each hidden unit then has 100 parameters
STEPS = 30
STEP_SECONDS = 3.0  # roughly, for the whole measurement


@dataclass(frozen=True)
class StepTimes:
    """`step_ms` is the median time of one step at each of PARAMETERS. It grows as parameters ** `exponent`."""

    solver: str
    step_ms: tuple[float, ...]
    exponent: float


def measure_step_times(runner: Runner) -> list[StepTimes]:
    # One task, so that every solver is timed on the same core, with none of the others competing for its cache.
    return runner.run(Call(None, STEP_SECONDS, _time_steps, (tuple(SOLVERS),)))


def step_times_section(measured: Sequence[StepTimes]) -> Section:
    """Each solver's step time in milliseconds, at each size of net."""
    title = "One step, on simulated runs"
    columns = ["solver", *(f"ms at {size:,}" for size in PARAMETERS), "exponent"]
    return Section(
        title,
        charts=[ChartSpec(title, "step_times", measured)],
        table=pd.DataFrame([(times.solver, *times.step_ms, times.exponent) for times in measured], columns=columns),
        notes=["Step time grows as parameters to the power of the exponent. Below 1, fixed costs still matter."],
    )


def growth_exponent(sizes: tuple[int, ...], times: tuple[float, ...]) -> float:
    return float(np.polyfit(np.log(sizes), np.log(times), 1)[0])


class _StepClock(Monitor):
    def __init__(self) -> None:
        self.times: list[float] = []

    def watch(self, stack: NetStack, memory: Memory) -> None:
        self.times.append(time.perf_counter())


def _time_steps(solvers: tuple[str, ...], tick: Tick) -> list[StepTimes]:
    random = np.random.default_rng(0)
    problem = Problem(random.normal(size=(ROWS, FEATURES)), random.normal(size=ROWS))

    def step_ms(solver: str, parameters: int) -> float:
        clock = _StepClock()
        train([problem], [0], NetSpec(parameters // (FEATURES + 2), solver=solver, max_iter=STEPS), [clock], tick)
        return 1000 * float(np.median(np.diff(clock.times)))

    times = {solver: tuple(step_ms(solver, size) for size in PARAMETERS) for solver in solvers}
    return [StepTimes(solver, steps, growth_exponent(PARAMETERS, steps)) for solver, steps in times.items()]


# What the monitors cost: the same fit is timed with and without them, in turn, several times over.


MONITORS: dict[str, Callable[[], Monitor]] = {
    "Epoch log": monitors.EpochLog,
    "Validation": monitors.Validation,
    # It does all its work but never stops the fit, so that every fit timed has the same iterations.
    "Early stopping": lambda: EarlyStopping(patience=10**9),
    "Weight average": monitors.WeightAverage,
    "Gradient norms": monitors.GradientNorms,
    "Weight histograms": monitors.WeightHistograms,
    "Time per phase": monitors.PhaseTimes,
}
TOGETHER = (1, 3, 5, 10)  # taken from the top of MONITORS, and from the top again when it runs out
NONE = "No monitors"
MONITOR_SECONDS = 5.0  # roughly, for the whole measurement


@dataclass(frozen=True)
class Cost:
    """Extra time in percent: the median over the repeats, and the quartiles on either side of it."""

    name: str
    percent: float
    low: float
    high: float


@dataclass(frozen=True)
class Overhead:
    """The first of `costs` compares no monitors with no monitors, which shows the noise."""

    costs: tuple[Cost, ...]
    repeats: int
    iterations: int
    iteration_ms: float

    @property
    def summary(self) -> str:
        worst = max((cost for cost in self.costs if cost.name in MONITORS), key=lambda cost: cost.percent)
        return (
            f"The dearest single monitor, {worst.name.lower()}, adds {worst.percent:.0f}% to an iteration of "
            f"{self.iteration_ms:.2g} ms, and {TOGETHER[-1]} together add {self.costs[-1].percent:.0f}%."
        )


def measure_overhead(runner: Runner, problem: Problem, spec: NetSpec, repeats: int = 7) -> Overhead:
    return runner.run(Call(None, MONITOR_SECONDS, _time_monitors, (replace(problem, stop_early=False), spec, repeats)))


def _time_monitors(problem: Problem, spec: NetSpec, repeats: int, tick: Tick) -> Overhead:
    # Enough iterations to time well, and few enough that a large fold answers in seconds.
    spec = replace(spec, max_iter=min(spec.max_iter, 200, max(3, 2_000_000 // (problem.x.size + 1))))
    sets: dict[str, list[str]] = {NONE: []} | {name: [name] for name in MONITORS}
    sets |= {f"{number} together": list(islice(cycle(MONITORS), number)) for number in TOGETHER}

    def seconds(names: Sequence[str]) -> float:
        began = time.thread_time()
        train([problem], [0], spec, [MONITORS[name]() for name in names], tick)
        return max(time.thread_time() - began, 1e-9)

    iterations = train([problem], [0], spec, tick=tick)[0][0].iterations  # this also warms the caches
    # A plain fit runs just before each watched one, so that a drift in the machine's speed touches both.
    times = np.array([[(seconds([]), seconds(names)) for names in sets.values()] for _ in range(repeats)])
    low, middle, high = np.percentile(100 * (times[..., 1] / times[..., 0] - 1), [25, 50, 75], axis=0).tolist()
    costs = tuple(map(Cost, sets, middle, low, high))
    return Overhead(costs, repeats, iterations, 1000 * float(np.median(times[..., 0])) / max(iterations, 1))
