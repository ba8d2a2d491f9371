"""What a tab needs to go on with a new session, after a restart or a long break in the network.

Streamlit reconnects silently, to a session that has never drawn the page. So `sync.js` ticks a hidden box as soon as
the tab is back, and `sockets.ResumedSocket` has the page drawn once before the session hears of any action.
"""

import json
import secrets

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from perfkit.web.server.sockets import RESUME_KEY

_GENERATIONS = "generations"


def generation(name: str) -> int:
    """A number for widgets' keys, which the tab remembers. With other keys, what is typed in them would be lost."""
    return _generations().get(name, 0)


def renew(name: str) -> None:
    """Replace the widgets whose keys hold this generation with new, empty ones."""
    _generations()[name] = generation(name) + 1


def end_run() -> None:
    """Draw the hidden box, whose key holds the generations, and the mark by which `sync.js` sees that a run ended."""
    if st.context.url:  # there is a browser
        st.checkbox("Reconnect", key=RESUME_KEY + json.dumps(_generations()))
        st.html(f'<p class="pk-run">{secrets.token_hex(8)}</p>')


def _generations() -> dict[str, int]:
    if _GENERATIONS not in st.session_state:
        st.session_state[_GENERATIONS] = _sent_by_browser()
    known: dict[str, int] = st.session_state[_GENERATIONS]
    return known


def _sent_by_browser() -> dict[str, int]:
    """A widget's id ends in its key."""
    context = get_script_run_ctx()
    for widget in context.session_state.get_widget_states() if context else ():
        _, found, text = widget.id.partition(RESUME_KEY)
        if found:
            return dict(json.loads(text))
    return {}
