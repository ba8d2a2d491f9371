"""The address bar is the only place where a page keeps what it shows. Files are in the store, and named here by id.

Every link carries all the parameters, so they outlast a page switch, a reload and a new tab. Their names are shared
by all pages: begin a new one with its page's name.
"""

from collections.abc import Mapping, Sequence

import streamlit as st

Query = dict[str, list[str]]
Changes = Mapping[str, str | Sequence[str] | None]  # None removes a parameter

_SHOWN = "address_shown"  # what the page was last drawn from
_WANTED = "address_wanted"  # the same, with changes that the browser has not been told of


def begin() -> None:
    """Start a run. All that an action changed is written at once, so it takes one entry in the browser's history."""
    if _WANTED in st.session_state:
        st.query_params.from_dict(st.session_state[_WANTED])
    st.session_state[_SHOWN] = _sent_by_browser()
    st.session_state.pop(_WANTED, None)


def current() -> Query:
    # Not st.query_params: the second of two quick clicks is sent before the browser has heard of the first's change.
    for key in (_WANTED, _SHOWN):
        if key in st.session_state:
            return dict(st.session_state[key])
    return _sent_by_browser()


def get(name: str) -> str | None:
    values = get_all(name)
    return values[-1] if values else None


def get_all(name: str) -> tuple[str, ...]:
    return tuple(current().get(name, ()))


def changed(changes: Changes) -> Query:
    """The current parameters with some changes, for a link."""
    query = current()
    for name, value in changes.items():
        if isinstance(value, str):
            query[name] = [value]
        elif value:
            query[name] = list(value)
        else:
            query.pop(name, None)
    return query


def change(changes: Changes) -> None:
    """Takes effect on the next run: use it in a callback, or follow it with st.rerun()."""
    st.session_state[_WANTED] = changed(changes)


def browser_is_behind() -> bool:
    """Whether this run was asked for before the browser had received the last change."""
    return bool(_sent_by_browser() != st.session_state.get(_SHOWN))


def _sent_by_browser() -> Query:
    return {name: st.query_params.get_all(name) for name in st.query_params}
