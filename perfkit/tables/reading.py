"""Files in, one table out: unpack, recognise, label, stack, pivot, join jobs, merge passes, aggregate."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from perfkit.errors import PerfkitError
from perfkit.tables import table as limits
from perfkit.tables.collectors import (
    caliper,
    craypat,
    ear,
    extrap,
    google_benchmark,
    hyperfine,
    likwid,
    nsight,
    papi,
    planned,
    reframe,
    rocprof,
    sacct,
)
from perfkit.tables.collectors.common import mark_crashes, sheet_of_runs
from perfkit.tables.collectors.perf import labelled, perf_csv, perf_json, perf_text
from perfkit.tables.collectors.ranks import executions
from perfkit.tables.collectors.slurm_jobs import join_jobs, sheets_of_jobs
from perfkit.tables.columns import Kind, meaning
from perfkit.tables.columns.events import bare_event
from perfkit.tables.files.labelling import FileSheet, Labelled, label_by_pattern, label_by_structure, name_the_rest
from perfkit.tables.files.patterns import PASS, Pattern
from perfkit.tables.files.sources import unpack
from perfkit.tables.files.text import FORMATS, Decoder, detect
from perfkit.tables.formats import delimited, json_table, typed, workbooks
from perfkit.tables.formats.cells import respell
from perfkit.tables.formats.stack import column_key, stack
from perfkit.tables.parts import Accounts, Content, File, Run, Sheet, SlurmJob
from perfkit.tables.reshape import machines, units
from perfkit.tables.reshape.aggregate import aggregate, suggest_keys
from perfkit.tables.reshape.passes import fill_late_passes, merge_passes, own_pass_column
from perfkit.tables.reshape.pivot import guess_pivot, pivot
from perfkit.tables.table import KeptFiles, ReadOptions, Source, Table
from perfkit.wording import count, listing

Reader = Callable[[File, ReadOptions], Content | None]
Progress = Callable[[int, int], None]  # is given the files that have been read, and how many there are

# One reader per format. Each looks at a file's content, and returns None unless the file is its own.
# Binary formats come first, as asking a binary file for its text is an error. Any other text is tried as a table.
READERS: tuple[Reader, ...] = (
    workbooks.read_xls_or_ods,
    workbooks.read_xlsx,
    typed.read_parquet,
    planned.read,
    caliper.read,
    caliper.read_json_split,
    nsight.read,
    nsight.read_window_export,
    rocprof.read,
    ear.refuse_loops,
    reframe.read,
    extrap.read,
    hyperfine.read,
    google_benchmark.read,
    papi.read,
    craypat.read,
    likwid.read,
    labelled.read,
    perf_text.read,
    perf_json.read,
    sacct.read,
    perf_csv.read,
    json_table.read,
    delimited.read,
)


@dataclass(frozen=True)
class ReadingRules:
    """How bytes become text, formats are known and paths are read. Only old uploads are given other ones."""

    decoder: Decoder = detect
    readers: tuple[Reader, ...] = READERS
    old_labeller: Callable[[list[FileSheet]], Labelled] | None = None  # in place of judging the layout


_TODAY = ReadingRules()
_GUESS_EVERYTHING = ReadOptions()
_MOST_NOTES = 50


@dataclass
class _Contents:
    """What the files held."""

    tables: list[FileSheet] = field(default_factory=list)
    runs: list[tuple[str, list[Run]]] = field(default_factory=list)
    jobs: dict[str, SlurmJob] = field(default_factory=dict)
    failures: list[tuple[str, PerfkitError]] = field(default_factory=list)
    notes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # the files that each is about
    losses: set[str] = field(default_factory=set)  # those of the notes that tell of dropped rows


def read(
    sources: Sequence[Source],
    options: ReadOptions = _GUESS_EVERYTHING,
    rules: ReadingRules = _TODAY,
    progress: Progress | None = None,
) -> Table:
    """One table from any mix of tables, collector output and archives of them.

    A file that cannot be read is listed in `skipped`. It is an error only if no other can be.
    """
    if isinstance(sources, KeptFiles):
        return sources.table(options)
    _check(sources, options)
    if rules.old_labeller and options.machine_columns is None:
        options = replace(options, machine_columns=())
    unpacked = unpack(sources)
    contents = _read_files(unpacked.files, options, rules, progress)
    contents.failures[:0] = unpacked.damaged
    if not (contents.tables or contents.runs or contents.jobs):
        raise _nothing_read(sources, contents.failures)
    skipped = [(path, str(error)) for path, error in contents.failures] + unpacked.skipped
    entries = _collected(contents) + contents.tables
    if not options.pattern:
        entries, strangers = _related(entries, as_before=rules.old_labeller is not None)
        skipped += strangers
    jobs = list(contents.jobs.values())
    job_notes: list[str] = []
    if not entries:
        sheets, unfinished, job_notes = sheets_of_jobs(jobs)
        entries, jobs, skipped = [FileSheet(*sheet) for sheet in sheets], [], skipped + unfinished
    units.name_differing_units([entry.sheet for entry in entries])
    labelled, table = _labelled_runs(entries, name_of(sources), _digest(sources), options, rules, has_jobs=bool(jobs))
    skipped += labelled.skipped
    file_notes = _file_notes(contents, {path for path, _ in skipped}, len(unpacked.files))
    notes = (*_first_notes(list(file_notes.values())), *labelled.notes, *job_notes, *table.notes)
    table = replace(
        table,
        notes=notes,
        skipped=tuple(skipped),
        named_from_paths=labelled.guessed_app,
        readings=max(table.readings, labelled.readings, key=len),
    )
    if jobs:
        table = join_jobs(table, jobs, labelled.unnamed)
    if column := PASS if PASS in labelled.fields and PASS in table.frame else own_pass_column(table):
        table = merge_passes(table, column, labelled.fields, from_tables=not contents.runs)
    table = fill_late_passes(table)
    paperwork = set(unpacked.skipped)
    losses = [sentence for note, sentence in file_notes.items() if note in contents.losses]
    losses += [f"Skipped {name}: {why}" for name, why in table.skipped if (name, why) not in paperwork]
    table = replace(table, losses=tuple(losses))
    if options.fold_by:
        return aggregate(table, options.fold_by)
    return replace(table, suggested_fold=suggest_keys(table))


def _check(sources: Sequence[Source], options: ReadOptions) -> None:
    if not sources:
        raise PerfkitError("No file was given.", FORMATS)
    limits.check_files(len(sources), 0)
    if options.decimal not in (None, ".", ","):
        raise PerfkitError(f"{options.decimal} is not a decimal mark.", "Choose a point or a comma.")
    if options.pattern:
        Pattern.parse(options.pattern)


def _read_files(
    sources: Sequence[Source], options: ReadOptions, rules: ReadingRules, progress: Progress | None
) -> _Contents:
    contents = _Contents()
    rows = 0
    for done, source in enumerate(sources):
        if progress:
            progress(done, len(sources))
        file = File(source.name, source.data, decoder=rules.decoder, encoding=options.encoding)
        try:
            content = _recognise(file, source, options, rules.readers)
        except limits.LimitError:
            raise
        except PerfkitError as error:
            contents.failures.append((file.name, error))
            continue
        if isinstance(content, Sheet):
            contents.tables.append(FileSheet(file.name, content))
            rows += len(content.lines)
            limits.check_shape(name_of(sources), rows, 0)
        elif isinstance(content, Accounts):
            contents.jobs |= {job.title: job for job in content.jobs}
        else:
            contents.runs.append((file.name, content))
        for note in dict.fromkeys(file.notes):
            contents.notes[note].append(file.name)
        contents.losses |= file.losses
    return contents


def _recognise(file: File, source: Source, options: ReadOptions, readers: Sequence[Reader]) -> Content:
    content: Content
    if source.frame is not None:
        content = typed.read_frame(file, source.frame)
    else:
        content = next(found for reader in readers if (found := reader(file, options)) is not None)
    if isinstance(content, Sheet):
        respell(content, file, options.decimal)
    elif isinstance(content, list):
        mark_crashes(file, content)
        if any(event.endswith(":u") and bare_event(event) != event for run in content for event in run.counts):
            file.notes.append("Events marked :u leave out the kernel's work.")
    return content


def _collected(contents: _Contents) -> list[FileSheet]:
    """The collectors' runs as sheets, with each folder of rank files as one run."""
    entries = []
    for one in executions(contents.runs, [path for path, _ in contents.failures]):
        for note in one.notes:
            contents.notes[note].append(one.path)
        runs = one.runs
        entries.append(FileSheet(one.path, sheet_of_runs(runs), [run.program for run in runs]))
    return entries


