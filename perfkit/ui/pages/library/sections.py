"""The three things that the Library shows, one at a time."""

from collections.abc import Sequence

import streamlit as st

from perfkit.library import DatasetInfo, SavedAnalysis
from perfkit.library.rows import UPLOAD_DAYS
from perfkit.ui.pages.library import item_lists, side_by_side
from perfkit.ui.widgets import choices

ANALYSES, DATASETS, COMPARE = "Analyses", "Data sets", "Compare two"
METHOD = f"""
An upload is private until you save it, and is deleted after {UPLOAD_DAYS} days without use. Everyone who can use this
server can open and download what is saved; only its owner can change or delete it.

A **data set** is the original files with their column roles. An **analysis** adds the model's settings, your notes,
and the scores as they stood when you saved it. Opening one scores it afresh.

Two analyses of the same runs and target are compared with a sign-flip test on their errors per application.
"""


def draw(datasets: Sequence[DatasetInfo], analyses: Sequence[SavedAnalysis]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        section = choices.segments("library-section", "Show", [ANALYSES, DATASETS, COMPARE])
        st.space("stretch")
        wanted = "" if section == COMPARE else item_lists.search_box()
    if section == ANALYSES:
        item_lists.list_analyses(analyses, wanted)
    elif section == DATASETS:
        item_lists.list_datasets(datasets, wanted)
    else:
        side_by_side.draw(analyses)
