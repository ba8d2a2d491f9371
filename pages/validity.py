"""V1 to V6: can the data be believed?"""

import streamlit as st

from perfkit.ui.pages import validity
from perfkit.ui.pages.data import column_roles
from perfkit.ui.shell import state
from perfkit.ui.widgets import diagnostic, parts

st.title("Can the data be believed?")
view, runs = state.require()
with st.container(gap="xsmall"):
    findings = validity.findings()
    validity.headline(findings, runs)
column_roles.undo_buttons(view, everything=False)
for finding in findings:
    validity.card(finding, runs)
parts.method(validity.METHOD)
diagnostic.neighbours("validity")
