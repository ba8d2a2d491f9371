"""The sign-in page, which stands in front of every other."""

import streamlit as st

from perfkit.ui import server


def admitted() -> bool:
    """True if this visitor may use the app. Otherwise, draws the sign-in page."""
    rules = server.sign_in()
    if rules is None or rules.admit(st.user.to_dict()):
        return True
    # No st.navigation here: it would answer a deep link with "page not found".
    st.set_page_config(page_title="Sign in · perfkit", layout="centered")
    st.space("large")
    with st.container(border=True):
        st.title("perfkit", anchor=False)
        st.write("Will a model trained on your runs predict an application it has never seen?")
        if st.user.get("is_logged_in"):
            _refusal()
        else:
            st.caption("This is your team's server. Sign in to open its data sets and analyses.")
            if st.button("Sign in", type="primary"):
                st.login()
    return False


def _refusal() -> None:
    st.error("This account has no access. Ask whoever runs this server to add your verified email address.")
    st.text(f"Signed in as {st.user.get('email') or 'an account with no email address'}")
    if st.button("Use another account", type="primary"):
        st.logout()


def account() -> None:
    """Who is signed in, and the way out, for the sidebar."""
    if server.sign_in() is not None:
        with st.sidebar, st.container(horizontal=True, vertical_alignment="center"):
            st.text(server.user(), width="stretch")
            if st.button("Sign out", type="tertiary"):
                st.logout()
