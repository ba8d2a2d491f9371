"""H5: training protocol, and the settings that steady a net."""

from perfkit.ui.pages import h5
from perfkit.ui.widgets import diagnostic

with diagnostic.page("H5", "solver", "early_stopping"):
    h5.steadying_settings()
