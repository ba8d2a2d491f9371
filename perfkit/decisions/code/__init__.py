"""Learn from a program's instructions: their data flow, and how time and power follow the settings. See docs/code.md.

PyTorch and llvmlite are optional. Only `lstm.py` and the child process of `llvm.py` import them.
"""

from importlib.util import find_spec

from perfkit.errors import PerfkitError

INSTALL = "pip install 'perfkit[code]'"
LIBRARIES = {"torch": "PyTorch", "llvmlite": "llvmlite"}


def is_installed(library: str) -> bool:
    return find_spec(library) is not None


def require(purpose: str, *libraries: str) -> None:
    """Raise a PerfkitError that says how to install the extra, if one of these libraries is missing."""
    missing = [LIBRARIES[name] for name in libraries if not is_installed(name)]
    if missing:
        raise PerfkitError(
            f"{purpose} needs {' and '.join(missing)}, which perfkit does not install unasked.", f"Run {INSTALL}."
        )
