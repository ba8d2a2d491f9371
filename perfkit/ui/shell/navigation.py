"""The list of pages."""

from pathlib import Path

import streamlit as st

# Group -> (script in pages/, which is also its address; title). No icons: Streamlit would fetch them from the internet.
PAGES = {
    "Triage": [
        ("overview", "Overview"),
        ("data", "Data"),
        ("demo", "Guided demo"),
    ],
    "Diagnostics": [
        ("h1", "H1 Target scale"),
        ("h2", "H2 Feature skew"),
        ("h3", "H3 Missing counters"),
        ("h4", "H4 Fold size"),
        ("h5", "H5 Training protocol"),
        ("validity", "Validity"),
    ],
    "Model": [
        ("scores", "Scores"),
        ("compare", "Compare"),
        ("predict", "Predict"),
    ],
    "Lab": [
        ("solvers", "Solvers"),
        ("training", "Training"),
        ("tuning", "Tuning"),
    ],
    "Team": [
        ("library", "Library"),
    ],
}


def current_page(folder: Path) -> st.Page:
    groups = {
        group: {name: st.Page(folder / f"{name}.py", title=title) for name, title in pages}
        for group, pages in PAGES.items()
    }
    st.session_state["pages"] = {name: page for pages in groups.values() for name, page in pages.items()}
    return st.navigation({group: list(pages.values()) for group, pages in groups.items()}, position="top")


def page(name: str) -> st.Page:
    """For st.page_link and st.switch_page."""
    found: st.Page = st.session_state["pages"][name]
    return found
