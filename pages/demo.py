"""From the naive model to the recommended one, a fix at a time."""

import streamlit as st

from perfkit.evaluation.best_of import FIXES, path
from perfkit.ui.pages import demo
from perfkit.ui.shell import state
from perfkit.ui.widgets import live, text

place = demo.position(state.view())
if place is None:
    st.title("Guided demo")
    text.lead(
        f"Start with the net that people try first, on a simulated campaign, and apply {len(FIXES)} fixes one at a "
        "time. Each is scored live, whether or not it helps."
    )
    demo.start_button("Start the demo", primary=True)
    demo.outline()
else:
    _, runs = state.require()
    fix = FIXES[place - 1]
    st.title(" · ".join(filter(None, [fix.page, fix.title])) if place else "The naive model")
    demo.buttons(place)
    with st.container(gap=None):
        with live.runner("Scoring") as runner:
            steps = path(runner, runs, place)
        demo.outcome(steps, runs)
    left, right = st.columns([5, 3], gap="medium")
    with left:
        demo.chart(steps, runs)
    with right, st.container(border=True, gap="xsmall"):
        demo.story(steps, runs)
