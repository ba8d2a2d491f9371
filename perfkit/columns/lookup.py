"""Find the column, application or other named thing that the user asks for."""

import difflib
from collections.abc import Iterable

from perfkit.columns.tokens import spelling
from perfkit.errors import PerfkitError
from perfkit.wording import listing


def find(wanted: str, names: Iterable[str], kind: str, source: str) -> str:
    """The name that the user means: the exact one, or else the only one that differs in case or spacing alone."""
    known = list(names)
    alike = [wanted] if wanted in known else [name for name in known if spelling(name) == spelling(wanted)]
    if len(alike) == 1:
        return alike[0]
    close = alike or difflib.get_close_matches(wanted, known) or known
    raise PerfkitError(f"{source} has no {kind} named “{wanted}”.", f"Use one that it has, such as {listing(close)}.")
