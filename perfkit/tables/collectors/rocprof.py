"""The CSV files of AMD's rocprofv3: counter_collection, with a row for each counter, and kernel_trace.

A kernel's dispatch is a run.
"""

import math
import re
from decimal import Decimal

from perfkit.errors import PerfkitError
from perfkit.tables.collectors.common import Row, has_header, number, records_of, sheet_of_rows
from perfkit.tables.parts import File, Sheet
from perfkit.tables.table import RUNTIME, ReadOptions

_REMEDY = "Give the counter_collection.csv of `rocprofv3 --output-format csv --pmc ...`, or a kernel_trace.csv."
_OTHER_FILES = {
    "list of agents": ("Logical_Node_Id", "Agent_Type"),
    "summary": ("Calls", "TotalDurationNs", "StdDev"),
    "trace of calls": ("Domain", "Function", "Correlation_Id"),
    "trace of copies": ("Source_Agent_Id", "Correlation_Id"),
}
_DISPATCH = ("Process_Id", "Agent_Id", "Dispatch_Id", "Correlation_Id", "Kernel_Name", "Start_Timestamp")
_SHAPES = ("Grid_Size", "Workgroup_Size")
_RESOURCES = ("LDS_Block_Size", "Scratch_Size", "VGPR_Count", "Accum_VGPR_Count", "SGPR_Count")
_COLUMNS: tuple[str, ...] = (*_DISPATCH, *_RESOURCES, "End_Timestamp", "Counter_Name", "Counter_Value")
_COLUMNS += tuple(shape + axis for shape in _SHAPES for axis in ("", "_X", "_Y", "_Z"))
_RUNTIMES_OWN = "__amd_rocclr_"


def read(file: File, options: ReadOptions) -> Sheet | None:
    if not has_header(file, "Agent_Id", "Kernel_Name", "Correlation_Id"):
        for what, names in _OTHER_FILES.items():
            if has_header(file, *names):
                raise PerfkitError(f"{file.name} is rocprofv3's {what}, which has no kernel's runs.", _REMEDY)
        return None
    dispatches: dict[tuple[str, ...], tuple[int, Row, dict[str, float]]] = {}
    for line, record in records_of(file, options, _COLUMNS):
        if record.get("Kernel_Name", "").startswith(_RUNTIMES_OWN):
            file.notes.append("The kernels with which the HIP runtime fills and copies memory were left out.")
            continue
        key = tuple(record.get(name, "") for name in _DISPATCH)
        if key not in dispatches:
            dispatches[key] = (line, _about(record), {})
        counts, name = dispatches[key][2], record.get("Counter_Name")
        if name:  # some versions write a row for each unit of the GPU that has the counter
            counts[name] = counts.get(name, 0) + number(record.get("Counter_Value"))
    if not dispatches:
        raise PerfkitError(f"{file.name} is rocprofv3 output with none of a program's kernels.", _REMEDY)
    rows = [about | counts for _, about, counts in dispatches.values()]
    file.notes.append("Each kernel dispatch is a run.")
    if any(row[RUNTIME] is None for row in rows):
        file.notes.append("Dispatches have no time where their timestamps are absent, or a spreadsheet rounded them.")
    sheet = sheet_of_rows(rows, [line for line, _, _ in dispatches.values()])
    sheet.whole_runs = False  # the kernel is the application, unless a pattern says otherwise
    return sheet


def _about(record: dict[str, str]) -> Row:
    row: Row = {"kernel": record.get("Kernel_Name"), RUNTIME: None, "Dispatch_Id": record.get("Dispatch_Id")}
    start, end = record.get("Start_Timestamp", ""), record.get("End_Timestamp", "")
    if all(re.fullmatch(r"\d{1,20}(\.0*)?", stamp) for stamp in (start, end)) and Decimal(end) > Decimal(start):
        row[RUNTIME] = float(Decimal(end) - Decimal(start)) / 1e9  # a float has too few digits for the stamps
    for shape in _SHAPES:
        sizes = [number(text) for name, text in record.items() if name.startswith(shape)]
        if sizes:
            row[shape] = math.prod(sizes)
    return row | {name: record.get(name) for name in _RESOURCES}
