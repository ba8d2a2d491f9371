"""An analysis as a Jupyter notebook that calls the public functions, with its data in a folder beside it.

Nothing is fitted here. The Markdown is fixed, and users' text enters the code only through `repr`.
"""

import hashlib
import io
import json
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from pprint import pformat
from textwrap import indent
from typing import Any
from uuid import uuid4

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.files import PARTIAL, check_writable, write_atomically
from perfkit.loading import table_notes
from perfkit.results import Result, Section
from perfkit.runs.build import is_simulated
from perfkit.settings import Settings, refuse_functions
from perfkit.suffixes import NOTEBOOK, check_suffix
from perfkit.tables.csv import csv_bytes
from perfkit.tables.files.sources import Location
from perfkit.tables.reading import read
from perfkit.tables.table import KeptFiles, ReadOptions, Source, Table
from perfkit.version import __version__
from perfkit.wording import count, listing

USUAL_NAME = Path("analysis.ipynb")
LONGEST_NAME = 255  # bytes, of a file or a folder
# By the public function that answers it: the variable that holds each answer, and its heading.
QUESTIONS = {
    "applications": ("applications", "What does each application cost, and what bounds it?"),
    "changes": ("changes", "What changed?"),
    "policy": ("policy", "Which clock would save energy?"),
    "forecast": ("forecast", "What can be forecast?"),
    "score": ("score", "How well is a new application predicted?"),
    "diagnose": ("diagnosis", "What is wrong with the data or the model?"),
}
OPENING = f"""\
# Analysis of runs

perfkit {__version__} wrote this notebook. Run every cell, in a Python that has perfkit, with the data folder beside the
notebook. Where the table cannot answer a question, its cell says what to collect."""
SIMULATED = "**The data is simulated.** Nothing here was measured on a real machine."
OWN_MODEL = (
    "The score and the diagnosis are left out, as a notebook cannot hold your own estimator. To add them, call "
    "`perfkit.score(runs, settings, model=...)` and `perfkit.diagnose` with it."
)
HELPERS = '''\
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
from IPython.display import display

import perfkit

pd.set_option("display.html.use_mathjax", False)  # a $ in a name is only a $


def show(result):
    """Display the answer, and its chart if it has one."""
    display(result)
    with suppress(perfkit.PerfkitError):
        display(result.chart())


@contextmanager
def if_the_table_can_say():
    try:
        yield
    except perfkit.PerfkitError as problem:
        print("No answer.", problem)'''


@dataclass(frozen=True)
class Files:
    """An argument that is files. They go in the data folder, under the argument's name."""

    sources: Sequence[Source]
    is_one: bool = False  # the function takes a path, and not a list


@dataclass(frozen=True)
class Asked:
    """What is asked beyond the defaults."""

    arguments: Mapping[str, Mapping[str, object]] = field(default_factory=dict)  # for each of QUESTIONS
    case: str | None = None  # the held-out application whose forecast is shown, or "" for the first
    gaps: bool = False  # whether the known applications' gaps are


