"""H5: training protocol, and the settings that steady a net."""

from perfkit.web.pages import diagnostics
from perfkit.web.widgets import diagnostic

with diagnostic.page("H5", "solver", "early_stopping"):
    diagnostics.steadying_settings()
