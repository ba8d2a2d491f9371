"""The view: which data set is open, and with what settings. It lives in the URL, so a link or a reload restores it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.intake import ReadOptions, Source, Table, read
from perfkit.models.settings import PRESETS, ModelSettings
from perfkit.runs import DataSettings, Runs, build_runs
from perfkit.server import resources
from perfkit.settings import Settings

DATA, SETUP = "data", "setup"  # URL parameters; each model setting has one of its own name

Change = Settings | DataSettings | ModelSettings


class NoData(Exception):
    """A page needs runs, and there are none. The shell says what to do instead."""


@dataclass(frozen=True)
class View:
    dataset_id: str
    name: str
    settings: Settings
    table: Table | None = None
    runs: Runs | None = None
    problem: PerfkitError | None = None  # why there is no table, or no runs


@st.cache_resource(max_entries=12, ttl="2h", show_spinner="Reading the files…")
def _table(dataset_id: str, options: str, _options: ReadOptions) -> Table:
    return read(sources(dataset_id), _options)


@st.cache_resource(max_entries=24, ttl="2h", show_spinner=False)
def _runs(dataset_id: str, link: str, _table: Table, _settings: DataSettings) -> Runs:
    return build_runs(_table, _settings)


def sources(dataset_id: str) -> Sequence[Source]:
    return resources.store().open(dataset_id, resources.user()).sources


def load(dataset_id: str, settings: Settings) -> View:
    """Go as far as the data allows. Raises only when this user cannot open the data set."""
    view = View(dataset_id, resources.store().describe(dataset_id, resources.user()).name, settings)
    try:
        table = _table(dataset_id, repr(settings.read), settings.read)
        view = replace(view, table=table)
        return replace(view, runs=_runs(dataset_id, settings.to_link(), table, settings.data))
    except PerfkitError as problem:
        return replace(view, problem=problem)


def begin() -> None:
    """Start a run: apply what the last one asked for. Widgets' values can only be set before they are drawn."""
    if "started" not in st.session_state:
        st.session_state["started"] = True
        _first_visit()
    st.session_state.update(st.session_state.pop("pending", {}))
    with st.container(key="link"):
        for key in (DATA, SETUP):
            st.text_input(key, key=key, bind="query-params")


def _first_visit() -> None:
    if DATA not in st.query_params and (dataset_id := resources.startup_dataset()):
        text = resources.startup_settings()
        open_view(dataset_id, Settings.from_json(text) if text else Settings())
    if preset := PRESETS.get(st.query_params.get("preset", "")):
        _ask({name: value for name, value in asdict(preset).items() if name not in st.query_params})
        del st.query_params["preset"]


def finish() -> View | None:
    """Work out the view, once the sidebar's widgets are drawn."""
    st.session_state["view"] = None
    if dataset_id := st.session_state[DATA]:
        link = st.session_state[SETUP]
        settings = Settings.from_json(link, "The link") if link else Settings()
        st.session_state["view"] = load(dataset_id, replace(settings, model=model()))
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


def model() -> ModelSettings:
    names = [field.name for field in fields(ModelSettings)]
    return ModelSettings(**{name: st.session_state[name] for name in names if name in st.session_state})


# These take effect on the next run: use them as callbacks, or follow them with st.rerun() or st.switch_page().


def open_view(dataset_id: str, settings: Settings) -> None:
    if (current := view()) and current.dataset_id != dataset_id and current.runs:
        st.session_state["previous"] = (current.dataset_id, current.name, current.settings)
    _ask({DATA: dataset_id})
    use(settings)


def use(change: Change) -> None:
    """Replace all the settings, or one part of them."""
    if isinstance(change, ModelSettings):
        use_model(change)
    elif isinstance(change, DataSettings):
        current = view()
        _ask({SETUP: replace(current.settings if current else Settings(), data=change).to_link()})
    else:
        _ask({SETUP: change.to_link()})
        use_model(change.model)


def use_model(settings: ModelSettings) -> None:
    _ask(asdict(settings))


def _ask(values: dict[str, Any]) -> None:
    st.session_state["pending"] = st.session_state.get("pending", {}) | values
