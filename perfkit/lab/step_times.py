"""How each solver's step time grows with the size of the net, on simulated rows."""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.compute import Call, Runner, Tick
from perfkit.models.net import SOLVERS, Monitor, NetSpec, Problem, train
from perfkit.models.net.stack import Memory, Stack

PARAMETERS = (1_000, 10_000, 50_000, 100_000)
ROWS, FEATURES = 32, 98  # with its bias and its outgoing weight, each hidden unit then has 100 parameters
STEPS = 30
SECONDS = 3.0  # roughly, for the whole measurement


@dataclass(frozen=True)
class StepTimes:
    """`step_ms` is the median time of one step at each of PARAMETERS. It grows as parameters ** `exponent`."""

    solver: str
    step_ms: tuple[float, ...]
    exponent: float


def measure_step_times(runner: Runner) -> list[StepTimes]:
    # One task, so that every solver is timed on the same core, with none of the others competing for its cache.
    return runner.run(Call(None, SECONDS, _measure, (tuple(SOLVERS),)))


def step_times_table(measured: list[StepTimes]) -> pd.DataFrame:
    columns = ["solver", *(f"ms at {size:,}" for size in PARAMETERS), "exponent"]
    return pd.DataFrame([(times.solver, *times.step_ms, times.exponent) for times in measured], columns=columns)


def growth_exponent(sizes: tuple[int, ...], times: tuple[float, ...]) -> float:
    return float(np.polyfit(np.log(sizes), np.log(times), 1)[0])


class _StepClock(Monitor):
    def __init__(self) -> None:
        self.times: list[float] = []

    def watch(self, stack: Stack, memory: Memory) -> None:
        self.times.append(time.perf_counter())


def _measure(solvers: tuple[str, ...], tick: Tick) -> list[StepTimes]:
    random = np.random.default_rng(0)
    problem = Problem(random.normal(size=(ROWS, FEATURES)), random.normal(size=ROWS))

    def step_ms(solver: str, parameters: int) -> float:
        clock = _StepClock()
        train([problem], [0], NetSpec(parameters // (FEATURES + 2), solver=solver, max_iter=STEPS), [clock], tick)
        return 1000 * float(np.median(np.diff(clock.times)))

    times = {solver: tuple(step_ms(solver, size) for size in PARAMETERS) for solver in solvers}
    return [StepTimes(solver, steps, growth_exponent(PARAMETERS, steps)) for solver, steps in times.items()]
