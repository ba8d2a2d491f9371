"""V1: are the values physically possible?"""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.diagnostics.checks.finding import Advice, Case, Check, Finding, Remedy, leaving_out, leaving_out_apps
from perfkit.runs import Runs
from perfkit.runs.build import MOST_IMPOSSIBLE
from perfkit.runs.failures import IDLE, busy_cores, uncounted_runs
from perfkit.runs.measurements import TOP_GHZ, TOP_IPC, TOP_MISS_RATIO, TOP_PART
from perfkit.runs.notes import places, time_without_unit, where
from perfkit.runs.settings import TIME_UNITS
from perfkit.tables.columns.units import UNITS
from perfkit.wording import count, listing

ROUNDING = 1.001  # an eta up to this counts as 1


def run(case: Case) -> Finding:
    runs = case.runs
    faults = sorted([*runs.faults, *runs.impossible], key=lambda fault: fault.row)
    doubts = [doubt for doubt in (_hardly_counted(runs), _above_the_clock(runs)) if doubt]
    if not faults and doubts:
        return _with_doubts(doubts[0], doubts[1:])
    if not faults:
        return Finding("ok", f"No impossible value in {count(len(runs.y), 'run')}.", {"lines": []})

    fate = "still reaches the model" if runs.impossible_kept else "run left out"
    impossible = set(runs.impossible)
    evidence = places(runs, [fault.row for fault in faults]).assign(
        column=[fault.column for fault in faults],
        fault=[fault.why for fault in faults],
        result=[fate if fault in impossible else "cell made missing" for fault in faults],
    )
    found = evidence.drop_duplicates("row")
    rows = (found["row"] - 1).tolist()
    place = where(runs, rows)
    summary = f"Values that no machine can produce are in {count(len(found), 'run')}: {place}."
    remedies = []
    if runs.impossible_kept:
        summary += f" That is over {MOST_IMPOSSIBLE:.0%} of the runs, so the table itself is in doubt."
        if any(fault.code == "too_fast" for fault in runs.impossible):
            summary += " Check the divisor, and that the columns with the core-count role multiply to all the cores."
        if not runs.data.summed.all() and _cured_by_cores(runs):
            remedies.append(Remedy("Divide by cores", replace(runs.settings, divisor="cores")))
    else:
        done = []
        if runs.impossible:
            done.append(f"{count(len({fault.row for fault in runs.impossible}), 'run')} left out")
        if runs.faults:
            done.append(f"{count(len(runs.faults), 'cell')} made missing")
        summary += f" Result: {listing(done)}."
    remedies += leaving_out(runs, rows)
    the_runs, hold = ("the run", "It holds") if len(rows) == 1 else ("the runs", "They hold")
    advice = Advice(
        f"{'Find out what was counted in' if runs.impossible_kept else 'Repeat'} {the_runs} at {place}",
        f"{hold} impossible values, such as {faults[0].why} in {faults[0].column}.",
        tuple(found["application"].unique()),
        urgent=runs.impossible_kept,
    )
    finding = Finding(
        "problem",
        summary,
        {"lines": found["line"].tolist(), "columns": evidence["column"].unique().tolist()},
        evidence,
        remedies=tuple(remedies),
        advice=(advice,),
    )
    return _with_doubts(finding, doubts)


def _with_doubts(finding: Finding, doubts: list[Finding]) -> Finding:
    return replace(
        finding,
        notes=tuple(doubt.summary for doubt in doubts),
        remedies=(*finding.remedies, *(remedy for doubt in doubts for remedy in doubt.remedies)),
        advice=(*finding.advice, *(advice for doubt in doubts for advice in doubt.advice)),
    )


def _hardly_counted(runs: Runs) -> Finding | None:
    """The warning on a tiny eta, if any: the counters missed the program, or the time is in a smaller unit."""
    uncounted = uncounted_runs(runs)
    if not uncounted:
        return None
    rows = [one.row for one in uncounted]
    evidence = places(runs, rows).assign(fault=[one.why for one in uncounted])
    apps = tuple(evidence["application"].unique())
    busy = busy_cores(runs)
    why = f"The cycles would keep one core busy for only {100 * np.median(busy[busy < IDLE]):.2g}% of the wall time"
    if len(rows) == np.isfinite(busy).sum():
        summary = f"Clock efficiency is implausibly low in every run. {why}: check the time, its unit and the cycles."
        action = "Check the wall time's unit, and what the cycles count"
        remedies = _smaller_unit(runs)
    else:
        which = f"{count(len(rows), 'run')} of {listing(apps, 4)}"
        summary = f"The counters seem to have missed the program in {which}: {where(runs, rows)}. {why}."
        action = f"Check what was counted in {which}"
        remedies = _without(runs, rows, apps)
    values = {"lines": [], "uncounted_rows": evidence["row"].tolist(), "uncounted_apps": list(apps)}
    advice = Advice(action, f"{why}. A launcher or a wrapper may have been counted instead.", apps, urgent=True)
    return Finding("warning", summary, values, evidence, remedies=remedies, advice=(advice,))


