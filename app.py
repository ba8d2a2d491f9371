"""The app's entry point, for `perfkit serve` and `streamlit run app.py`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from perfkit.ui import server, shell, signin
from perfkit.ui.guard import Guard

PAGES = Path(__file__).resolve().parent / "pages"


def main() -> None:
    if signin.admitted():
        shell.run(PAGES)


# Given a function, Streamlit never runs a page by itself, so a deep link cannot skip the sign-in.
app = st.App(main, middleware=[Middleware(Guard)], lifespan=server.lifespan)
