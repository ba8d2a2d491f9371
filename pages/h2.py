"""H2: feature skew."""

from perfkit.ui import diagnostic

diagnostic.page("H2", "log1p", "rescale")
