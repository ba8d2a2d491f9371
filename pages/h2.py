"""H2: feature skew."""

from perfkit.web.widgets import diagnostic

diagnostic.page("H2", "log1p", "rescale")
