"""What the table can tell, the open question's verdict, how the table was read, the checks and the next steps."""

import streamlit as st

from perfkit.tables.table import OpenQuestion
from perfkit.web.pages import energy, overview
from perfkit.web.pages.data import card, files
from perfkit.web.shell import navigation, state
from perfkit.web.widgets import changes, open_data

view = state.view()
if view is None:
    overview.show_welcome()
elif isinstance(view.problem, OpenQuestion):
    st.title("One question first")
    files.ask_for_reading(view, view.problem)
    navigation.link("data", "None of these? Say what each part means on the Data page →")
    open_data.other_data()
elif question := open_data.question(view):
    st.title("One question first")
    card.ask(view, question)
    changes.made(view)
    open_data.other_data()
else:
    heading = st.container(horizontal=True, vertical_alignment="bottom")
    heading.title("Overview", width="stretch")
    if view.runs is None:
        changes.made(view)
    view, runs = state.require()
    files.offer_fold(view)
    answers, verdict = st.container(), st.container()
    card.understood(runs)
    changes.made(view)
    left, right = st.columns([5, 3], gap="medium")
    overview.downloads(view, runs)
    open_data.other_data()
    with verdict:
        score = overview.verdict(runs)
    with heading:
        energy.overview_brief_button(score)
    with answers:
        waiting = overview.show_questions(view, runs, score)
    with right, st.container(border=True, gap=None):
        overview.checks(view, runs, score)
    with left:
        overview.next_steps(view, runs, waiting=waiting)
