"""What a program's instructions say, with no run of it."""

from functools import partial

import streamlit as st

from perfkit.web.pages import code as page
from perfkit.web.widgets import choices, parts, sections, text

st.title("Code")
opened = page.open_code()
if opened:
    sections.headline(opened.mix.answer())
    tabs = {"Instruction mix": page.mix, "Forecast": page.forecast, "Data flow": page.data_flow}
    choices.lazy_tabs("code-tab", {title: partial(draw, opened) for title, draw in tabs.items()})
elif not page.has_upload():
    text.lead("Upload a program’s instructions, and see what they say of it before it has ever run.")
page.chooser()
parts.method(page.METHOD)
