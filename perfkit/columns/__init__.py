"""What a column's name means and what its unit is. Nothing outside this package matches patterns against names."""

from perfkit.columns.meanings import Kind, Meaning, meaning, saying
from perfkit.columns.vocabulary import Term

__all__ = ["Kind", "Meaning", "Term", "meaning", "saying"]
