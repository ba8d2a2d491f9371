"""Where a command's result goes: the terminal, JSON or a file.

A path that would cost the user a file is refused, and so is one whose suffix would be untrue.
"""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from perfkit.cli.flags import json_option
from perfkit.cli.printing import note, note_each, say_json, say_result
from perfkit.errors import PerfkitError
from perfkit.files import check_writable, files_under, same_file, write_atomically
from perfkit.suffixes import CSV, Format, check_folder_name, check_suffix

if TYPE_CHECKING:
    import pandas as pd

    from perfkit.results import Result

Command = Callable[..., Any]
Recogniser = Callable[[bytes], bool]

START_BYTES = 1 << 16  # how much of a file a recogniser is shown
_EARLIER_OUTPUT = "perfkit.earlier_output"


@dataclass(frozen=True)
class Output:
    """What the user asked a command to do with its result."""

    as_json: bool
    csv_path: Path | None

    def show(self, result: "Result", rows: "Callable[[], pd.DataFrame] | None" = None) -> None:
        """Print the result as text or as JSON, with its notes. If a CSV file was asked for, write `rows()` to it."""
        if self.csv_path and rows:
            write_csv(self.csv_path, rows())
        if self.as_json:
            note_each(result.notes)
            say_json(result.to_dict())
        else:
            say_result(result)


def result_options(
    csv_help: str | None = None, csv_option: str = "--output", *, is_earlier_output: Recogniser | None = None
) -> Callable[[Command], Command]:
    """Add `--json`, and with `csv_help` also `-o/--output`. The command gets `out: Output` in their place."""
    names = ("-o", csv_option) if csv_option == "--output" else (csv_option,)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_output(as_json: bool, **values: Any) -> Any:
            csv_path = values.pop(_parameter_of(csv_option)) if csv_help else None
            return command(**values, out=Output(as_json, csv_path))

        decorated: Command = json_option(with_output)
        if csv_help:
            decorated = output_option(csv_help, *names, required=False, is_earlier_output=is_earlier_output)(decorated)
        return decorated

    return decorate


def _parameter_of(option: str) -> str:
    return option.removeprefix("--").replace("-", "_")


def output_option(
    what: str,
    *names: str,
    formats: Sequence[Format] = (CSV,),
    required: bool = True,
    is_earlier_output: Recogniser | None = None,
) -> Callable[[Command], Command]:
    """Add `-o/--output`, or an option of other `names`. Every other path on the command line counts as an input.

    A file inside an input folder is an input too, unless `is_earlier_output` knows its first bytes as this
    command's own work. It is then replaced, and not read. `formats` are those that the command can write.
    """
    names = names or ("-o", "--output")
    parameter = _parameter_of(names[-1])

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def guarded(**values: Any) -> Any:
            if values[parameter] is not None:
                _guard(values[parameter], _other_paths(parameter), is_earlier_output)
                check_suffix(values[parameter], *formats)
            return command(**values)

        kind = click.Path(dir_okay=False, readable=False, path_type=Path)
        return click.option(*names, required=required, type=kind, help=what)(guarded)

    return decorate


class OutputFolder(click.Path):
    """The type of an option that names a folder to write."""

    def __init__(self, *, file_okay: bool = False) -> None:
        super().__init__(file_okay=file_okay, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        check_folder_name(Path(value))
        return super().convert(value, param, ctx)


def write(path: Path, content: bytes) -> None:
    write_atomically(path, content)
    note(f"Wrote {path}")


def write_csv(path: Path, frame: "pd.DataFrame") -> None:
    from perfkit.tables.csv import csv_bytes  # imports pandas

    write(path, csv_bytes(frame))


def earlier_output() -> Path | None:
    """The running command's output, if an earlier call left it in one of the input folders."""
    path: Path | None = click.get_current_context().meta.get(_EARLIER_OUTPUT)
    return path


def has_columns(first: str, *others: str) -> Recogniser:
    """Recognise a CSV file whose header starts with `first` and also has the `others`."""

    def recognise(start: bytes) -> bool:
        header = start.partition(b"\n")[0].decode(errors="replace")
        return f"{header},".startswith(f"{first},") and set(others) <= set(header.split(","))

    return recognise


def _other_paths(parameter: str) -> list[Path]:
    paths = []
    for name, value in click.get_current_context().params.items():
        if name != parameter:
            items = value if isinstance(value, tuple) else (value,)
            paths += [item for item in items if isinstance(item, Path)]
    return paths


def _guard(output: Path, inputs: list[Path], is_earlier_output: Recogniser | None) -> None:
    try:
        # Paths that do not exist yet, such as a new run folder, are the command's to make or to refuse.
        to_be_made = {os.path.realpath(path) for path in inputs if not path.exists()}
        final = Path(os.path.realpath(output))
        if str(final) in to_be_made:
            raise PerfkitError(f"{output} is named twice, for different things.", "Choose another path.")
        if str(final.parent) not in to_be_made:
            check_writable(output)
        if output.is_file():
            _refuse_inputs(output, inputs, is_earlier_output)
    except OSError as error:
        raise PerfkitError(f"{error.filename} cannot be used: {error.strerror}.", "Check the path.") from error


def _refuse_inputs(output: Path, inputs: list[Path], is_earlier_output: Recogniser | None) -> None:
    if any(same_file(output, path) for path in inputs):
        raise PerfkitError(f"{output} is also an input, and would be overwritten.", "Choose another path.")
    for folder in inputs:
        if not any(same_file(output, file) for file in files_under(folder)):
            continue
        with output.open("rb") as file:
            start = file.read(START_BYTES)
        is_empty = not start  # as mktemp leaves it
        if not (is_empty or (is_earlier_output and is_earlier_output(start))):
            raise PerfkitError(
                f"{output} is also an input, as it is in {folder}, and would be overwritten.", "Choose another path."
            )
        click.get_current_context().meta[_EARLIER_OUTPUT] = output
