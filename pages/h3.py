"""H3: missing counters."""

from perfkit.web.widgets import diagnostic

diagnostic.page("H3", "indicators")
