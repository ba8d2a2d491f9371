"""H1: target scale, and how far an untrained net starts from it."""

from perfkit.web.pages import diagnostics
from perfkit.web.widgets import diagnostic

with diagnostic.page("H1", "standardise"):
    diagnostics.starting_point()
