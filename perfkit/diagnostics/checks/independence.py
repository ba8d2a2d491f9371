"""V5: are the applications independent?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from perfkit.diagnostics.checks.finding import Advice, Case, Check, Finding, Remedy, leaving_out
from perfkit.engine.task import FEWEST_APPS
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.runs.notes import places
from perfkit.runs.twins import EQUAL, LEAST_TOLERANCE, MOST_TOLERANCE, NAMESAKES, NEAR, ODD_ONE_IN
from perfkit.wording import count

FEW_DIGITS = 4


def run(case: Case) -> Finding:
    return _find(case.runs)


@remembered
def _find(runs: Runs) -> Finding:
    if len(runs.app_names) < 2:
        return Finding("not_applicable", "There is only one application.")
    rows = _duplicate_rows(runs)
    twins = _twins(runs)
    values = {"duplicate_rows": len(rows), "families": [list(names) for names in runs.twins.sets]}
    if not rows:
        return replace(twins, values=values)

    repeated = f"{count(len(rows), 'row')} {'repeats' if len(rows) == 1 else 'repeat'} an earlier one exactly."
    where = places(runs, rows)
    advice = Advice(f"Remove {count(len(rows), 'duplicate row')}", repeated, tuple(where["application"].unique()))
    return replace(
        twins,
        status="warning" if twins.status == "ok" else twins.status,
        summary=f"{twins.summary} {repeated}" if runs.twins.sets else repeated,
        values=values,
        details={"Duplicate rows": where},
        remedies=(*twins.remedies, *leaving_out(runs, rows, "duplicate")),
        advice=(*twins.advice, advice),
    )


def _duplicate_rows(runs: Runs) -> list[int]:
    """The rows of the table that repeat an earlier run's features and target."""
    if not runs.features:  # equal targets alone do not make a duplicate
        return []
    repeats = pd.DataFrame(np.column_stack([runs.x, runs.y, runs.measured])).duplicated().to_numpy()
    if runs.is_config.all():  # a lone reading of few digits, such as whole seconds, comes twice by chance
        repeats = repeats & np.array([float(f"{value:.{FEW_DIGITS}g}") != value for value in runs.measured])
    rows: list[int] = runs.rows[repeats].tolist()
    return rows


def _twins(runs: Runs) -> Finding:
    """What the check finds if no row is a duplicate."""
    twins = runs.twins
    if not twins.sets:
        return Finding("ok", "No duplicate rows, and no twin applications.")
    evidence = pd.DataFrame({"twins": [", ".join(names) for names in twins.sets]})
    if problem := twins.too_few(runs.table.name, len(runs.group_names), FEWEST_APPS):
        return Finding("problem", problem.cause, evidence=evidence)
    if not twins.caveat:
        independent = f"That leaves {len(runs.group_names):,} of {count(len(runs.app_names), 'application')}."
        return Finding("ok", f"{twins.notes()[0]} {independent}", evidence=evidence)
    apps = tuple(app for names in twins.sets for app in names)
    why = f"Each is scored with a twin in training: {twins.named}."
    return Finding(
        "warning",
        twins.caveat,
        evidence=evidence,
        remedies=(Remedy("Hold twins out together", replace(runs.settings, twins="together")),),
        advice=(Advice("Hold twins out together", why, apps, urgent=True),),
    )


CHECK = Check(
    "V5",
    "Independence",
    "Are the applications independent?",
    "Each application is summed up by its counters per instruction, less what the settings explain. Two are *twins* "
    f"when these differ by under {NEAR:.0%} of the typical difference between applications, or by no more than "
    f"repeats do (at least {LEAST_TOLERANCE:.0%} and at most {MOST_TOLERANCE:.0%} of a counter). The one counter in "
    f"{ODD_ONE_IN} that differs most is passed over. Related names allow {NAMESAKES:g} times as much, and few counters "
    f"or many applications less. Without counters, twins have results within {EQUAL:.0%} of each other. Twins are "
    "held out together and count once, whatever the target and the features.",
    run,
)
