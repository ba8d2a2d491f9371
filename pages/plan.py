"""What to measure next."""

import streamlit as st

from perfkit.web.pages.plan import counters, runs
from perfkit.web.widgets import choices

st.title("Plan")
choices.lazy_tabs("plan-tab", {"Counters": counters.show, "Runs": runs.show})
