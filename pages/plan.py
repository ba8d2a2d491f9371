"""What to measure next."""

import streamlit as st

from perfkit.web.pages.plan import campaign, counters, runs
from perfkit.web.shell import state
from perfkit.web.widgets import choices

st.title("Plan")
tabs = {"Counters": counters.show, "Runs": runs.show, "New campaign": campaign.show}
view = state.view()
if view is None:  # the other tabs need runs, so this one opens first
    tabs = {"New campaign": campaign.show} | tabs
elif view.runs and view.runs.is_config.all():  # there are no counters to choose from
    tabs = {"Runs": runs.show} | tabs
choices.lazy_tabs("plan-tab", tabs)
