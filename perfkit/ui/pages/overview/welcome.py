"""The first screen, before any table is open."""

import streamlit as st

from perfkit.ui.shell import navigation
from perfkit.ui.widgets import open_data, text

PROMISES = {
    "What do my runs predict?": "Time, cycles and power of an application that was held out, beside a simple guess.",
    "Why is my model weak?": "Five diagnostics, with toggles that score as you flip them. Bring your own model too.",
    "Where should a new code run?": "From one run, forecasts of time and energy at other clocks and core counts.",
    "What should I measure next?": "A plan of the counters to collect, and of the runs that fit your core-hours.",
}


def show() -> None:
    st.title("What can your runs tell you about a new application?")
    text.lead("Give perfkit your application runs with their hardware counters. Nothing leaves this server.")
    open_data.chooser()
    for column, (title, words) in zip(st.columns(len(PROMISES), border=True), PROMISES.items(), strict=True):
        with column, st.container(gap="xxsmall"):
            text.name(title)
            text.body(words)
    navigation.link("demo", "New here? Take the ten-minute guided demo →")
