"""What a column's name means and what its unit is. Nothing outside this package matches patterns against names."""

from perfkit.tables.columns.meanings import Kind, Meaning, meaning, saying
from perfkit.tables.columns.vocabulary import Term

__all__ = ["Kind", "Meaning", "Term", "meaning", "saying"]
