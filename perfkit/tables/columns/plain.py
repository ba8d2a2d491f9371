"""Columns and configurations in a reader's words. Options, keys and CSV files keep the names that the table has."""

from collections.abc import Mapping

from perfkit.tables.columns.meanings import Kind, meaning
from perfkit.tables.columns.vocabulary import Term
from perfkit.tables.columns.words import tokenise

_TARGETS = {"eta": "clock efficiency", "cpi": "cycles per instruction"}
_WORDS_FOR_CLOCK = {"freq", "frequency", "clock", "clk"}
_WORDS_FOR_NUMBER = {"n", "nb", "num", "no", "number", "of", "count"}
_COUNTED = ("core", "cpu", "rank", "thread", "task", "node")
_SPELT_OUT = {"mem": "memory", "cpu": "CPU", "gpu": "GPU", "dram": "DRAM", "sm": "SM", "mpi": "MPI", "omp": "OpenMP"}
_SYMBOLS = {"mhz": "MHz", "ghz": "GHz", "khz": "kHz", "hz": "Hz", "w": "W", "kw": "kW", "j": "J", "s": "s", "ms": "ms"}


def in_words(name: str) -> str:
    """A column or a target for a sentence: "power", "clock", "cores", "clock efficiency". Others keep their names."""
    if name in _TARGETS:
        return _TARGETS[name]
    if "=" in name:  # a formula
        return name
    if counted := _counted(name):
        return f"{counted}s"
    words, symbol = _split_unit(name)
    if symbol.endswith("Hz"):
        return " ".join([*(word for word in words if word not in _WORDS_FOR_CLOCK), "clock"])
    return " ".join(words) if symbol and words else name


def with_unit(name: str) -> str:
    """A column for an axis or a control: "clock (MHz)", "cores"."""
    words, symbol = in_words(name), _split_unit(name)[1]
    return f"{words} ({symbol})" if symbol and words != name else words


def level_in_words(name: str, *values: object) -> str:
    """A setting's level: "2000 MHz", "18 cores", "icelake", "size 30". Two values are a range: "1 to 18 cores"."""
    text = " to ".join(f"{value:.15g}" if isinstance(value, float) else str(value) for value in values)
    is_number = text[:1].isdigit()
    words, symbol = _split_unit(name)
    if is_number and (counted := _counted(name)):
        return f"{text} {counted}" if text == "1" else f"{text} {counted}s"
    if is_number and symbol:
        return " ".join([*(word for word in words if word not in _WORDS_FOR_CLOCK), text, symbol])
    if not is_number and meaning(name).says(Term.MACHINE):
        return text
    return f"{name} {text}"


def configuration_in_words(settings: Mapping[str, object]) -> str:
    """Settings and their levels: "2000 MHz, 18 cores"."""
    return ", ".join(level_in_words(name, value) for name, value in settings.items())


def opening(settings: Mapping[str, object]) -> str:
    """The start of a sentence that holds at these settings: "With 18 cores, ", "On icelake, ". Empty for none."""
    if not settings:
        return ""
    is_machine = meaning(next(iter(settings))).says(Term.MACHINE)
    return f"{'On' if is_machine else 'With'} {configuration_in_words(settings)}, "


def _split_unit(name: str) -> tuple[list[str], str]:
    """The name's words, and the symbol of the unit that ends it. The symbol is empty if there is none."""
    words = [_SPELT_OUT.get(word, word) if word.isalpha() else word.upper() for word in tokenise(name).words]
    if meaning(name).unit and words and words[-1] in _SYMBOLS:
        return words[:-1], _SYMBOLS[words[-1]]
    return words, ""


def _counted(name: str) -> str:
    """What the column is a number of, in the singular: "core" for ncore, "MPI rank" for mpi_ranks. Or empty."""
    if meaning(name).kind is not Kind.CORE_COUNT and not meaning(name).says(Term.NODES):
        return ""
    *kind, last = [word for word in tokenise(name).words if word not in _WORDS_FOR_NUMBER] or [""]
    noun = next((one for one in _COUNTED if last.removesuffix("s") in (one, f"n{one}", f"num{one}")), None)
    return " ".join(_SPELT_OUT.get(word, word) for word in [*kind, noun]) if noun else ""