@dataclass(frozen=True, eq=False, repr=False)
class Notebook(Result):
    """What `perfkit.export` returns for NAME.ipynb. `table` is what `sources` gave with these settings."""

    table: Table
    sources: Sequence[Source]
    settings: Settings
    asked: Asked = Asked()

    def __post_init__(self) -> None:
        refuse_functions(self.settings.data, "a notebook")

    @property
    def notes(self) -> list[str]:
        return [*table_notes(self.table), *self._cautions]

    def sections(self) -> Iterator[Section]:
        text = f"A notebook that calls {listing(self._questions, 10)} on {count(len(self.table.frame), 'row')}."
        yield Section(text=f"{text} Keep its data folder beside it.", simulated=is_simulated(self.table))

    def to_dict(self) -> dict[str, Any]:
        """What `perfkit export --json` prints for a notebook."""
        about = {"rows": len(self.table.frame), "simulated": is_simulated(self.table), "notes": self.notes}
        return {"questions": self._questions, "files": list(self._data), **about}

    def save(self, path: Location) -> None:
        """Write NAME.ipynb, and the folder NAME-data beside it. Only a folder as an export left it is replaced."""
        path = Path(path)
        check_suffix(path, NOTEBOOK)
        check_writable(path)
        folder = data_beside(path)
        staged = folder.with_name(f".{uuid4().hex}{PARTIAL}")
        try:
            there = _digest_of(folder)
            if there != _digest(self._data):
                if there is not None and (folder.is_symlink() or there != _recorded_digest(path)):
                    cause = f"The notebook's data would overwrite {folder}, which is not as an earlier export left it."
                    raise PerfkitError(cause, "Choose another name for the notebook, or move that folder.")
                for name, content in self._data.items():
                    (staged / name).parent.mkdir(parents=True, exist_ok=True)
                    (staged / name).write_bytes(content)
                if there is not None:
                    shutil.rmtree(folder)
                staged.rename(folder)
        except OSError as error:
            raise PerfkitError(f"{folder} cannot be written: {error.strerror}.", "Choose another path.") from error
        finally:
            shutil.rmtree(staged, ignore_errors=True)
        write_atomically(path, self._document(folder.name))

    def to_zip(self) -> bytes:
        """The notebook and its folder, for a download."""
        packed, folder = io.BytesIO(), data_beside(USUAL_NAME).name
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(USUAL_NAME.name, self._document(folder))
            for name, content in self._data.items():
                archive.writestr(f"{folder}/{name}", content)
        return packed.getvalue()

    @property
    def _questions(self) -> list[str]:
        return [name for name in QUESTIONS if not (self.settings.model.is_own and name in ("score", "diagnose"))]

    @cached_property
    def _runs(self) -> tuple[Sequence[Source], ReadOptions]:
        """Files that give the table's rows again, and how to read them. They are the user's own wherever those do.

        A data frame has none, names may clash on a disk, and a library may have kept what an earlier reader made.
        """
        if all(source.frame is None for source in self.sources):
            files = _with_plain_names(self.sources)
            is_as_read = not isinstance(self.sources, KeptFiles) and files == list(self.sources)
            if is_as_read or self._is_given_by(files, self.settings.read):
                return files, self.settings.read
        table = self.table
        cells = {name: table.with_bad_cells(name, table.frame[name]) for name in table.frame.columns}
        as_it_stands = ReadOptions(pivot=(), decimal=".", machine_columns=())
        for columns in ({name: table.typed.get(name, one) for name, one in cells.items()}, cells):  # 007 stays 007
            files = [Source("runs.csv", csv_bytes(pd.DataFrame(columns)))]
            if self._is_given_by(files, as_it_stands):
                return files, as_it_stands
        cause = f"{table.name} cannot be written so that it reads back as the same rows."
        raise PerfkitError(cause, "Save the runs as one CSV file, and export that.")

    def _is_given_by(self, files: Sequence[Source], options: ReadOptions) -> bool:
        with suppress(PerfkitError):
            return read(files, options).frame.equals(self.table.frame)
        return False

    @property
    def _cautions(self) -> list[str]:
        return [OWN_MODEL] if self.settings.model.is_own else []

    @cached_property
    def _files(self) -> dict[str, Sequence[Source]]:
        """By the folder that they go in."""
        files = {"runs": self._runs[0]}
        for arguments in self.asked.arguments.values():
            files |= {name: _with_plain_names(one.sources) for name, one in arguments.items() if isinstance(one, Files)}
        return files

    @cached_property
    def _data(self) -> dict[str, bytes]:
        return {f"{folder}/{file.name}": file.data for folder, files in self._files.items() for file in files}

    def _document(self, folder: str) -> bytes:
        """The file, in version 4.5 of the notebook format."""
        cells: list[dict[str, object]] = []
        for number, (kind, text) in enumerate(self._cells(folder), 1):
            cell: dict[str, object] = {
                "cell_type": kind,
                "id": f"cell-{number}",
                "metadata": {},
                "source": text.splitlines(keepends=True),
            }
            cells.append(cell | {"execution_count": None, "outputs": []} if kind == "code" else cell)
        metadata = {
            "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
            "language_info": {"name": "python"},
            "perfkit": {"version": __version__, "data_sha256": _digest(self._data)},
        }
        document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
        return (json.dumps(document, indent=1) + "\n").encode()

    def _cells(self, folder: str) -> Iterator[tuple[str, str]]:
        yield "markdown", "\n\n".join([OPENING, *[SIMULATED] * is_simulated(self.table), *self._cautions])
        yield "code", HELPERS
        settings = replace(self.settings, read=self._runs[1])
        if settings.model.is_own:
            settings = replace(settings, model=Settings().model)
        lines = [
            f"data = Path({folder!r})",
            'assert data.is_dir(), f"{data} is missing: it belongs beside this notebook, in {Path.cwd()}"',
            f"runs = {self._paths('runs')}",
            "settings = perfkit.Settings.from_document(",
            indent(pformat(_plain(settings.to_document()), width=100, sort_dicts=False, compact=True), "    "),
            ")",
        ]
        yield "markdown", "## The data and the settings"
        yield "code", "\n".join(lines)
        for function in self._questions:
            yield "markdown", f"## {QUESTIONS[function][1]}"
            yield "code", "with if_the_table_can_say():\n" + indent("\n".join(self._call(function)), "    ")

    def _paths(self, folder: str) -> str:
        """An expression for the files. Giving the folder itself would add its name to theirs, where patterns see it."""
        tops = dict.fromkeys(file.name.partition("/")[0] for file in self._files[folder])
        if len(tops) > 3:
            return f"sorted((data / {folder!r}).glob('[!.]*'))"
        return "[" + ", ".join(f"data / {f'{folder}/{top}'!r}" for top in tops) + "]"

    def _call(self, function: str) -> list[str]:
        variable, arguments = QUESTIONS[function][0], self.asked.arguments.get(function, {})
        given = ["runs", "settings=settings"]
        for name, value in arguments.items():
            if not isinstance(value, Files):
                given.append(f"{name}={_literal(value)}")
            elif value.is_one:
                given.append(f"{name}=data / {f'{name}/{self._files[name][0].name}'!r}")
            else:
                given.append(f"{name}={self._paths(name)}")
        inside = "".join(f"\n    {one}," for one in given) + "\n" if arguments else ", ".join(given)
        lines = [f"{variable} = perfkit.{function}({inside})", f"show({variable})"]
        if function == "forecast":
            lines += self._forecasts(arguments)
        return lines

    def _forecasts(self, arguments: Mapping[str, object]) -> list[str]:
        """The lines that show the forecasts themselves, after their score."""
        if self.asked.case is not None:
            name = _literal(self.asked.case) if self.asked.case else "forecast.score.cases[0]"
            lines = [f"case = forecast.score.case({name})"]
            if not arguments.get("minimise"):
                return [*lines, "display(case.frame())"]
            goal = f"{_literal(arguments['minimise'])}, {_literal(arguments.get('max_slowdown'))}"
            return [*lines, f"print(case.pick({goal}).sentence)", f"display(case.frame({goal}))"]
        lines = ["print(forecast.gaps.summary)"] if self.asked.gaps else []
        if self.asked.gaps or arguments.keys() & {"to", "at", "new"}:
            lines.append("display(forecast.frame)")
        return lines


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() in NOTEBOOK.suffixes


