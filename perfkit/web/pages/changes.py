"""The Changes page."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import streamlit as st

from perfkit.decisions.changes import (
    Changes,
    Sides,
    changes_in,
    default_sides,
    find_changes,
    ratios,
    sides_of,
    why_no_changes,
)
from perfkit.decisions.changes.history import History
from perfkit.decisions.changes.result import HISTORY, NAMES, NO_PARTNER, history_section
from perfkit.decisions.changes.sides import comparable_columns, levels_of
from perfkit.decisions.notebook import Files
from perfkit.errors import PerfkitError
from perfkit.runs.examples.energy import upgrade_source
from perfkit.runs.measured import MeasuredRuns
from perfkit.tables.table import VERSION, Source
from perfkit.web.shell import address, sidebar, state, uploads
from perfkit.web.widgets import choices, open_data, parts, sections, text, upload
from perfkit.wording import without_options

# In the address.
UPLOAD, COLUMN, BEFORE, AFTER = state.LATER_RUNS, "changes-by", "changes-before", "changes-after"
COMPARED = (UPLOAD, COLUMN, BEFORE, AFTER)
QUANTITY, HISTORY_OF = "changes-quantity", "changes-history"
NO_COLUMN, MOVED_MOST = "(choose a column)", "(those that moved most)"
METHOD = f"""
Everything here was measured; nothing is fitted. Runs are paired by application and configuration. A **change** is the
geometric mean of the repeats after over that before. An application's is the geometric mean over its configurations,
and the overall one that over the applications.

**Noise** is the scatter of the repeats, steadied with that of the other pairs. With one run a side, it is the scatter
between an application's configurations, if it has at least {ratios.FEWEST_CONFIGURATIONS}. With neither, there is no
verdict.

- *Worse* or *better*: at least {ratios.SMALLEST_CHANGE:.0%}, and beyond the noise, with false discoveries held to
  {ratios.FALSE_DISCOVERIES:.0%} over the whole table. So an interval that only just misses zero is not enough.
- *Same*: the whole 95% interval is within {ratios.MARGIN:.0%}, the grey band.
- *Cannot tell*: neither. *Runs needed* is the number a side that would likely settle it.

**Why.** Time is instructions × cycles per instruction / cycles a second, so a change splits exactly into those three. A
counter is named if it moved by over 10% and beyond its noise, both in total and per instruction.

**History.** A step needs two runs on each side of it, and must stand out from the scatter between days too.
"""


def chosen_comparison(view: state.View, runs: MeasuredRuns) -> Changes | None:
    """Draws the controls. None, after saying what is needed, if there is nothing to compare."""
    upload_id = address.get(UPLOAD)
    if upload_id:
        with sidebar.page_controls():
            st.button("Close the second upload", on_click=choices.remember, args=(UPLOAD, None))
        return _with_upload(view, runs, upload_id)

    with sidebar.page_controls():
        sides = _chosen_sides(runs)
    if sides is None:
        text.lead(without_options(why_no_changes(runs) or ""))
        _uploader(view, runs, f"Runs after the change, to compare with {text.code(view.name)}")
        if open_data.is_energy_example(view) and st.button("Try a simulated upgrade"):
            upload.attempt(UPLOAD, lambda: _accept(view, runs, [upgrade_source()]))
        return None
    with sidebar.page_controls():
        _uploader(view, runs, "Or compare the whole table with later runs")
    return _between((view.runs_key, sides), runs, sides)


def usual_comparison(view: state.View, runs: MeasuredRuns, upload_id: str | None) -> Changes:
    """With the later runs in an upload, or else between the table's likeliest sides. Raises if there are none."""
    if upload_id:
        return _with_upload(view, runs, upload_id)
    sides = default_sides(runs)
    if sides is None:
        raise PerfkitError("This table cannot say what changed.", why_no_changes(runs) or "")
    return _between((view.runs_key, sides), runs, sides)


