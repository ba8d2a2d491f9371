"""Sweeps, model files and forecasters: saving them from their pages, and the addresses that open them again."""

import json
from collections.abc import Callable
from pathlib import PurePosixPath

import streamlit as st

from perfkit.decisions.predict import Model
from perfkit.decisions.tuning import Sweep
from perfkit.errors import PerfkitError
from perfkit.settings import Settings
from perfkit.storage import DatasetInfo
from perfkit.storage.items import MAX_NAME, NOUNS, FileKind
from perfkit.tables.table import Source
from perfkit.web.pages.forecast.one_case import OpenForecaster
from perfkit.web.pages.library.saving import changing, fresh, take_done
from perfkit.web.pages.predict import NEW_RUNS, OpenModel
from perfkit.web.pages.tuning import new_problems, open_sweep
from perfkit.web.pages.tuning.open_sweep import FROM_RUNS, SWEEP
from perfkit.web.server import resources
from perfkit.web.shell import address, state, uploads
from perfkit.web.shell.state import MODEL_FILE
from perfkit.web.widgets import text

KINDS: tuple[FileKind, ...] = ("sweep", "model", "forecaster")
RUN_SETTINGS = "settings"  # stored with a sweep that was made from runs
SIMULATED = "simulated"  # stored with anything that was made from simulated data


def _sweep_parameters() -> list[str]:
    layout = open_sweep.with_layout(open_sweep.TuningOptions().layout)
    return [*layout, FROM_RUNS, open_sweep.SELECTOR, open_sweep.MINIMISE, open_sweep.MAX_SLOWDOWN, open_sweep.TWINS]


def offer_sweep(choice: open_sweep.TuningOptions, sweep: Sweep) -> None:
    choices = {name: values for name, values in address.current().items() if name in _sweep_parameters()}
    choices |= _origin(sweep.simulated)
    if choice.upload:
        choices.pop(FROM_RUNS, None)
        upload_id, parameter = choice.upload, SWEEP
    elif view := state.view():
        choices[RUN_SETTINGS] = [view.settings.to_json()]
        upload_id, parameter = view.dataset_id, None
    else:
        return
    _offer("sweep", uploads.name(upload_id), lambda: (upload_id, choices | _new_problems(sweep)), parameter)


def _new_problems(sweep: Sweep) -> address.Query:
    """They are stored in the item, because their own upload is private and expires."""
    problems = new_problems.load(sweep, address.get(open_sweep.NEW_PROBLEMS))
    if len(problems) > new_problems.MOST_ROWS:
        raise PerfkitError(
            f"A sweep can be saved with {new_problems.MOST_ROWS:,} new problems, and there are {len(problems):,}.",
            "Download their picks, clear them, and save again.",
        )
    return {new_problems.SAVED: [new_problems.as_text(problems)]} if len(problems) else {}


def offer_model(opened: OpenModel | OpenForecaster, *, is_new: bool = False) -> None:
    """`is_new` says that it was fitted on the open data set, whatever model file the address names."""
    kind: FileKind = "model" if isinstance(opened, OpenModel) else "forecaster"
    fitted = opened.model if isinstance(opened, OpenModel) else opened.forecaster
    origin = _origin(fitted.card.simulated if isinstance(fitted, Model) else fitted.curves.simulated)
    file_id, view = address.get(MODEL_FILE), state.view()
    if file_id and not is_new:
        _offer(kind, uploads.name(file_id), lambda: (file_id, origin), MODEL_FILE)
    elif view:
        suggestion = f"{NOUNS[kind].capitalize()} of {PurePosixPath(view.name).stem}"
        _offer(kind, suggestion, lambda: (uploads.keep([Source(f"{kind}.perfkit", fitted.to_bytes())]), origin), None)


def _origin(simulated: bool) -> address.Query:
    return {SIMULATED: ["yes"]} if simulated else {}


def is_simulated(item: DatasetInfo) -> bool:
    if item.kind == "runs":
        return bool(item.shape and item.shape.simulated)
    return SIMULATED in json.loads(item.settings or "{}")


def _offer(
    kind: FileKind, suggestion: str, content: Callable[[], tuple[str, address.Query]], parameter: str | None
) -> None:
    """`content` gives the upload's id and the choices to store with it.

    `parameter` of the address then names the saved item, so that the page's own link works for colleagues.
    """
    if take_done():
        st.toast("Saved. The Library has its link, under “Sweeps and models”.")
    with st.popover("Save to the Library", key=fresh(f"save_{kind}")):
        with st.form(fresh(f"{kind}_form"), border=False, width=420):
            name = st.text_input("Name", suggestion[:MAX_NAME], MAX_NAME, key=fresh(f"{kind}_name_{suggestion}"))
            text.small(f"Everyone on this server can then open and download this {NOUNS[kind]}, from the Library.")
            submitted = st.form_submit_button("Save", type="primary")
        if submitted:
            with changing() as done:
                upload_id, choices = content()
                item_id = resources.store().save_file(upload_id, kind, name, choices, resources.user())
                if parameter:
                    address.change({parameter: item_id})
                if new_problems.SAVED in choices:
                    address.change({open_sweep.NEW_PROBLEMS: item_id})
                done(f"Saved {name}.")


def opening(item: DatasetInfo) -> tuple[str, address.Changes]:
    """The page that shows a saved file, and the changes to the address that open it there."""
    if item.kind != "sweep":
        return "predict", {MODEL_FILE: item.id, NEW_RUNS: None}
    choices = json.loads(item.settings or "{}")
    choices.pop(SIMULATED, None)
    if choices.pop(new_problems.SAVED, None):
        choices[open_sweep.NEW_PROBLEMS] = item.id
    blank = dict.fromkeys([*_sweep_parameters(), SWEEP, open_sweep.TAB, open_sweep.NEW_PROBLEMS])
    if RUN_SETTINGS not in choices:
        return "tuning", {**blank, **choices, SWEEP: item.id}
    settings = Settings.from_json(choices.pop(RUN_SETTINGS)[0], "A saved sweep")
    return "tuning", {**blank, **choices, **state.opening(item.id, settings)}
