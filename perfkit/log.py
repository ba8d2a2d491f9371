"""The server's log: one line an event, with who and when, and nothing from a table."""

import logging
import traceback
import warnings
from pathlib import Path
from typing import Any

LOG = logging.getLogger("perfkit")
LOG.addHandler(logging.NullHandler())  # silent, unless a server or a command sets logging up

# Signing in touches no table, and the operator needs the provider's own words.
SIGN_IN_LOGGER = "streamlit.web.server.starlette.starlette_auth_routes"


def start_log() -> None:
    """Write the log to standard error, and keep the words of errors and warnings out of it, whoever logs them."""
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    LOG.setLevel(logging.INFO)
    logging.setLogRecordFactory(_record_without_words)  # a filter would miss Streamlit's loggers, which stand apart
    warnings.formatwarning = _warning_without_words


def error_named(error: BaseException) -> str:
    """Its type, and where it was raised. Its message is left out, since that may quote a cell."""
    frames = traceback.extract_tb(error.__traceback__)
    if not frames:
        return type(error).__name__
    return f"{type(error).__name__} at {Path(frames[-1].filename).name}:{frames[-1].lineno}"


def _record_without_words(*arguments: Any, **options: Any) -> logging.LogRecord:
    record = logging.LogRecord(*arguments, **options)
    if record.name == SIGN_IN_LOGGER:
        return record
    if isinstance(record.args, tuple) and record.name != LOG.name:  # perfkit chooses its own words
        record.args = tuple(error_named(item) if isinstance(item, BaseException) else item for item in record.args)
    if record.exc_info and (error := record.exc_info[1]) is not None:
        record.exc_info, record.exc_text = None, _traceback_without_words(error)
    return record


def _traceback_without_words(error: BaseException) -> str:
    """The lines of code that led to the error, and to each error that caused it."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) is not None and cause not in chain:
        chain.append(cause)
    parts = [
        f"Traceback (most recent call last):\n{''.join(traceback.format_tb(link.__traceback__))}{type(link).__name__}"
        for link in reversed(chain)
    ]
    return "\nwhich led to:\n".join(parts)


def _warning_without_words(
    message: Warning | str, category: type[Warning], filename: str, lineno: int, line: str | None = None
) -> str:
    return f"{category.__name__} at {filename}:{lineno}\n"
