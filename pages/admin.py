"""Everyone's items and usage, for admins."""

import streamlit as st

from perfkit.web.pages import admin
from perfkit.web.server import resources
from perfkit.web.widgets import parts, text

st.title("Admin")
if resources.is_admin():
    admin.show_overview()
    parts.method(admin.METHOD, "What admins can do")
else:
    text.lead("This page is for admins, who are named in the server’s sign-in file.")
