"""Caliper profiles (.cali), through LLNL's caliper-reader. Each innermost region is a run."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from caliperreader import CaliperReader  # type: ignore[import-untyped]
from caliperreader.readererror import ReaderError  # type: ignore[import-untyped]

from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.collectors.common import number, sheet_of_rows
from perfkit.tables.columns import Kind, meaning
from perfkit.tables.columns.meanings import scale_of
from perfkit.tables.parts import File, Sheet
from perfkit.tables.table import RUNTIME, ReadOptions
from perfkit.wording import count

Record = dict[str, Any]

_REMEDY = "Run the program to its end with CALI_CONFIG=spot or CALI_CONFIG=hatchet-region-profile,output.format=cali."
_RANK = "mpi.rank"
# These say when, where and by whom a run was made, and not how it was set up.
_NOT_SETTINGS = ("cali.", "spot.", "launchda", "user", "uid", "workdir", "jobid", "starttime", "endtime", "systime")
# Of the ways in which one quantity was combined over ranks, the first that is there is taken.
_TIME_FORMS = ("max#inclusive#", "inclusive#", "avg#inclusive#", "max#", "scale#", "avg#", "sum#", "")
_COUNT_FORMS = ("sum#inclusive#", "inclusive#", "sum#", "any#", "avg#", "")


def read(file: File, options: ReadOptions) -> Sheet | None:
    if not file.text[:100].lstrip().startswith("__rec="):
        return None
    table.check_shape(file.name, file.text.count("__rec=ctx"), 0)
    profile = CaliperReader()
    try:
        profile.read(line for line in file.text.split("\n") if line.strip())
        rows = list(_rows(file, profile))
    except (ReaderError, LookupError, ValueError, TypeError, AttributeError, StopIteration) as error:
        raise PerfkitError(f"{file.name} is a Caliper profile that is damaged or cut short.", _REMEDY) from error
    if not rows:
        raise PerfkitError(f"{file.name} is a Caliper profile with no timed regions.", _REMEDY)
    if not profile.globals:
        file.note_loss("The profile ends before its metadata, so it may be cut short and lack some regions.")
    sheet = sheet_of_rows(rows, [0] * len(rows))
    sheet.whole_runs = False  # the region is the application, unless a pattern says otherwise
    return sheet


def _rows(file: File, profile: Any) -> Iterator[dict[str, object]]:
    regions = defaultdict(list)
    for record in profile.records:
        if "path" in record and "mpi.function" not in record:  # calls to MPI are part of the region that makes them
            regions[tuple(record["path"])].append(record)
    outer = {path[:length] for path in regions for length in range(1, len(path))}
    innermost = [path for path in regions if path not in outer]
    if groups := len(regions) - len(innermost):
        file.notes.append(f"Left out {count(groups, 'Caliper region')} with other regions inside.")
    present = dict.fromkeys(name for path in innermost for record in regions[path] for name in record if name != "path")
    values = [name for name in present if profile.attribute(name).is_value() and name != _RANK]
    times = [name for name in values if _quantity(name).startswith("time.") and "duration" in name]
    if not times:
        return
    time = _best(times, _TIME_FORMS)
    seconds = _seconds(file, profile.attribute(time))
    metrics = _metrics([name for name in values if not _quantity(name).startswith("time.")])
    settings = _settings(profile.globals)
    namesakes = Counter(path[-1] for path in innermost)
    for path in innermost:
        records = regions[path]
        row: dict[str, object] = {"kernel": path[-1] if namesakes[path[-1]] == 1 else "/".join(path)}
        row[RUNTIME] = _slowest_rank(records, time) * seconds
        row |= {column: _combined(records, name) for column, name in metrics.items()}
        yield row | {name: value for name, value in settings.items() if name not in row}


def _quantity(attribute: str) -> str:
    """`sum#sum#time.duration` is time.duration, added up twice."""
    return attribute.rpartition("#")[2]


def _best(attributes: list[str], forms: tuple[str, ...]) -> str:
    return next(name for form in forms for name in attributes if name.startswith(form))


def _seconds(file: File, attribute: Any) -> float:
    """What 1 is worth. A value that Caliper has scaled is in seconds, whatever its name still says."""
    stated = scale_of(attribute.get("attribute.unit") or attribute.get("time.unit") or "")
    if stated:
        return stated.factor
    if "scale#" in attribute.name():
        return 1.0
    if attribute.name().endswith(".ns"):
        return 1e-9
    file.notes.append("The profile states no unit for its times, so they were taken as seconds.")
    return 1.0


def _metrics(attributes: list[str]) -> dict[str, str]:
    """Each column, and the attribute that fills it."""
    forms = defaultdict(list)
    for name in attributes:
        quantity = _quantity(name).removeprefix("papi.")
        if quantity.startswith("topdown."):  # shares, although some are called latency or bandwidth
            quantity = f"{quantity.removeprefix('topdown.')}_fraction"
        forms[quantity].append(name)
    return {quantity: _best(names, _COUNT_FORMS) for quantity, names in forms.items()}


def _slowest_rank(records: list[Record], time: str) -> float:
    ranks: dict[str, float] = defaultdict(float)
    for record in records:
        if time in record:
            ranks[str(record.get(_RANK))] += number(record[time])
    return max(ranks.values(), default=math.nan)


def _combined(records: list[Record], attribute: str) -> float | None:
    values = [value for record in records if not math.isnan(value := number(record.get(attribute)))]
    if not values:
        return None
    adds_up = attribute.startswith(("sum#", "inclusive#")) or meaning(_quantity(attribute)).accumulates
    return sum(values) if adds_up else sum(values) / len(values)


def _settings(metadata: Record) -> dict[str, str]:
    """Programs also store results there, such as a figure of merit, which would give the time away."""
    settings = {}
    for name, value in metadata.items():
        if not isinstance(value, str) or not value.strip() or value.startswith("[") or name.startswith(_NOT_SETTINGS):
            continue
        named, amount = meaning(name), number(value)
        is_fraction = not math.isnan(amount) and not amount.is_integer()
        is_result = named.is_measured or (is_fraction and named.kind not in (Kind.SETTING, Kind.CLOCK))
        if not is_result and named.kind is not Kind.APPLICATION:
            settings[name] = " ".join(value.split())
    return settings
