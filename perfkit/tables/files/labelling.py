"""Columns that come from a file's path: by the user's pattern, or by a guess where a run has no name."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from perfkit.errors import PerfkitError
from perfkit.tables.columns import Kind, Term, meaning, saying
from perfkit.tables.columns.words import spelling
from perfkit.tables.files.patterns import Pattern, guess_pattern, stem
from perfkit.tables.formats.cells import MISSING, looks_numeric
from perfkit.tables.parts import Sheet, cells_of, is_text
from perfkit.tables.table import APP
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
    guessed_app: bool = False
    notes: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)


def label(entries: list[FileSheet], pattern: str | None) -> Labelled:
    """The sheets with the columns that their paths give, by the pattern or else by a guess."""
    if pattern:
        result = _by_pattern(entries, pattern)
    elif all(map(_is_table_without_names, entries)):
        result = _tables_by_guess(entries)
    else:
        result = _by_guess(entries)
    for entry in filter(_needs_name, result.entries):
        programs = entry.programs or [""] * len(entry.sheet.lines)
        entry.sheet.columns = {APP: cells_of([name or stem(entry.path) for name in programs])} | entry.sheet.columns
        result.unnamed.add(entry.path)
    if result.unnamed:
        result.guessed_app = True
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
        fields = {} if entry.sheet.names_itself else pattern.match(entry.path)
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
    return _guessed(entries, text, pattern.fields)


def _guessed(entries: list[FileSheet], pattern: str, fields: tuple[str, ...]) -> Labelled:
    note = f"The paths were read as {pattern}. Set a pattern to change that."
    return Labelled(entries, fields, guessed_app=APP in fields, notes=[note])


def _is_table_without_names(entry: FileSheet) -> bool:
    """Whether no column could say what was run. Text that varies could, under a heading that perfkit does not know."""
    if entry.sheet.whole_runs or entry.sheet.names_itself:
        return False
    for name, cells in entry.sheet.columns.items():
        named = meaning(name)
        if named.says(Term.APPLICATION) or (named.says(Term.PROBLEM) and named.kind is not Kind.SETTING):
            return False
        unknown = named.kind is Kind.UNKNOWN and not named.says(Term.METRIC_NAME, Term.UNIT_COLUMN)
        if is_text(cells) and (unknown or named.says(Term.MAYBE_APPLICATION)):
            values = cells[:200].drop_null().unique().to_pylist()
            words = [value for value in values if not looks_numeric(value) and value.lower() not in MISSING]
            if len(words) > 1 or (words and named.says(Term.MAYBE_APPLICATION)):
                return False
    return True


def _tables_by_guess(entries: list[FileSheet]) -> Labelled:
    """Tables with no column for the application take it from their paths, if a part of those is made of words."""
    text = guess_pattern([entry.path for entry in entries])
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
        _add(entry.sheet, {name: match[name] for name in fields})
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
