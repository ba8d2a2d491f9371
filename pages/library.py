"""Saved analyses and data sets."""

import streamlit as st

from perfkit.web.pages.library import item_lists, saved_files, saving
from perfkit.web.server import resources
from perfkit.web.widgets import parts, text

st.title("Library")
store = resources.store()
datasets, analyses = store.datasets(), store.analyses()
files = [item for kind in saved_files.KINDS for item in store.datasets(kind)]
text.lead(item_lists.summary([*datasets, *files], analyses))
saving.offer()
with saving.reported():
    item_lists.draw(datasets, analyses, files)
parts.method(item_lists.METHOD, "How the library works")
