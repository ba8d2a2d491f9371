"""The verdict, what was understood of the table, each check's status and what to do next."""

import streamlit as st

from perfkit.ui.pages import overview
from perfkit.ui.pages.data import card, files
from perfkit.ui.shell import state
from perfkit.ui.widgets import changes, open_data

view = state.view()
if view is None:
    overview.welcome()
elif question := open_data.question(view):
    st.title("One question first")
    card.ask(view, question)
    changes.made(view)
    open_data.other_data()
else:
    st.title("Overview")
    if view.runs is None:
        changes.made(view)
    view, runs = state.require()
    top = st.container()
    card.understood(runs)
    changes.made(view)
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
