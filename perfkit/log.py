"""The server's log: one line an event, with who and when, and nothing from a table."""

import logging
import traceback
from pathlib import Path

LOG = logging.getLogger("perfkit")
LOG.addHandler(logging.NullHandler())  # silent, unless a server or a command sets logging up


def start_log() -> None:
    """Write the log to standard error."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    LOG.setLevel(logging.INFO)


def error_named(error: BaseException) -> str:
    """Its type, and where it was raised. Its message is left out, since that may quote a cell."""
    frames = traceback.extract_tb(error.__traceback__)
    if not frames:
        return type(error).__name__
    return f"{type(error).__name__} at {Path(frames[-1].filename).name}:{frames[-1].lineno}"
