"""The ways to open a table of runs: an upload, the example, or the data set that was open before."""

from dataclasses import replace
from urllib.parse import urlsplit

import streamlit as st

from perfkit import settings as link
from perfkit.decisions.predict.modelfile import is_model_file, is_settings_file
from perfkit.errors import PerfkitError
from perfkit.loading import load_measured
from perfkit.runs import DataSettings
from perfkit.runs.build import is_simulated
from perfkit.runs.examples import EXAMPLES, template_csv
from perfkit.runs.examples.measured import MEASURED, MeasuredExample
from perfkit.runs.roles import RoleQuestion, question_for
from perfkit.settings import Settings
from perfkit.tables.table import OpenQuestion, Source
from perfkit.web.server import resources
from perfkit.web.shell import address, navigation, state, uploads
from perfkit.web.widgets import changes, choices, parts, text, upload

UPLOADER = "runs"
WAITING_SETTINGS = "open-settings"  # in the address: a settings file that came before its table
WHOLE_FOLDER = "open-folder"  # likewise
HIDE_STALE = """[data-stale="true"]:has(.pk-callout, .pk-lead, .pk-list, .pk-badge, .pk-labelled, .pk-small,
  [data-testid="stMetric"], [data-testid="stVegaLiteChart"], [data-testid="stDataFrame"]) { visibility: hidden; }"""
LABEL = (
    "A table of runs (CSV, JSON, Parquet, a spreadsheet), the output of perf, LIKWID, PAPI, CrayPat, Caliper, "
    "Nsight Compute, rocprofv3, EAR, sacct, ReFrame, Extra-P, hyperfine or Google Benchmark, or a zip of them"
)


def measured_examples_button() -> None:
    """Offer the measured examples. Nothing is downloaded until one of them is chosen."""
    # Each data set has its own key, so that the list closes once an example is open.
    with st.popover("Measured examples", key=f"measured_examples_{address.get(link.DATA)}"):
        for name, example in MEASURED.items():
            with st.container(gap="xxsmall"):
                _offer(name, example)


def open_measured_example(name: str) -> None:
    example = MEASURED[name]
    dataset_id = uploads.keep([resources.examples().get(example)], example.credited_title)
    wanted = replace(state.settings_for_new_data(), read=example.read_options, data=DataSettings(target=example.target))
    state.open_other(dataset_id, wanted)


def _offer(name: str, example: MeasuredExample) -> None:
    cache = resources.examples()
    is_here, origin = cache.has(example), cache.address(example)
    with st.container(horizontal=True, vertical_alignment="center"):
        verb = "Open" if is_here else "Download"
        chosen = st.button(f"{verb} {example.title}", key=f"measured_{name}", disabled=not (is_here or origin))
        if origin is None and not is_here:
            text.small("Downloads are switched off on this server.")
        elif not is_here:
            text.small(f"{example.size / 1e6:.1f} MB from {urlsplit(origin).hostname!s}")
    text.body(example.about)
    st.markdown(f"By {example.authors}, in [{example.repository}]({example.home_page}). Licence: {example.licence}.")
    if not chosen:
        return
    try:
        with st.spinner(f"Getting {example.title}…"):
            open_measured_example(name)
    except PerfkitError as problem:
        text.error(problem)
    else:
        st.rerun()


def open_example(settings: Settings | None = None, name: str = "campaign") -> None:
    dataset_id = uploads.keep([EXAMPLES[name].source()], EXAMPLES[name].title)
    state.open_other(dataset_id, settings or state.settings_for_new_data())


