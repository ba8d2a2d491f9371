"""H3: missing counters."""

from perfkit.ui.pages import diagnostic

diagnostic.page("H3", "indicators")
