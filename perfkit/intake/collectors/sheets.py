"""What a collector saw, laid out as a sheet with the standard column names."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from perfkit.columns.events import bare_event, common_name
from perfkit.intake import limits, release_1, table
from perfkit.intake.collectors.failures import CRASHED
from perfkit.intake.parts import Run, Sheet, cells_of


def sheet_of_runs(runs: Sequence[Run], from_release_1: bool = False) -> Sheet:
    own_names = release_1.UNKNOWN_EVENTS if from_release_1 else frozenset()
    rows: list[dict[str, object]] = []
    for run in runs:
        row: dict[str, object] = {table.RUNTIME: run.wall, table.REGION: run.region or None, table.CORES: run.cores}
        # Where two events are one quantity, the plainest one that was counted takes the shared name.
        names: dict[str, str] = {}
        taken: set[str] = set()
        for event in sorted(run.counts, key=lambda event: (math.isnan(run.counts[event]), event != bare_event(event))):
            names[event] = event if event in own_names or common_name(event) in taken else common_name(event)
            taken.add(names[event])
        for first in (table.CYCLES, table.INSTRUCTIONS):
            row |= {name: run.counts[event] for event, name in names.items() if name == first}
        row |= {names[event]: value for event, value in run.counts.items() if names[event] not in row}
        row |= {table.CPU_TIME: run.cpu_time, table.SCOPE: run.scope, table.RUNNING: run.running}
        if run.wall:
            row[table.ESTIMATED] = "yes" if run.estimated else "no"
        elif from_release_1 and run.cpu_time:  # it may have made an estimate, and its settings may name the column
            row[table.ESTIMATED] = math.nan
        if run.crashed:
            row[table.STATE] = CRASHED
        rows.append(row)
    return sheet_of_rows(rows, [run.line for run in runs])


def sheet_of_rows(rows: Sequence[Mapping[str, object]], lines: Sequence[int]) -> Sheet:
    """None leaves a column out unless another row has it. NaN keeps it, as a count that was asked for."""
    names = dict.fromkeys(
        name for row in rows for name, value in row.items() if value is not None or name == table.RUNTIME
    )
    limits.check_shape("The output", len(rows), len(names))

    def text(value: object) -> str | None:
        if isinstance(value, float):  # fifteen digits hide the noise of a change of unit
            if math.isnan(value):
                return None
            return str(int(value)) if value.is_integer() else f"{value:.15g}"
        return None if value is None else str(value)

    columns = {name: cells_of([text(row.get(name)) for row in rows]) for name in names}
    return Sheet(columns, np.array(lines, dtype=np.int64), whole_runs=True)
