"""The roles that columns compete for: the application, the times, the cycles, the clock and the cores."""

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.runs.settings import SINGLE, Column, Role
from perfkit.tables import table as standard
from perfkit.tables.columns import Kind, Meaning, Term, meaning, saying
from perfkit.tables.columns.events import is_event_itself

FASTEST_USUAL_CORE = 4.5e9  # cycles per second
FEWEST_TO_WOBBLE = 12  # runs; in fewer, a set clock may well differ in each
TOTALS = (Term.TOTAL_CYCLES, Term.TOTAL_INSTRUCTIONS)

WHY = {
    Role.APPLICATION: "its name says application",
    Role.WALL_TIME: "its name says wall time",
    Role.CPU_TIME: "its name says CPU time",
    Role.CYCLES: "its name says cycles",
    Role.INSTRUCTIONS: "its name says instructions",
    Role.CLOCK: "its name says the processor's clock",
}


def key_columns(frame: pd.DataFrame, free: list[str], chosen: dict[str, Role]) -> dict[str, Column]:
    """Those of the free columns that win such a role. The user's choices are not contested."""
    is_number = {name: dtype.kind == "f" for name, dtype in frame.dtypes.items()}
    numbers = [name for name in free if is_number[name]]
    texts = [name for name in free if not is_number[name]]
    counts = [name for name in numbers if meaning(name).event or meaning(name).says(*TOTALS)]
    fullest = sorted(counts, key=lambda name: (-frame[name].count(), not is_event_itself(name)))
    extremes_last = sorted(numbers, key=lambda name: meaning(name).says(Term.EXTREME))
    # perf's cpu-clock is a time. With a few round values, the same words mean the processor's frequency.
    clock_speeds = [name for name in saying(Term.PERF_CLOCK, numbers) if _holds_clock_steps(frame[name])]
    candidates = {
        Role.APPLICATION: [
            *saying(Term.APPLICATION, texts),
            *saying(Term.MAYBE_APPLICATION, texts),
            *saying(Term.APPLICATION, numbers),
        ],
        Role.WALL_TIME: saying(Term.WALL_TIME, extremes_last),
        Role.CPU_TIME: _cpu_times([name for name in numbers if name not in clock_speeds]),
        Role.CYCLES: _cycle_counts(fullest),
        Role.INSTRUCTIONS: [name for name in fullest if _counts_instructions(meaning(name))],
        Role.CLOCK: [*_clocks(frame, numbers), *clock_speeds],
    }
    found: dict[str, Column] = {}
    for role in SINGLE:
        best = next((name for name in candidates[role] if name not in found), None)
        if best is not None and role not in chosen.values():
            found[best] = Column(best, role, WHY[role])
    holder = {role: name for name, role in chosen.items()} | {column.role: name for name, column in found.items()}
    others = [name for name in numbers if name not in found]
    for name in _measured_clocks(frame, others, holder.get(Role.CLOCK)):
        found[name] = Column(name, Role.OUTCOME, "a clock that the run reached, not one that was set")
    if Role.CORES not in holder:
        factors, why = _core_factors(frame, numbers, _cycles_per_second(frame, holder))
        found |= {name: Column(name, Role.CORES, why) for name in factors}
    return found


def _cpu_times(numbers: list[str]) -> list[str]:
    """The columns that could be the CPU time: the collectors' own first, and user time last."""
    times = [name for name in saying(Term.CPU_TIME, numbers) if not meaning(name).says(Term.SYSTEM)]
    return sorted(times, key=lambda name: (name != standard.CPU_TIME, meaning(name).says(Term.USER)))


def _cycle_counts(numbers: list[str]) -> list[str]:
    if known := [name for name in numbers if meaning(name).event == "cycles"]:
        return known
    totals = saying(Term.TOTAL_CYCLES, numbers)
    plain = [name for name in totals if not meaning(name).says(Term.STALL, Term.RATE, Term.RATIO)]
    return plain if len(plain) == 1 else []  # with a cycles column for each core, none of them is the run's


def _counts_instructions(named: Meaning) -> bool:
    return named.event == "instructions" or named.says(Term.TOTAL_INSTRUCTIONS)


