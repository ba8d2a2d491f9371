"""`--estimator MODULE:NAME`: the only place where perfkit imports a user's code."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from perfkit.errors import PerfkitError

EXAMPLE = "For the variable pipeline in mine.py, in this folder, give --estimator mine:pipeline."


def import_estimator(label: str) -> Any:
    """NAME is an estimator, or a class or function that gives one when it is called with no arguments."""
    module_name, _, name = label.partition(":")
    module_name = module_name.removesuffix(".py")
    if not all(part.isidentifier() for part in (*module_name.split("."), name)):
        raise PerfkitError(f"--estimator {label} is not MODULE:NAME.", EXAMPLE)
    here = str(Path.cwd())
    if here not in sys.path:
        sys.path.append(here)  # last, so that no file here hides a library. Workers inherit the path.
    try:
        found = getattr(import_module(module_name), name)
        is_maker = isinstance(found, type) or (callable(found) and not hasattr(found, "fit"))
        return found() if is_maker else found
    except Exception as error:  # the user's code can raise anything
        raise PerfkitError(
            f"--estimator {label} cannot be loaded. {type(error).__name__}: {error}.", EXAMPLE
        ) from error
