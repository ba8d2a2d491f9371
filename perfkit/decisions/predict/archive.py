"""A zip of NumPy arrays and JSON. Equal contents give equal bytes, and reading one never runs or unpickles anything."""

import io
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from perfkit.engine.blend import FoldResult
from perfkit.errors import PerfkitError

Arrays = dict[str, NDArray[Any]]

MOST_BYTES = 200 * 10**6
MOST_ENTRIES = 1000
NUMBER_TYPES = "?bBhHiIlLqQfd"  # NumPy's codes for booleans, integers, and floats of 32 and 64 bits
# NumPy parses a header with literal_eval, and these are what that raises on nonsense.
_BAD_HEADER = (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, TokenError)


def pack(arrays: Mapping[str, NDArray[Any]], texts: Mapping[str, str] = {}) -> bytes:
    """The bytes of a zip with NAME.npy for each array, and each text under its name."""
    entries = {name: text.encode() for name, text in texts.items()}
    for name, values in arrays.items():
        saved = io.BytesIO()
        np.save(saved, np.array(values, order="C"), allow_pickle=False)
        entries[f"{name}.npy"] = saved.getvalue()
    packed = io.BytesIO()
    # Not compressed, as the bytes would then depend on the build of zlib.
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in entries.items():
            entry = zipfile.ZipInfo(name)  # dated 1980
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, content)
    return packed.getvalue()


def read_file(path: Path) -> bytes:
    """The file's bytes, but no more of them than shows that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise PerfkitError(f"{path} cannot be read: {error.strerror}.", "Check the path.") from error


def entries_of(content: bytes) -> dict[str, bytes]:
    """The zip's entries by name, each checked against its CRC. Raises ValueError, saying what is wrong."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            listed = archive.infolist()
            if len(listed) > MOST_ENTRIES or sum(entry.file_size for entry in listed) > MOST_BYTES:
                raise ValueError(f"it unpacks to more than {MOST_BYTES // 10**6} MB or {MOST_ENTRIES:,} parts")
            if any(entry.compress_type != zipfile.ZIP_STORED for entry in listed):
                raise ValueError("it has been repacked")
            return {entry.filename: archive.read(entry) for entry in listed}
    except (zipfile.BadZipFile, EOFError, RuntimeError, OverflowError, UnicodeError) as error:
        raise ValueError("it is cut short or altered") from error


def arrays_of(entries: Mapping[str, bytes]) -> Arrays:
    return {name.removesuffix(".npy"): _array(name, data) for name, data in entries.items() if name.endswith(".npy")}


def _array(name: str, data: bytes) -> NDArray[Any]:
    """The array in a .npy entry. Its header is checked first, since `read_array` allocates whatever it claims."""
    stream = io.BytesIO(data)
    try:
        version = npy.read_magic(stream)
        shape, _, dtype = npy.read_array_header_1_0(stream)
    except _BAD_HEADER:
        raise ValueError(f"{name} is not an array of numbers") from None
    if version != (1, 0) or dtype.char not in NUMBER_TYPES:
        raise ValueError(f"{name} is not an array of numbers")
    stated_bytes = math.prod(shape) * dtype.itemsize
    if stated_bytes != len(data) - stream.tell() or not all(0 <= length <= MOST_BYTES for length in shape):
        raise ValueError(f"{name} is not of the size that it states")
    return npy.read_array(io.BytesIO(data), allow_pickle=False)


def starts_like_a_model(start: bytes) -> bool:
    """Whether these are the first bytes of a model file, which begins with its uncompressed JSON document."""
    return start.startswith(b"PK") and b'"perfkit_model"' in start


def take_format(document: Any, mark: str, known: int, source: str) -> None:
    """Take the format's number out of a JSON document. Raises ValueError if it has none, and `newer` if it is later."""
    stated = document.pop(mark, None) if isinstance(document, dict) else None
    if type(stated) is not int or stated < 1:
        raise ValueError("it does not state its format")
    if stated > known:
        raise newer(source, stated, known)


def newer(source: str, stated: int, known: int) -> PerfkitError:
    return PerfkitError(
        f"{source} comes from a newer perfkit: it has format {stated}, and this release reads up to {known}.",
        "Upgrade perfkit.",
    )


REQUIRED = ("held_out", "training_rows", "training", "by_seed")
OPTIONAL = ("shuffled", "inner")


def fold_arrays(result: FoldResult) -> Arrays:
    """A fold's result as arrays of numbers, which is how run folders and a server's cache hold it."""
    arrays = {name: getattr(result, name) for name in OPTIONAL if getattr(result, name) is not None}
    if result.iterations:
        arrays["iterations"] = np.array(result.iterations, np.int64)
    if result.stop_reasons:
        # As character codes, since an archive holds only numbers.
        arrays["stop_reasons"] = np.array([ord(letter) for letter in " ".join(result.stop_reasons)], np.int64)
    # These go last, so that an archive whose list of entries ends early is never taken for whole.
    return arrays | {name: getattr(result, name) for name in REQUIRED}


def fold_from(arrays: Arrays) -> FoldResult | None:
    """The result that `fold_arrays` stored, or None if a part is missing."""
    if not arrays.keys() >= set(REQUIRED):
        return None
    return FoldResult(
        **{name: arrays[name] for name in REQUIRED + OPTIONAL if name in arrays},
        iterations=tuple(int(number) for number in arrays.get("iterations", ())),
        stop_reasons=tuple("".join(chr(int(code)) for code in arrays.get("stop_reasons", ())).split()),
    )
