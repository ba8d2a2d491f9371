"""What the H1, H4, H5 and Validity pages show beside their findings."""

from collections.abc import Sequence

import streamlit as st

from perfkit.diagnostics.checks import CHECKS, Finding
from perfkit.diagnostics.checks.finding import FLAGGED
from perfkit.diagnostics.diagnosis import growth_sentence
from perfkit.diagnostics.learning_curve import NoCurve, learning_curve
from perfkit.engine.score import why_invalid
from perfkit.engine.task import why_no_score
from perfkit.runs import Runs
from perfkit.views.charts import runs as charts
from perfkit.views.charts.basic import bars
from perfkit.web.shell import state
from perfkit.web.widgets import diagnostic, live, parts, text
from perfkit.wording import listing, percent

TITLES = {"early_stopping": "Early stopping", "l2": "L2 penalty", "seeds": "Averaging nets"}
CODES = [code for code in CHECKS if CHECKS[code].page == "validity"]
WORST_FIRST = (*FLAGGED, "ok", "not_applicable")
METHOD = "\n\n".join(f"**{code}.** {CHECKS[code].method}" for code in CODES)


def starting_point() -> None:
    """Draw what H1 shows beside its finding."""
    finding = diagnostic.find("H1")
    if finding and finding.values["untrained_sd"] is not None:
        spreads = {
            "standard deviation of the target": finding.values["sd"],
            "of an untrained net’s guesses": finding.values["untrained_sd"],
            "its distance from the target": finding.values["untrained_distance"],
        }
        parts.chart(bars(list(spreads), list(spreads.values()), "log10 units"), "Where training starts")


def more_applications() -> None:
    view, runs = state.require()
    if why_no_score(runs):
        return
    text.name("Error against the number of training applications")
    try:
        curve = live.after_score(learning_curve, view.settings.model, doing="Training on fewer applications")
    except NoCurve as why:
        text.body(why.cause)
        return
    if curve:
        text.body(growth_sentence(curve))
        parts.chart(charts.learning_curve(curve))


def steadying_settings() -> None:
    view, runs = state.require()
    if not view.settings.model.uses_net or why_no_score(runs):
        return
    found = diagnostic.effects_of(*TITLES)
    if found is None:
        return
    effects = {effect.switch.setting: effect for effect in found}
    for column, (setting, title) in zip(st.columns(len(TITLES), border=True), TITLES.items(), strict=True):
        with column, st.container(gap="xsmall"):
            text.name(title)
            diagnostic.errors(effects[setting])
            text.body(effects[setting].sentence, effects[setting].label)
    if view.settings.model.seeds == 1:  # with more, the finding itself gives the spread
        singles = [errors.error_pct for errors in effects["seeds"].on.by_seed()]
        low, high = percent(min(singles)), percent(max(singles))
        text.body(f"Over {len(singles)} random seeds, the error with one net runs from {low} to {high}.")


def findings() -> list[Finding]:
    """Worst first. A check that is waiting for the score is left out."""
    found = [finding for finding in map(diagnostic.find, CODES) if finding]
    return sorted(found, key=lambda finding: WORST_FIRST.index(finding.status))


def headline(found: Sequence[Finding], runs: Runs) -> None:
    flagged = [f"{finding.code} {finding.title}" for finding in found if finding.status in FLAGGED]
    passed = [finding for finding in found if finding.status == "ok"]
    if runs.invalid:
        text.lead(why_invalid(runs), "problem")
    elif flagged:
        text.lead(f"Nothing makes the score invalid, but look at {listing(flagged)}.")
    elif len(found) < len(CODES):
        text.lead(f"{len(passed)} checks pass so far. The rest need the score.")
    else:
        text.lead(f"All {len(passed)} checks that apply to this table pass.")


def card(finding: Finding, runs: Runs) -> None:
    with st.container(border=True, gap="xsmall"):
        text.name(f"{finding.code} · {CHECKS[finding.code].question}", finding.status)
        text.body(" ".join([finding.summary, *finding.notes]))
        diagnostic.remedies(finding)
        if finding.status in FLAGGED:
            diagnostic.chart(finding, runs)
            diagnostic.tables(finding)
