"""Bytes in, one table out: messy tables, and the output of perf, LIKWID, PAPI, CrayPat, sacct and others."""

from perfkit.tables.files.layouts import suggest_pattern
from perfkit.tables.files.patterns import preview_pattern
from perfkit.tables.files.sources import read_paths
from perfkit.tables.reading import read
from perfkit.tables.table import BadCell, ReadOptions, Source, Table

__all__ = ["BadCell", "ReadOptions", "Source", "Table", "preview_pattern", "read", "read_paths", "suggest_pattern"]
