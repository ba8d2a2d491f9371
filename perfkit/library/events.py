"""The log's lines about the library. They hold ids and sizes, never a table's contents or anyone's notes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from perfkit.errors import PerfkitError
from perfkit.library.database import StorageError

LOG = logging.getLogger("perfkit.library")


@contextmanager
def recorded(action: str, user: str, **details: object) -> Iterator[dict[str, object]]:
    """Log that an action was done, or why not. Put it around the transaction, and add details to what it gives."""
    try:
        yield details
    except StorageError as error:
        LOG.error("failed %s user=%r%s reason=%r", action, user, _fields(details), error.cause)
        raise
    except PerfkitError as error:
        LOG.warning("refused %s user=%r%s reason=%r", action, user, _fields(details), error.cause)
        raise
    LOG.info("%s user=%r%s", action, user, _fields(details))


def _fields(details: dict[str, object]) -> str:
    return "".join(f" {name}={value!r}" for name, value in details.items())  # repr keeps each event on one line
