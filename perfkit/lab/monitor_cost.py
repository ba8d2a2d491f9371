"""What the monitors cost: the same fit is timed with and without them, in turn, several times over."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np

from perfkit.compute import Call, Runner, Tick
from perfkit.models.net import Monitor, NetSpec, Problem, monitors, train
from perfkit.models.net.stopping import EarlyStopping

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
SECONDS = 5.0  # roughly, for the whole measurement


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
    return runner.run(Call(None, SECONDS, _measure, (replace(problem, stop_early=False), spec, repeats)))


def _measure(problem: Problem, spec: NetSpec, repeats: int, tick: Tick) -> Overhead:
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