def data_beside(notebook: Path) -> Path:
    return notebook.with_name(f"{notebook.stem}-data")


def _literal(value: object) -> str:
    return repr(_plain(value))


def _plain(value: object) -> object:
    """In Python's own types. The `repr` of a role, or of NumPy's numbers, is not a literal."""
    return json.loads(json.dumps(value, allow_nan=False))


def _with_plain_names(sources: Sequence[Source]) -> list[Source]:
    """The files under names that stay inside a folder and apart from each other, whatever the disk makes of case."""
    names = [PurePosixPath(*_plain_parts(source.name)) for source in sources]
    folded = [PurePosixPath(str(name).casefold()) for name in names]
    folders = {parent for name in folded for parent in name.parents}
    if len(set(folded)) < len(folded) or folders & set(folded):
        names = [str(number) / name for number, name in enumerate(names, 1)]
    return [Source(str(name), source.data) for name, source in zip(names, sources, strict=True)]


def _plain_parts(name: str) -> list[str]:
    parts = [part for part in name.replace("\\", "/").replace("\0", "_").split("/") if part not in ("", ".", "..")]
    return [part.encode(errors="replace")[-LONGEST_NAME:].decode(errors="ignore") for part in parts] or ["unnamed"]


def _digest(files: Mapping[str, bytes]) -> str:
    each = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in files.items())
    return hashlib.sha256(ascii(each).encode()).hexdigest()


def _digest_of(folder: Path) -> str | None:
    """None if there is nothing of that name."""
    if not (folder.exists() or folder.is_symlink()):
        return None
    return _digest({one.relative_to(folder).as_posix(): one.read_bytes() for one in folder.rglob("*") if one.is_file()})


def _recorded_digest(notebook: Path) -> object:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return json.loads(notebook.read_bytes())["metadata"]["perfkit"]["data_sha256"]
    return None