def _clocks(frame: pd.DataFrame, numbers: list[str]) -> list[str]:
    """The columns that could be the clock: set ones before measured ones, and then the most varied first."""

    def rank(name: str) -> tuple[bool, bool, int]:
        named, levels = meaning(name), frame[name].nunique()
        swept = named.says(Term.SET_CLOCK) and levels > 1
        return not swept, _wobbles(frame[name]) or named.says(Term.MEASURED_CLOCK), -levels

    return sorted((name for name in saying(Term.CPU_CLOCK, numbers) if not meaning(name).is_time), key=rank)


def _measured_clocks(frame: pd.DataFrame, others: list[str], clock: str | None) -> list[str]:
    """The frequencies, besides the clock, that came out of the runs."""
    clock_was_set = clock is not None and not meaning(clock).says(Term.MEASURED_CLOCK)
    found = []
    for name in others:
        named = meaning(name)
        if not named.is_frequency or named.kind not in (Kind.CLOCK, Kind.SETTING) or named.says(Term.SET_CLOCK):
            continue
        is_a_clock = named.kind is Kind.CLOCK or named.unit is not None  # and not how often output is written
        if (clock_was_set and named.says(Term.MEASURED_CLOCK)) or (is_a_clock and _wobbles(frame[name])):
            found.append(name)
    return found


def _holds_clock_steps(values: "pd.Series[float]") -> bool:
    return 0 < values.nunique() <= values.count() // 4 and not meaning(str(values.name)).unit


def _wobbles(values: "pd.Series[float]") -> bool:
    """Whether the values are readings, which are seldom the same twice, rather than a setting."""
    return values.count() >= FEWEST_TO_WOBBLE and values.nunique() > 0.75 * values.count()


def _cycles_per_second(frame: pd.DataFrame, holder: dict[Role, str]) -> Floats:
    cycles, wall = holder.get(Role.CYCLES), holder.get(Role.WALL_TIME)
    if cycles is None or wall is None or any(frame[name].dtype.kind != "f" for name in (cycles, wall)):
        return np.full(len(frame), np.nan)
    return (frame[cycles] / frame[wall] / meaning(wall).seconds).to_numpy(float)


def _core_factors(frame: pd.DataFrame, numbers: list[str], cycle_rate: Floats) -> tuple[list[str], str]:
    """The columns that multiply to the core count, and why."""
    total, per_rank = saying(Term.CORES, numbers)[:1], saying(Term.PER_RANK, numbers)
    workers = saying(Term.WORKERS, numbers)
    workers = [*workers, *per_rank][:2] if workers else []
    if total and workers:
        threads = frame[workers].prod(axis=1, skipna=False).to_numpy(float)
        if _cycles_follow_threads(cycle_rate, threads, frame[total[0]].to_numpy(float)):
            return workers, f"the cycles follow it, and not {total[0]}"
    if total:
        return total, "its name says cores"
    if workers:
        return workers, "its name says ranks or threads"
    nodes, per_node = saying(Term.NODES, numbers), saying(Term.PER_NODE, numbers)
    if nodes and per_node:
        return [nodes[0], per_node[0], *per_rank[:1]], "a factor of the core count"
    return [], ""


def _cycles_follow_threads(cycle_rate: Floats, threads: Floats, cores: Floats) -> bool:
    """Whether the cycles fit the count of hardware threads, each of which counts its own, better than the cores."""
    usable = np.isfinite(cycle_rate) & (cycle_rate > 0) & (threads > 0) & (cores > 0)
    cycle_rate, threads, cores = cycle_rate[usable], threads[usable], cores[usable]
    if not usable.any() or (threads == cores).all():
        return False
    share_cores = bool((threads >= cores).all())
    if share_cores and np.median((cycle_rate / cores)[threads > cores]) > FASTEST_USUAL_CORE:
        return True
    steadier = np.std(np.log(cycle_rate / threads)) < 0.5 * np.std(np.log(cycle_rate / cores))
    return bool(steadier and (share_cores or np.ptp(cores) == 0))
