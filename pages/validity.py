"""V1 to V7: can the data be believed?"""

import streamlit as st

from perfkit.web.pages import diagnostics
from perfkit.web.shell import state
from perfkit.web.widgets import changes, diagnostic, parts

st.title("Can the data be believed?")
view, runs = state.require()
with st.container(gap="xsmall"):
    findings = diagnostics.findings()
    diagnostics.headline(findings, runs)
changes.made(view)
for finding in findings:
    diagnostics.card(finding, runs)
parts.method(diagnostics.METHOD)
diagnostic.neighbours("validity")
