"""The boxes above a page about stored work: does an analysis still give its score, and an upload its table?"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import streamlit as st

from perfkit.engine.score import Score
from perfkit.errors import PerfkitError
from perfkit.storage.items import LOCAL_USER
from perfkit.storage.rereading import differences, read_again
from perfkit.storage.scores import drift
from perfkit.tables.table import Table
from perfkit.web.server import resources
from perfkit.web.shell import state, uploads
from perfkit.web.widgets import parts, text
from perfkit.wording import count, listing, percent

SHORT_NOTE = 300
_READ_AGAIN = "read_again"  # the new data set's id, and what was not carried over to it


def show(view: state.View, analysis_id: str, score: Score | None) -> None:
    """`score` is that of the view, or None while there is none."""
    try:
        analysis = resources.store().analysis(analysis_id)
        if analysis is None or analysis.dataset_id != view.dataset_id:
            text.small("The saved analysis in this link is no longer in the library. Its data and settings are open.")
            return
        found = drift(analysis, view.settings, score) if score else None
    except PerfkitError as problem:
        text.error(problem)
        return
    with st.container(border=True, gap="xxsmall", key="reopened"):
        text.name(analysis.name)
        author = analysis.transferred_from or analysis.owner
        owner = "" if author == LOCAL_USER else f" by {author}"
        error = "" if found else f", with an error of {percent(analysis.scores.error_pct)}"
        text.small(f"An analysis saved{owner} in the library{error}.")
        notes(analysis.notes)
        if found and found.by_choice:
            text.body(" ".join([found.sentence, *(reason.text for reason in found.reasons)]))
        elif found:
            text.callout(found.sentence, *(reason.text for reason in found.reasons), tone="warn")


def notes(words: str) -> None:
    if len(words) > SHORT_NOTE or "\n" in words:
        with st.expander("Notes"):
            st.text(words)
    elif words:
        text.body(f"“{words}”")


def old_upload(view: state.View, offer_rereading: bool) -> None:
    """Ask to confirm exclusions that may have moved, and offer today's reading of the files where it differs."""
    dataset_id, left_behind = st.session_state.get(_READ_AGAIN, (None, ()))
    if dataset_id == view.dataset_id and (left_behind or offer_rereading):
        text.callout(
            "The files were read again",
            *(left_behind or ["Your exclusions and roles were carried over."]),
            "This data set is private until you save it. The earlier one is as it was.",
            tone="warn" if left_behind else "good",
        )
    if view.table is None:
        return
    if view.unconfirmed_rows:
        _ask_to_confirm(view, view.table)
    elif offer_rereading and (found := _differences(repr((view.dataset_id, view.settings.read)), view)):
        advice = "Read them again only if that is the right reading."
        text.callout("perfkit now reads these files differently", " ".join(found), advice)
        if st.button("Read them again, as a new data set"):
            _change(partial(_read_again, view))


@st.cache_resource(max_entries=256, show_spinner="Checking the files…")
def _differences(key: str, _view: state.View) -> list[str]:
    return differences(uploads.sources(_view.dataset_id), _view.settings.read)


def _read_again(view: state.View) -> None:
    new = read_again(uploads.sources(view.dataset_id), view.settings)
    st.session_state[_READ_AGAIN] = (new.dataset_id, new.left_behind)
    state.open_view(new.dataset_id, new.settings)


def _ask_to_confirm(view: state.View, table: Table) -> None:
    rows = [row for row in view.unconfirmed_rows if row <= len(table.frame)]
    sentences = ["They were excluded by row number, and perfkit cannot prove that it still numbers these rows alike."]
    sentences.append("Nothing is scored until you answer. If they are not, put them back and exclude the right ones.")
    if beyond := [str(row) for row in view.unconfirmed_rows if row > len(table.frame)]:
        sentences.append(f"The table has {count(len(table.frame), 'row')}, so there is no row {listing(beyond)}.")
    text.callout("Are these the runs that were meant to be left out?", *sentences, tone="warn")
    if rows:
        shown = table.frame.iloc[[row - 1 for row in rows]].copy()
        shown.insert(0, "excluded row", [f"{row} ({table.place(row - 1)})" for row in rows], allow_duplicates=True)
        parts.table(shown)
    with st.container(horizontal=True):
        if rows and st.button("Yes, leave them out", type="primary"):
            _change(partial(_answer, view, rows))
        if st.button("No, put them back"):
            _change(partial(_answer, view, []))


def _answer(view: state.View, confirmed: list[int]) -> None:
    uploads.sources(view.dataset_id).confirm(view.settings.read, confirmed)
    put_back = set(view.unconfirmed_rows) - set(confirmed)
    data = view.settings.data
    state.use(replace(data, exclude_rows=tuple(row for row in data.exclude_rows if row not in put_back)))


def _change(action: Callable[[], None]) -> None:
    try:
        action()
    except PerfkitError as problem:
        text.error(problem)
    else:
        st.rerun()
