"""What a column's name says about how its values combine. Roles for modelling are decided elsewhere."""

import difflib
import re
from collections.abc import Iterable
from functools import lru_cache

from perfkit.columns.events import quantity_of, spelling
from perfkit.columns.units import unit_of
from perfkit.errors import PerfkitError
from perfkit.wording import listing


@lru_cache(maxsize=50_000)
def _says(name: str, pattern: str) -> bool:
    """Whether the pattern matches whole words of the name."""
    words = " ".join(re.findall(r"[^\W_]+|[%/]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))
    return bool(re.search(rf"(?<!\S)(?:{pattern})(?!\S)", words))


def is_application(name: str) -> bool:
    return _says(name, r"^(app|application|benchmark|bench|workload|program|code)( name)?$")


def is_timestamp(name: str) -> bool:
    return _says(name, r"timestamp|time stamp|datetime|date time|unix time|sample time|^ts$|^epoch$")


def is_time(name: str) -> bool:
    unit = unit_of(name)
    named = _says(name, r"(run|wall|cpu)?time|elapsed|duration|wall|wallclock|interval|period|^dt$|^t$")
    return unit.kind == "time" if unit else named


def is_cpu_time(name: str) -> bool:
    return is_time(name) and _says(name, r"cpu|cputime|user|sys|system|task")


def is_wall_time(name: str) -> bool:
    return is_time(name) and not (is_cpu_time(name) or is_timestamp(name) or _says(name, r"start|end|date|limit"))


def is_frequency(name: str) -> bool:
    unit = unit_of(name)
    return unit.kind == "frequency" if unit else _says(name, r"freq|frequency|^clock$")


def is_level(name: str) -> bool:
    """A reading or a ratio, which is averaged where a count is added."""
    if quantity_of(name) or _says(name, r"energy|joules?"):
        return False
    levels = r"power|watts?|w$|volts?|voltage|current|amps|temp|temperature|rss|memory usage|avg|average|mean"
    ratios = r"ipc|cpi|mpki|%|pct|percent|ratio|rate|per|/ (s|sec)|util\w*|throughput|bandwidth|occupancy|efficiency"
    return is_frequency(name) or _says(name, f"{levels}|{ratios}|[gm]flops|speedup")


def is_event(name: str) -> bool:
    words = r"papi|miss(es)?|hits?|refills?|access(es)?|retired|cycles|stalls?|faults|switches|migrations|energy"
    return bool(quantity_of(name)) or _says(name, words)


def is_measured(name: str) -> bool:
    return is_event(name) or is_time(name) or is_timestamp(name) or (is_level(name) and not is_frequency(name))


def is_worker(name: str) -> bool:
    """Which thread, rank or CPU a row is from."""
    return _says(name, r"^(cpu|core|thread|hwthread|hw thread|tid|rank|mpi rank|pe|socket) ?(id|no|index)?$")


def is_core_count(name: str) -> bool:
    return _says(name, r"^(n|num|nb)? ?(cores|threads|ranks|cpus|procs|tasks)$|^(ncore|nproc|np)$")


def is_serial_number(name: str) -> bool:
    return _says(name, r"^(sample|step|index|row|run|repeat|rep|trial|iter|iteration) ?(id|no|index|number)?$")


def find(wanted: str, names: Iterable[str], kind: str, source: str) -> str:
    """The name that the user means: the exact one, or else the only one that differs in case or spacing alone."""
    known = list(names)
    alike = [wanted] if wanted in known else [name for name in known if spelling(name) == spelling(wanted)]
    if len(alike) == 1:
        return alike[0]
    close = alike or difflib.get_close_matches(wanted, known) or known
    raise PerfkitError(f"{source} has no {kind} named “{wanted}”.", f"Use one that it has, such as {listing(close)}.")
