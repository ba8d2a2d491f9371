"""Saved analyses and data sets."""

import streamlit as st

from perfkit.server import resources
from perfkit.ui.pages.library import changes, item_lists, saved_files, saving, sections
from perfkit.ui.widgets import parts, text

st.title("Library")
store = resources.store()
datasets, analyses = store.datasets(), store.analyses()
files = [item for kind in saved_files.KINDS for item in store.datasets(kind)]
text.lead(item_lists.summary([*datasets, *files], analyses))
saving.offer()
with changes.reported():
    sections.draw(datasets, analyses, files)
parts.method(sections.METHOD, "How the library works")
