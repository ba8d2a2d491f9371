"""The sign-in page, which stands in front of every other."""

from pathlib import Path

import streamlit as st

from perfkit.web.server import resources, sockets
from perfkit.web.server.sessions import Refusal, Visitor
from perfkit.web.widgets import text

HERE = Path(__file__).parent
NO_ACCESS = {
    Refusal.NO_EMAIL: "Your provider gave no email address. Ask whoever runs this server to have it release the "
    "email claim to perfkit.",
    Refusal.UNVERIFIED: "Your provider has not verified the address {address}. Verify it there, and sign in again.",
    Refusal.NOT_ALLOWED: "You are signed in as {address}. Ask whoever runs this server to allow your address.",
    Refusal.DENIED: "Access for {address} has been withdrawn. If that is a mistake, ask whoever runs this server.",
}


def admitted() -> bool:
    """True if this visitor may use the app. Otherwise, draws the sign-in page."""
    sessions = resources.sessions()
    if sessions is None:
        return True
    visitor = sessions.visitor(st.user.to_dict())
    if visitor.refusal is None:
        return True
    if visitor.refusal is Refusal.NOT_SIGNED_IN:
        visitor = sockets.stranger(st.context.headers)
    # No st.navigation here: it would answer a deep link with "page not found".
    st.set_page_config("Sign in · perfkit", HERE / "icon.svg", layout="wide")
    st.html(HERE / "style.css")
    st.space("large")
    with st.container(horizontal_alignment="center"), st.container(border=True, width=520):
        st.image(str(HERE / "logo.svg"), width=170)
        text.lead("What bounds your codes, what got slower, and which clock saves energy?")
        _way_in(visitor)
    return False


def _way_in(visitor: Visitor) -> None:
    if visitor.refusal in NO_ACCESS:
        why = NO_ACCESS[visitor.refusal].format(address=visitor.address)
        text.callout("This account has no access.", why, tone="bad")
        if st.button("Use another account", type="primary", width="stretch"):
            st.logout()
        return
    if visitor.refusal is Refusal.DENY_LIST_UNREADABLE:
        text.callout(
            "This server cannot read its deny list, so it lets nobody in.",
            "Ask whoever runs it to check the deny_file of the sign-in file, then reload this page.",
            tone="bad",
        )
        return
    if visitor.refusal is Refusal.EXPIRED:
        text.callout("Your session has expired.", "Sign in again to come back to this page.")
    else:
        text.body("This is your team's server. Sign in to open its data sets and analyses.")
    if st.button("Sign in", type="primary", width="stretch"):
        st.login()


def account() -> None:
    """Who is signed in, and the way out, for the sidebar."""
    if resources.sign_in() is not None:
        with st.sidebar, st.container(gap=None):
            text.small(f"Signed in as {resources.user()}")
            if st.button("Sign out", type="tertiary"):
                st.logout()
