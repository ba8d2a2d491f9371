"""Measured examples. They are other people's work, so perfkit holds only where they are and how to read them."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Self
from urllib.parse import urlsplit

from perfkit.errors import PerfkitError
from perfkit.files import write_atomically
from perfkit.tables.table import ReadOptions, Source
from perfkit.wording import is_web_address

LICENCE = "BSD-3-Clause"
ARMPM = "kranik/ARMPM_BUILDMODEL"
ARMPM_COMMIT = "d3822e73263eec086e8f1509057a4494240e9717"


@dataclass(frozen=True)
class MeasuredExample:
    title: str
    about: str
    authors: str
    repository: str  # on GitHub
    commit: str
    path: str  # in the repository
    folder: str  # on a mirror, and in the data folder
    size: int
    sha256: str
    target: str  # what its authors measured it for
    fold_by: tuple[str, ...] = ()
    licence: str = LICENCE

    @property
    def credited_title(self) -> str:
        """The data set's name, so that the credit goes wherever the data does: pages, the library and reports."""
        return f"{self.title}, by {self.authors} ({self.licence})"

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def home_page(self) -> str:
        """The address of the authors' repository, which has the text of the licence."""
        return f"https://github.com/{self.repository}/tree/{self.commit}"

    @property
    def published_at(self) -> str:
        return f"https://raw.githubusercontent.com/{self.repository}/{self.commit}/{self.path}"

    @property
    def read_options(self) -> ReadOptions:
        return replace(ReadOptions(), fold_by=self.fold_by)


# By the name that `perfkit example --name` takes.
MEASURED = {
    "parsec": MeasuredExample(
        title="PARSEC",
        about="9 parallel codes at 3 clocks × 2 core counts on a Cortex-A15, with power.",
        authors="Kris Nikov",
        repository=ARMPM,
        commit=ARMPM_COMMIT,
        path="Examples/Concatenated_Data/PARSEC/xu3_cset_perfcpu_PARSEC_eMMC_big.data",
        folder="armpm-xu3",
        size=1_082_943,
        sha256="1e867ba0bc2471c7286f7dda67b35670bec7ff9676c3c0eca391b9b7d5befe28",
        target="A15 Power(W)",
        fold_by=("Benchmark", "Run(#)", "Cores(#)", "CPU(4) Frequency(MHz)"),
    ),
    "cbench": MeasuredExample(
        title="cBench",
        about="30 serial codes at 3 clocks on a Cortex-A15, with power.",
        authors="Kris Nikov",
        repository=ARMPM,
        commit=ARMPM_COMMIT,
        path="Examples/Concatenated_Data/cBench/xu3_cset_perfcpu_cBench_eMMC_big.data",
        folder="armpm-xu3",
        size=1_608_169,
        sha256="89a2e73bfaf81addbedc9435c19245a958ff528d45941905004a6ffade922f12",
        target="A15 Power(W)",
        fold_by=("Benchmark", "Run(#)", "CPU(4) Frequency(MHz)"),
    ),
    "powmon-a15": MeasuredExample(
        title="powmon-a15",
        about="2,160 runs of 60 workloads on a Cortex-A15, with power. The slowest to score.",
        authors="Matthew Walker et al.",
        repository="mattw200/gemstone-applypower",
        commit="9a64fc663988a7cc7f69bfca8f5bd97566199ec3",
        path="sample-input-data/asrtpm-A15-powmon-data.csv",
        folder="powmon-a15",
        size=2_670_573,
        sha256="cf0f907bd6ed5572934ba8efa40f6175fff7bdc032610ff3ce03657584f326b5",
        target="Power A15",
    ),
}


ORIGIN_VARIABLE = "PERFKIT_EXAMPLES_FROM"
AUTHORS, OFF = "authors", "off"  # any other origin is a mirror's address
PATIENCE_S = 20  # for the connection, and for each piece of the answer


@dataclass(frozen=True)
class ExampleCache:
    """Where this installation keeps measured examples, and where it may get those that it lacks."""

    data_dir: Path
    origin: str

    @classmethod
    def from_environment(cls, data_dir: Path) -> Self:
        return cls(data_dir, os.environ.get(ORIGIN_VARIABLE) or AUTHORS)

    def place(self, example: MeasuredExample) -> Path:
        return self.data_dir / "examples" / example.folder / example.file_name

    def has(self, example: MeasuredExample) -> bool:
        return os.path.isfile(self.place(example))  # noqa: PTH113, as Path.is_file raises for a locked folder

    def address(self, example: MeasuredExample) -> str | None:
        """Where the example would be downloaded from, or None if downloads are switched off."""
        if self.origin == OFF:
            return None
        if self.origin == AUTHORS:
            return example.published_at
        return f"{self.origin.rstrip('/')}/{example.folder}/{example.file_name}"

    def get(self, example: MeasuredExample) -> Source:
        content = self._read(example) if self.has(example) else self._download(example)
        return Source(example.file_name, content)

    def _read(self, example: MeasuredExample) -> bytes:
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

    def _download(self, example: MeasuredExample) -> bytes:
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
    """Refuse an origin that is no keyword or address: a mistyped "off" must not pass for anything else."""
    if origin not in (AUTHORS, OFF) and not is_web_address(origin):
        raise PerfkitError(
            f"--examples-from or ${ORIGIN_VARIABLE} is {origin}.",
            f"Give {AUTHORS}, {OFF}, or a mirror's whole address: https://HOST/FOLDER",
        )


def _is_published(example: MeasuredExample, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == example.sha256


def _fetch(address: str, most_bytes: int) -> bytes:
    """The bytes at an address. Every failure is a ConnectionError that says why."""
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
