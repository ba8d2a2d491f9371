"""The view: which data set is open, and with what settings. It is read from the address on every run."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from perfkit import settings as link
from perfkit.errors import PerfkitError
from perfkit.loading import load_measured, load_runs, naming_reading_options
from perfkit.models.settings import ModelSettings
from perfkit.runs import DataSettings, Runs
from perfkit.runs.measured import MeasuredRuns
from perfkit.runs.roles import question_for
from perfkit.settings import Settings
from perfkit.storage.uploads import KeptTable
from perfkit.tables.table import Table
from perfkit.web.server import resources
from perfkit.web.shell import address, uploads

DEMO_STEP = "demo-step"
BEFORE_DEMO = "demo-before"  # the settings that the guided demo replaced
MODEL_FILE = "predict-model"
LATER_RUNS, JOB_LOG, NEW_RUNS = "changes-upload", "energy-mix", "new-runs"  # files that go with the open table
_REFUSED = "refused_change"  # in the session's state

_UNCONFIRMED = PerfkitError(
    "Nothing is scored until the excluded runs are confirmed.", "Answer the question at the top of the page."
)

Change = Settings | DataSettings | ModelSettings


class NoData(Exception):
    """A page needs runs, and there are none. The shell says what to do instead."""


@dataclass(frozen=True)
class View:
    dataset_id: str
    name: str
    settings: Settings
    sha256: str  # of its stored files
    runs_key: Hashable  # equal wherever the same files become the same runs
    table: Table | None = None
    runs: Runs | None = None
    problem: PerfkitError | None = None  # why there is no table, or no runs
    unconfirmed_rows: tuple[int, ...] = ()  # excluded rows that may have been other runs when they were excluded


@st.cache_resource(max_entries=12, ttl="2h", show_spinner="Reading the files…")
def _table(key: str, _dataset_id: str, _settings: Settings) -> KeptTable:
    with naming_reading_options(_settings):
        return uploads.sources(_dataset_id).kept_table(_settings.read)


@st.cache_resource(max_entries=24, ttl="2h", show_spinner=False)
def _runs(key: str, _table: Table, _settings: Settings) -> Runs:
    return load_runs(_table, _settings)


@st.cache_resource(max_entries=12, ttl="2h", show_spinner=False)
def _measured(key: Hashable, _table: Table, _settings: Settings, _scored: Runs | None) -> MeasuredRuns:
    return load_measured(_table, _settings, _scored)


def load(dataset_id: str, settings: Settings) -> View:
    """The view, with a table and runs as far as the data allows. Raises only if this user cannot open the data set."""
    table_key = repr((dataset_id, settings.read))
    info = resources.store().describe(dataset_id, resources.user())
    view = View(dataset_id, info.name, settings, info.sha256, table_key)
    try:
        kept = _table(table_key, dataset_id, settings)
        runs_key = repr((kept.sha256, settings.data))
        view = replace(view, table=kept.table, runs_key=runs_key)
        if settings.data.exclude_rows:
            upload = uploads.sources(dataset_id)
            upload.keep_for_good(settings.read)
            if rows := upload.unconfirmed(settings.read, settings.data.exclude_rows):
                return replace(view, unconfirmed_rows=rows, problem=_UNCONFIRMED)
        return replace(view, runs=_runs(runs_key, kept.table, settings))
    except PerfkitError as problem:
        return replace(view, problem=problem)


def open_startup_files() -> None:
    """A visit that names no data set begins with the files given to `perfkit serve`."""
    first_run = "started" not in st.session_state
    st.session_state["started"] = True
    dataset_id = resources.startup_dataset()
    if first_run and dataset_id and address.get(link.DATA) is None:
        text = resources.startup_settings()
        wanted = Settings.from_json(text) if text else Settings()
        if address.get(link.PRESET):
            wanted = wanted.with_options(preset=model().preset)
        open_view(dataset_id, wanted)


def read_view() -> View | None:
    """Work out this run's view. Raises if the address is damaged, or names a data set that cannot be opened."""
    before = view()
    dataset_id = address.get(link.DATA)
    if before and before.runs and dataset_id and dataset_id != before.dataset_id:
        st.session_state["previous"] = (before.dataset_id, before.name, before.settings)
    try:
        wanted = _settings_in_address()
        st.session_state["view"] = load(dataset_id, wanted) if dataset_id else None
    except PerfkitError:
        st.session_state["view"] = None
        raise
    return view()


def view() -> View | None:
    current: View | None = st.session_state.get("view")
    return current


def require() -> tuple[View, Runs]:
    """The view and its runs, for a page that cannot do without them."""
    current = view()
    if current is None or current.runs is None:
        raise NoData
    return current, current.runs


def require_measured() -> tuple[View, MeasuredRuns]:
    """The view and its runs as they were measured, for a page that needs no target."""
    current = view()
    if current is None or current.table is None:
        raise NoData
    try:
        return current, _measured(current.runs_key, current.table, current.settings, current.runs)
    except PerfkitError:
        if current.problem:  # the shell shows it, with the way to put it right
            raise NoData from None
        raise


def previous() -> tuple[str, str, Settings] | None:
    """The id, name and settings of the data set that was open before this one."""
    found: tuple[str, str, Settings] | None = st.session_state.get("previous")
    return found


def _settings_in_address() -> Settings:
    return _parse(_single_values())[0]


