"""The ways to open a table of runs: an upload, the example, or the data set that was open before."""

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.evaluation.folds import why_no_score
from perfkit.example import EXAMPLES, template_csv
from perfkit.intake import Source
from perfkit.settings import Settings
from perfkit.ui.shell import state, uploads
from perfkit.ui.widgets import parts, text, upload

UPLOADER = "runs"
LABEL = "A table of runs (CSV, xlsx, Parquet), the output of perf, LIKWID, PAPI, CrayPat or sacct, or a zip of them"


def open_example(settings: Settings | None = None, name: str = "campaign") -> None:
    dataset_id = uploads.keep([EXAMPLES[name].source()], EXAMPLES[name].title)
    state.open_view(dataset_id, settings or state.settings_for_new_data())


def example_button() -> None:
    """One button for each example."""
    _example_button("campaign", "Try the example", primary=True)
    energy_example_button()


def energy_example_button(*, primary: bool = False) -> None:
    _example_button("energy", "Try the energy example", primary=primary)


def _example_button(name: str, label: str, *, primary: bool) -> None:
    if st.button(label, type="primary" if primary else "secondary", help=EXAMPLES[name].about):
        try:
            open_example(name=name)
        except PerfkitError as problem:  # a full disk must not hide the rest of the page
            text.error(problem)
        else:
            st.rerun()


def chooser() -> None:
    current = state.view()
    with st.container():  # a refusal must not move the buttons
        upload.uploader(
            UPLOADER,
            LABEL,
            _accept,
            several="directory" if st.session_state.get("upload_folder") else True,
            if_refused=f"{current.name} is still open." if current else "",
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        example_button()
        parts.download("Download a template", template_csv(), "runs-template.csv")
        st.toggle("Choose a whole folder", key="upload_folder")


def other_data() -> None:
    """The chooser, folded away, for a page that has data open."""
    with st.expander("Open other data", expanded=upload.refusal(UPLOADER) is not None):
        chooser()
        back_button()


def _accept(sources: list[Source]) -> None:
    settings = state.settings_for_new_data()
    view = state.load(uploads.keep(sources), settings)
    problem = why_no_score(view.runs) if view.runs else view.problem
    if problem is None:
        state.open_view(view.dataset_id, settings)
    elif view.table is None and problem.option is None:  # no table, and no option that could make one
        raise problem
    else:
        raise upload.Mendable(problem, "Open it on the Data page", "data", state.opening(view.dataset_id, settings))


def back_button() -> None:
    """Offer the data set that was open before this one."""
    current, previous = state.view(), state.previous()
    if previous is None:
        return
    dataset_id, name, settings = previous
    if current is None or dataset_id != current.dataset_id:
        st.button(f"Go back to {text.code(name)}", on_click=state.open_view, args=(dataset_id, settings))
