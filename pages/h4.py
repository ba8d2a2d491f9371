"""H4: fold size, and the learning curve."""

from perfkit.web.pages import diagnostics
from perfkit.web.widgets import diagnostic

with diagnostic.page("H4", "hidden"):
    diagnostics.more_applications()
