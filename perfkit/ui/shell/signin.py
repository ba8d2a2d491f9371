"""The sign-in page, which stands in front of every other."""

from pathlib import Path

import streamlit as st

from perfkit.server import resources
from perfkit.ui.widgets import text

HERE = Path(__file__).parent


def admitted() -> bool:
    """True if this visitor may use the app. Otherwise, draws the sign-in page."""
    rules = resources.sign_in()
    if rules is None or rules.admit(st.user.to_dict()):
        return True
    # No st.navigation here: it would answer a deep link with "page not found".
    st.set_page_config("Sign in · perfkit", HERE / "icon.svg", layout="wide")
    st.html(HERE / "style.css")
    st.space("large")
    with st.container(horizontal_alignment="center"), st.container(border=True, width=520):
        st.image(str(HERE / "logo.svg"), width=170)
        text.lead("Will a model trained on your runs predict an application it has never seen?")
        if st.user.get("is_logged_in"):
            _refusal()
        else:
            text.body("This is your team's server. Sign in to open its data sets and analyses.")
            if st.button("Sign in", type="primary", width="stretch"):
                st.login()
    return False


def _refusal() -> None:
    text.callout(
        "This account has no access.",
        f"You are signed in as {st.user.get('email') or 'someone with no email address'}. Ask whoever runs this "
        "server to allow your address, which your provider must have verified.",
        tone="bad",
    )
    if st.button("Use another account", type="primary", width="stretch"):
        st.logout()


def account() -> None:
    """Who is signed in, and the way out, for the sidebar."""
    if resources.sign_in() is not None:
        with st.sidebar, st.container(gap=None):
            text.small(f"Signed in as {resources.user()}")
            if st.button("Sign out", type="tertiary"):
                st.logout()
