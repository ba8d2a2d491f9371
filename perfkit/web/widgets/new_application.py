"""A new application's measured runs. One upload serves both the Applications page and the Forecast page."""

from collections.abc import Callable

import streamlit as st

from perfkit.runs.examples.energy import new_run_source
from perfkit.tables.table import Source
from perfkit.web.shell import address, state, uploads
from perfkit.web.widgets import choices, open_data, text, upload

NEW_RUNS = state.NEW_RUNS  # in the address
LABEL = "Runs of a new application (one will do)"


def upload_id() -> str | None:
    return address.get(NEW_RUNS)


def chooser(view: state.View, check: Callable[[str], object], forget: str) -> None:
    """Draw the ways to give a new application's runs.

    `check` takes an upload's id, and raises PerfkitError if it will not do. `forget` names a choice to drop.
    """

    def accept(files: list[Source]) -> None:
        new_id = uploads.keep(files)
        check(new_id)
        choices.remember(NEW_RUNS, new_id)
        choices.remember(forget, None)

    upload.uploader(NEW_RUNS, LABEL, accept)
    if open_data.is_energy_example(view) and st.button("Try a simulated new run"):
        upload.attempt(NEW_RUNS, lambda: accept([new_run_source()]))


def close_button(name: str | None = None) -> None:
    label = f"Close {text.code(name)}" if name else "Close the new runs"
    st.button(label, on_click=choices.remember, args=(NEW_RUNS, None))
