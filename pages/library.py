"""Saved analyses and data sets."""

import streamlit as st

from perfkit.server import resources
from perfkit.ui.pages.library import item_lists, saving, sections
from perfkit.ui.widgets import parts, text

st.title("Library")
datasets, analyses = resources.store().datasets(), resources.store().analyses()
text.lead(item_lists.summary(datasets, analyses))
saving.offer()
if datasets or analyses:
    sections.draw(datasets, analyses)
parts.method(sections.METHOD, "How the library works")
