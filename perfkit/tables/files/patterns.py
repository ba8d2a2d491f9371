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
_EXAMPLE = "Write it like {machine}/{app}_{size}.txt, with * for any part that does not matter."
_RANK_FILE = re.compile(r"(?:^|/)rank_\w+(?:\.json)?$")
_PAPI_FOLDER = re.compile(r"/papi(?:_hl_output)?(?:-[\d-]+)?$")
_MOST_FIELDS = 12


@dataclass(frozen=True)
class Pattern:
    """Matches the end of a path. A field or a `*` never crosses a `/`."""

    fields: tuple[str, ...]
    segments: tuple[tuple[str, ...], ...]  # per folder level: literal, wildcard, literal, ..., literal

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        levels = [level for level in text.strip().replace("\\", "/").split("/") if level not in ("", ".", "**")]
        segments = tuple(tuple(re.split(r"(\{[^{}]*\}|\*+)", level)) for level in levels)
        if any(re.search("[{}]", literal) for pieces in segments for literal in pieces[::2]):
            raise PerfkitError(f"The pattern {text} has a brace without its partner.", _EXAMPLE)
        if any("" in pieces[2:-1:2] for pieces in segments):
            raise PerfkitError(f"The pattern {text} has two fields with nothing between them.", _EXAMPLE)
        fields = dict.fromkeys(filter(None, (_field(wild) for pieces in segments for wild in pieces[1::2])))
        if not fields:
            raise PerfkitError(f"The pattern {text} names no field.", _EXAMPLE)
        return cls(tuple(fields), segments)

    def match(self, path: str) -> dict[str, str] | None:
        """The fields in a path. PAPI's rank files also match by the folder that holds them."""
        for candidate in dict.fromkeys([run_folder(path), run_path(path), path]):
            levels = candidate.split("/")[-len(self.segments) :]
            if len(levels) < len(self.segments):
                continue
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
            for name, value in zip(map(_field, pieces[1::2]), values, strict=True):
                if name and found.setdefault(name, value) != value:
                    return None
        return found


def _field(wildcard: str) -> str:
    name = wildcard.strip("{}*").strip()
    return name.lower() if name.lower() in (APP, PASS, REPEAT) else name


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
    names = [_field(wildcard) for wildcard in wildcards]
    widest = names.index(APP) if APP in names else 0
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


def suggest_pattern(sources: Sequence[Source]) -> str | None:
    """A pattern to start from, with a field for each part of the paths that varies. None for a single run."""
    return guess_pattern([file.name for file in unpack(sources).files])


def guess_pattern(paths: Sequence[str]) -> str | None:
    """As `suggest_pattern`, from the paths alone."""
    runs = sorted({run_folder(path) for path in paths})
    if len(runs) < 2:
        return None
    shapes = pd.Series([(run.count("/"), _suffix(run)) for run in runs])
    depth, suffix = shapes.value_counts().index[0]
    alike = [run for run in runs if (run.count("/"), _suffix(run)) == (depth, suffix)]
    if len(alike) < 2:
        return None
    rows = [run.removesuffix(suffix).split("/") for run in alike]
    levels = [_pieces(list(values)) for values in zip(*rows, strict=True)]
    while len(levels) > 1 and all(isinstance(piece, str) for piece in levels[0]):
        del levels[0]
    varying = [piece for level in levels for piece in level if isinstance(piece, _Varying)]
    if len(varying) > _MOST_FIELDS:
        return f"{{app}}{suffix}"
    _name(varying)
    return "/".join("".join(map(str, level)) for level in levels) + str(suffix)


@dataclass
class _Varying:
    values: set[str]
    prefix: str = ""
    name: str = ""
    is_number: bool = False

    def __str__(self) -> str:
        return f"{self.prefix}{{{self.name}}}"


def stem(path: str) -> str:
    """A run's file or folder name, without its extension."""
    name = run_folder(path).rpartition("/")[2]
    return name.removesuffix(_suffix(name)) or name


def _suffix(path: str) -> str:
    suffix = PurePosixPath(path).suffix
    return (
        suffix
        if re.fullmatch(r"\.[A-Za-z][a-z]+|\.[A-Z]{3,4}", suffix) and not re.fullmatch(r"\.pass[A-Z]", suffix)
        else ""
    )


_PREFIXES = {
    PASS: "pass|group|grp",
    REPEAT: "repeat|rep|run|trial|iter|r",
    "cores": "cores|ranks|threads|np|nt",
    "nodes": "nodes",
    "size": "size",
    "rank": "rank",
    "job": "slurm|job",
}


def _pieces(values: list[str]) -> list[str | _Varying]:
    """One folder level. Tokens such as `64`, `run2` or `passB` are peeled off its end while every name has one."""
    if len(set(values)) == 1:
        return ["*" if re.search(r"[{}*]", values[0]) else values[0]]
    if whole := _token(values):
        return [whole]
    if _are_decimals(values):
        return [_Varying(set(values), is_number=True)]
    tail: list[str | _Varying] = []
    while True:
        splits = [re.fullmatch(r"(.+)([_-])([^_-]+)", value) for value in values]
        decimals = _are_decimals([split[3] if split else "" for split in splits])
        if not decimals:
            splits = [re.fullmatch(r"(.+)([_.-])([^_.-]+)", value) for value in values]
        tokens = [split[3] for split in splits if split]
        if len(tokens) < len(values) or len({split[2] for split in splits if split}) > 1:
            break
        token = _token(tokens) or (_Varying(set(tokens), is_number=True) if decimals else None)
        if token is None or not splits[0]:
            break
        tail = [splits[0][2], token, *tail]
        values = [split[1] for split in splits if split]
    while tail and isinstance(tail[1], str):  # a shared last word, as in `multi-thread`, is part of the name
        values, tail = [f"{value}{tail[0]}{tail[1]}" for value in values], tail[2:]
    is_number = _are_decimals(values)
    return [_token(values) or _Varying(set(values), is_number=is_number), *tail]


def _are_decimals(tokens: list[str]) -> bool:
    return any("." in token for token in tokens) and all(re.fullmatch(r"\d+(\.\d+)?", token) for token in tokens)


def _token(tokens: list[str]) -> str | _Varying | None:
    if len(set(tokens)) == 1:
        return "*" if re.search(r"[{}*]", tokens[0]) else tokens[0]
    for name, words in _PREFIXES.items():
        if name == PASS:
            rest = r"\d+|[A-Z]|[_-]\w+"
        elif name == "job":
            rest = r"[_-]?\d+(?:_\d+)?"  # a task of a job array has a second number
        else:
            rest = r"[_-]?\d+"
        found = [re.fullmatch(f"((?i:{words}))({rest})", token) for token in tokens]
        prefixes = {m[1] + re.sub(r"[^_-].*", "", m[2]) if m else None for m in found}
        if len(prefixes) == 1 and (prefix := prefixes.pop()):
            return _Varying(set(tokens), prefix, name)
    return _Varying(set(tokens)) if all(token.isdigit() for token in tokens) else None


def _name(varying: list[_Varying]) -> None:
    """The application is the wordy part with the most values; of equals, the last."""
    free = [piece for piece in varying if not piece.name and not piece.is_number]
    wordy = [piece for piece in free if not all(re.fullmatch(r"[A-Za-z]?\d*", value) for value in piece.values)]
    if wordy:
        max(reversed(wordy), key=lambda piece: len(piece.values)).name = APP
    taken: set[str] = set()
    number = 0
    for piece in varying:
        if not piece.name or piece.name in taken:
            number += 1
            piece.name = f"config{number}"
        taken.add(piece.name)
