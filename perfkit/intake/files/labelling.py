"""Columns that come from a file's path: by the user's pattern, or by a guess where a run has no name."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from perfkit.columns import Term, meaning, saying
from perfkit.columns.tokens import spelling
from perfkit.errors import PerfkitError
from perfkit.intake.files.patterns import Pattern, guess_pattern, stem
from perfkit.intake.parts import Sheet, cells_of
from perfkit.intake.table import APP
from perfkit.wording import listing


@dataclass
class FileSheet:
    """One file's sheet, on its way into the table."""

    path: str
    sheet: Sheet
    programs: Sequence[str] = ()  # per row, where the collector saw the command


@dataclass
class Labelled:
    entries: list[FileSheet]
    fields: tuple[str, ...] = ()
    unnamed: set[str] = field(default_factory=set)  # files whose application is only the name of the file or program
    notes: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)


def label(entries: list[FileSheet], pattern: str | None) -> Labelled:
    result = _by_pattern(entries, pattern) if pattern else _by_guess(entries)
    for entry in filter(_needs_name, result.entries):
        programs = entry.programs or [""] * len(entry.sheet.lines)
        entry.sheet.columns = {APP: cells_of([name or stem(entry.path) for name in programs])} | entry.sheet.columns
        result.unnamed.add(entry.path)
    if result.unnamed:
        result.fields = tuple(dict.fromkeys([APP, *result.fields]))
        result.notes.append("Applications were named after their programs or files. A pattern with {app} changes that.")
    return result


def _needs_name(entry: FileSheet) -> bool:
    named = saying(Term.APPLICATION, entry.sheet.columns)
    # Files may share their kernel or their executable, and still be different applications.
    return entry.sheet.whole_runs and all(meaning(name).says(Term.PROGRAM_PART) for name in named)


def _add(sheet: Sheet, fields: dict[str, str]) -> list[str]:
    """Put the fields first. Returns the columns that they replace."""
    replaced = [name for name in sheet.columns if spelling(name) in map(spelling, fields)]
    kept = {name: cells for name, cells in sheet.columns.items() if name not in replaced}
    sheet.columns = {name: cells_of([value] * len(sheet.lines)) for name, value in fields.items()} | kept
    sheet.respelt = {name: cells for name, cells in sheet.respelt.items() if name in kept}
    return replaced


def _by_pattern(entries: list[FileSheet], text: str) -> Labelled:
    pattern = Pattern.parse(text)
    result = Labelled([], pattern.fields)
    replaced = set()
    for entry in entries:
        fields = pattern.match(entry.path)
        if fields is None:
            result.skipped.append((entry.path, f"Its path does not match the pattern {text}."))
        else:
            replaced.update(_add(entry.sheet, fields))
            result.entries.append(entry)
    if not result.entries:
        raise mismatch(text, [entry.path for entry in entries])
    if replaced:
        result.notes.append(f"The pattern's fields replace the files' own {listing(sorted(replaced))}.")
    return result


def mismatch(pattern: str, paths: Sequence[str]) -> PerfkitError:
    guess = guess_pattern(paths)
    remedy = f"Try {guess}" if guess else "A pattern matches the end of a path, and a field never crosses a /."
    return PerfkitError(f"No file matches the pattern {pattern}. The paths look like {paths[0]}.", remedy)


def _by_guess(entries: list[FileSheet]) -> Labelled:
    nameless = list(filter(_needs_name, entries))
    text = guess_pattern([entry.path for entry in nameless])
    if text is None:
        return Labelled(entries)
    pattern = Pattern.parse(text)
    matches = [pattern.match(entry.path) for entry in nameless]
    if None in matches:  # the files follow no one scheme
        return Labelled(entries)
    for entry, fields in zip(nameless, matches, strict=True):
        _add(entry.sheet, {name: value for name, value in (fields or {}).items() if name not in entry.sheet.columns})
    return Labelled(entries, pattern.fields, notes=[f"The paths were read as {text}. Set a pattern to change that."])
