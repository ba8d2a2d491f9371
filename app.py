"""The app's entry point, for `perfkit serve` and `streamlit run app.py`."""

from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from perfkit.web.server import resources
from perfkit.web.server.guard import Guard
from perfkit.web.shell import frame, signin

PAGES = Path(__file__).resolve().parent / "pages"


def main() -> None:
    if signin.admitted():
        frame.run(PAGES)


def failed(error: Exception) -> None:
    """Streamlit calls this for an error in a page, a widget's callback or a fragment."""
    resources.log_error("page failed", error)


# Given a function, Streamlit never runs a page by itself, so a deep link cannot skip the sign-in.
app = st.App(main, middleware=[Middleware(Guard)], lifespan=resources.lifespan, on_script_error=failed)
