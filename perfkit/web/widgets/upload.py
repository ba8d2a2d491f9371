"""The uploader. Files that cannot be used are refused with the reason, and never replace what is open."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import pandas as pd
import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.tables.csv import csv_bytes
from perfkit.tables.reading import read
from perfkit.tables.table import OpenQuestion, Reading, ReadOptions, Source
from perfkit.web.shell import address, navigation
from perfkit.web.widgets import resume, text
from perfkit.wording import count, listing


class Mendable(PerfkitError):
    """A refusal that offers to open the files all the same, on a page where they can be put right."""

    def __init__(self, problem: PerfkitError, label: str, page: str, changes: address.Changes) -> None:
        super().__init__(problem.cause, problem.remedy)
        self.label, self.page, self.changes = label, page, changes


def uploader(
    name: str,
    label: str,
    accept: Callable[[list[Source]], None],
    *,
    several: bool | Literal["directory"] = True,
    extension: str | None = None,
    if_refused: str = "",
) -> None:
    """Draw an uploader.

    `accept` keeps the files and changes the address, or raises PerfkitError. `if_refused` is said under an error.
    """
    uploads_so_far = resume.generation(f"upload_{name}")  # part of the key, since a new key empties the widget
    key = f"upload_{name}_{several}_{uploads_so_far}"
    given = st.file_uploader(label, extension, several, key)
    if given:
        files = given if isinstance(given, list) else [given]
        resume.renew(f"upload_{name}")
        sources = [Source(file.name, file.getvalue()) for file in files]
        attempt(name, lambda: _accept_or_hold(name, accept, sources))
    problem = refusal(name)
    if isinstance(problem, OpenQuestion) and f"held_{name}" in st.session_state:
        choose_reading(problem, partial(_accept_as_read, name, accept, st.session_state[f"held_{name}"]), key=name)
        st.button("Dismiss", key=f"dismiss_{name}", on_click=_dismiss, args=(name,), type="tertiary")
    elif problem:
        _show(name, problem, if_refused)


def choose_reading(question: OpenQuestion, choose: Callable[[Reading], None], key: str = "data") -> None:
    """Draw a preview of each way to read some files, with a button that chooses it."""
    text.lead("Which of these is right?")
    text.small(question.cause)
    for number, (reading, column) in enumerate(zip(question.readings, st.columns(len(question.readings)), strict=True)):
        with column, st.container(border=True, height="stretch", gap="xsmall"):
            text.labelled(count(len(reading.apps), "application"), listing(reading.apps, 4))
            text.labelled("Settings", "; ".join(reading.settings) or "None")
            text.labelled("Runs", f"{reading.runs:,}")
            text.small(reading.flag)
            if st.button("Read it this way", key=f"reading_{key}_{number}"):
                choose(reading)
                st.rerun()


def _accept_or_hold(name: str, accept: Callable[[list[Source]], None], sources: list[Source]) -> None:
    try:
        accept(sources)
    except OpenQuestion:
        st.session_state[f"held_{name}"] = sources
        raise


def _accept_as_read(name: str, accept: Callable[[list[Source]], None], sources: list[Source], chosen: Reading) -> None:
    """New runs have no reading options of their own, so they go in as the table that the chosen reading gives."""

    def act() -> None:
        table = read(sources, chosen.applied_to(ReadOptions()))
        cells = {column: table.typed.get(column, table.frame[column]) for column in table.frame.columns}
        _accept_or_hold(name, accept, [Source("new-runs.csv", csv_bytes(pd.DataFrame(cells)))])

    attempt(name, act)


def attempt(name: str, action: Callable[[], None]) -> None:
    """Act and draw the page again. A failure shows under the uploader of that name."""
    _dismiss(name)
    try:
        action()
    except PerfkitError as problem:
        st.session_state[f"refused_{name}"] = (address.current(), problem)
    st.rerun()


def refusal(name: str) -> PerfkitError | None:
    """Why the last files were refused. It is dropped when the address changes."""
    refused_at, problem = st.session_state.get(f"refused_{name}", (None, None))
    if refused_at != address.current():
        _dismiss(name)
        return None
    return problem if isinstance(problem, PerfkitError) else None


def _dismiss(name: str) -> None:
    st.session_state.pop(f"refused_{name}", None)
    st.session_state.pop(f"held_{name}", None)


def _show(name: str, problem: PerfkitError, note: str) -> None:
    text.error(problem)
    with st.container(horizontal=True, vertical_alignment="center"):
        if isinstance(problem, Mendable):
            navigation.link_button(problem.page, problem.label, problem.changes, key=f"mend_{name}")
        st.button("Dismiss", key=f"dismiss_{name}", on_click=_dismiss, args=(name,), type="tertiary")
        if note:
            text.small(note)
