"""Get a measured example: from the data folder if it is there, and else from where the operator allows."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from perfkit.errors import PerfkitError
from perfkit.example.measured import Measured
from perfkit.formats.addresses import is_web_address
from perfkit.formats.files import write_atomically
from perfkit.intake import Source

ORIGIN_VARIABLE = "PERFKIT_EXAMPLES_FROM"
AUTHORS, OFF = "authors", "off"  # any other origin is a mirror's address
PATIENCE_S = 20  # for the connection, and for each piece of the answer


@dataclass(frozen=True)
class Shelf:
    """Where this installation keeps measured examples, and where it may get those that it lacks."""

    data_dir: Path
    origin: str

    @classmethod
    def from_environment(cls, data_dir: Path) -> Self:
        return cls(data_dir, os.environ.get(ORIGIN_VARIABLE) or AUTHORS)

    def place(self, example: Measured) -> Path:
        return self.data_dir / "examples" / example.folder / example.file_name

    def has(self, example: Measured) -> bool:
        return os.path.isfile(self.place(example))  # noqa: PTH113, as Path.is_file raises for a locked folder

    def address(self, example: Measured) -> str | None:
        """None if downloads are switched off."""
        if self.origin == OFF:
            return None
        if self.origin == AUTHORS:
            return example.published_at
        return f"{self.origin.rstrip('/')}/{example.folder}/{example.file_name}"

    def get(self, example: Measured) -> Source:
        content = self._read(example) if self.has(example) else self._download(example)
        return Source(example.file_name, content)

    def _read(self, example: Measured) -> bytes:
        place = self.place(example)
        try:
            with place.open("rb") as file:
                content = file.read(example.size + 1)
        except OSError as error:
            raise PerfkitError(f"{place} cannot be read: {error.strerror}.", "Check its permissions.") from error
        if not _is_published(example, content):
            raise PerfkitError(
                f"{place} is not the published file: its SHA-256 digest differs.",
                f"Delete it, or replace it with {example.published_at}",
            )
        return content

    def _download(self, example: Measured) -> bytes:
        check_origin(self.origin)
        by_hand = f"save {example.published_at} as {self.place(example)}"
        address = self.address(example)
        if address is None:
            raise PerfkitError(f"{example.title} is not here, and downloads are switched off.", f"To use it, {by_hand}")
        host = urlsplit(address).hostname
        try:
            content = _fetch(address, example.size + 1)
        except ConnectionError as error:
            raise PerfkitError(
                f"{example.title} could not be downloaded from {host}: {error}.",
                f"Check the network and any proxy or mirror, and try again. Or {by_hand}",
            ) from error
        if not _is_published(example, content):
            raise PerfkitError(
                f"What {host} sent is not the published {example.title}: its SHA-256 digest differs. It was not kept.",
                f"The download may have been cut short, or answered by a proxy. Try again, or {by_hand}",
            )
        with suppress(OSError, PerfkitError):  # the copy only saves the next download
            self.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)  # as private as the library makes it
            self.place(example).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.place(example), content)
        return content


def check_origin(origin: str) -> None:
    """A mistyped "off" must not pass for anything else."""
    if origin not in (AUTHORS, OFF) and not is_web_address(origin):
        raise PerfkitError(
            f"--examples-from or ${ORIGIN_VARIABLE} is {origin}.",
            f"Give {AUTHORS}, {OFF}, or a mirror's whole address: https://HOST/FOLDER",
        )


def _is_published(example: Measured, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == example.sha256


def _fetch(address: str, most_bytes: int) -> bytes:
    """Every failure is a ConnectionError that says why."""
    from http.client import HTTPException  # slow to import, and wanted only now
    from urllib.error import HTTPError, URLError
    from urllib.request import urlopen

    try:
        with urlopen(address, timeout=PATIENCE_S) as answer:
            content: bytes = answer.read(most_bytes)
    except HTTPError as error:
        error.close()
        raise ConnectionError(f"it answered with status {error.code}") from error
    except (OSError, HTTPException, ValueError) as error:
        reason = error.reason if isinstance(error, URLError) else error
        if isinstance(reason, TimeoutError):
            raise ConnectionError(f"it was silent for {PATIENCE_S} s") from error
        raise ConnectionError(getattr(reason, "strerror", None) or str(reason)) from error
    return content
