"""V1 to V6: can the data be believed?"""

import streamlit as st

from perfkit.checks import CHECKS
from perfkit.evaluation.score import why_invalid
from perfkit.ui.pages import diagnostic
from perfkit.ui.pages.data import column_roles
from perfkit.ui.shell import state
from perfkit.ui.widgets import parts, text
from perfkit.wording import listing

WORST_FIRST = ("problem", "warning", "ok", "not_applicable")

st.title("Can the data be believed?")
view, runs = state.require()
findings = [diagnostic.find(code) for code in CHECKS if code.startswith("V")]
findings.sort(key=lambda finding: WORST_FIRST.index(finding.status))
flagged = [f"{finding.code} {finding.title}" for finding in findings if finding.status in WORST_FIRST[:2]]
if runs.invalid:
    text.lead(why_invalid(runs), "problem")
elif flagged:
    text.lead(f"Nothing makes the score invalid, but look at {listing(flagged)}.")
else:
    text.lead(f"All {sum(finding.status == 'ok' for finding in findings)} checks that apply to this table pass.")
column_roles.undo_buttons(view, everything=False)

for finding in findings:
    with st.container(border=True, gap="xsmall"):
        text.name(f"{finding.code} · {CHECKS[finding.code].question}", finding.status)
        text.body(" ".join([finding.summary, *finding.notes]))
        diagnostic.remedies(finding)
        if finding.status in WORST_FIRST[:2]:
            diagnostic.chart(finding, runs)
            diagnostic.tables(finding)

parts.method("\n\n".join(f"**{code}.** {check.method}" for code, check in CHECKS.items() if code.startswith("V")))
diagnostic.neighbours("validity")
