"""What to measure next."""

import streamlit as st

from perfkit.ui.pages.plan import counters, runs
from perfkit.ui.widgets import choices

st.title("Plan")
choices.lazy_tabs("plan-tab", {"Counters": counters.show, "Runs": runs.show})
