"""Bring data in. A file that cannot be used never replaces the data set that is open."""

from collections.abc import Sequence

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.evaluation.folds import why_no_score
from perfkit.example import example_source, template_csv
from perfkit.intake import Source
from perfkit.server import resources
from perfkit.settings import Settings
from perfkit.ui.shell import navigation, state
from perfkit.ui.widgets import parts, text
from perfkit.wording import count


def open_example(settings: Settings | None = None) -> None:
    source = example_source()
    dataset_id = resources.store().add_upload("Example campaign", [source], resources.user())
    state.open_view(dataset_id, settings or Settings(model=state.model()))


def example_button() -> None:
    if st.button("Try the example", type="primary", help="A simulated campaign of 5 applications × 8 runs."):
        try:
            open_example()
        except PerfkitError as problem:  # a full disk must not hide the rest of the page
            text.error(problem)
        else:
            st.rerun()


def uploader() -> None:
    """The drop zone, and what became of the last upload if it was not opened."""
    folder = st.session_state.get("upload_folder", False)
    turn = st.session_state.setdefault("upload_turn", 0)  # a new key empties the widget
    files = st.file_uploader(
        "A table of runs (CSV, xlsx, Parquet), the output of perf, LIKWID, PAPI, CrayPat or sacct, or a zip of them",
        accept_multiple_files="directory" if folder else True,
        key=f"upload_{folder}_{turn}",
    )
    if files:
        st.session_state["upload_turn"] += 1
        _receive([Source(file.name, file.getvalue()) for file in files])
        st.rerun()
    _refusal()
    with st.container(horizontal=True, vertical_alignment="center"):
        example_button()
        parts.download("Download a template", template_csv(), "runs-template.csv")
        st.toggle("Choose a whole folder", key="upload_folder")


def name_of(sources: Sequence[Source]) -> str:
    folders = {source.name.partition("/")[0] for source in sources}
    return folders.pop() if len(folders) == 1 else count(len(sources), "file")


def _receive(sources: list[Source]) -> None:
    st.session_state.pop("refused", None)
    settings = Settings(model=state.model())
    try:
        view = state.load(resources.store().add_upload(name_of(sources), sources, resources.user()), settings)
    except PerfkitError as problem:
        st.session_state["refused"] = (problem, None)
        return
    if fault := view.problem or (view.runs and why_no_score(view.runs)):
        # Options on the Data page cannot help a file that holds no table, unless the message asks for one.
        fixable = view.table is not None or fault.option is not None
        st.session_state["refused"] = (fault, view.dataset_id if fixable else None)
    else:
        state.open_view(view.dataset_id, settings)


def _refusal() -> None:
    if "refused" not in st.session_state:
        return
    problem, dataset_id = st.session_state["refused"]
    text.error(problem)
    with st.container(horizontal=True, vertical_alignment="center"):
        if dataset_id and st.button("Open it on the Data page"):
            del st.session_state["refused"]
            state.open_view(dataset_id, Settings(model=state.model()))
            st.switch_page(navigation.page("data"))
        st.button("Dismiss", on_click=st.session_state.pop, args=("refused", None), type="tertiary")
        if current := state.view():
            text.small(f"{current.name} is still open.")


def back_button() -> None:
    """Offer the data set that was open before this one."""
    dataset_id, name, settings = st.session_state.get("previous", (None, "", None))
    if dataset_id and dataset_id != st.session_state[state.DATA]:
        st.button(f"Go back to {text.code(name)}", on_click=state.open_view, args=(dataset_id, settings))
