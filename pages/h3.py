"""H3: missing counters."""

from perfkit.ui.widgets import diagnostic

diagnostic.page("H3", "indicators")
