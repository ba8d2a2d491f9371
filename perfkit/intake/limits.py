"""How much input perfkit takes."""

from perfkit.errors import PerfkitError

MAX_BYTES = 200 * 1024 * 1024  # a file, or everything inside one archive
MAX_TOTAL_BYTES = 5 * MAX_BYTES
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000  # more than a file of MAX_BYTES can fill; sparse input must not grow past it
MAX_FILES = 10_000
MAX_NESTING = 3  # archives within archives


class LimitError(PerfkitError):
    """Past a limit. Unlike an unreadable file, this stops the whole read."""


def check_bytes(name: str, size: int, state: str = "is") -> None:
    if size > MAX_BYTES:
        raise LimitError(
            f"{name} {state} larger than the limit of {MAX_BYTES >> 20} MB.",
            "Leave out the columns or runs that you do not need, or split it.",
        )


def check_files(number: int, size: int) -> None:
    if number > MAX_FILES:
        raise LimitError(
            f"There are more files than the limit of {MAX_FILES:,}.",
            "Convert them in batches with `perfkit convert`, then give the resulting tables together.",
        )
    if size > MAX_TOTAL_BYTES:
        raise LimitError(
            f"Together the files are larger than the limit of {MAX_TOTAL_BYTES >> 20:,} MB.",
            "Give only the files that hold runs, or convert them in batches with `perfkit convert`.",
        )


def check_shape(name: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise LimitError(
            f"{name} has more rows than the limit of {MAX_ROWS:,}.", "Keep a sample of each application's runs."
        )
    if columns > MAX_COLUMNS:
        raise LimitError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.", "Keep only the columns that you need."
        )
    if rows * columns > MAX_CELLS:
        raise LimitError(
            f"{name} has {rows:,} rows of {columns:,} columns, and the limit is {MAX_CELLS:,} cells.",
            "Keep only the columns and runs that you need.",
        )