def ignored_values() -> tuple[PerfkitError, ...]:
    """Why some of the address's model settings were left at their defaults."""
    return _parse(_single_values())[1]


def _single_values() -> tuple[tuple[str, str], ...]:
    return tuple((name, values[-1]) for name, values in address.current().items())


@lru_cache(maxsize=64)  # every control asks
def _parse(parameters: tuple[tuple[str, str], ...]) -> tuple[Settings, tuple[PerfkitError, ...]]:
    """One mistyped model setting does not cost the rest of a link. A damaged setup raises."""
    query = dict(parameters)
    usable = {link.SETUP: query.pop(link.SETUP, "")}
    ignored = []
    for name, value in query.items():
        try:
            link.from_query({name: value})
        except PerfkitError as problem:
            ignored.append(problem)
        else:
            usable.setdefault(name, value)
    return link.from_query(usable), tuple(ignored)


def settings() -> Settings:
    try:
        return _settings_in_address()
    except PerfkitError:  # `read_view` reports it, and the controls must still be drawn
        return Settings()


def model() -> ModelSettings:
    return settings().model


def settings_before_demo() -> Settings:
    """The current ones, unless the guided demo has replaced them."""
    before = address.get(BEFORE_DEMO)
    if not before:
        return settings()
    try:
        return link.from_query(dict(parse_qsl(before)))
    except PerfkitError:
        return Settings()


def settings_for_new_data() -> Settings:
    """The model stays as it is, unless it is only a step of the guided demo."""
    return Settings(model=settings_before_demo().model)


def entering_demo(step: str, before: Settings) -> address.Changes:
    return {DEMO_STEP: step, BEFORE_DEMO: urlencode(_parameters("", before))}


def opening(dataset_id: str, wanted: Settings, analysis_id: str | None = None) -> address.Changes:
    """The changes to the address that open a data set, for a link. An empty id closes the one that is open."""
    return {**_showing(dataset_id, wanted), link.ANALYSIS: analysis_id, DEMO_STEP: None, BEFORE_DEMO: None}


def opening_other(dataset_id: str, wanted: Settings, analysis_id: str | None = None) -> address.Changes:
    """As `opening`, for runs that may be unrelated. The files that went with the open table stay with it alone."""
    changes = opening(dataset_id, wanted, analysis_id)
    if dataset_id and dataset_id == address.get(link.DATA):
        return changes
    return {**changes, **dict.fromkeys([LATER_RUNS, JOB_LOG, NEW_RUNS])}


def _showing(dataset_id: str, wanted: Settings) -> address.Changes:
    old = dict.fromkeys([*link.to_query(wanted, dataset_id), link.DATA, link.SETUP, link.PRESET])
    return {**old, **_parameters(dataset_id, wanted)}


def _parameters(dataset_id: str, wanted: Settings) -> dict[str, str]:
    return {name: value for name, value in link.to_query(wanted, dataset_id, short=True).items() if value}


# These take effect on the next run: use them as callbacks, or follow them with st.rerun().


def open_view(dataset_id: str, wanted: Settings, analysis_id: str | None = None) -> None:
    address.change(opening(dataset_id, wanted, analysis_id))


def open_other(dataset_id: str, wanted: Settings) -> None:
    address.change(opening_other(dataset_id, wanted))


def close_view() -> None:
    open_other("", settings_for_new_data())
    st.session_state.pop("previous", None)


def use(change: Change, *, even_if_unusable: bool = False) -> None:
    """Replace all the settings, or one part of them, unless the open runs would no longer open.

    Only a control that the user can set back, and that may be one step of several, passes `even_if_unusable`.
    """
    if isinstance(change, ModelSettings):
        change = replace(settings(), model=change)
    elif isinstance(change, DataSettings):
        change = replace(settings(), data=change)
    _confirm_new_exclusions(change)
    problem = None if even_if_unusable else _why_unusable(change)
    if problem:
        st.session_state[_REFUSED] = (address.current(), problem)
        return
    address.change(_showing(address.get(link.DATA) or "", change))


def refused_change() -> PerfkitError | None:
    """Why `use` changed nothing, for as long as the address stays as it was."""
    refused_at, problem = st.session_state.get(_REFUSED, (None, None))
    if refused_at != address.current():
        st.session_state.pop(_REFUSED, None)
        return None
    return problem if isinstance(problem, PerfkitError) else None


def _why_unusable(wanted: Settings) -> PerfkitError | None:
    """None also where the page would ask a question that leads back to runs."""
    shown = view()
    if not (shown and shown.runs) or (shown.settings.read, shown.settings.data) == (wanted.read, wanted.data):
        return None
    try:
        tried = load(shown.dataset_id, wanted)
    except PerfkitError:  # it has gone, and the page will say so
        return None
    if tried.unconfirmed_rows or (
        tried.table and tried.problem and question_for(tried.table, wanted.data, tried.problem)
    ):
        return None
    return tried.problem


def _confirm_new_exclusions(wanted: Settings) -> None:
    """A row that is excluded while its table is on the screen needs no confirming."""
    shown = view()
    if shown and shown.table and shown.settings.read == wanted.read:
        added = set(wanted.data.exclude_rows) - set(shown.settings.data.exclude_rows)
        if added:
            with suppress(PerfkitError):  # the page will ask, or say that the data set has gone
                uploads.sources(shown.dataset_id).confirm(wanted.read, added)
