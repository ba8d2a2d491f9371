"""One reader per format. Each looks at a file's content, and returns None unless the file is its own."""

from collections.abc import Callable

from perfkit.intake.collectors import caliper, craypat, likwid, nsight, papi, planned, sacct
from perfkit.intake.collectors.perf import labelled, perf_csv, perf_json, perf_text
from perfkit.intake.parts import Content, File
from perfkit.intake.table import ReadOptions
from perfkit.intake.tables import delimited, json_table, parquet, xls_ods, xlsx

# Binary formats come first, as asking a binary file for its text is an error. Any other text is tried as a table.
READERS: tuple[Callable[[File, ReadOptions], Content | None], ...] = (
    xls_ods.read,
    xlsx.read,
    parquet.read,
    planned.read,
    caliper.read,
    nsight.read,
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
