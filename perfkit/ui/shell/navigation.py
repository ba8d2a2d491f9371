"""The list of pages, the menu, and links that carry the view from one page to another."""

from pathlib import Path

import streamlit as st

from perfkit.ui.shell import address, state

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
    pages = {name: st.Page(folder / f"{name}.py", title=title) for group in PAGES.values() for name, title in group}
    chosen = st.navigation(list(pages.values()), position="hidden")
    st.session_state["pages"] = pages
    st.session_state["page_name"] = next(name for name, one in pages.items() if one.title == chosen.title)
    return chosen


def current_name() -> str:
    name: str = st.session_state["page_name"]
    return name


def page(name: str) -> st.Page:
    found: st.Page = st.session_state["pages"][name]
    return found


def menu() -> None:
    """Streamlit's own menu would drop the address's parameters, so this one is made of links that carry them."""
    here, query = current_name(), address.changed(state.with_recipe())
    with st.container(key="menu", horizontal=True, gap="small", width="content"):
        for group, pages in PAGES.items():
            label = f"**{group}**" if here in dict(pages) else group
            # Each page has its own key, so that the list closes once a page has been chosen.
            with st.popover(label, type="tertiary", key=f"menu_{group}_{here}"), st.container(gap="xsmall"):
                for name, _ in pages:
                    st.page_link(page(name), query_params=query, width="stretch")


def link(name: str, label: str, changes: address.Changes | None = None) -> None:
    """The only way to another page. It shows the same view there, but for `changes`. The label is Markdown."""
    query = address.changed({**state.with_recipe(), **(changes or {})})
    st.page_link(page(name), label=label, query_params=query)


def link_button(name: str, label: str, changes: address.Changes, *, key: str) -> None:
    """A link that looks like a button. st.switch_page would leave two entries in the browser's history."""
    with st.container(key=f"link_button_{key}", width="content"):
        link(name, label, changes)
