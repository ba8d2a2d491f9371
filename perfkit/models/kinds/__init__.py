"""The model families. To add one, write a file here that defines KIND, and name it in FILES.

Reading any settings imports all of them. So they import scikit-learn and SciPy, which are slow to load, only to fit.
"""

from importlib import import_module

from perfkit.models.member import ModelKind

FILES = ("net", "ridge", "svr", "trees", "additive", "corrected", "usual")

_LISTED: list[ModelKind] = [import_module(f"{__name__}.{file}").KIND for file in FILES]
KINDS = {kind.name: kind for kind in _LISTED}
