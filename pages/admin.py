"""Everyone's items and usage, for admins."""

import streamlit as st

from perfkit.server import resources
from perfkit.ui.pages.admin import overview
from perfkit.ui.widgets import parts, text

st.title("Admin")
if resources.is_admin():
    overview.show()
    parts.method(overview.METHOD, "What admins can do")
else:
    text.lead("This page is for admins, who are named in the server’s sign-in file.")
