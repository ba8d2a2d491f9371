"""The `formulas=` option. Text is a setting like any other; a function is carried beside the settings."""

from collections.abc import Mapping

from perfkit.errors import PerfkitError
from perfkit.runs import DataSettings
from perfkit.runs.settings import FeatureFunction, function_name
from perfkit.wording import listing


def texts_and_functions(given: object) -> tuple[list[object], tuple[FeatureFunction, ...]]:
    """From lines of text, a mapping of names to expressions, a function, or a list of texts and functions."""
    if given is None:
        return [], ()
    if isinstance(given, str):
        return [*lines_of(given)], ()
    if isinstance(given, Mapping):
        if not all(isinstance(expression, str) for expression in given.values()):
            remedy = "Map each name to a formula's text, or give one function from frame to frame."
            raise PerfkitError("The mapping of formulas holds something other than text.", remedy, option="formulas")
        return [f"{name} = {expression}" for name, expression in given.items()], ()
    items = list(given) if isinstance(given, list | tuple) else [given]
    return [item for item in items if not callable(item)], tuple(item for item in items if callable(item))


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def refuse_functions(data: DataSettings, where: str) -> None:
    """Storing the rest without them would give other numbers when it is opened."""
    if data.functions:
        raise PerfkitError(
            f"Features from a Python function ({listing(map(function_name, data.functions))}) cannot go into {where}: "
            "perfkit never stores code.",
            "Write them as formulas, such as formulas=['ipc = instructions / cycles'].",
            option="formulas",
        )
