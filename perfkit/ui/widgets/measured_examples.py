"""The button that offers the measured examples. Nothing is downloaded until one of them is chosen."""

from dataclasses import replace
from urllib.parse import urlsplit

import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.example.measured import MEASURED, Measured
from perfkit.runs import DataSettings
from perfkit.server import resources
from perfkit.settings import link
from perfkit.ui.shell import address, state, uploads
from perfkit.ui.widgets import text


def button() -> None:
    # Each data set has its own key, so that the list closes once an example is open.
    with st.popover("Measured examples", key=f"measured_examples_{address.get(link.DATA)}"):
        for name, example in MEASURED.items():
            with st.container(gap="xxsmall"):
                _offer(name, example)


def open_example(name: str) -> None:
    example = MEASURED[name]
    dataset_id = uploads.keep([resources.examples().get(example)], example.credited_title)
    wanted = replace(state.settings_for_new_data(), read=example.read_options, data=DataSettings(target=example.target))
    state.open_view(dataset_id, wanted)


def _offer(name: str, example: Measured) -> None:
    shelf = resources.examples()
    is_here, origin = shelf.has(example), shelf.address(example)
    with st.container(horizontal=True, vertical_alignment="center"):
        verb = "Open" if is_here else "Download"
        chosen = st.button(f"{verb} {example.title}", key=f"measured_{name}", disabled=not (is_here or origin))
        if origin is None and not is_here:
            text.small("Downloads are switched off on this server.")
        elif not is_here:
            text.small(f"{example.size / 1e6:.1f} MB from {urlsplit(origin).hostname!s}")
    text.body(example.about)
    st.markdown(f"By {example.authors}, in [{example.repository}]({example.home_page}). Licence: {example.licence}.")
    if not chosen:
        return
    try:
        with st.spinner(f"Getting {example.title}…"):
            open_example(name)
    except PerfkitError as problem:
        text.error(problem)
    else:
        st.rerun()
