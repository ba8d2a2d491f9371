"""H2: feature skew."""

from perfkit.ui.widgets import diagnostic

diagnostic.page("H2", "log1p", "rescale")
