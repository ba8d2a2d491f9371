"""The list of pages, the menu, and links that carry the view from one page to another."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from perfkit.diagnostics.demo import BY_NAME as DEMO_STEPS
from perfkit.models.settings import TOGGLES
from perfkit.web.server import resources
from perfkit.web.shell import address, state

CONTROLS = (*TOGGLES, "model", "hidden", "l2", "seeds", "early_stopping", "standardise", "rescale", "clip")
# Training watches a single net to its end, whatever the family.
OF_ONE_NET = tuple(setting for setting in CONTROLS if setting not in ("model", "seeds", "early_stopping"))


def _has_no_model_file() -> bool:
    """A saved model brings its own settings."""
    return address.get(state.MODEL_FILE) is None


def _demo_step_shows_model() -> bool:
    step = DEMO_STEPS.get(address.get(state.DEMO_STEP) or "")
    return step is not None and step.shows_model


class Entry(NamedTuple):
    """All that the frame, the menu and the sidebar know about a page."""

    name: str  # the script in pages/, which is also its address
    title: str
    # If not, the sidebar shows neither the model's controls nor its score. A function decides from the address.
    uses_model: bool | Callable[[], bool] = True
    controls: tuple[str, ...] = CONTROLS  # the model's settings that change the page. With none, the score stands alone
    for_admins: bool = False  # left out of others' menus. The page itself must refuse them
    announces_reopened: bool = True  # a notice above the page names the saved analysis that is open


# By the menu's groups. No icons: Streamlit would fetch them from the internet.
PAGES = {
    "Your runs": [
        Entry("overview", "Overview"),
        Entry("data", "Data", controls=()),
        Entry("validity", "Validity", controls=()),
    ],
    "Decide": [
        Entry("applications", "Applications", uses_model=False),
        Entry("changes", "Changes", uses_model=False),
        Entry("energy", "Energy", uses_model=False),
        Entry("forecast", "Forecast", uses_model=False),
        Entry("plan", "Plan", uses_model=False),
    ],
    "Diagnose the model": [
        Entry("h1", "H1 Target scale"),
        Entry("h2", "H2 Feature skew"),
        Entry("h3", "H3 Missing counters"),
        Entry("h4", "H4 Fold size"),
        Entry("h5", "H5 Training protocol"),
        Entry("scores", "Scores"),
        Entry("compare", "Compare"),
        Entry("predict", "Predict", uses_model=_has_no_model_file),
    ],
    "Lab": [
        Entry("solvers", "Solvers"),
        Entry("training", "Training", controls=OF_ONE_NET),
        Entry("tuning", "Tuning", uses_model=False),
        Entry("code", "Code", uses_model=False),
    ],
    "More": [
        Entry("demo", "Guided demo", uses_model=_demo_step_shows_model),
        Entry("library", "Library", controls=(), announces_reopened=False),
        Entry("admin", "Admin", uses_model=False, for_admins=True),
    ],
}
ENTRIES = {entry.name: entry for group in PAGES.values() for entry in group}


def current_page(folder: Path) -> st.Page:
    pages = {name: st.Page(folder / f"{name}.py", title=entry.title) for name, entry in ENTRIES.items()}
    chosen = st.navigation(list(pages.values()), position="hidden")
    st.session_state["pages"] = pages
    st.session_state["page_name"] = next(name for name, one in pages.items() if one.title == chosen.title)
    return chosen


def current_name() -> str:
    name: str = st.session_state["page_name"]
    return name


def current_entry() -> Entry:
    return ENTRIES[current_name()]


def uses_model() -> bool:
    """Whether the sidebar's model bears on what the current page shows."""
    uses = current_entry().uses_model
    if callable(uses):
        return uses()
    return uses


def controls() -> tuple[str, ...]:
    return current_entry().controls


def page(name: str) -> st.Page:
    found: st.Page = st.session_state["pages"][name]
    return found


def menu() -> None:
    """Streamlit's own menu would drop the address's parameters, so this one is made of links that carry them."""
    here, query = current_name(), address.changed({})
    with st.container(key="menu", horizontal=True, gap="small", width="content"):
        for group, pages in PAGES.items():
            label = f"**{group}**" if ENTRIES[here] in pages else group
            # Each page has its own key, so that the list closes once a page has been chosen.
            with st.popover(label, type="tertiary", key=f"menu_{group}_{here}"), st.container(gap="xsmall"):
                for entry in pages:
                    if entry.for_admins and not resources.is_admin():
                        continue
                    st.page_link(page(entry.name), query_params=query, width="stretch")


def link(name: str, label: str, changes: address.Changes | None = None) -> None:
    """The only way to another page. It shows the same view there, but for `changes`. The label is Markdown."""
    query = address.changed(changes or {})
    st.page_link(page(name), label=label, query_params=query)


def link_button(name: str, label: str, changes: address.Changes, *, key: str) -> None:
    """A link that looks like a button. st.switch_page would leave two entries in the browser's history."""
    with st.container(key=f"link_button_{key}", width="content"):
        link(name, label, changes)
