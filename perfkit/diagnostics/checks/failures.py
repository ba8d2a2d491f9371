"""V7: did every run finish?"""

from perfkit.diagnostics.checks.finding import Advice, Case, Check, Finding, leaving_out
from perfkit.runs.failures import ALIKE, SHORT, failed_runs, has_repeats, status_columns
from perfkit.runs.notes import places, where
from perfkit.wording import count, listing


def run(case: Case) -> Finding:
    runs = case.runs
    failed = failed_runs(runs)
    if not failed:
        compared = status_columns(runs)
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
        remedies=leaving_out(runs, rows, "failed run"),
        advice=(Advice(f"Leave out or repeat {which}", reason, apps, urgent=True),),
    )


CHECK = Check(
    "V7",
    "Failed runs",
    "Did every run finish?",
    "Warns when a column such as an exit code, a signal or a status says that a run failed, or when a run took under "
    f"{SHORT:.0%} of the time of its repeats, most of which agree to within {ALIKE - 1:.0%}. Such runs stay in use "
    "until you leave them out.",
    run,
)
