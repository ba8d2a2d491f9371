"""What the user gave, as named bytes: files, the files in folders, or a data frame."""

import bz2
import gzip
import io
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.files import files_under, same_file
from perfkit.tables import table
from perfkit.tables.csv import csv_bytes
from perfkit.tables.table import Source
from perfkit.wording import encodable

_FIRST_READ = 1 << 16  # bytes

Location = str | os.PathLike[str]
Data = pd.DataFrame | Location | Sequence[Location]


def sources_of(data: Data) -> tuple[Source, ...]:
    """Sources for what the Python API accepts: a data frame, a path or a list of paths."""
    if isinstance(data, pd.DataFrame):
        return (Source("data frame", _fingerprint(data), frame=data),)
    return read_paths([Path(data)] if isinstance(data, str | os.PathLike) else [Path(path) for path in data])


def _fingerprint(frame: pd.DataFrame) -> bytes:
    """Bytes that are equal for frames with equal labels and cells."""
    try:
        rows = pd.util.hash_pandas_object(frame, index=False)
    except (TypeError, ValueError):  # cells that hold lists, or no columns
        return csv_bytes(frame)
    return ascii(list(frame.columns)).encode() + rows.to_numpy().tobytes()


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
                table.check_bytes(str(file), size)
                total += size
                found[Path(os.path.normpath(file.absolute()))] = None
                table.check_files(len(found), total)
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
        data = stream.read(_FIRST_READ)  # asking for the limit at once would reserve that much for every small file
        if len(data) == _FIRST_READ:
            data += stream.read(max(0, table.MAX_BYTES + 1 - len(data)))  # a pipe has no size to check beforehand
    table.check_bytes(str(file), len(data))
    return data


# Archives and compressed files as a flat list of named bytes. Nothing is ever written to disk.


_PAPERWORK = re.compile(
    r"(licen[cs]e|copying|readme|notice|changelog|authors|citation)([-_]\w+)?(\.(md|txt|rst|org|cff))?"
    r"|.*\.(md|rst|org)|thumbs\.db|desktop\.ini|~\$.*",
    re.IGNORECASE,
)
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    tarfile.TarError,
)


@dataclass
class Unpacked:
    """The files that may hold data, in order of name, and those that were set aside."""

    files: list[Source] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    damaged: list[tuple[str, PerfkitError]] = field(default_factory=list)


def unpack(sources: Sequence[Source]) -> Unpacked:
    """The files with archives opened, and with licences, notes and hidden files set aside."""
    opener = _Opener()
    for source in sources:
        if source.frame is not None:
            opener.files.append(source)
            continue
        table.check_bytes(source.name, len(source.data))
        opener.start(source)
    result = Unpacked(damaged=opener.damaged)
    for file in sorted(opener.files, key=lambda file: _natural(file.name)):
        parts = file.name.split("/")
        if len(opener.files) == 1:
            result.files.append(file)
        elif _PAPERWORK.fullmatch(parts[-1]):
            result.skipped.append((file.name, "It is not a data file."))
        elif not any(part.startswith(".") or part == "__MACOSX" for part in parts):
            result.files.append(file)
    return result


def _natural(name: str) -> list[str]:
    """Sort run2 before run10."""
    return [piece.zfill(20) if piece.isdigit() else piece for piece in re.split(r"(\d+)", name)]


class _Opener:
    """Counts the bytes that really come out, because an archive's own account of its sizes can be false."""

    def __init__(self) -> None:
        self.files: list[Source] = []
        self.damaged: list[tuple[str, PerfkitError]] = []
        self._given = ""
        self._from_given = self._total = self._members = 0

    def start(self, source: Source) -> None:
        self._given, self._from_given = source.name, 0
        self._open(_tidy(source.name), source.data, 0)

    def _open(self, name: str, data: bytes, depth: int) -> None:
        try:
            for inner, content in self._contents(name, data):
                if depth == table.MAX_NESTING:
                    raise table.LimitError(f"{self._given} has archives nested too deeply.", "Unpack it first.")
                self._open(inner, content, depth + 1)
        except _NotAnArchive:
            self.files.append(Source(name, data))
            self._total += len(data)
            table.check_files(len(self.files), self._total)
        except _DAMAGE:
            self._note_damage(name)

    def _note_damage(self, name: str) -> None:
        cause = f"{name} cannot be unpacked: it is cut short, damaged or protected by a password."
        self.damaged.append((name, PerfkitError(cause, "Copy or pack it again, without a password.")))

    def _contents(self, name: str, data: bytes) -> Iterator[tuple[str, bytes]]:
        stream = io.BytesIO(data)
        plain = re.sub(r"\.(gz|bz2|xz)$", "", name, flags=re.IGNORECASE)
        folder = re.sub(r"\.(zip|tar|tgz|tbz2|txz)$", "", plain, flags=re.IGNORECASE)
        if data.startswith(b"\x1f\x8b"):
            yield plain, self._take(gzip.open(stream))  # type: ignore[arg-type]  # noqa: SIM115
        elif re.match(rb"BZh\d1AY&SY", data):
            yield plain, self._take(bz2.open(stream))  # noqa: SIM115
        elif data.startswith(b"\xfd7zXZ\0"):
            yield plain, self._take(lzma.open(stream))  # noqa: SIM115
        elif data[257:263] in (b"ustar\0", b"ustar "):
            self._from_given = max(0, self._from_given - len(data))  # a .tar.gz is counted once
            yield from self._tar(folder, stream)
        elif data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            yield from self._zip(folder, stream)
        else:
            raise _NotAnArchive

    def _tar(self, folder: str, stream: IO[bytes]) -> Iterator[tuple[str, bytes]]:
        with tarfile.open(fileobj=stream, mode="r:") as archive:
            for member in archive:
                if not member.isdir():
                    self._members += 1
                table.check_files(self._members, 0)
                content = archive.extractfile(member) if member.isfile() else None  # links are never followed
                if content:
                    yield f"{folder}/{_tidy(member.name)}", self._take(content)

    def _zip(self, folder: str, stream: IO[bytes]) -> Iterator[tuple[str, bytes]]:
        with zipfile.ZipFile(stream) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith("/")]
            table.check_bytes(self._given, self._from_given + sum(m.file_size for m in members), "is, once unpacked,")
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):  # an office document
                raise _NotAnArchive
            self._members += len(members)
            table.check_files(self._members, 0)
            for member in members:
                name = f"{folder}/{_tidy(member.filename)}"
                try:
                    content = self._take(archive.open(member))
                except _DAMAGE:
                    self._note_damage(name)
                else:
                    yield name, content

    def _take(self, stream: IO[bytes]) -> bytes:
        pieces = []
        with stream:
            while piece := stream.read(1 << 20):
                self._from_given += len(piece)
                table.check_bytes(self._given, self._from_given, "is, once unpacked,")
                pieces.append(piece)
        return b"".join(pieces)


class _NotAnArchive(Exception):
    """The bytes are a file in their own right."""


def _tidy(name: str) -> str:
    parts = encodable(name).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"
