"""Folders, archives and uploads of code as programs. Functions wait on disk, so memory does not grow with them."""

import hashlib
import json
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from perfkit.decisions.code import require
from perfkit.decisions.code.instructions import Function, ir_functions, listed_function, ptx_functions
from perfkit.decisions.code.llvm import Parser
from perfkit.errors import PerfkitError
from perfkit.files import files_under
from perfkit.tables.files.sources import read_paths, unpack
from perfkit.tables.table import Source, check_files
from perfkit.wording import count, encodable, listing

IR = (".ll", ".bc")
CODE = (*IR, ".ptx", ".ops")
ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz")
FORMATS = "Give LLVM IR (.ll or .bc), PTX (.ptx) or lists of instructions (.ops), in a folder or a zip."
MOST_FILE_BYTES = 50 << 20
MOST_INSTRUCTIONS = 20_000_000
MOST_NAMED = 20  # skipped files


@dataclass(frozen=True, slots=True)
class Entry:
    """What stays in memory of one function."""

    offset: int  # in the corpus's file
    length: int  # in instructions
    digest: int  # equal for copies of a function, whatever their names
    has_graph: bool


class Corpus:
    """Programs by name. A program is a folder at the top of what was given, or a file there."""

    def __init__(self) -> None:
        self.programs: dict[str, list[Entry]] = {}
        self._skipped: list[str] = []
        self._not_code: list[str] = []
        self._files = self._instructions = 0
        self._hash = hashlib.sha256()
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._lock = threading.Lock()  # a server's jobs and pages share a corpus
        weakref.finalize(self, self._spool.close)

    @classmethod
    def of_paths(cls, paths: Sequence[Path]) -> "Corpus":
        corpus = cls()
        with closing(Parser()) as parser:
            for path in paths:
                corpus._add(corpus._sources_in(path), parser)
        return corpus._checked(listing(paths))

    @classmethod
    def of_sources(cls, sources: Sequence[Source]) -> "Corpus":
        corpus = cls()
        with closing(Parser()) as parser:
            for source in sources:
                corpus._add([source], parser)
        return corpus._checked(listing(source.name for source in sources))

    @property
    def notes(self) -> list[str]:
        notes = [f"Skipped {why}" for why in self._skipped[:MOST_NAMED]]
        if len(self._skipped) > MOST_NAMED:
            notes.append(f"Skipped {len(self._skipped) - MOST_NAMED:,} more.")
        if self._not_code:
            notes.append(f"Passed over {count(len(self._not_code), 'file')} of no code: {listing(self._not_code, 3)}.")
        return notes

    @property
    def key(self) -> str:
        """A digest of every function and of the program that it is in."""
        sizes = [(name, len(entries)) for name, entries in self.programs.items()]
        return hashlib.sha256(self._hash.digest() + repr(sizes).encode()).hexdigest()

    def function(self, entry: Entry) -> Function:
        with self._lock:
            self._spool.seek(entry.offset)
            return Function(**json.loads(self._spool.readline()))

    def tokens(self, program: str) -> list[str]:
        """The program's instructions, function after function."""
        return [token for entry in self.programs[program] for token in self.function(entry).tokens]

    def _sources_in(self, path: Path) -> Iterator[Source]:
        """One file at a time."""
        if not path.is_dir():
            yield from read_paths([path])
            return
        files = list(files_under(path))
        check_files(len(files), 0)
        for file in files:
            name = encodable(file.relative_to(path).as_posix())
            if file.suffix.lower() not in (*CODE, *ARCHIVES):
                self._not_code.append(name)
                continue
            try:
                (source,) = read_paths([file])
            except PerfkitError as problem:
                self._skipped.append(f"{name}: {problem.cause}")
            else:
                yield Source(name, source.data)

    def _add(self, sources: Iterable[Source], parser: Parser) -> None:
        by_file: list[tuple[tuple[str, ...], list[Entry]]] = []
        for source in sources:
            unpacked = unpack([source])
            self._skipped += [problem.cause for _, problem in unpacked.damaged]
            self._files += len(unpacked.files)
            check_files(self._files, 0)
            for file in unpacked.files:
                path = PurePosixPath(file.name)
                if path.suffix.lower() not in CODE:
                    self._not_code.append(file.name)
                    continue
                entries = []
                try:
                    entries = [self._keep(function) for function in _functions(path, file.data, parser)]
                except ValueError as error:
                    self._skipped.append(f"{file.name}: {error}.")
                by_file.append(((*path.parent.parts, path.stem), entries))
        # Folders that hold every file, such as the archive itself, name no program.
        top = 0
        while by_file and all(len(parts) > top + 1 and parts[top] == by_file[0][0][top] for parts, _ in by_file):
            top += 1
        for parts, entries in by_file:
            if entries:
                self.programs.setdefault(parts[top], []).extend(entries)

    def _keep(self, function: Function) -> Entry:
        self._instructions += len(function.tokens)
        if self._instructions > MOST_INSTRUCTIONS:
            raise PerfkitError(
                f"The code has more instructions than the limit of {MOST_INSTRUCTIONS:,}.", "Give fewer programs."
            )
        digest = hashlib.sha256(repr((function.tokens, function.successors, function.operands)).encode()).digest()
        self._hash.update(digest)
        offset = self._spool.seek(0, 2)
        self._spool.write(json.dumps(vars(function)).encode() + b"\n")
        return Entry(offset, len(function.tokens), int.from_bytes(digest[:7]), bool(function.successors))

    def _checked(self, name: str) -> "Corpus":
        if not self.programs:
            raise PerfkitError(" ".join([f"There is no code that can be read in {name}.", *self.notes[:3]]), FORMATS)
        return self


def _functions(path: PurePosixPath, content: bytes, parser: Parser) -> list[Function]:
    """A file's functions, of which there is at least one. Raises ValueError, saying what is wrong."""
    if len(content) > MOST_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {MOST_FILE_BYTES >> 20} MB")
    kind = path.suffix.lower()
    if kind in IR:
        require("Reading LLVM IR", "llvmlite")
        functions = ir_functions(parser.text_of(content))
    elif kind == ".ptx":
        functions = ptx_functions(content.decode("utf-8-sig", errors="replace"))
    else:
        functions = [listed_function(path.stem, content.decode("utf-8-sig", errors="replace"))]
    functions = [function for function in functions if function.tokens]
    if not functions:
        raise ValueError("it has no function with instructions")
    return functions
