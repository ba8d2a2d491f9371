"""The most useful things that the table can say, the score and its checks, how it was read, and the next steps."""

import streamlit as st

from perfkit.tables.table import OpenQuestion
from perfkit.web.pages import overview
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
    leading = st.container(gap="xsmall")
    picture, hypotheses = st.columns(2)
    verdict, rest, understood = st.container(key="verdict"), st.container(gap="xsmall"), st.container()
    predictions = st.container(gap="xsmall")
    steps, validity = st.columns([5, 3], gap="medium")

    policy = overview.energy_policy()
    with verdict:
        score = overview.verdict(runs)
    with predictions:
        outcomes = overview.predictions(view, runs, score)
    first, others = overview.highlights(view, runs, policy, outcomes)
    with leading:
        overview.show_highlights(view, runs, first)
    with picture:
        overview.picture()
    with hypotheses:
        overview.checks(view, runs, score, of_validity=False)
        overview.about_the_table(runs)
    with rest:
        st.subheader("The table’s other answers")
        overview.show_highlights(view, runs, others)
    with understood:
        card.understood(runs)
        changes.made(view)
    overview.downloads(view, runs)
    open_data.other_data()
    with heading:
        overview.brief_button(policy, score)
    with validity:
        overview.checks(view, runs, score, of_validity=True)
    with steps:
        overview.next_steps(view, runs, waiting=None in outcomes.values() or overview.awaits_score(runs, score))
