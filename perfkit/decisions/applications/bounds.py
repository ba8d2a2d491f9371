"""What bounds each application, by the strongest evidence that the table has for it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from perfkit.decisions.applications.configurations import Configurations
from perfkit.tables.columns import Term, meaning
from perfkit.tables.columns.events import label_of
from perfkit.tables.columns.plain import opening
from perfkit.wording import cell

Code = Literal["memory", "compute", "branches", "mixed"]
Values = dict[Any, Any]  # one row of `Configurations.values`, with its machine's ceiling and the cache that was counted
Reading = tuple[Code | None, str]  # a bound, and the evidence for it

# How closely time follows a clock: the log of the speedup over the log of the clocks' ratio. 1 is in proportion.
FOLLOWS, IGNORES = 0.7, 0.35
LEAST_CONTRAST = 0.1  # between two such powers. Closer ones say the same, even on either side of a threshold
NARROWEST_SWEEP = 1.15  # the highest clock over the lowest
# Top-down shares of the slots, and a GPU's utilisation.
WAITS_FOR_MEMORY, BACK_END, RETIRES, THROWN_AWAY = 0.4, 0.6, 0.5, 0.2
BUSY = 0.6
# Shares of the most that any application moved. That stands for the machine's limit only if it is a lot.
NEAR_CEILING, FAR_FROM_CEILING, HARDLY_ANY = 0.6, 0.4, 0.05
FEWEST_FOR_CEILING = 3  # applications
LEAST_CEILING_GBS, LEAST_CEILING_GBS_A_CORE = 5.0, 0.5
# Events per 1,000 instructions. A further cache may catch what L2 misses, and many misses of L1 say nothing.
MANY_MISSES = {"l3_misses": 5.0, "llc_load_misses": 5.0, "cache_misses": 5.0, "l2_misses": 15.0}
FEW_MISSES, MANY_MISPREDICTIONS = 1.0, 10.0
BUSY_IPC, STALLED_IPC = 1.2, 0.7

TO_COLLECT = (
    "Measure at a low and a high clock, or count cycles, instructions, cache-misses and branch-misses with perf "
    "(on a GPU, the memory and SM throughput)."
)


@dataclass(frozen=True)
class Bound:
    code: Code | None
    why: str
    basis: str | None = None  # "clock", "top_down", "utilisation", "bandwidth" or "misses"


def bounds_of(measured: Configurations) -> dict[str, Bound]:
    """A bound for each application. Where there is no evidence, its code is None and it says what to collect."""
    found = _by_clocks(measured)
    for basis, needed, rule in RULES:
        levels = measured.values[needed].groupby(measured.apps).agg(["nunique", "count"])
        copied = set(levels.index[(levels["nunique"] == 1) & (levels["count"] > 1)])  # measured once, at no known place
        for app, row in measured.fastest(needed).items():
            reading = None if app in found else rule(_values(measured, row))
            if reading:
                found[app] = Bound(reading[0], _placed({} if app in copied else measured.where(row), reading[1]), basis)
    unknown = Bound(None, f"Nothing that was measured settles it. {TO_COLLECT}")
    return {app: found.get(app, unknown) for app in measured.runs.app_names}


def _values(measured: Configurations, row: int) -> Values:
    values: Values = measured.values.iloc[row].to_dict()
    best = measured.ceilings.loc[values["machine"]].to_dict()
    cores = measured.values["scale"].max()
    is_a_limit = best["apps"] >= FEWEST_FOR_CEILING and best["gbs"] >= np.fmax(
        LEAST_CEILING_GBS, LEAST_CEILING_GBS_A_CORE * cores
    )
    return values | {"ceiling": best["gbs"] if is_a_limit else np.nan, "cache": measured.cache}


def _placed(where: dict[str, object], evidence: str) -> str:
    if where:
        return opening(where) + evidence
    return evidence[0].upper() + evidence[1:]


def _clock_sweeps(measured: Configurations, clock: str | None) -> pd.DataFrame:
    """The sweeps of one clock, with how closely time `follows` it. Those with most cores come first."""
    if clock is None or clock not in measured.settings:
        return pd.DataFrame(columns=["app", "row", "follows"])
    sweeps = measured.sweeps(measured.settings[clock].to_numpy(float), [clock])
    sweeps = sweeps[sweeps["high"] >= NARROWEST_SWEEP * sweeps["low"]]
    return sweeps.assign(
        follows=np.log(sweeps["times"]) / np.log(sweeps["high"] / sweeps["low"]),
        scale=measured.values["scale"].to_numpy()[sweeps["row"]],
        family=measured.numbers([*dict.fromkeys([clock, *measured.scale_columns])])[sweeps["row"]],
    ).sort_values("scale", ascending=False, kind="stable")


def _following(follows: float) -> Code:
    if follows >= FOLLOWS:
        return "compute"
    return "memory" if follows <= IGNORES else "mixed"


def _by_clocks(measured: Configurations) -> dict[str, Bound]:
    core_clock = measured.runs.clock_column
    numbers = [
        name for name in measured.settings.columns if measured.settings[name].dtype.kind == "f" and name != core_clock
    ]
    memory_clock = next((n for n in numbers if meaning(n).is_frequency and meaning(n).says(Term.MEMORY_CLOCK)), None)
    memory = {
        one["app"]: one for one in _clock_sweeps(measured, memory_clock).drop_duplicates("app").to_dict("records")
    }
    families: dict[int, list[Values]] = {}  # the sweeps that differ only in their cores
    for sweep in _clock_sweeps(measured, core_clock).to_dict("records"):
        families.setdefault(sweep["family"], []).append(sweep)

    found = {}
    for sweep, *with_fewer_cores in families.values():
        if sweep["app"] not in found:
            code, evidence = _clock_reading(sweep, memory.get(sweep["app"]), _values(measured, sweep["row"]))
            why = _placed(measured.where(sweep["row"], core_clock), evidence) + _reach(
                measured, sweep, with_fewer_cores
            )
            found[sweep["app"]] = Bound(code, why, "clock")
    for app, sweep in memory.items():
        if app not in found and sweep["follows"] > IGNORES:
            code = "memory" if sweep["follows"] >= FOLLOWS else "mixed"
            evidence = f"{_speedup(sweep, 'memory clock')}."
            found[app] = Bound(code, _placed(measured.where(sweep["row"], memory_clock), evidence), "clock")
    return found


def _speedup(sweep: Values, clock: str) -> str:
    return f"{sweep['high'] / sweep['low']:.2g} times the {clock} makes it {sweep['times']:.2f} times as fast"


def _clock_reading(sweep: Values, memory_sweep: Values | None, values: Values) -> Reading:
    """Time that ignores the core clock may be spent on memory, but also on a network or a disk."""
    code, evidence = _following(sweep["follows"]), _speedup(sweep, "clock")
    if memory_sweep:
        evidence += f", and {_speedup(memory_sweep, 'memory clock')}"
        if memory_sweep["follows"] >= FOLLOWS:
            code = "mixed" if code == "compute" else "memory"
    if code == "compute":
        if values["bad_speculation"] >= THROWN_AWAY or values["mispredictions"] >= MANY_MISPREDICTIONS:
            return "branches", f"{evidence}, and {_branches(values)}."
        return code, f"{evidence}."
    if memory_sweep:
        spares_memory = memory_sweep["follows"] < IGNORES / 2
    elif np.isfinite(values["gbs"] / values["ceiling"]):
        spares_memory = values["gbs"] < HARDLY_ANY * values["ceiling"] and not values["misses"] >= FEW_MISSES
        evidence += f", and it moves {cell(values['gbs'])} GB/s"
    else:
        spares_memory = values["misses"] < FEW_MISSES / 10
    if code == "memory" and spares_memory:
        return None, f"{evidence}. It hardly uses memory, so it waits for something else: look at I/O and messages."
    return code, f"{evidence}."


def _reach(measured: Configurations, sweep: Values, with_fewer_cores: list[Values]) -> str:
    """A sentence on the core counts at which the clock says the same."""
    if not with_fewer_cores:
        return ""
    words, code, lowest = measured.scale_in_words, _following(sweep["follows"]), sweep

    def differs(other: Values) -> bool:
        return _following(other["follows"]) != code and abs(other["follows"] - sweep["follows"]) >= LEAST_CONTRAST

    for other in with_fewer_cores:
        if differs(other):
            fewest = [one for one in with_fewer_cores if differs(one)][-1]
            return (
                f" That holds from {words(lowest['scale'])} up; with {words(fewest['scale'])} it is "
                f"{fewest['times']:.2f} times."
            )
        lowest = other
    return f" That holds down to {words(lowest['scale'])}."


def _branches(values: Values) -> str:
    if values["bad_speculation"] >= THROWN_AWAY:
        return f"{values['bad_speculation']:.0%} of its slots go to work that is thrown away"
    return f"it mispredicts {values['mispredictions']:.0f} branches per 1,000 instructions"


def _by_top_down(values: Values) -> Reading | None:
    back_end, memory, retiring = values["back_end"], values["memory_bound"], values["retiring"]
    waits = memory if np.isfinite(memory) else back_end
    if values["bad_speculation"] >= np.fmax(THROWN_AWAY, waits):
        return "branches", f"{_branches(values)}."
    if np.isfinite(memory):
        evidence = f"{memory:.0%} of its slots wait for memory."
        if memory >= WAITS_FOR_MEMORY:
            return "memory", evidence
        is_computing = memory < WAITS_FOR_MEMORY / 2 and not values["front_end"] >= WAITS_FOR_MEMORY
        return "compute" if is_computing else "mixed", evidence
    evidence = f"{back_end:.0%} of its slots wait in the back end"
    if back_end >= BACK_END:  # which may be for a divider as well as for memory
        if values["gbs"] < HARDLY_ANY * values["ceiling"] or values["misses"] < FEW_MISSES:
            return "mixed", f"{evidence}, but little comes from memory: count the memory-bound share to tell why."
        if np.isfinite(values["gbs"]):
            return "memory", f"{evidence}, and it moves {cell(values['gbs'])} GB/s."
        return "memory", f"{evidence}, most likely for data."
    if np.isnan(retiring):
        return None
    return "compute" if retiring >= RETIRES else "mixed", f"{evidence}, and {retiring:.0%} do useful work."


def _by_utilisation(values: Values) -> Reading | None:
    memory, units = values["memory_busy"], values["units_busy"]
    evidence = f"its memory is {memory:.0%} busy"
    if np.isfinite(units):
        evidence += f", and its busiest arithmetic unit {units:.0%}"
    if np.fmax(memory, units) >= BUSY:
        return "compute" if units > memory else "memory", f"{evidence}."
    if np.isnan(units):
        return None
    return "mixed", f"{evidence}: neither is near its limit."


def _by_bandwidth(values: Values) -> Reading | None:
    share = values["gbs"] / values["ceiling"]
    evidence = f"it moves {cell(values['gbs'])} GB/s, {share:.0%} of the most that any application did there"
    if share >= NEAR_CEILING:
        return "memory", f"{evidence}."
    if np.isnan(share) or (np.isfinite(values["misses"]) and _by_misses(values)):
        return None  # it may wait for each miss in turn, which the misses show
    if share > FAR_FROM_CEILING:
        return "mixed", f"{evidence}."
    if values["ipc"] < STALLED_IPC:
        return "mixed", f"{evidence}, but runs only {values['ipc']:.2f} instructions per cycle."
    return "compute", f"{evidence}."


def _by_misses(values: Values) -> Reading | None:
    misses, ipc = values["misses"], values["ipc"]
    if np.isnan(ipc) or (misses >= FEW_MISSES and values["cache"] not in MANY_MISSES):
        return None
    evidence = (
        f"it has {cell(float(f'{misses:.2g}'))} {label_of(values['cache'])} per 1,000 instructions, and runs "
        f"{ipc:.2f} instructions per cycle"
    )
    if misses >= FEW_MISSES:
        return "memory" if misses >= MANY_MISSES[values["cache"]] and ipc < BUSY_IPC else "mixed", f"{evidence}."
    if ipc < BUSY_IPC and values["mispredictions"] >= MANY_MISPREDICTIONS:
        return "branches", f"{evidence}; {_branches(values)}."
    return "compute" if ipc >= STALLED_IPC else "mixed", f"{evidence}."


# After the clocks, the strongest evidence first: its name, the value that it needs, and the rule.
RULES: tuple[tuple[str, str, Callable[[Values], Reading | None]], ...] = (
    ("top_down", "memory_bound", _by_top_down),
    ("top_down", "back_end", _by_top_down),
    ("utilisation", "memory_busy", _by_utilisation),
    ("bandwidth", "gbs", _by_bandwidth),
    ("misses", "misses", _by_misses),
)
