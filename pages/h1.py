"""H1: target scale."""

from perfkit.ui import diagnostic

diagnostic.page("H1", "standardise")