def is_energy_example(view: state.View) -> bool:
    """Whether its simulated job log, upgrade and new run suit the open table, whatever it was saved as."""
    if view.table is None or not is_simulated(view.table):
        return False
    return [file.data for file in uploads.sources(view.dataset_id)] == [EXAMPLES["energy"].source().data]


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
        if address.get(WAITING_SETTINGS):
            text.callout("That is a settings file", "Now add the runs that it is for.")
            st.button("Do not use it", on_click=choices.remember, args=(WAITING_SETTINGS, None))
        upload.uploader(
            UPLOADER,
            LABEL,
            _accept,
            several="directory" if choices.is_on(WHOLE_FOLDER) else True,
            if_refused=f"{current.name} is still open." if current else "",
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        example_button()
        measured_examples_button()
        parts.download("Download a template", template_csv(), "runs-template.csv")
        choices.toggle(WHOLE_FOLDER, "Choose a whole folder")


def other_data() -> None:
    """The chooser, folded away, for a page that has data open."""
    with st.expander("Open other data", expanded=upload.refusal(UPLOADER) is not None):
        chooser()
        back_button()


def hide_results_of_other_data() -> None:
    """Streamlit leaves the last page in view, greyed, until the new one is whole. It would stand under the new name."""
    before = state.view()
    is_other = before is not None and before.dataset_id != address.get(link.DATA)
    st.html(f"<style>{HIDE_STALE if is_other else ' '}</style>")


def question(view: state.View) -> RoleQuestion | None:
    if view.table is None or view.problem is None:
        return None
    return question_for(view.table, view.settings.data, view.problem)


def _accept(sources: list[Source]) -> None:
    if len(sources) == 1 and is_model_file(sources[0].name, sources[0].data):
        query = address.changed({state.MODEL_FILE: uploads.keep(sources)})
        st.switch_page(navigation.page("predict"), query_params=query)
    runs = [source for source in sources if not is_settings_file(source.data)]
    settings_files = [source for source in sources if is_settings_file(source.data)]
    waiting = address.get(WAITING_SETTINGS)
    if waiting:
        settings_files += uploads.sources(waiting)
    if len(settings_files) > 1 and runs:
        raise PerfkitError("There is more than one settings file.", "Give the runs with one at most.")
    if settings_files:
        _accept_settings(settings_files[0], runs)
    else:
        _accept_runs(runs)


def _accept_settings(file: Source, runs: list[Source]) -> None:
    """They are for the runs that came with them, or else for the open data set, or else for the next."""
    current = state.view()
    if runs:
        changes.import_settings(uploads.keep(runs), file)
        choices.remember(WAITING_SETTINGS, None)
    elif current:
        changes.import_settings(current.dataset_id, file)
    else:
        Settings.from_json(file.data, file.name)  # raises if it is damaged
        choices.remember(WAITING_SETTINGS, uploads.keep([file]))


def _accept_runs(sources: list[Source]) -> None:
    settings = state.settings_for_new_data()
    view = state.load(uploads.keep(sources), settings)
    problem = view.problem  # having no score is none: Applications and Changes need only one application
    if problem is None or isinstance(problem, OpenQuestion) or (question(view) and state.view() is None):
        state.open_other(view.dataset_id, settings)
    elif _is_one_measured_run(view):  # the other pages need a target that varies
        query = address.changed(state.opening_other(view.dataset_id, settings))
        st.switch_page(navigation.page("applications"), query_params=query)
    elif question(view):
        raise upload.Mendable(
            problem, "Open it and choose the column", "overview", state.opening_other(view.dataset_id, settings)
        )
    elif view.table is None and problem.option is None:  # no table, and no option that could make one
        raise problem
    else:
        raise upload.Mendable(
            problem, "Open it on the Data page", "data", state.opening_other(view.dataset_id, settings)
        )


def _is_one_measured_run(view: state.View) -> bool:
    if view.table is None or len(view.table.frame) != 1:
        return False
    try:
        return not load_measured(view.table, view.settings).outcomes.empty
    except PerfkitError:
        return False


def back_button() -> None:
    """Offer the data set that was open before this one."""
    current, previous = state.view(), state.previous()
    if previous is None:
        return
    dataset_id, name, settings = previous
    if current is None or dataset_id != current.dataset_id:
        st.button(f"Go back to {text.code(name)}", on_click=state.open_view, args=(dataset_id, settings))
