"""One reader per format. Each looks at a file's content, and returns None unless the file is its own."""

from collections.abc import Callable

from perfkit.intake.collectors import craypat, likwid, papi, sacct
from perfkit.intake.collectors.perf import perf_csv, perf_json, perf_text
from perfkit.intake.parts import Content, File
from perfkit.intake.table import ReadOptions
from perfkit.intake.tables import delimited, parquet, xlsx

# Binary formats come first, as asking a binary file for its text is an error. Any other text is tried as a table.
READERS: tuple[Callable[[File, ReadOptions], Content | None], ...] = (
    xlsx.read,
    parquet.read,
    papi.read,
    craypat.read,
    likwid.read,
    perf_text.read,
    perf_json.read,
    sacct.read,
    perf_csv.read,
    delimited.read,
)
