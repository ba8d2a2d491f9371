"""V7: did every run finish?"""

from perfkit.diagnostics.checks.finding import Advice, Case, Check, Finding, leaving_out
from perfkit.runs import Runs
from perfkit.runs.applications import status_columns
from perfkit.runs.failures import ALIKE, SHORT, failed_runs, has_repeats
from perfkit.runs.notes import places, where
from perfkit.wording import count, listing


def run(case: Case) -> Finding:
    runs = case.runs
    failed = failed_runs(runs)
    left_out = _left_out(runs)
    if not failed and left_out:
        return left_out
    if not failed:
        compared = status_columns(runs.table, runs.data.columns, runs.settings)
        if has_repeats(runs):
            compared.append("the wall times of repeats")
        if not compared:
            return Finding("not_applicable", "There is no exit status, and there are no repeats to compare.")
        return Finding("ok", f"No run in use seems to have failed, going by {listing(compared)}.", {"rows": []})

    rows = [one.row for one in failed]
    evidence = places(runs, rows).assign(fault=[one.why for one in failed])
    apps = tuple(evidence["application"].unique())
    reason = f"At {where(runs, rows[:1])}, {failed[0].why}."
    which = f"{count(len(rows), 'run')} of {listing(apps, 4)}"
    return Finding(
        "warning",
        f"{which} may have failed, and {'is' if len(rows) == 1 else 'are'} still in use: {where(runs, rows)}. {reason}",
        {"rows": evidence["row"].tolist(), "lines": evidence["line"].tolist()},
        evidence,
        notes=(left_out.summary,) if left_out else (),
        remedies=leaving_out(runs, rows, "failed run"),
        advice=(Advice(f"Leave out or repeat {which}", reason, apps, urgent=True),),
    )


def _left_out(runs: Runs) -> Finding | None:
    """The finding on the runs that were left out for a reported failure, if there are any."""
    failed = [one for one in runs.left_out if one.code == "failed"]
    if not failed:
        return None
    rows = [one.row for one in failed]
    evidence = places(runs, rows).assign(fault=[one.why for one in failed])
    apps = tuple(evidence["application"].unique())
    which = f"{count(len(rows), 'failed run')} of {listing(apps, 4)}"
    reason = f"The run at {where(runs, rows[:1])} {failed[0].why}."
    return Finding(
        "warning",
        f"Left out {which}: {where(runs, rows)}. {reason}",
        {"rows": evidence["row"].tolist(), "lines": evidence["line"].tolist()},
        evidence,
        advice=(Advice(f"Repeat {which}", reason, apps),),
    )


CHECK = Check(
    "V7",
    "Failed runs",
    "Did every run finish?",
    "A run is left out when a column such as an exit code, a signal or a status says that it failed, unless you keep "
    f"failed runs on the Data page. One that took under {SHORT:.0%} of the time of its repeats, most of which agree "
    f"to within {ALIKE - 1:.0%}, is named, and stays until you leave it out.",
    run,
)
