"""How releases 1 and 2 read paths without a pattern. Their stored settings name these applications and columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from perfkit.tables.columns import meaning
from perfkit.tables.columns.words import spelling
from perfkit.tables.files.labelling import FileSheet, Labelled, add_fields, is_table_without_names, needs_name
from perfkit.tables.files.patterns import PASS, REPEAT, Pattern, run_folder, suffix_of
from perfkit.tables.table import APP

_MOST_FIELDS = 12


def label(entries: list[FileSheet]) -> Labelled:
    """The sheets with the columns that those releases took from their paths."""
    if all(map(is_table_without_names, entries)):
        return _tables_by_guess(entries)
    return _by_guess(entries)


def _by_guess(entries: list[FileSheet]) -> Labelled:
    nameless = list(filter(needs_name, entries))
    text = _guess_pattern([entry.path for entry in nameless])
    if text is None:
        return Labelled(entries)
    pattern = Pattern.parse(text)
    matches = [pattern.match(entry.path) for entry in nameless]
    if None in matches:  # the files follow no one scheme
        return Labelled(entries)
    for entry, fields in zip(nameless, matches, strict=True):
        add_fields(
            entry.sheet, {name: value for name, value in (fields or {}).items() if name not in entry.sheet.columns}
        )
    return _guessed(entries, text, pattern.fields)


def _guessed(entries: list[FileSheet], pattern: str, fields: tuple[str, ...]) -> Labelled:
    note = f"The paths were read as {pattern}. Set a pattern to change that."
    return Labelled(entries, fields, guessed_app=APP in fields, notes=[note])


def _tables_by_guess(entries: list[FileSheet]) -> Labelled:
    """Tables with no column for the application take it from their paths, if a part of those is made of words."""
    text = _guess_pattern([entry.path for entry in entries])
    if text is None or APP not in (pattern := Pattern.parse(text)).fields:
        return Labelled(entries)
    matches = [match for entry in entries if (match := pattern.match(entry.path))]
    if len(matches) < len(entries):
        return Labelled(entries)
    fields = [APP] + [
        name
        for name in pattern.fields
        if name != APP and not _is_a_column(name, [one[name] for one in matches], entries)
    ]
    for entry, match in zip(entries, matches, strict=True):
        add_fields(entry.sheet, {name: match[name] for name in fields})
    return _guessed(entries, text, tuple(fields))


def _is_a_column(name: str, values: list[str], entries: list[FileSheet]) -> bool:
    """Whether the tables already hold a field: `t1.csv` and `t2.csv` say no more than their column of threads."""
    if any(spelling(name) == spelling(column) for entry in entries for column in entry.sheet.columns):
        return True
    for column in entries[0].sheet.columns:
        if not meaning(column).is_measured and all(column in entry.sheet.columns for entry in entries):
            own = [tuple(entry.sheet.columns[column][:200].unique().to_pylist()) for entry in entries]
            if len(set(zip(values, own, strict=True))) == len(set(values)) == len(set(own)):
                return True
    return False


def _guess_pattern(paths: Sequence[str]) -> str | None:
    runs = sorted({run_folder(path) for path in paths})
    if len(runs) < 2:
        return None
    shapes = pd.Series([(run.count("/"), suffix_of(run)) for run in runs])
    depth, suffix = shapes.value_counts().index[0]
    alike = [run for run in runs if (run.count("/"), suffix_of(run)) == (depth, suffix)]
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
