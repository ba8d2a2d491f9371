"""V2: does a feature reveal the answer?"""

import pandas as pd

from perfkit.diagnostics.checks.finding import Advice, Case, Check, Finding, Remedy
from perfkit.runs import Role
from perfkit.runs.giveaways import COPY_NOISE, ENOUGH_APPS, GIVEAWAY_R2
from perfkit.runs.settings import DataSettings
from perfkit.wording import count, listing


def run(case: Case) -> Finding:
    runs, found = case.runs, case.runs.giveaways
    reaching = [giveaway.column for giveaway in found if giveaway.reaches_model]
    values = {"columns": [giveaway.column for giveaway in found], "reach_model": reaching}
    if not found:
        return Finding("ok", "No column or feature reveals the answer, by name or by value.", values)
    evidence = pd.DataFrame(
        [(g.column, g.why, "reaches the model" if g.reaches_model else "left out") for g in found],
        columns=["column", "why", "result"],
    )
    if not reaching:
        summary = (
            f"{count(len(found), 'column')} would reveal the answer ({runs.target.words}), and "
            f"{'is' if len(found) == 1 else 'are'} not used: {listing(evidence['column'], 4)}."
        )
        summary += " The score is safe, and nothing needs doing."
        # Where the cycles are is known, and other targets need them, so there is nothing to settle.
        unsettled = [name for name in evidence["column"] if name != runs.data.column(Role.CYCLES)]
        if not unsettled:
            return Finding("ok", summary, values, evidence)
        settled = _without(runs.settings, unsettled)
        remedy = Remedy(f"Agree, and ignore {count(len(unsettled), 'column')}", settled)
        return Finding("warning", summary, values, evidence, remedies=(remedy,))
    summary = f"The model is given {listing(reaching)}, which reveals the answer: the score means nothing."
    ignore = _without(runs.settings, reaching)
    return Finding(
        "problem",
        summary,
        values,
        evidence,
        remedies=(Remedy(f"Leave out {count(len(reaching), 'column')}", ignore),),
        advice=(Advice(f"Leave out {listing(reaching)}", f"It reveals {runs.target.words}.", urgent=True),),
    )


def _without(settings: DataSettings, names: list[str]) -> DataSettings:
    """The settings with these columns ignored and these formulas removed."""
    written = dict(zip(settings.formula_names, settings.formulas, strict=True))
    kept = settings.with_formulas(formula for name, formula in written.items() if name not in names)
    return kept.with_roles({name: Role.IGNORED for name in names if name not in written})


CHECK = Check(
    "V2",
    "Revealing columns",
    "Does a feature reveal the answer?",
    "By name: rates, speedups and timestamps for a time; cycle counts for a time or cpi; voltage, current and energy "
    "for a power. By value: one or two columns or features that fit the log target with R² of "
    f"{GIVEAWAY_R2} or more, beyond what the configuration explains. With fewer than "
    f"{ENOUGH_APPS} applications the fit must also hold within them. A column that is proportional to the "
    f"target, or for a time to clock efficiency or the wall time, with up to {COPY_NOISE:.0%} of noise, is another "
    "reading of it. Such columns are left out, "
    "unless you gave one a role that makes it a feature; the verdict is then *invalid data*.",
    run,
)
