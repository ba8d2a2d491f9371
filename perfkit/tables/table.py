"""What goes into the reader, what comes out, and the limits on both."""

import shlex
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.wording import count, listing

# Columns that collectors and aggregating add. They are ordinary columns, so that they survive `perfkit convert`.
APP = "app"
MACHINE = "machine"
RUNTIME = "runtime_s"
CYCLES = "PAPI_TOT_CYC"
INSTRUCTIONS = "PAPI_TOT_INS"
CORES = "cores"  # ranks x threads, or hardware threads, where the tool says
CPU_TIME = "cpu_time_s"
SCOPE = "count_scope"  # "summed" or "per_rank"
RUNNING = "running_pct"  # the lowest multiplexing share among the run's counts
ESTIMATED = "runtime_estimated"  # "yes" or "no"
REGION = "region"  # a LIKWID marker region
JOB = "job_id"
VERSION = "added_in_version"  # of a data set that runs were added to
STATE = "job_state"  # Slurm's word for how the job ended, or perfkit's for a run that failed inside it


@dataclass(frozen=True)
class Source:
    """One file, named by its path relative to what the user gave, with forward slashes."""

    name: str
    data: bytes = field(repr=False)
    # A data frame is read from here, with its types. Its `data` is only a digest of it.
    frame: pd.DataFrame | None = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class ReadOptions:
    """How files become one table. Whatever is left unset is guessed."""

    pattern: str | None = None  # such as "{machine}/{app}.txt"
    pivot: tuple[str, ...] | None = None  # (metric column, value column); () never pivots
    fold_by: tuple[str, ...] = ()  # rows that agree on these columns become one run
    sheet: str | None = None
    decimal: str | None = None  # "." or ","
    encoding: str | None = None  # of text files, such as "cp1253"
    machine_columns: tuple[str, ...] | None = None  # each holds one machine's times; () leaves them as they are


@dataclass(frozen=True)
class BadCell:
    """Text in a column of numbers. The cell is missing in the table."""

    row: int
    column: str
    text: str


@dataclass(frozen=True)
class Reading:
    """One way to read some files: the option that chooses it, and a preview of what it gives."""

    option: str  # a field of ReadOptions
    value: str  # as it is typed after a command
    apps: tuple[str, ...]
    settings: tuple[str, ...]
    runs: int

    @property
    def flag(self) -> str:
        return f"--{self.option.replace('_', '-')} {shlex.quote(self.value)}"

    @property
    def preview(self) -> str:
        apps = f"{count(len(self.apps), 'application')} ({listing(self.apps, 3)})"
        return f"{count(self.runs, 'run')} of {apps}. Settings: {listing(self.settings) or 'none'}."

    def applied_to(self, options: ReadOptions) -> ReadOptions:
        if self.option == "pattern":
            return replace(options, pattern=self.value)
        if self.value == "none":
            return replace(options, machine_columns=())
        return replace(options, machine_columns=tuple(self.value.split(",")))


class OpenQuestion(PerfkitError):
    """The files can be read in several ways that would give different answers, so the user has to choose."""

    def __init__(self, name: str, readings: tuple[Reading, ...]) -> None:
        choices = "".join(f"\n  {reading.flag}\n      {reading.preview}" for reading in readings)
        cause = f"{name} can be read in {len(readings)} ways, and the runs do not show which is right."
        remedy = f"Add one of these options. For new runs beside known ones, use it with perfkit convert.{choices}"
        super().__init__(cause, remedy, option=readings[0].option)
        self.readings = readings


@dataclass(frozen=True, eq=False)
class Table:
    """A rectangular table with a fresh RangeIndex. Columns are float64 or str, and a missing cell is NaN."""

    frame: pd.DataFrame
    origin: pd.DataFrame  # per row: "file" (str) and "line" (int, from 1, as an editor counts; 0 if it has none)
    sha256: str  # of the file; of names and contents where there are several
    name: str  # for messages: "runs.csv" or "day1.csv (with 11 other files)"
    notes: tuple[str, ...] = ()  # every repair and guess, one sentence each
    skipped: tuple[tuple[str, str], ...] = ()  # (file or job, why it is not in the table)
    losses: tuple[str, ...] = ()  # what `notes` and `skipped` say of rows and files that may have held runs
    bad_cells: tuple[BadCell, ...] = ()
    # Cells as typed, for columns where reading numbers or missing markers loses something ("007", "NA").
    typed: dict[str, "pd.Series[str]"] = field(default_factory=dict)
    suggested_fold: tuple[str, ...] = ()  # set when the rows look like samples or threads and were not folded
    named_from_paths: bool = False  # the `app` column is only a guess from the names of files or programs
    # What was guessed of its layout. With several, it is the first, and no answer may rest on it.
    readings: tuple[Reading, ...] = ()

    def require_one_reading(self) -> None:
        if len(self.readings) > 1:
            raise OpenQuestion(self.name, self.readings)

    def labels(self, column: str) -> "pd.Series[str]":
        """A column as names, exactly as typed. Only an empty cell is missing."""
        if column in self.typed:
            return self.typed[column]
        values = self.frame[column]
        if values.dtype.kind == "f":
            return values.map(lambda number: f"{number:.15g}", na_action="ignore").astype("str")
        return values

    def with_bad_cells(self, column: str, values: "pd.Series[Any]") -> "pd.Series[Any]":
        """Put a column's text among numbers back where it was, so that writing it out does not hide the fault."""
        if bad := {cell.row: cell.text for cell in self.bad_cells if cell.column == column}:
            values = values.astype(object)
            values.loc[list(bad)] = list(bad.values())
        return values

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def place(self, row: int) -> str:
        """Where a row came from, for messages."""
        file, line = self.origin["file"].iloc[row], self.origin["line"].iloc[row]
        return f"{file}, line {line}" if line else str(file)


class KeptFiles(Sequence[Source]):
    """Files whose tables are kept, as a library's are. `read` gives the kept table, and does not parse them again."""

    @abstractmethod
    def table(self, options: ReadOptions) -> Table: ...


# How much input perfkit takes.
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
