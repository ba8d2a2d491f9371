"""V1 to V7: can the data be believed?"""

import streamlit as st

from perfkit.ui.pages import validity
from perfkit.ui.shell import state
from perfkit.ui.widgets import changes, diagnostic, parts

st.title("Can the data be believed?")
view, runs = state.require()
with st.container(gap="xsmall"):
    findings = validity.findings()
    validity.headline(findings, runs)
changes.made(view)
for finding in findings:
    validity.card(finding, runs)
parts.method(validity.METHOD)
diagnostic.neighbours("validity")
