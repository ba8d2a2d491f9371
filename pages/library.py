import streamlit as st

from perfkit.library.store import UPLOAD_DAYS
from perfkit.server import resources
from perfkit.ui.pages.library import item_lists, saving, side_by_side
from perfkit.ui.widgets import parts, text

st.title("Library")
datasets, analyses = resources.store().datasets(), resources.store().analyses()
text.lead(item_lists.summary(datasets, analyses))
saving.offer()

if datasets or analyses:
    with st.container(horizontal=True, vertical_alignment="center"):
        sections = ["Analyses", "Data sets", "Compare two"]
        section = st.segmented_control(
            "Show", sections, default=sections[0], required=True, key="library_section", label_visibility="collapsed"
        )
        st.space("stretch")
        wanted = "" if section == "Compare two" else item_lists.search_box()
    if section == "Analyses":
        item_lists.list_analyses(analyses, wanted)
    elif section == "Data sets":
        item_lists.list_datasets(datasets, wanted)
    else:
        side_by_side.draw(analyses)

parts.method(
    f"""
An upload is private until you save it, and is deleted after {UPLOAD_DAYS} days without use. Everyone who can use this
server can open and download what is saved; only its owner can change or delete it.

A **data set** is the original files with their column roles. An **analysis** adds the model's settings, your notes,
and the scores as they stood when you saved it. Opening one scores it afresh.

Two analyses of the same runs and target are compared with a sign-flip test on their errors per application.
""",
    "How the library works",
)
