"""The one list of what the user has changed or fixed, and settings that come from a file."""

from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from perfkit import settings as link
from perfkit.diagnostics.comparison import changes
from perfkit.errors import PerfkitError
from perfkit.models.settings import ModelSettings
from perfkit.runs.notes import where
from perfkit.settings import Change, Settings, changes_in, reset
from perfkit.tables.table import Source
from perfkit.web.shell import address, state
from perfkit.web.widgets import text
from perfkit.wording import count, listing

# A model has no untouched state, so the address holds the one that each fix replaced, for its undo.
FIXED = "fixed"  # in the address, once for each fix: "solver=adam>solver=lbfgs"


class Fix(NamedTuple):
    entry: str  # as the address has it
    undone: ModelSettings


def use(change: state.Change) -> None:
    """Apply a check's fix. One that changes the data needs no record, as the settings themselves show it."""
    if isinstance(change, ModelSettings):
        old, new = _parameters(state.model()), _parameters(change)
        names = [name for name in old if old[name] != new[name]]
        entry = ">".join(urlencode({name: side[name] for name in names}) for side in (old, new))
        address.change({FIXED: [*(fix.entry for fix in in_place()), entry]})
    state.use(change)


def in_place() -> list[Fix]:
    """The fixes whose settings have not been changed since. A damaged entry is no fix."""
    now, fixes = _parameters(state.model()), []
    for entry in dict.fromkeys(address.get_all(FIXED)):
        old, _, new = entry.partition(">")
        try:
            undone = link.from_query(now | dict(parse_qsl(old))).model
        except PerfkitError:
            continue
        if undone != state.model() and dict(parse_qsl(new)).items() <= now.items():
            fixes.append(Fix(entry, undone))
    return fixes


def undo_buttons() -> None:
    for number, fix in enumerate(in_place()):
        with st.container(horizontal=True, vertical_alignment="center"):
            text.body(f"A fix set {changes(fix.undone, state.model())}")
            st.button("Undo", f"undo fix {number}", on_click=_undo, args=(fix,))


def _undo(fix: Fix) -> None:
    address.change({FIXED: [other.entry for other in in_place() if other.entry != fix.entry]})
    state.use(fix.undone)


def _parameters(model: ModelSettings) -> dict[str, str]:
    return link.to_query(Settings(model=model), "")


def made(view: state.View) -> None:
    """Draw the list of what the user has changed, each with its undo."""
    with st.container():  # always there, so that what follows keeps its place
        _imported(view)
        changes = changes_in(view.settings)
        if not changes and not in_place():
            return
        with st.container(border=True, key="changes", gap="xxsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                text.name("Changes that you made")
                if changes:
                    st.button("Forget my choices", on_click=state.use, args=(reset(view.settings),), type="tertiary")
            for number, change in enumerate(changes):
                with st.container(horizontal=True, vertical_alignment="center"):
                    text.body(_words(view, change))
                    st.button("Undo", f"undo {number}", on_click=state.use, args=(change.undone,))
            undo_buttons()


def _words(view: state.View, change: Change) -> str:
    """Excluded rows go by their lines, as the checks name them."""
    rows = view.settings.data.exclude_rows
    if change.option == "exclude_rows" and view.runs and max(rows) <= len(view.runs.table.frame):
        return f"{count(len(rows), 'row')} left out: {where(view.runs, [row - 1 for row in rows])}"
    return change.words


def import_settings(dataset_id: str, file: Source) -> None:
    """Open a data set with the settings in a file. Raises if they do not suit it."""
    settings, before = Settings.from_json(file.data, file.name), state.settings().flat()
    view = state.load(dataset_id, settings)
    if view.problem and not view.unconfirmed_rows:
        raise view.problem
    changed = [name.replace("_", " ") for name, value in settings.flat().items() if value != before.get(name)]
    report = [f"{file.name} changed {listing(changed, 12) or 'nothing'}."]
    rows = settings.data.exclude_rows
    if view.runs and view.table and rows:
        places = listing([f"({view.table.place(row - 1)})" for row in rows], 3)
        report.append(
            f"It leaves out {count(len(rows), 'row')} by number: {places}. If it was made for another table, "
            "other runs were meant, so undo that below."
        )
    st.session_state["imported"] = (dataset_id, settings, report)
    state.open_view(dataset_id, settings)


def _imported(view: state.View) -> None:
    dataset_id, settings, report = st.session_state.get("imported", (None, None, None))
    if (dataset_id, settings) == (view.dataset_id, view.settings):
        text.callout("Settings imported", *report, tone="warn" if settings.data.exclude_rows else "info")
