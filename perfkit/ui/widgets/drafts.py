"""Text that is being tried out, and is not yet a setting. It outlasts a reload, and goes with what it was typed for."""

import hashlib
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.intake import Source
from perfkit.ui.shell import address, state, uploads

MOST_IN_ADDRESS = 1000  # characters. Proxies refuse long addresses, so more than this goes in the store


def box(name: str, start: str, about: object) -> dict[str, Any]:
    """Arguments for a text box. It holds `start` until something is typed, and again when `about` changes."""
    tag = hashlib.sha256(repr((start, about)).encode()).hexdigest()[:8]
    typed = _typed(name) if address.get(f"{name}-for") == tag else None
    value = start if typed is None else typed
    # Not choices.showing: it sets the text on every run, so a job that ends would wipe a half-typed line.
    if st.session_state.get(widget_key(name), value) != value:
        renew(name)
    key = widget_key(name)
    return {"value": value, "key": key, "on_change": lambda: _keep(name, tag, st.session_state[key])}


def widget_key(name: str) -> str:
    return f"draft_{name}_{st.session_state.get(f'drafts_{name}', 0)}"


def renew(name: str) -> None:
    """Replace the widget with a new one, which forgets what was typed into it."""
    st.session_state[f"drafts_{name}"] = st.session_state.get(f"drafts_{name}", 0) + 1


def discard(name: str) -> None:
    """For callbacks."""
    address.change(dict.fromkeys([name, f"{name}-for", f"{name}-file"]))


def _typed(name: str) -> str | None:
    file_id = address.get(f"{name}-file")
    if file_id is None:
        return address.get(name) or ""
    try:
        return uploads.sources(file_id)[0].data.decode(errors="replace")
    except PerfkitError:  # a colleague's draft is private, and the rest of their link still holds
        return None


def _keep(name: str, tag: str, typed: str) -> None:
    changes = {name: typed or None, f"{name}-for": tag, f"{name}-file": None}
    if len(quote(typed)) > MOST_IN_ADDRESS:
        with suppress(PerfkitError):  # with a full store, a long address is better than lost text
            changes |= {name: None, f"{name}-file": uploads.keep([Source("draft.txt", typed.encode())])}
    address.change({**state.with_recipe(), **changes})
