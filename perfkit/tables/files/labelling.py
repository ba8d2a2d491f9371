"""Columns that come from a file's path: by the user's pattern, or by the likeliest reading of the paths."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from perfkit.errors import PerfkitError
from perfkit.tables.columns import Kind, Term, meaning, saying
from perfkit.tables.columns.words import spelling
from perfkit.tables.files.layouts import readings_of
from perfkit.tables.files.patterns import ANY_EXTENSION, Pattern, stem
from perfkit.tables.formats.cells import MISSING, looks_numeric
from perfkit.tables.parts import Sheet, cells_of, is_text
from perfkit.tables.table import APP, Reading, Table
from perfkit.wording import listing

ONE_APPLICATION = "unnamed"  # of runs whose paths and files say nothing of their program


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
    readings: tuple[Reading, ...] = ()
    explains_file_names: bool = False  # as a pattern does that takes run2.txt for a repeat


def label_by_structure(entries: list[FileSheet], table: Table, *, has_jobs: bool) -> Labelled:
    """The sheets with the columns of the likeliest reading of their paths. `table` is their runs without those.

    With `has_jobs`, Slurm's accounts come with the files, and will name their applications.
    """
    unlabelled = [entry for entry in entries if not entry.sheet.names_itself]
    nameless = list(filter(needs_name, unlabelled))
    if all(map(is_table_without_names, unlabelled)):
        nameless = unlabelled
    judged = nameless or unlabelled
    readings = readings_of([entry.path for entry in judged], table, need_app=bool(nameless))
    if not readings:
        return Labelled(entries)
    pattern = Pattern.parse(readings[0].value)
    for entry in judged:
        add_fields(entry.sheet, pattern.match(entry.path) or {})
    silent = [entry.path for entry in judged if needs_name(entry) and not any(entry.programs)]
    if len(silent) > 1 and pattern.explains_file_name and not has_jobs:  # one program's runs, or a program each?
        each_its_own = Reading("pattern", f"{{{APP}}}{ANY_EXTENSION}", tuple(map(stem, silent)), (), readings[0].runs)
        readings = (replace(readings[0], apps=(ONE_APPLICATION,)), each_its_own)
    return Labelled(
        entries,
        pattern.fields,
        guessed_app=APP in pattern.fields,
        notes=[f"The paths were read as {readings[0].value}. Set a pattern to change that."],
        readings=readings,
        explains_file_names=pattern.explains_file_name,
    )


def name_the_rest(result: Labelled) -> Labelled:
    """Give the runs that still lack an application the name of their program or file."""
    for entry in filter(needs_name, result.entries):
        programs = entry.programs or [""] * len(entry.sheet.lines)
        fallback = ONE_APPLICATION if result.explains_file_names else stem(entry.path)
        entry.sheet.columns = {APP: cells_of([name or fallback for name in programs])} | entry.sheet.columns
        result.unnamed.add(entry.path)
    if result.unnamed:
        result.guessed_app = True
        result.fields = tuple(dict.fromkeys([APP, *result.fields]))
        result.notes.append("Applications were named after their programs or files. A pattern with {app} changes that.")
    return result


def needs_name(entry: FileSheet) -> bool:
    named = saying(Term.APPLICATION, entry.sheet.columns)
    # Files may share their kernel or their executable, and still be different applications.
    return entry.sheet.whole_runs and all(meaning(name).says(Term.PROGRAM_PART) for name in named)


def add_fields(sheet: Sheet, fields: dict[str, str]) -> list[str]:
    """Put the fields first. Returns the columns that they replace."""
    replaced = [name for name in sheet.columns if spelling(name) in map(spelling, fields)]
    kept = {name: cells for name, cells in sheet.columns.items() if name not in replaced}
    sheet.columns = {name: cells_of([value] * len(sheet.lines)) for name, value in fields.items()} | kept
    sheet.respelt = {name: cells for name, cells in sheet.respelt.items() if name in kept}
    return replaced


def label_by_pattern(entries: list[FileSheet], text: str) -> Labelled:
    """The sheets whose paths match the pattern, with its fields as columns."""
    pattern = Pattern.parse(text)
    result = Labelled([], pattern.fields, explains_file_names=pattern.explains_file_name)
    replaced = set()
    for entry in entries:
        fields = {} if entry.sheet.names_itself else pattern.match(entry.path)
        if fields is None:
            result.skipped.append((entry.path, f"Its path does not match the pattern {text}."))
        else:
            replaced.update(add_fields(entry.sheet, fields))
            result.entries.append(entry)
    if not result.entries:
        raise mismatch(text, [entry.path for entry in entries])
    if replaced:
        result.notes.append(f"The pattern's fields replace the files' own {listing(sorted(replaced))}.")
    return result


def mismatch(pattern: str, paths: Sequence[str]) -> PerfkitError:
    guess = readings_of(paths)
    remedy = f"Try {guess[0].value}" if guess else "A pattern matches the end of a path, and a field never crosses a /."
    return PerfkitError(f"No file matches the pattern {pattern}. The paths look like {paths[0]}.", remedy)


def is_table_without_names(entry: FileSheet) -> bool:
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
