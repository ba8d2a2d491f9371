"""A score as a script and its table, to take home."""

from perfkit.exporting.exported import Export, export_score, table_beside

__all__ = ["Export", "export_score", "table_beside"]
