"""Bytes in, one table out: messy tables, and the output of perf, LIKWID, PAPI, CrayPat, sacct and others."""

from perfkit.intake.files.patterns import preview_pattern, suggest_pattern
from perfkit.intake.files.sources import read_paths
from perfkit.intake.reading import read
from perfkit.intake.table import BadCell, ReadOptions, Source, Table

__all__ = ["BadCell", "ReadOptions", "Source", "Table", "preview_pattern", "read", "read_paths", "suggest_pattern"]
