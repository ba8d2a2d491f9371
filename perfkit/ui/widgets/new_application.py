"""A new application's measured runs. One upload serves both the Applications page and the Forecast page."""

from collections.abc import Callable

import streamlit as st

from perfkit.intake import Source
from perfkit.ui.shell import address, uploads
from perfkit.ui.widgets import choices, text, upload

NEW_RUNS = "new-runs"  # in the address
LABEL = "One measured run of a new application, or several: a table or a collector's output"


def upload_id() -> str | None:
    return address.get(NEW_RUNS)


def uploader(check: Callable[[str], object], forget: str) -> None:
    """`check` takes an upload's id, and raises PerfkitError if it will not do. `forget` names a choice that it ends."""

    def accept(files: list[Source]) -> None:
        new_id = uploads.keep(files)
        check(new_id)
        choices.remember(NEW_RUNS, new_id)
        choices.remember(forget, None)

    upload.uploader(NEW_RUNS, LABEL, accept)


def close_button(name: str | None = None) -> None:
    label = f"Close {text.code(name)}" if name else "Close the new runs"
    st.button(label, on_click=choices.remember, args=(NEW_RUNS, None))
