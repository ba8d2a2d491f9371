"""What a reader is given, and the three things it can give back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from perfkit.tables.files.text import Decoder, decode, detect

Cells: TypeAlias = pa.Array  # one column: text, or numbers where its source has types; null where a cell is empty


class StoredNumber(str):
    """The text of a cell that a workbook holds as a number. Its point is a decimal point, whatever the locale."""


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type))


def stored_numbers(values: Sequence[str | None]) -> NDArray[np.bool_]:
    return np.array([isinstance(value, StoredNumber) for value in values], dtype=bool)


def cells_of(values: Sequence[str | None]) -> Cells:
    return pa.array(values, pa.string())


@dataclass
class File:
    """One unpacked file, and the repairs made while reading it."""

    name: str
    data: bytes = field(repr=False)
    notes: list[str] = field(default_factory=list)
    losses: set[str] = field(default_factory=set)  # those of the notes that tell of dropped rows
    decoder: Decoder = detect
    encoding: str | None = None  # where the user named one

    def note_loss(self, note: str) -> None:
        self.notes.append(note)
        self.losses.add(note)

    @cached_property
    def text(self) -> str:
        """The content with every line ending in a plain newline."""
        text, notes = decode(self.name, self.data, self.decoder, self.encoding)
        self.notes += notes
        return text

    def numbered_lines(self) -> list[tuple[int, str]]:
        """Each line with its number, from 1. A very long line is the program's own output, and is passed over."""
        lines = self.text.replace("\u00a0", " ").split("\n")
        return [(number, line) for number, line in enumerate(lines, 1) if len(line) < 100_000]


@dataclass
class Sheet:
    """Named columns. Whether a column of text holds numbers is decided later, once every file has been seen."""

    columns: dict[str, Cells]
    lines: NDArray[np.int64]
    separator: str = ""  # empty where numbers were stored as numbers
    whole_runs: bool = False  # the file is one run or a few, so its path may say what was run
    respelt: dict[str, Cells] = field(default_factory=dict)  # columns with decimal points and no digit grouping
    stored: dict[str, NDArray[np.bool_]] = field(default_factory=dict)  # which cells of text are a StoredNumber
    units: dict[str, str] = field(default_factory=dict)  # from a row of units, where the name does not show them
    footer_rows: int = 0  # how many of the last rows look like totals or remarks, and were kept all the same
    verbatim: bool = False  # its text was never in a file, so no apostrophe in it guards a formula
    names_itself: bool = False  # it says what was run, so no pattern applies to its path

    def rows(self, part: slice) -> "Sheet":
        return replace(
            self,
            columns={name: cells[part] for name, cells in self.columns.items()},
            lines=self.lines[part],
            respelt={name: cells[part] for name, cells in self.respelt.items()},
            stored={name: flags[part] for name, flags in self.stored.items()},
            footer_rows=0,
        )


@dataclass
class Run:
    """One execution, as a collector saw it."""

    line: int
    wall: float | None
    counts: dict[str, float]  # by the tool's own event names; NaN where an event was asked for and not counted
    scope: str = "summed"
    estimated: bool = False
    cores: int | None = None
    cpu_time: float | None = None
    running: float | None = None
    program: str = ""
    region: str = ""
    one_rank: bool = False  # the other ranks are in files beside this one
    readings: frozenset[str] = frozenset()  # those of the events that are levels, which never add up
    last_line: int = 0
    crashed: bool = False


@dataclass(frozen=True)
class SlurmJob:
    """One Slurm allocation."""

    file: str
    line: int
    ids: tuple[str, ...]  # JobID, then JobIDRaw
    name: str
    state: str
    elapsed: float | None
    step_elapsed: float | None  # of its numbered step, where it has just one
    facts: dict[str, float]
    cluster: str = ""  # each cluster numbers its jobs by itself
    failed_step: tuple[str, str] | None = None  # its number and its state

    @property
    def title(self) -> str:
        return f"{self.ids[0]} on {self.cluster}" if self.cluster else self.ids[0]


@dataclass(frozen=True)
class Accounts:
    jobs: list[SlurmJob]


Content = Sheet | list[Run] | Accounts
