"""V1: are the values physically possible?"""

import math
from dataclasses import replace

import numpy as np

from perfkit.checks.finding import Advice, Case, Check, Finding, Remedy, leaving_out
from perfkit.recipes import NEWEST
from perfkit.runs import Runs
from perfkit.runs.notes import places
from perfkit.runs.physics import TOP_GHZ, TOP_IPC, TOP_MISS_RATIO
from perfkit.wording import count, listing

ROUNDING = 1.001  # an eta up to this counts as 1


def run(case: Case) -> Finding:
    runs = case.runs
    faults = sorted([*runs.faults, *runs.impossible], key=lambda fault: fault.row)
    above_clock = _above_the_clock(runs)
    if not faults:
        return above_clock or Finding("ok", f"No impossible value in {count(len(runs.y), 'run')}.", {"lines": []})

    fate = "still reaches the model" if runs.impossible_kept else "run left out"
    impossible = set(runs.impossible)
    evidence = places(runs, [fault.row for fault in faults]).assign(
        column=[fault.column for fault in faults],
        fault=[fault.why for fault in faults],
        result=[fate if fault in impossible else "cell made missing" for fault in faults],
    )
    found = evidence.drop_duplicates("row")
    one_file = runs.table.origin["file"].nunique() == 1 and found["line"].all()
    where = (
        f"{'line' if len(found) == 1 else 'lines'} {listing(found['line'], 8)}"
        if one_file
        else listing((runs.table.place(row - 1) for row in found["row"].head(200)), 3)
    )
    summary = f"Values that no machine can produce are in {count(len(found), 'run')}: {where}."
    remedies = []
    if runs.impossible_kept:
        summary += f" That is over {runs.recipe.most_impossible:.0%} of the runs, so the table itself is in doubt."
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
    remedies += leaving_out(runs, np.intersect1d(found["row"] - 1, runs.rows).tolist())
    advice = Advice(
        f"{'Find out what was counted in' if runs.impossible_kept else 'Repeat'} the runs at {where}",
        f"They hold impossible values, such as {faults[0].why} in {faults[0].column}.",
        tuple(found["application"].unique()),
        urgent=runs.impossible_kept,
    )
    return Finding(
        "problem",
        summary,
        {"lines": found["line"].tolist(), "columns": evidence["column"].unique().tolist()},
        evidence,
        (above_clock.summary,) if above_clock else (),
        remedies=(*remedies, *(above_clock.remedies if above_clock else ())),
        advice=(advice, *(above_clock.advice if above_clock else ())),
    )


def _cured_by_cores(runs: Runs) -> bool:
    fast = [fault for fault in runs.impossible if fault.code == "too_fast"]
    return bool(fast) and all(fault.value / runs.data.cores[fault.row] <= TOP_GHZ for fault in fast)


def _above_the_clock(runs: Runs) -> Finding | None:
    """An eta above 1 is not impossible: it means that the clock or the divisor is not what we think."""
    eta = 10**runs.y
    if not runs.target.is_share_of_clock or runs.impossible_kept or not (high := eta > ROUNDING).any():
        return None
    data = runs.data
    ghz = eta * data.clock[runs.rows] / 1e9
    summary = f"eta is above 1 in {count(int(high.sum()), 'run')}, up to {eta.max():.3f}: "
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
    evidence = places(runs, runs.rows[high].tolist()).assign(eta=eta[high], **{"GHz": ghz[high]})
    advice = Advice(action, f"eta reaches {eta.max():.2f}, and should not pass 1.", tuple(runs.apps[high]))
    return Finding("warning", summary, values, evidence, remedies=remedies, advice=(advice,))


CHECK = Check(
    "V1",
    "Possible values",
    "Are the values physically possible?",
    "Negative or wrapped counts, and zero cycles or instructions, become missing. A run with more than "
    f"{TOP_GHZ:g} GHz per core on a known core count, more than {TOP_IPC:g} instructions per cycle, or "
    f"{TOP_MISS_RATIO - 1:.0%} more misses than accesses is left out; when that is more than "
    f"{NEWEST.most_impossible:.0%} of the runs, they stay in and the verdict is *invalid data*. Any other eta "
    "above 1 warns.",
    run,
)
