"""Confirm or change how the files were read, and what each column is."""

import streamlit as st

from perfkit.web.pages.data import column_roles, contents, files
from perfkit.web.shell import state
from perfkit.web.widgets import changes, open_data, text

st.title("Data")
view = state.view()
if view is None:
    text.lead("Start with a table of runs.")
    open_data.chooser()
else:
    with st.container():
        contents.headline(view)
        files.offer_fold(view)
    with st.container():
        if view.table:
            columns = column_roles.controls(view.table, view.settings.data, view.runs)
        else:
            columns = ()
        changes.made(view)
    contents.tabs(view, columns)
    open_data.other_data()
