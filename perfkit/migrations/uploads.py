"""Make the table of an upload from release 1 or 2, and judge whether it has the rows that that release read.

Those releases kept only the files, and their settings exclude runs by row number. Their readers are not kept: today's
reads the files, with their decoders and without the formats that they lacked. The result is then checked against what
their library recorded. Where it cannot be shown that the rows are the same, the user is asked.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.errors import PerfkitError
from perfkit.migrations import decoders, paths, sacct
from perfkit.runs import DataSettings, build_runs
from perfkit.tables.collectors import caliper, ear, extrap, google_benchmark, hyperfine, nsight, reframe, rocprof
from perfkit.tables.collectors.perf import labelled
from perfkit.tables.collectors.sacct import read as read_sacct
from perfkit.tables.files.sources import unpack
from perfkit.tables.formats import json_table, workbooks
from perfkit.tables.reading import READERS, ReadingRules
from perfkit.tables.table import Source, Table

# A reader of a new format goes into the first list, or files that an old release skipped would add rows.
_NOT_IN_RELEASE_2 = (
    caliper.read_json_split,
    nsight.read_window_export,
    rocprof.read,
    ear.refuse_loops,
    reframe.read,
    extrap.read,
    hyperfine.read,
    google_benchmark.read,
)
_NOT_IN_RELEASE_1 = (
    *_NOT_IN_RELEASE_2,
    workbooks.read_xls_or_ods,
    caliper.read,
    nsight.read,
    labelled.read,
    json_table.read,
)
_READERS = [sacct.read if reader is read_sacct else reader for reader in READERS]
RULES = {
    1: ReadingRules(
        decoders.release_1,
        tuple(reader for reader in _READERS if reader not in _NOT_IN_RELEASE_1),
        old_labeller=paths.label,
    ),
    2: ReadingRules(
        decoders.release_2,
        tuple(reader for reader in _READERS if reader not in _NOT_IN_RELEASE_2),
        old_labeller=paths.label,
    ),
}


@dataclass(frozen=True)
class Record:
    """What a library noted of the runs that some settings gave. The last three come only with an analysis."""

    settings: DataSettings
    runs: int
    apps: int
    target: str | None = None
    held_out_as: Mapping[str, str] | None = None  # each application's group
    constant_error_pct: float = math.nan


def has_same_rows(table: Table, sources: Sequence[Source], release: int, records: Sequence[Record]) -> bool:
    """Whether each row number is known to mean the run that it meant in that release.

    The rows must be in the order of the files and their lines, and agree with every record. Without a record, they
    must be simply the lines of the files.
    """
    if not _is_in_file_order(table):
        return False
    if records:
        return all(_agrees(table, record) for record in records)
    return _is_line_for_line(table, sources, release)


def proved_exclusions(table: Table, records: Sequence[Record]) -> list[int]:
    """The row numbers that an analysis excluded, where excluding them today leaves it with the very same runs."""
    analyses = [record for record in records if record.held_out_as and _agrees(table, record)]
    return sorted({row for record in analyses for row in record.settings.exclude_rows})


def _is_in_file_order(table: Table) -> bool:
    """Both releases took files of one kind in order of name, with run2 before run10."""
    names = sorted(table.origin["file"].unique(), key=lambda name: [_padded(x) for x in re.split(r"(\d+)", name)])
    files = pd.Categorical(table.origin["file"], names).codes
    return bool(pd.MultiIndex.from_arrays([files, table.origin["line"]]).is_monotonic_increasing)


def _padded(piece: str) -> str:
    if piece.isdigit():
        return piece.zfill(20)
    return piece


def _is_line_for_line(table: Table, sources: Sequence[Source], release: int) -> bool:
    """Whether every file is a header of the table's columns and then a row a line, which leaves a reader no choice."""
    lines = table.origin.groupby("file")["line"].agg(list)
    for file in unpack(sources).files:
        if file.name not in lines:
            return False
        try:
            text, _ = RULES[release].decoder(file.name, file.data)
        except PerfkitError:
            return False
        header, *rows = text.rstrip().splitlines()
        names = {name.strip(' "\ufeff') for name in re.split(r"[,;\t|]", header)}
        if not names <= set(table.frame) or lines[file.name] != list(range(2, len(rows) + 2)):
            return False
    return True


def _agrees(table: Table, record: Record) -> bool:
    try:
        runs = build_runs(table, replace(record.settings, keep_failed=True))  # as both releases did
    except PerfkitError:
        return False
    apps = pd.Series(runs.apps)
    if (len(apps), apps.nunique()) != (record.runs, record.apps):
        return False
    if record.held_out_as is None:
        return True
    if set(apps) != set(record.held_out_as):
        return False
    if runs.target.name != record.target:
        return record.settings.target is None and _agrees(table, _with_target(record))
    error = _constant_error_pct(runs.target.sign * runs.y, apps, apps.map(record.held_out_as))
    return math.isclose(error, record.constant_error_pct, rel_tol=1e-6)


def _with_target(record: Record) -> Record:
    return replace(record, settings=replace(record.settings, target=record.target))


def _constant_error_pct(y: Floats, apps: "pd.Series[str]", groups: "pd.Series[str]") -> float:
    """The held-out error of the training median, as both releases worked it out. `y` is in log10 units.

    It takes in every run in use and no model, so it changes if an exclusion lands on another run.
    """
    codes, names = pd.factorize(groups)
    medians = np.array([np.median(y[codes != code]) for code in range(len(names))])
    errors = 100 * np.abs(10 ** (medians[codes] - y) - 1)
    return float(pd.Series(errors).groupby(apps.to_numpy()).mean().mean())
