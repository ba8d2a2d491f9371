"""What the applications are like, and what bounds each."""

import streamlit as st

from perfkit.web.pages import applications, notebook
from perfkit.web.shell import state
from perfkit.web.widgets import parts

heading = st.container(horizontal=True, vertical_alignment="bottom")
heading.title("Applications", width="stretch")
view, measured = state.require_measured()
with heading:
    notebook.button()
new = applications.new_applications(view)
if new:  # it is what the user has just asked about
    applications.one(view, measured, new)
    st.header("The open table")
applications.every(view, measured)
if not new:
    applications.one(view, measured, None)
parts.method(applications.METHOD)
