"""H1: target scale, and how far an untrained net starts from it."""

from perfkit.ui.pages import h1
from perfkit.ui.widgets import diagnostic

with diagnostic.page("H1", "standardise"):
    h1.starting_point()
