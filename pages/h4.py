"""H4: fold size, and the learning curve."""

from perfkit.ui.pages import h4
from perfkit.ui.widgets import diagnostic

with diagnostic.page("H4", "hidden"):
    h4.more_applications()
