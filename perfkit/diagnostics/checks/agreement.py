"""V4: do passes and repeats agree?"""

import numpy as np

from perfkit.diagnostics.checks.finding import Advice, Case, Check, Finding, RunValues, leaving_out
from perfkit.diagnostics.noise import noise, pass_noise, repeat_noise
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.runs.notes import places
from perfkit.tables.table import ESTIMATED, RUNNING
from perfkit.wording import count, listing, percent

OUTLIER_PCT = 10.0  # and at least OUTLIER_TIMES the typical spread
OUTLIER_TIMES = 5.0
LOW_SHARE_PCT = 25.0


def run(case: Case) -> Finding:
    return _find(case.runs)


@remembered
def _find(runs: Runs) -> Finding:
    frame = runs.table.frame.iloc[runs.rows]
    why = np.full(len(runs.y), "", dtype=object)
    sentences = []
    for found in filter(None, (repeat_noise(runs), pass_noise(runs))):
        sentences.append(f"{found.source.capitalize()} typically differ by {percent(found.floor_pct)}.")
        is_outlier = found.spread_pct > max(OUTLIER_PCT, OUTLIER_TIMES * float(np.nanmedian(found.spread_pct)))
        why[is_outlier] = [f"its {found.source} differ by {percent(spread)}" for spread in found.spread_pct[is_outlier]]
        if is_outlier.any():
            sentences.append(f"They differ far more in {count(int(is_outlier.sum()), 'run')}.")
    if RUNNING in runs.data.numbers:
        shares = frame[RUNNING].to_numpy(float)
        if (low := shares < LOW_SHARE_PCT).any():
            why[low] = [f"a counter ran for only {share:.0f}% of the time" for share in shares[low]]
            sentences.append(
                f"In {count(int(low.sum()), 'run')} a counter ran for under {LOW_SHARE_PCT:g}% of the time."
            )
    estimated = int((frame[ESTIMATED] == "yes").sum()) if ESTIMATED in frame else 0
    if estimated:
        sentences.append(f"The wall time is an estimate in {count(estimated, 'run')}.")
    floor, suspect = noise(runs), why != ""
    values = {"noise_floor_pct": floor.floor_pct if floor else None, "outliers": suspect.sum(), "estimated": estimated}
    rests_on_estimates = bool(estimated) and runs.target.follows_wall_time
    advice = []
    if rests_on_estimates:
        advice.append(
            Advice("Record wall times directly", f"The target rests on estimates in {count(estimated, 'run')}.")
        )
    plot = (
        RunValues(f"Noise between {floor.source}", "standard deviation (%)", floor.spread_pct.round(2))
        if floor
        else None
    )
    if not sentences:
        repeat = Advice("Repeat a quarter of the runs", "Too few are marked as repeats to show the noise floor.")
        return Finding(
            "not_applicable", "Too few runs have passes or marked repeats to compare.", values, advice=(repeat,)
        )
    if not suspect.any():
        return Finding(
            "warning" if rests_on_estimates else "ok", " ".join(sentences), values, advice=tuple(advice), plot=plot
        )

    rows = runs.rows[suspect].tolist()
    evidence = places(runs, rows).assign(fault=why[suspect])
    apps = tuple(evidence["application"].unique())
    where = listing((runs.table.place(row) for row in rows[:4]), 3) if len(rows) <= 4 else "listed on the Validity page"
    action = f"Repeat {count(len(rows), 'run')} of {listing(apps, 4)} ({where})"
    return Finding(
        "warning",
        " ".join(sentences),
        values,
        evidence,
        remedies=leaving_out(runs, rows),
        advice=(Advice(action, f"In the first, {why[suspect][0]}.", apps), *advice),
        plot=plot,
    )


CHECK = Check(
    "V4",
    "Passes and repeats",
    "Do passes and repeats agree?",
    "Repeats are runs of one application at one configuration; passes are the runs that collected one row's counters. "
    "Their mean distance from their own average is the *noise floor*, which no model can beat. Warns on runs whose "
    f"noise is over {OUTLIER_PCT:g}% and {OUTLIER_TIMES:g} times the typical one, on counters that ran for under "
    f"{LOW_SHARE_PCT:g}% of the time, and on estimated wall times when the target depends on them.",
    run,
)