def _labelled_runs(
    entries: list[FileSheet], name: str, sha256: str, options: ReadOptions, rules: ReadingRules, *, has_jobs: bool
) -> tuple[Labelled, Table]:
    """What the paths said, and the table of runs with that in its first columns."""

    def runs_in(chosen: list[FileSheet]) -> Table:
        return _one_row_for_each_run(stack([(entry.path, entry.sheet) for entry in chosen], name, sha256), options)

    unlabelled = None
    if options.pattern:
        labelled = label_by_pattern(entries, options.pattern)
    elif rules.old_labeller:
        labelled = rules.old_labeller(entries)
    elif len(entries) > 1:
        unlabelled = runs_in(entries)
        labelled = label_by_structure(entries, unlabelled, has_jobs=has_jobs)
    else:
        labelled = Labelled(entries)
    if rules.old_labeller:  # a stored analysis may name these applications
        labelled.explains_file_names = False
    labelled = name_the_rest(labelled)
    if unlabelled is not None and not labelled.fields:
        return labelled, unlabelled
    return labelled, runs_in(labelled.entries)


def _one_row_for_each_run(table: Table, options: ReadOptions) -> Table:
    wanted = guess_pivot(table) if options.pivot is None else options.pivot
    if wanted:
        table = pivot(table, wanted)
    return units.unify(machines.row_for_each_machine(ear.steps_as_runs(table), options.machine_columns))


