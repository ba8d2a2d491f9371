"""V3: did the settings reach the program?"""

import numpy as np
import pandas as pd

from perfkit.diagnostics.checks.finding import Advice, Case, Check, Finding, leaving_out_apps
from perfkit.runs import Role, Runs
from perfkit.runs.build import remembered
from perfkit.runs.roles import with_role
from perfkit.runs.settings import COUNTS
from perfkit.tables.columns import Term, saying
from perfkit.wording import listing

SAME_WORK = 1.02
SAME_COUNTS = 1.01
ONE_BUSY_CORE = 1.1

Faults = list[tuple[str, str]]  # (application, what is wrong)


def run(case: Case) -> Finding:
    return _find(case.runs)


@remembered
def _find(runs: Runs) -> Finding:
    tests = {
        "instructions follow the size": _ignored_size(runs),
        "CPU time follows the thread count": _ignored_threads(runs),
        "applications have counts of their own": _same_counts(runs),
    }
    applicable = {name: faults for name, faults in tests.items() if faults is not None}
    if not applicable:
        return Finding("not_applicable", "There are no instruction counts or CPU times to compare between runs.")
    evidence = pd.DataFrame(
        [fault for faults in applicable.values() for fault in faults], columns=["application", "fault"]
    )
    apps = tuple(evidence["application"].unique())
    if not apps:
        return Finding("ok", f"Checked that {listing(applicable)}.", {"apps": []})
    first = evidence.iloc[0]
    summary = f"The settings may not have reached {listing(apps)}. For {first['application']}, {first['fault']}."
    remedies = []
    if len(apps) < len(runs.app_names):
        remedies.append(leaving_out_apps(runs, apps))
    return Finding(
        "warning",
        summary,
        {"apps": list(apps)},
        evidence,
        remedies=tuple(remedies),
        advice=(
            Advice(f"Check the job scripts of {listing(apps)}", f"For {first['application']}, {first['fault']}.", apps),
        ),
    )


def _ignored_size(runs: Runs) -> Faults | None:
    instructions, config = pd.Series(runs.data.instructions[runs.rows]), runs.config_columns()
    sizes = saying(Term.PROBLEM_SIZE, config)
    if not sizes or instructions.isna().all():
        return None
    labels = {name: runs.table.labels(name).to_numpy()[runs.rows] for name in config}
    faults = []
    for size in sizes:
        others = [runs.apps, *(values for name, values in labels.items() if name != size)]
        typical = instructions.groupby([*others, labels[size]]).median().dropna()
        spans = typical.groupby(level=list(range(len(others)))).agg(["min", "max", "size"]).query("size > 1")
        growth = (spans["max"] / spans["min"]).groupby(level=0).median()
        faults += [
            (str(app), f"the instruction count changes by only {ratio - 1:.1%} with {size}")
            for app, ratio in growth[growth < SAME_WORK].items()
        ]
    return faults


def _ignored_threads(runs: Runs) -> Faults | None:
    data = runs.data
    busy = data.cpu_time / data.wall
    if data.clock_source != "assumed":
        busy = np.where(np.isnan(busy), data.cycles / data.clock / data.wall, busy)
    # Per-rank counts are one core's by definition.
    parallel = (data.cores >= 2) & np.isfinite(busy) & (data.summed | np.isfinite(data.cpu_time))
    frame = pd.DataFrame({"busy": busy, "cores": data.cores}).iloc[runs.rows].assign(app=runs.apps)[parallel[runs.rows]]
    if frame.empty or not data.column(Role.CORES):
        return None
    most = frame.groupby("app", sort=False).max()
    return [
        (str(app), f"no more than {row['busy']:.1f} of up to {row['cores']:g} cores are busy")
        for app, row in most[most["busy"] < ONE_BUSY_CORE].iterrows()
    ]


def _same_counts(runs: Runs) -> Faults | None:
    """The faults of different programs that execute the same instructions: the launcher was measured."""
    instructions = runs.data.column(Role.INSTRUCTIONS)
    if instructions is None or len(runs.app_names) < 2:
        return None
    counts = runs.data.numbers[with_role(runs.data.columns, *COUNTS)].iloc[runs.rows]
    logs = counts.where(counts > 0).transform(np.log).groupby(runs.apps, sort=False).median().sort_values(instructions)
    gaps = logs.diff().abs()
    # Rare events vary from run to run, so they only have to be alike on the whole.
    alike = (gaps[instructions] < np.log(SAME_COUNTS)) & (gaps.median(axis=1) < 2 * np.log(SAME_COUNTS))
    places = np.flatnonzero(alike & (gaps.count(axis=1) > 1)).tolist()
    pairs = [(logs.index[place - 1], logs.index[place]) for place in places]
    return [(a, f"the counts are those of {b}") for pair in pairs for a, b in (pair, pair[::-1])]


CHECK = Check(
    "V3",
    "Settings applied",
    "Did the settings reach the program?",
    f"Warns when an application's instruction count changes by less than {SAME_WORK - 1:.0%} across a size column, "
    "when its runs on several cores never keep more than one busy, or when two applications have the same instruction "
    f"count to within {SAME_COUNTS - 1:.0%} and their other counts typically to within {SAME_COUNTS**2 - 1:.0%}, which "
    "happens when the launcher was measured instead of the program.",
    run,
)
