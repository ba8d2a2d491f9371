"""What the user gave, as named bytes: files, the files in folders, or a data frame."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.formats.csv import csv_bytes
from perfkit.formats.files import files_under, same_file
from perfkit.intake import limits
from perfkit.intake.table import Source
from perfkit.wording import encodable

Location = str | os.PathLike[str]
Data = pd.DataFrame | Location | Sequence[Location]


def sources_of(data: Data) -> tuple[Source, ...]:
    """What the Python API accepts: a data frame, a path or a list of paths."""
    if isinstance(data, pd.DataFrame):
        return (Source("data frame", csv_bytes(data), frame=data),)
    return read_paths([Path(data)] if isinstance(data, str | os.PathLike) else [Path(path) for path in data])


def read_paths(paths: Sequence[Path], ignore: Path | None = None) -> tuple[Source, ...]:
    """Load files, and every file under folders. Limits are checked before anything is read.

    `ignore` is a command's own output, which an earlier call may have left in one of the folders.
    """
    found: dict[Path, None] = {}
    total = 0
    try:
        for path in paths:
            for file in files_under(path) if path.is_dir() else [path]:
                if ignore and same_file(file, ignore):
                    continue
                size = file.stat().st_size
                limits.check_bytes(str(file), size)
                total += size
                found[Path(os.path.normpath(file.absolute()))] = None
                limits.check_files(len(found), total)
        if not found:
            raise PerfkitError(f"There are no files in {', '.join(map(str, paths))}.", "Give a folder that holds runs.")
        # Names keep the folder that was given, as an upload's do, so a pattern can take a field from it.
        root = Path(os.path.commonpath([Path(os.path.normpath(path.absolute())).parent for path in paths]))
        return tuple(Source(encodable(file.relative_to(root).as_posix()), _load(file)) for file in found)
    except OSError as error:
        raise PerfkitError(
            f"{error.filename} cannot be read: {str(error.strerror).lower()}.", "Check the path and its permissions."
        ) from error


def _load(file: Path) -> bytes:
    with file.open("rb") as stream:
        data = stream.read(limits.MAX_BYTES + 1)  # a pipe has no size to check beforehand
    limits.check_bytes(str(file), len(data))
    return data
