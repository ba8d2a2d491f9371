"""Will a model trained on these runs predict an application it has never seen?

The names in `__all__` are the public API. Every submodule is private.
"""

from perfkit.api import compare, diagnose, fit, score
from perfkit.errors import PerfkitError
from perfkit.predict import Model
from perfkit.settings import Settings
from perfkit.version import __version__ as __version__

__all__ = ["Model", "PerfkitError", "Settings", "compare", "diagnose", "fit", "score"]
