"""Uploaded files of every kind are kept in the store, so that an address can name them by id."""

from collections.abc import Sequence

from perfkit.storage.uploads import Upload
from perfkit.tables.reading import name_of
from perfkit.tables.table import Source
from perfkit.web.server import resources


def keep(sources: Sequence[Source], name: str | None = None) -> str:
    """The id under which these files are now stored, for this user alone."""
    return resources.store().add_upload(name or _name_of(sources), sources, resources.user())


def sources(upload_id: str) -> Upload:
    """The upload's files. Whatever reads a table from them gets the one that the store keeps."""
    return Upload(resources.store(), upload_id, resources.user())


def name(upload_id: str) -> str:
    return resources.store().describe(upload_id, resources.user()).name


def key(upload_id: str) -> str:
    """A key for caches of what is read from an upload. They are shared, so this checks access every time."""
    return resources.store().describe(upload_id, resources.user()).id


def _name_of(files: Sequence[Source]) -> str:
    folders = {file.name.partition("/")[0] for file in files}
    return folders.pop() if len(folders) == 1 else name_of(files)
