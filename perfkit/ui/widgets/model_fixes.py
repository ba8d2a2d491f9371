"""Fixes that change the model, each with an undo. A model has no untouched state, so the address holds the old one."""

from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from perfkit.analysis.comparison import changes
from perfkit.errors import PerfkitError
from perfkit.models.settings import ModelSettings
from perfkit.settings import Settings, link
from perfkit.ui.shell import address, state
from perfkit.ui.widgets import text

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