def _without(runs: Runs, rows: list[int], apps: tuple[str, ...]) -> tuple[Remedy, ...]:
    """The remedy that leaves these rows out. Whole applications go by name, which outlasts a change of the table."""
    if pd.Series(runs.apps).isin(apps).sum() > len(rows):
        return leaving_out(runs, rows, "uncounted run")
    return (leaving_out_apps(runs, apps),)


def _smaller_unit(runs: Runs) -> tuple[Remedy, ...]:
    """The remedy that reads the time in a smaller unit, if it states none and that makes every run plausible."""
    if not time_without_unit(runs):
        return ()
    for unit, word in reversed(TIME_UNITS.items()):
        busy = busy_cores(runs) / UNITS[unit].factor
        most = np.nan_to_num(runs.data.cores[runs.rows], nan=1.0) * ROUNDING
        if not ((busy < IDLE) | (busy > most)).any():
            return (Remedy(f"Read the time as {word}", replace(runs.settings, time_unit=unit)),)
    return ()


def _cured_by_cores(runs: Runs) -> bool:
    fast = [fault for fault in runs.impossible if fault.code == "too_fast"]
    return bool(fast) and all(fault.value / runs.data.cores[fault.row] <= TOP_GHZ for fault in fast)


def _above_the_clock(runs: Runs) -> Finding | None:
    """The warning on an eta above 1, if any: the clock or the divisor is not what we think."""
    eta = 10**runs.y
    if not runs.target.is_share_of_clock or runs.impossible_kept or not (high := eta > ROUNDING).any():
        return None
    data = runs.data
    ghz = eta * data.clock[runs.rows] / 1e9
    summary = f"Clock efficiency is above 1 in {count(int(high.sum()), 'run')}, up to {eta.max():.3f}: "
    values: dict[str, object] = {"lines": [], "max_eta": eta.max()}
    remedies: tuple[Remedy, ...] = ()
    if ghz.max() > TOP_GHZ:
        action = "Add a column with each run's core count"
        summary += f"{ghz.max():.3g} GHz is more than one core can do, so the counts must be summed over several."
    else:
        values["proposed_ghz"] = proposed = math.ceil(ghz.max() * 20) / 20  # up to the next 0.05 GHz
        action = f"Check the peak clock: the runs reach {ghz.max():.2f} GHz"
        clock = {"assumed": "the assumed clock", "setting": "the clock you set", "column": "their clock column"}
        summary += f"the cores ran faster than {clock[data.clock_source]}. A peak of {proposed:g} GHz covers them."
        if data.clock_source != "column" or np.ptp(data.clock[runs.rows]) == 0:
            remedies = (Remedy(f"Use a clock of {proposed:g} GHz", replace(runs.settings, peak_ghz=proposed)),)
    evidence = places(runs, runs.rows[high].tolist()).assign(**{"clock efficiency": eta[high], "GHz": ghz[high]})
    advice = Advice(action, f"Clock efficiency reaches {eta.max():.2f}, and should not pass 1.", tuple(runs.apps[high]))
    return Finding("warning", summary, values, evidence, remedies=remedies, advice=(advice,))


CHECK = Check(
    "V1",
    "Possible values",
    "Are the values physically possible?",
    f"Negative or wrapped counts, zero cycles or instructions, and counts of over {TOP_PART:g} times the instructions "
    "or cycles that they are a part of, become missing. A run with more than "
    f"{TOP_GHZ:g} GHz per core on a known core count, more than {TOP_IPC:g} instructions per cycle, or "
    f"{TOP_MISS_RATIO - 1:.0%} more misses than accesses is left out; when that is more than "
    f"{MOST_IMPOSSIBLE:.0%} of the runs, they stay in and the verdict is *invalid data*. Any other clock "
    f"efficiency above 1 warns, as do cycles that would keep one core busy for under {IDLE:.0%} of the wall time.",
    run,
)
