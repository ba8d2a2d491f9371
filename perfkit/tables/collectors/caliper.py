"""Caliper profiles: .cali, through LLNL's caliper-reader, and json-split. Each innermost region is a run."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from caliperreader import CaliperReader  # type: ignore[import-untyped]
from caliperreader.readererror import ReaderError  # type: ignore[import-untyped]

from perfkit.errors import PerfkitError
from perfkit.tables import table
from perfkit.tables.collectors.common import Row, json_with, number, sheet_of_rows, well_formed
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
# The aggregate service writes these over the visits to a region, and not over ranks.
_OF_ONE_VISIT = re.compile(r"(min|max|avg)#[^#]*|(min#|avg\.).*")
_ON_THE_GPU = ("cupti.activity.duration", "rocm.activity.duration")
_GPU_KERNEL = ("cupti.kernel.name", "rocm.kernel.name")
_BOOKKEEPING = re.compile(
    r"aggregate\.slot|timeseries\..*|(cupti|rocm)\.(host\.duration|.*(start|end)(time)?|timestamp)"
)
_ALIASES = {"time": "sum#time.duration", "time (exc)": "sum#time.duration", "time (inc)": "inclusive#time.duration"}
_COUNT_FORMS = ("sum#inclusive#", "inclusive#", "sum#", "any#", "avg#", "")


def read(file: File, options: ReadOptions) -> Sheet | None:
    if not file.text[:100].lstrip().startswith("__rec="):
        return None
    table.check_shape(file.name, file.text.count("__rec=ctx"), 0)
    profile = CaliperReader()
    with well_formed(file, "a Caliper profile,", _REMEDY):
        try:
            profile.read(line for line in file.text.split("\n") if line.strip())
        except (ReaderError, StopIteration) as error:
            raise ValueError from error
        names = dict.fromkeys(name for record in profile.records for name in record if name != "path")
        attributes = {name: profile.attribute(name) for name in names}
        units = {
            name: attribute.get("attribute.unit") or attribute.get("time.unit") or ""
            for name, attribute in attributes.items()
            if attribute.is_value()
        }
        sheet = _sheet(file, list(_rows(file, profile.records, units, profile.globals)))
    if not profile.globals:
        file.note_loss("The profile ends before its metadata, so it may be cut short and lack some regions.")
    return sheet


def read_json_split(file: File, options: ReadOptions) -> Sheet | None:
    """A table in which each cell that is no value is an index into a tree of labels."""
    document = json_with(file, "column_metadata", "columns", "nodes", "data")
    if not document:
        return None
    with well_formed(file, "a Caliper profile,", _REMEDY):
        paths: list[list[str]] = []
        for node in document["nodes"]:  # a parent comes before its children
            above = paths[node["parent"]] if "parent" in node else []
            paths.append([*above[-100:], str(node["label"])])
        names = [_ALIASES.get(name, name) for name in document["columns"]]
        described = zip(names, document["column_metadata"], strict=True)
        units = {name: about.get("attribute.unit", "") for name, about in described if about["is_value"]}
        records = [
            {
                name: str(cell) if name in units else paths[cell]
                for name, cell in zip(names, cells, strict=True)
                if cell is not None
            }
            for cells in document["data"]
        ]
        return _sheet(file, list(_rows(file, records, units, document)))


def _sheet(file: File, rows: list[Row]) -> Sheet:
    if not rows:
        raise PerfkitError(f"{file.name} is a Caliper profile in which no region has a total time.", _REMEDY)
    sheet = sheet_of_rows(rows, [0] * len(rows))
    sheet.whole_runs = False  # the region is the application, unless a pattern says otherwise
    return sheet


def _rows(file: File, records: list[Record], units: dict[str, str], metadata: Record) -> Iterator[Row]:
    """A row for each region. `units` has every attribute that holds values, with its unit if it states one."""
    # Spot's other channel is a time series of the main loop. Calls to MPI are part of the region that makes them.
    records = [one for one in records if one.get("spot.channel") != "timeseries" and "mpi.function" not in one]
    totals = [name for name in units if not _OF_ONE_VISIT.fullmatch(name) and any(name in one for one in records)]
    times = [name for name in totals if _quantity(name).startswith("time.") and "duration" in name]
    if times:
        regions = _innermost_regions(file, records)
    else:
        times = [name for name in totals if _quantity(name) in _ON_THE_GPU]
        regions = _gpu_kernels(file, [one for one in records if one.keys() & times])
    present = dict.fromkeys(name for own in regions.values() for one in own for name in one if name in units)
    times = [name for name in times if name in present]
    if not times:
        return
    time = _best(times, _TIME_FORMS)
    seconds = _seconds(file, time, units[time])
    others = [name for name in present if name != _RANK and not _BOOKKEEPING.fullmatch(_quantity(name))]
    metrics = _metrics([name for name in others if not _quantity(name).startswith(("time.", _quantity(time)))])
    settings = _settings(metadata)
    namesakes = Counter(path[-1] for path in regions)
    for path, own in regions.items():
        row: Row = {"kernel": path[-1] if namesakes[path[-1]] == 1 else "/".join(path)}
        row[RUNTIME] = _slowest_rank(own, time) * seconds
        row |= {column: _combined(own, name) for column, name in metrics.items()}
        yield row | {name: value for name, value in settings.items() if name not in row}


def _innermost_regions(file: File, records: list[Record]) -> dict[tuple[str, ...], list[Record]]:
    regions = defaultdict(list)
    for record in records:
        if "path" in record:
            regions[tuple(record["path"])].append(record)
    outer = {path[:length] for path in regions for length in range(1, len(path))}
    if groups := len(regions.keys() & outer):
        file.notes.append(f"Left out {count(groups, 'Caliper region')} with other regions inside.")
    return {path: own for path, own in regions.items() if path not in outer}


def _gpu_kernels(file: File, records: list[Record]) -> dict[tuple[str, ...], list[Record]]:
    """The records of each kernel, or of each region that starts work on the GPU if kernels are not named."""
    kernels: dict[tuple[str, ...], list[Record]] = defaultdict(list)
    for record in records:
        for name in record.keys() & _GPU_KERNEL:
            kernels["".join(record[name]),].append(record)  # json-split has a list of one name
    file.notes.append("The profile's times are those of the work on the GPU.")
    return kernels or _innermost_regions(file, records)


def _quantity(attribute: str) -> str:
    """`sum#sum#time.duration` is time.duration, added up twice."""
    return attribute.rpartition("#")[2]


def _best(attributes: list[str], forms: tuple[str, ...]) -> str:
    return next(name for form in forms for name in attributes if name.lstrip("#").startswith(form))


def _seconds(file: File, attribute: str, unit: str) -> float:
    """What 1 is worth. A value that Caliper has scaled is in seconds, whatever its name still says."""
    stated = scale_of(unit)
    if stated:
        return stated.factor
    if "scale#" in attribute:
        return 1.0
    if attribute.endswith((".ns", *_ON_THE_GPU)):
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
