"""A diagnosis to take home: as one HTML file, or as a bundle of figures and tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from perfkit.diagnostics.diagnosis import Diagnosis
from perfkit.engine.compute import Runner
from perfkit.files import check_writable, write_atomically
from perfkit.results import Result, Section
from perfkit.settings import Settings
from perfkit.suffixes import HTML, ZIP, check_suffix
from perfkit.tables.files.sources import Location
from perfkit.views.report.bundle import bundle_of
from perfkit.views.report.contents import Contents, gather
from perfkit.views.report.page import html_of


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """What `perfkit.report` returns."""

    contents: Contents

    @property
    def methods(self) -> str:
        """A paragraph for a paper, on the data, the model and the protocol."""
        return self.contents.methods

    @property
    def notes(self) -> list[str]:
        return self.contents.diagnosis.notes

    def html(self) -> str:
        return html_of(self.contents)

    def save(self, path: Location) -> None:
        """Write the HTML file."""
        check_suffix(Path(path), HTML)
        write_atomically(Path(path), self.html().encode())

    def save_bundle(self, path: Location, *, jobs: int = 1) -> None:
        """Write the zip of figures and tables. It holds what `perfkit.compare` finds, and takes as long."""
        check_suffix(Path(path), ZIP)
        check_writable(Path(path))
        with Runner(jobs) as runner:
            write_atomically(Path(path), bundle_of(runner, self.contents))

    def sections(self) -> Iterator[Section]:
        return self.contents.diagnosis.sections()

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit report --json` prints."""
        return self.contents.diagnosis.to_dict() | {"methods": self.methods}


def render(runner: Runner, diagnosis: Diagnosis, settings: Settings) -> str:
    return html_of(gather(runner, diagnosis, settings))
