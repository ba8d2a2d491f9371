"""H3: missing counters."""

from perfkit.ui import diagnostic

diagnostic.page("H3", "indicators")
