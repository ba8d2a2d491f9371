"""The parts of the Validity page."""

from collections.abc import Sequence

import streamlit as st

from perfkit.checks import CHECKS, Finding
from perfkit.checks.finding import FLAGGED
from perfkit.evaluation.score import why_invalid
from perfkit.runs import Runs
from perfkit.ui.widgets import diagnostic, text
from perfkit.wording import listing

CODES = [code for code in CHECKS if CHECKS[code].page == "validity"]
WORST_FIRST = (*FLAGGED, "ok", "not_applicable")
METHOD = "\n\n".join(f"**{code}.** {CHECKS[code].method}" for code in CODES)


def findings() -> list[Finding]:
    """Worst first. A check that is waiting for the score is left out."""
    found = [finding for code in CODES if (finding := diagnostic.find(code))]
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
