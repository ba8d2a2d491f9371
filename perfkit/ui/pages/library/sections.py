"""The things that the Library shows, one at a time."""

from collections.abc import Sequence

import streamlit as st

from perfkit.library import DatasetInfo, SavedAnalysis
from perfkit.library.rows import BIN_DAYS, UPLOAD_DAYS
from perfkit.ui.pages.library import bin_list, item_lists, side_by_side
from perfkit.ui.widgets import choices

ANALYSES, DATASETS, FILES, COMPARE, BIN = "Analyses", "Data sets", "Sweeps and models", "Compare two", "Bin"
METHOD = f"""
An upload is private until you save it, and is deleted after {UPLOAD_DAYS} days without use. Everyone who can use this
server can open and download what is saved; only its owner or an admin can delete it. It then waits in the owner's
bin for {BIN_DAYS} days.

A **data set** is the original files with their column roles. An **analysis** adds the model's settings, your notes,
and the scores as they stood when you saved it. Opening one scores it afresh. **Sweeps**, **model files** and
**forecasters** are saved from the Tuning, Predict and Forecast pages.

Two analyses of the same runs and target are compared with a sign-flip test on their errors per application.
"""


def draw(datasets: Sequence[DatasetInfo], analyses: Sequence[SavedAnalysis], files: Sequence[DatasetInfo]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        first = FILES if files and not analyses and not datasets else ANALYSES
        section = choices.segments("library-section", "Show", [ANALYSES, DATASETS, FILES, COMPARE, BIN], first)
        st.space("stretch")
        wanted = "" if section in (COMPARE, BIN) else item_lists.search_box()
    if section == ANALYSES:
        item_lists.list_analyses(analyses, wanted)
    elif section == DATASETS:
        item_lists.list_files(datasets, analyses, wanted)
    elif section == FILES:
        item_lists.list_files(files, analyses, wanted)
    elif section == COMPARE:
        side_by_side.draw(analyses)
    else:
        bin_list.show()
