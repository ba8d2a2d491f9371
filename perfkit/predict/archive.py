"""A zip of NumPy arrays and JSON. Equal contents give equal bytes, and reading one never runs or unpickles anything."""

import io
import math
import re
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]

MOST_BYTES = 200 * 10**6
MOST_ENTRIES = 1000
# NumPy's own reader evaluates this header, and allocates whatever size it claims.
_HEADER = re.compile(rb"\{'descr': '([<>|][fiub][1248])', 'fortran_order': False, 'shape': \(([\d, ]{0,80})\), \} *\n")
_MAGIC = b"\x93NUMPY\x01\x00"


def pack(arrays: Mapping[str, NDArray[Any]], texts: Mapping[str, str] = {}) -> bytes:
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


def entries_of(content: bytes) -> dict[str, bytes]:
    """Raises ValueError, saying what is wrong. Each entry is checked against its CRC."""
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
    header = _HEADER.match(data, len(_MAGIC) + 2) if data.startswith(_MAGIC) else None
    if not header or header[1][1:].decode() not in {np.dtype(code).str[1:] for code in "?bBhHiIqQfd"}:
        raise ValueError(f"{name} is not an array of numbers")
    dtype, shape = np.dtype(header[1].decode()), [int(length) for length in re.findall(rb"\d+", header[2])]
    if math.prod(shape) * dtype.itemsize != len(data) - header.end() or max(shape, default=0) > MOST_BYTES:
        raise ValueError(f"{name} is not of the size that it states")
    return np.frombuffer(data, dtype, offset=header.end()).reshape(shape).copy()


def starts_like_a_model(start: bytes) -> bool:
    """A model file's first entry is its JSON document, which is not compressed."""
    return start.startswith(b"PK") and b'"perfkit_model"' in start