def arguments() -> dict[str, object]:
    """What makes `perfkit.changes` compare the same sides."""
    if upload_id := address.get(UPLOAD):
        return {"after": Files(uploads.sources(uploads.key(upload_id)))}
    if not any(map(address.get, (COLUMN, BEFORE, AFTER))):
        return {}
    sides = _chosen_sides(state.require_measured()[1], choices.unseen)
    return {"by": {sides.column: (sides.before, sides.after)}} if sides else {}


def _chosen_sides(runs: MeasuredRuns, select: choices.Select = choices.select) -> Sides | None:
    columns, usual = comparable_columns(runs), default_sides(runs)
    if runs.outcomes.empty or not columns:
        return None
    options = columns if usual else [NO_COLUMN, *columns]
    titles = {VERSION: "version of the data set"}
    column = select(
        COLUMN, "Compare across", options, usual.column if usual else None, format_func=lambda one: titles.get(one, one)
    )
    if column == NO_COLUMN:
        return None
    likeliest, levels = sides_of(runs, column), list(levels_of(runs, column).categories)
    before = select(BEFORE, "Before", levels, likeliest.before)
    levels.remove(before)
    after = select(AFTER, "After", levels, likeliest.after if likeliest.after in levels else likeliest.before)
    return Sides(column, before, after)


def _uploader(view: state.View, runs: MeasuredRuns, label: str) -> None:
    upload.uploader(UPLOAD, label, partial(_accept, view, runs))


def _accept(view: state.View, runs: MeasuredRuns, files: list[Source]) -> None:
    upload_id = uploads.keep(files)
    _with_upload(view, runs, upload_id)  # raises if it has nothing to compare
    choices.remember(UPLOAD, upload_id)


def _with_upload(view: state.View, runs: MeasuredRuns, upload_id: str) -> Changes:
    return _read((view.runs_key, view.dataset_id, uploads.key(upload_id)), view, runs, upload_id)


@st.cache_resource(max_entries=6, ttl="2h", show_spinner="Reading the files…")
def _read(key: Hashable, _view: state.View, _runs: MeasuredRuns, _upload_id: str) -> Changes:
    return changes_in(_runs.table, _view.settings, uploads.sources(_upload_id))


@st.cache_resource(max_entries=12, ttl="2h", show_spinner=False)
def _between(key: Hashable, _runs: MeasuredRuns, _sides: Sides) -> Changes:
    return find_changes(_runs, _sides)


def show(result: Changes) -> None:
    sections.opening(result.answer(), result.sentence)
    if result.history and result.opens_with_history:
        _history(result.history, result.simulated)
    quantity = result.quantities[0]
    if len(result.quantities) > 1:
        titles = {one: NAMES[one].capitalize() for one in result.quantities}
        quantity = choices.segments(QUANTITY, "Quantity", result.quantities, format_func=titles.get)
    sections.draw(result.ranking(quantity), simulated=result.simulated)
    with st.container(horizontal=True):
        parts.download_table("Every application, as CSV", result.apps, "changes-by-application")
        parts.download_table("Every configuration, as CSV", result.frame, "changes")
    for section in result.evidence():
        if result.history and section.title == HISTORY:
            _history(result.history, result.simulated)
        elif section.title == NO_PARTNER:
            sections.draw(replace(section, table=section.table.head(0)))
            with st.expander("The runs with no partner"):
                parts.table(section.table)
        else:
            sections.draw(section)
    sections.notes(result.notes)


def _history(history: History, simulated: bool) -> None:
    options = [MOVED_MOST, *history.points["app"].unique()]
    only = choices.chosen(HISTORY_OF, options)
    section = history_section(history, None if only == MOVED_MOST else only)
    sections.draw(replace(section, table=section.table.head(0)), simulated=simulated)
    if len(options) > 2:
        choices.select(HISTORY_OF, "History of", options, width=420)
    if len(section.table):
        parts.table(section.table)
