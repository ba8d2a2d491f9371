"""Uploaded files of every kind are kept in the store, so that an address can name them by id."""

import hashlib
from collections.abc import Sequence

import streamlit as st

from perfkit.tables.reading import name_of
from perfkit.tables.table import Source
from perfkit.web.server import resources


def keep(sources: Sequence[Source], name: str | None = None) -> str:
    """Returns the id."""
    return resources.store().add_upload(name or _name_of(sources), sources, resources.user())


def sources(upload_id: str) -> Sequence[Source]:
    return resources.store().open(upload_id, resources.user()).sources


def name(upload_id: str) -> str:
    return resources.store().describe(upload_id, resources.user()).name


def key(upload_id: str) -> str:
    """Equal for equal files, whoever uploaded them. Caches and jobs are shared, so this checks access every time."""
    resources.store().describe(upload_id, resources.user())
    return _digest(upload_id)


@st.cache_resource(max_entries=256, show_spinner=False)
def _digest(upload_id: str) -> str:
    dataset = resources.store().open(upload_id, resources.user())
    files = [(source.name, len(source.data)) for source in dataset.sources]
    return hashlib.sha256(repr((dataset.sha256, files)).encode()).hexdigest()


def _name_of(files: Sequence[Source]) -> str:
    folders = {file.name.partition("/")[0] for file in files}
    return folders.pop() if len(folders) == 1 else name_of(files)
