"""From the naive model to the recommended one, a fix at a time."""

import streamlit as st

from perfkit.ui.pages import demo
from perfkit.ui.shell import state

place = demo.position(state.view())
if place is None:
    demo.introduction()
else:
    _, runs = state.require()
    st.title(demo.title(place))
    demo.buttons(place)
    if steps := demo.steps_so_far(place):
        demo.outcome(steps, runs)
        left, right = st.columns([5, 3], gap="medium")
        with left:
            demo.chart(steps, runs)
        with right, st.container(border=True, gap="xsmall"):
            demo.story(steps, runs)
