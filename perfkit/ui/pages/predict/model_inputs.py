"""What the Predict page remembers, and its controls. A file that cannot be used never replaces one that is open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.intake import Source, Table
from perfkit.predict import Model, Predictions
from perfkit.predict.columns import match_columns
from perfkit.predict.demo import simulated_new_runs
from perfkit.predict.intervals import COVERAGES, USUAL_COVERAGE
from perfkit.predict.model import fit_runs
from perfkit.predict.new_runs import read_like
from perfkit.ui.shell import state
from perfkit.ui.widgets import live, parts, text, upload

NEW_RUNS = "New runs: a table or a collector's output. If they were measured too, they also test the model."
MODEL_FILE = "A model file, saved from this page or by `perfkit fit`"


@dataclass
class Desk:
    """One session's files. It outlives the page's widgets, which a page switch empties."""

    opened: tuple[str, Model] | None = None  # a model file, and its name
    sources: Sequence[Source] = ()
    coverage: int = USUAL_COVERAGE
    refused: PerfkitError | None = None
    turn: int = 0  # a new key empties an uploader
    latest: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def remembered(self, name: str, key: object, make: Callable[[], Any]) -> Any:
        """The last result under that name, unless its key has changed."""
        if name not in self.latest or self.latest[name][0] != key:
            self.latest[name] = (key, make())
        return self.latest[name][1]


def desk() -> Desk:
    current: Desk = st.session_state.setdefault("predict_desk", Desk())
    return current


def current_model() -> Model | None:
    """The model file that is open, or else a model of the open data set. Also reports why there can be none."""
    view = state.view()
    if opened := desk().opened:
        return opened[1]
    if view is None or view.runs is None:
        if view and view.problem:
            text.error(view.problem)
        return None
    runs = view.runs

    def fit() -> Model:
        with live.runner("Holding out each application, then fitting on them all") as runner:
            return fit_runs(runs, view.settings, runner)

    try:
        model: Model = desk().remembered("model", (view.dataset_id, view.settings), fit)
    except PerfkitError as problem:
        text.error(problem)
        return None
    return model


def current_predictions(model: Model) -> Predictions | None:
    if not desk().sources:
        return None
    try:
        return _predict(model, desk().sources)
    except PerfkitError as problem:  # the model has changed since the runs came
        desk().refused = desk().refused or problem
        return None


def _predict(model: Model, sources: Sequence[Source]) -> Predictions:
    here = desk()
    table: Table = here.remembered("table", (sources, model.card.settings.read), lambda: read_like(model.card, sources))
    key = (model, table, here.coverage)
    result: Predictions = here.remembered("result", key, lambda: model.predict(table, here.coverage))
    return result


def refusal() -> None:
    """Shown until the next click."""
    if problem := desk().refused:
        text.error(problem)
        desk().refused = None


def model_uploader() -> None:
    if file := st.file_uploader(MODEL_FILE, key=f"predict_model_{desk().turn}"):
        desk().turn += 1
        try:
            desk().opened = (file.name, Model.from_bytes(file.getvalue(), file.name))
        except PerfkitError as problem:
            desk().refused = problem
        st.rerun()


def runs_uploader(model: Model) -> None:
    if files := st.file_uploader(NEW_RUNS, accept_multiple_files=True, key=f"predict_runs_{desk().turn}"):
        desk().turn += 1
        sources = [Source(file.name, file.getvalue()) for file in files]
        try:
            _predict(model, sources)
            desk().sources = sources
        except PerfkitError as problem:
            desk().refused = problem
        st.rerun()


def demo_button(model: Model | None) -> None:
    """With no model, it opens the example too. A model of measured data is never offered simulated runs."""
    if model and not (model.card.simulated and _suits_demo(model)):
        return
    hint = "Two simulated applications that the example does not hold."
    if st.button("Try simulated new runs", type="primary", help=hint):
        desk().sources = [simulated_new_runs()]
        if model is None:
            upload.open_example()
        st.rerun()


def _suits_demo(model: Model) -> bool:
    try:
        match_columns(model.card, read_like(model.card, [simulated_new_runs()]))
    except PerfkitError:
        return False
    return True


def toolbar(model: Model, result: Predictions | None) -> None:
    here = desk()
    with st.container(horizontal=True, vertical_alignment="center"):
        if result is None:
            demo_button(model)
        else:
            _coverage(model)
            parts.download_table("Download predictions", result.frame, "predictions")
            st.button("Other runs", on_click=setattr, args=(here, "sources", ()))
        if here.opened:
            st.button(f"Close {text.code(here.opened[0])}", on_click=setattr, args=(here, "opened", None))
        else:
            parts.download("Save the model", here.remembered("file", model, model.to_bytes), "model.perfkit")
            with st.popover("Open a model"):
                model_uploader()
    if here.opened and state.view():
        text.small("This is the saved model. The data set and the settings in the sidebar do not change it.")


def _coverage(model: Model) -> None:
    highest = model.card.highest_coverage
    shown = min(desk().coverage, highest)
    levels = sorted({min(level, highest) for level in COVERAGES} | {shown})
    key = f"predict_coverage_{levels}"
    st.session_state[key] = shown
    st.markdown("Interval", width="content")
    st.segmented_control(
        "Coverage of the intervals",
        levels,
        format_func="{}%".format,
        key=key,
        required=True,
        on_change=lambda: setattr(desk(), "coverage", st.session_state[key]),
        label_visibility="collapsed",
    )