def _related(entries: list[FileSheet], *, as_before: bool) -> tuple[list[FileSheet], list[tuple[str, str]]]:
    """Set aside files that have nothing to do with the rest, such as a dead run's output or a monitor's samples.

    `as_before` keeps what releases 1 and 2 kept: any list of names and values, and tables that share only a timestamp.
    """
    if len(entries) < 2:
        return entries, []
    headers = [tuple(entry.sheet.columns) for entry in entries]
    keys = {
        header: {column_key(name) for name in header if as_before or meaning(name).kind is not Kind.TIMESTAMP}
        for header in set(headers)
    }
    weight: Counter[tuple[str, ...]] = Counter()
    for header, entry in zip(headers, entries, strict=True):
        weight[header] += limits.MAX_CELLS if entry.sheet.whole_runs else len(entry.sheet.lines) * len(header)
    reports = [header for header, entry in zip(headers, entries, strict=True) if entry.programs and not as_before]
    main = max(reports or headers, key=lambda header: weight[header])
    example = entries[headers.index(main)].path
    if reports:
        why = f"It holds no collector's report, and no column in common with {example}. Its run may have died."
    else:
        why = f"It has no column in common with {example}, times of day aside."
    fits = []
    for header, entry in zip(headers, entries, strict=True):
        if as_before:
            is_a_run = entry.sheet.whole_runs
        else:
            is_a_run = bool(entry.programs) or entry.sheet.names_itself
        fits.append(is_a_run or header == main or bool(keys[header] & keys[main]))
    pairs = list(zip(entries, fits, strict=True))
    return [entry for entry, fit in pairs if fit], [(entry.path, why) for entry, fit in pairs if not fit]


def _file_notes(contents: _Contents, skipped: set[str], files: int) -> dict[str, str]:
    """Each note about files that are in the table, and the same with those files named."""
    notes = {}
    for note, about in contents.notes.items():
        if about := [path for path in about if path not in skipped]:
            where = about[0] if len(about) == 1 else f"{about[0]} and {count(len(about) - 1, 'other file')}"
            notes[note] = note if files == 1 else f"{where}: {note}"
    return notes


def _first_notes(notes: list[str]) -> list[str]:
    if len(notes) <= _MOST_NOTES:
        return notes
    return [*notes[:_MOST_NOTES], f"There were {count(len(notes) - _MOST_NOTES, 'more repair')} to single files."]


def _nothing_read(sources: Sequence[Source], failures: Sequence[tuple[str, PerfkitError]]) -> PerfkitError:
    if not failures:
        return PerfkitError(f"There is no data file in {listing(source.name for source in sources)}.", FORMATS)
    first = failures[0][1]
    if len(failures) == 1:
        return first
    return PerfkitError(
        f"None of the {len(failures):,} files can be read. {first.cause}", first.remedy, option=first.option
    )


def name_of(sources: Sequence[Source]) -> str:
    """A name for the files in messages. It is always singular, since they go on with "has" or "is"."""
    if len(sources) == 1:
        return sources[0].name
    return f"{sources[0].name} (with {count(len(sources) - 1, 'other file')})"


def _digest(sources: Sequence[Source]) -> str:
    if len(sources) == 1:
        return hashlib.sha256(sources[0].data).hexdigest()
    listed = sorted(f"{hashlib.sha256(source.data).hexdigest()}  {source.name}\n" for source in sources)
    return hashlib.sha256("".join(listed).encode("utf-8", errors="replace")).hexdigest()
