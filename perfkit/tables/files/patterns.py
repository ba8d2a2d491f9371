"""Path patterns such as `{machine}/{app}.txt`, which say what a file's name means."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.tables.files.sources import unpack
from perfkit.tables.table import APP, Source

PASS = "pass"
REPEAT = "repeat"
ANY_EXTENSION = "[.*]"  # ends a pattern for files with any extension, or none
_EXAMPLE = "Write it like {machine}/{app}_{size}.txt, with * for any part that does not matter."
_RANK_FILE = re.compile(r"(?:^|/)rank_\w+(?:\.json)?$")
_PAPI_FOLDER = re.compile(r"/papi(?:_hl_output)?(?:-[\d-]+)?$")
NUMBER = r"[0-9]+(?:\.[0-9]+)?"
# `{app}{cores}` and `{cores}*` are each matched as one, and then taken apart.
_WILDCARD = re.compile(r"(\{app\}\{[^{}]*\}|\{[^{}]*\}\**|\*+)")


@dataclass(frozen=True)
class Pattern:
    """Matches the end of a path. A field or a `*` never crosses a `/`."""

    fields: tuple[str, ...]
    segments: tuple[tuple[str, ...], ...]  # per folder level: literal, wildcard, literal, ..., literal
    drops_extension: bool = False

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        path = text.strip().removesuffix(ANY_EXTENSION).replace("\\", "/")
        levels = [level for level in path.split("/") if level not in ("", ".", "**")]
        segments = tuple(tuple(_WILDCARD.split(level)) for level in levels)
        if any(re.search("[{}]", literal) for pieces in segments for literal in pieces[::2]):
            raise PerfkitError(f"The pattern {text} has a brace without its partner.", _EXAMPLE)
        if any("" in pieces[2:-1:2] for pieces in segments):
            raise PerfkitError(f"The pattern {text} has two fields with nothing between them.", _EXAMPLE)
        fields = dict.fromkeys(name for pieces in segments for wild in pieces[1::2] for name in _fields(wild))
        if not fields:
            raise PerfkitError(f"The pattern {text} names no field.", _EXAMPLE)
        return cls(tuple(fields), segments, text.strip().endswith(ANY_EXTENSION))

    @property
    def explains_file_name(self) -> bool:
        """Whether all that varies in a file's own name is in fields, so that none of it is left to name a program."""
        name = "".join(self.segments[-1]).removesuffix(".*")
        return "{" in name and "*" not in name

    def match(self, path: str) -> dict[str, str] | None:
        """The fields in a path. PAPI's rank files also match by the folder that holds them."""
        for candidate in dict.fromkeys([run_folder(path), run_path(path), path]):
            levels = candidate.split("/")[-len(self.segments) :]
            if len(levels) < len(self.segments):
                continue
            if self.drops_extension:
                levels[-1] = levels[-1].removesuffix(suffix_of(levels[-1]))
            # A compressed file has lost its suffix by now, though the user still sees it.
            for suffix in ("", ".gz", ".bz2", ".xz"):
                found = self._match_levels([*levels[:-1], levels[-1] + suffix])
                if found is not None and not (candidate != path and self._names_papi_files()):
                    return found
        return None

    def _names_papi_files(self) -> bool:
        last = self.segments[-1]
        return last[0].startswith("rank_") or last[-1].endswith(".json") or last == ("", "*", "")

    def _match_levels(self, levels: list[str]) -> dict[str, str] | None:
        found: dict[str, str] = {}
        for level, pieces in zip(levels, self.segments, strict=True):
            values = _split(level, pieces)
            if values is None:
                return None
            for wildcard, text in zip(pieces[1::2], values, strict=True):
                own = _values(wildcard, text)
                if own is None or any(found.setdefault(name, value) != value for name, value in own.items()):
                    return None
        return found


def _fields(wildcard: str) -> list[str]:
    names = [name.removesuffix("+").strip() for name in re.findall(r"\{([^{}]*)\}", wildcard)]
    return [name.lower() if name.lower() in (APP, PASS, REPEAT) else name for name in names if name]


def _values(wildcard: str, text: str) -> dict[str, str] | None:
    """The fields in the text that one wildcard stands for, or None if it does not have their form."""
    names = _fields(wildcard)
    if len(names) == 2:
        found = re.fullmatch(rf"(.*[^0-9.])({NUMBER})", text)
        return dict(zip(names, found.groups(), strict=True)) if found else None
    if names and wildcard.endswith("*"):
        found = re.match(rf"{NUMBER}(?![^_.-])|[^_.-]+", text)
        return {names[0]: found[0]} if found else None
    return dict.fromkeys(names, text)


def _split(level: str, pieces: tuple[str, ...]) -> list[str] | None:
    """What each wildcard stands for. Spare separators go to {app}, so `dense_lu_16` is `dense_lu` and `16`.

    Literals are placed in one sweep from each end. A regular expression could backtrack for minutes.
    """
    literals, wildcards = pieces[::2], pieces[1::2]
    if not wildcards:
        return [] if level == literals[0] else None
    if not level.startswith(literals[0]) or not level.endswith(literals[-1]):
        return None
    start, end = len(literals[0]), len(level) - len(literals[-1])
    names = [_fields(wildcard) for wildcard in wildcards]
    widest = max(range(len(names)), key=lambda index: ("+}" in wildcards[index], APP in names[index]))
    values = [""] * len(names)
    for index in range(widest):
        at = level.find(literals[index + 1], start + bool(names[index]), end)
        if at < 0:
            return None
        values[index], start = level[start:at], at + len(literals[index + 1])
    for index in range(len(names) - 1, widest, -1):
        at = level.rfind(literals[index], start, max(end - bool(names[index]), 0))
        if at < 0:
            return None
        values[index], end = level[at + len(literals[index]) : end], at
    values[widest] = level[start:end]
    return values if end - start >= bool(names[widest]) else None


def is_rank_file(path: str) -> bool:
    return bool(_RANK_FILE.search(path))


def run_path(path: str) -> str:
    """The path that stands for a run: the file itself, or the folder of a PAPI rank file."""
    return _RANK_FILE.sub("", path) or path


def run_folder(path: str) -> str:
    """As `run_path`, less the folder that PAPI always names alike."""
    return _PAPI_FOLDER.sub("", run_path(path))


def preview_pattern(sources: Sequence[Source], pattern: str) -> pd.DataFrame:
    """A row per file: `path`, `matched`, then a column per field."""
    parsed = Pattern.parse(pattern)
    paths = [file.name for file in unpack(sources).files]
    matches = [parsed.match(path) for path in paths]
    preview = pd.DataFrame({"path": pd.Series(paths, dtype="str"), "matched": [m is not None for m in matches]})
    for name in parsed.fields:
        heading = f"{{{name}}}" if name in preview else name
        preview[heading] = pd.Series([(match or {}).get(name) for match in matches], dtype="str")
    return preview


def stem(path: str) -> str:
    """A run's file or folder name, without its extension."""
    name = run_folder(path).rpartition("/")[2]
    return name.removesuffix(suffix_of(name)) or name


def suffix_of(path: str) -> str:
    suffix = PurePosixPath(path).suffix
    return (
        suffix
        if re.fullmatch(r"\.[A-Za-z][a-z]+|\.[A-Z]{3,4}", suffix) and not re.fullmatch(r"\.pass[A-Z]", suffix)
        else ""
    )
