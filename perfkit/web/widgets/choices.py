"""Widgets whose value is a parameter of the address. One that the address lacks, or gets wrong, has its default.

A draft is text that is being tried out, and is not yet a setting. It outlasts a reload, and goes with what it was
typed for.
"""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote

import streamlit as st
from streamlit.elements.lib.mutable_tab_container import TabContainer

from perfkit.errors import PerfkitError
from perfkit.tables.table import Source
from perfkit.web.shell import address, uploads
from perfkit.web.widgets import resume

T = TypeVar("T")
Select = Callable[..., Any]  # `select` or `unseen`
NO_LIMIT = "none"
SLOWDOWN_LIMITS = ("0", "2", "5", "10", "15", "20", "30", "50", "100", NO_LIMIT)  # in percent
MOST_IN_ADDRESS = 1000  # characters. Proxies refuse long addresses, so more than this goes in the store


def showing(key: str, value: Any, act: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments for any widget, so that it shows `value` and keeps nothing itself. Using it calls `act`."""
    replaced = st.session_state.get(key, value) != value
    st.session_state[key] = value

    def on_change() -> None:
        # A poll that was already on its way still holds the value that was just replaced. Nobody chose it.
        if not (replaced and address.browser_is_behind()):
            act(st.session_state[key])

    return {"key": key, "on_change": on_change}


def remember(name: str, value: object) -> None:
    """Put a choice in the address, or take it out with None. For callbacks."""
    address.change({name: None if value is None else str(value)})


def chosen(name: str, options: Sequence[T], default: T | None = None) -> T:
    """The option that the address names, or else `default`, or else the first."""
    wanted = address.get(name)
    for option in options:
        if str(option) == wanted:
            return option
    return options[0] if default is None else default


def _kept(name: str, value: Any) -> dict[str, Any]:
    return showing(f"choice_{name}", value, lambda new: remember(name, new))


def select(name: str, label: str, options: Sequence[T], default: T | None = None, **more: Any) -> T:
    value = chosen(name, options, default)
    st.selectbox(label, options, **_kept(name, value), **more)
    return value


def chosen_limit(name: str, default: str = NO_LIMIT) -> float | None:
    """The slowdown limit that the address names, in percent, or None for no limit."""
    limit = chosen(name, SLOWDOWN_LIMITS, default)
    return None if limit == NO_LIMIT else float(limit)


def slowdown_limit(name: str, default: str = NO_LIMIT, select: Select = select, **more: Any) -> float | None:
    """Draw the choice of how much slower a pick may be, and return `chosen_limit`."""
    select(name, "Slowdown limit", SLOWDOWN_LIMITS, default, format_func=_limit_in_words, width=210, **more)
    return chosen_limit(name, default)


def _limit_in_words(limit: str) -> str:
    return "No slowdown limit" if limit == NO_LIMIT else f"At most {limit}% slower"


def unseen(name: str, label: str, options: Sequence[T], default: T | None = None, **more: Any) -> T:
    """What `select` would return, with nothing drawn: to read another page's choice."""
    return chosen(name, options, default)


def segments(name: str, label: str, options: Sequence[T], default: T | None = None, **more: Any) -> T:
    value = chosen(name, options, default)
    st.segmented_control(label, options, required=True, label_visibility="collapsed", **_kept(name, value), **more)
    return value


def is_on(name: str) -> bool:
    return chosen(name, (False, True))


def toggle(name: str, label: str, **more: Any) -> bool:
    st.toggle(label, **_kept(name, is_on(name)), **more)
    return is_on(name)


def whole_number(name: str, label: str, allowed: range, **more: Any) -> int:
    value = chosen(name, allowed)
    st.number_input(label, allowed[0], allowed[-1], **_kept(name, value), **more)
    return value


def words(name: str, label: str, default: str = "", **more: Any) -> str:
    typed = address.get(name)
    value = default if typed is None else typed
    st.text_input(label, **_kept(name, value), **more)
    return value


def tabs(
    name: str, titles: Sequence[str], default: str | None = None, counts: Mapping[str, int] | None = None
) -> Sequence[TabContainer]:
    """`counts` are shown after some titles, and stay out of the address."""
    labels = {title: f"{title} ({counts[title]:,})" if counts and title in counts else title for title in titles}
    title_of = {label: title for title, label in labels.items()}
    open_label = labels[chosen(name, titles, default)]
    kept = showing(f"choice_{name}", open_label, lambda label: remember(name, title_of.get(label)))
    return st.tabs(list(title_of), **kept)


def lazy_tabs(name: str, contents: Mapping[str, Callable[[], None]]) -> None:
    """Draw tabs, and call only the open one's function."""
    for tab, draw in zip(tabs(name, list(contents)), contents.values(), strict=True):
        if tab.open:
            with tab:
                draw()


def draft_box(name: str, start: str, about: object) -> dict[str, Any]:
    """Arguments for a text box. It holds `start` until something is typed, and again when `about` changes."""
    tag = hashlib.sha256(repr((start, about)).encode()).hexdigest()[:8]
    typed = _typed(name) if address.get(f"{name}-for") == tag else None
    value = start if typed is None else typed
    # Not choices.showing: it sets the text on every run, so a job that ends would wipe a half-typed line.
    if st.session_state.get(draft_key(name), value) != value:
        renew_draft(name)
    key = draft_key(name)
    return {"value": value, "key": key, "on_change": lambda: _keep(name, tag, st.session_state[key])}


def draft_key(name: str) -> str:
    return f"draft_{name}_{resume.generation(f'draft_{name}')}"


def renew_draft(name: str) -> None:
    """Replace the widget with a new one, which forgets what was typed into it."""
    resume.renew(f"draft_{name}")


def discard_draft(name: str) -> None:
    """Take the draft out of the address. For callbacks."""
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
    address.change(changes)
