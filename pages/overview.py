"""The verdict, each check's status and what to do next."""

import streamlit as st

from perfkit.ui.pages import overview
from perfkit.ui.pages.data import files
from perfkit.ui.shell import state
from perfkit.ui.widgets import open_data

if state.view() is None:
    overview.welcome()
else:
    st.title("Overview")
    view, runs = state.require()
    top = st.container()
    left, right = st.columns([5, 3], gap="medium")
    overview.downloads(view, runs)
    open_data.other_data()
    with top:
        files.offer_fold(view)
        score = overview.verdict(runs)
    with right, st.container(border=True, gap=None):
        overview.checks(view, runs, score)
    with left:
        overview.next_steps(view, runs, score)
