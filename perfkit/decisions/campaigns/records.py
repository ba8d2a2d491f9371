"""A run's executions as one record, and the folder that keeps a file for each. `collectors/planned.py` reads them."""

import hashlib
import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from perfkit.decisions.campaigns.campaign import ENERGY, POWER, Campaign, Run
from perfkit.decisions.campaigns.counters import Passes, count_of, read_counts
from perfkit.decisions.campaigns.execution import Execution
from perfkit.decisions.campaigns.resources import applied_as
from perfkit.errors import PerfkitError
from perfkit.files import sync_folder, write_atomically
from perfkit.runs.costs import SECONDS_PER_HOUR
from perfkit.tables import table
from perfkit.tables.collectors.common import CRASHED, number
from perfkit.tables.collectors.planned import CLOCK_REACHED, RECORD_KEY, STATED, UNCOUNTABLE
from perfkit.tables.columns.events import common_name, quantity_of
from perfkit.tables.reshape.passes import LATE_PASS

OUTPUT = ".output"  # hidden, so that nothing that a program prints is ever read as a run
COMPLETED = "COMPLETED"
SAME_CLOCK = 0.002  # the kernel may round a clock that it holds
SAME_CYCLES = 0.02

Record = dict[str, Any]


def record_of(campaign: Campaign, run: Run, passes: Passes, executions: Sequence[Execution], spent_s: float) -> Record:
    """The run's row, beside what each rank saw in each pass. What several passes measured is their median."""
    last = executions[-1]
    state, notes = _ending(run, last)
    measured: dict[str, float | None] = {table.RUNTIME: last.seconds}
    counts: dict[str, float | None] = {}
    shares: list[float] = []
    if state == COMPLETED:
        totals = [_totals(one, events, shares) for one, events in zip(executions, passes.each, strict=True)]
        measured = {name: _median(one[0][name] for one in totals) for name in totals[0][0]}
        counts = {name: _median(one[1].get(name) for one in totals) for name in passes.counted}
    cycles = next((value for name, value in counts.items() if quantity_of(name) == "cycles"), None)
    cpu_time = measured.get(table.CPU_TIME)
    reached_khz = cycles / cpu_time / 1e3 if cycles and cpu_time else None

    settings: dict[str, str | None] = dict(run.settings)
    if name := run.resources.clock_setting:
        settings[name] = _clock_label(run, executions, reached_khz)
        if settings[name] != run.settings[name] and state == COMPLETED:
            notes.append(f"The clock that was asked for was not set, so {name} holds the one that was, or is empty.")
    seen = [one for execution in executions for one in execution.ranks]
    row = _laid_out(campaign, run, settings, measured, counts) | {
        table.RUNNING: min(shares, default=None),
        CLOCK_REACHED: reached_khz and round(reached_khz / 1e3),
        "exit_code": last.status,
        table.STATE: state,
        "hostname": " ".join(sorted({one["host"] for one in seen})) or None,
    }
    row.setdefault("machine", " + ".join(sorted({one["processor"] for one in seen})) or None)
    if campaign.layout:
        row[UNCOUNTABLE] = " ".join(passes.lacking) or None
    if run.is_late_pass and state == COMPLETED:
        row[LATE_PASS] = json.dumps(list(row)[: 1 + len(settings)])
    return {
        RECORD_KEY: 1,
        "row": {name: value for name, value in row.items() if value is not None or name in settings},
        "notes": notes,
        "seconds": measured[table.RUNTIME],
        "asked": _asked(run),
        "core_hours": run.resources.cores * spent_s / SECONDS_PER_HOUR,
        "passes": [execution.ranks for execution in executions],
    }


def _ending(run: Run, last: Execution) -> tuple[str, list[str]]:
    where = f"Its output is in {OUTPUT}/{last.output.name}."
    if last.status is None:
        return "TIMEOUT", [f"It was stopped at its time_limit of {run.time_limit:g} s. {where}"]
    if last.status:
        return CRASHED, [f"It failed with status {last.status}. {where}"]
    if len(last.ranks) != run.resources.ranks:
        return CRASHED, [f"Only {len(last.ranks)} of its ranks reported. All nodes must share the folder. {where}"]
    return COMPLETED, []


def _totals(
    execution: Execution, events: dict[str, str], shares: list[float]
) -> tuple[dict[str, float | None], dict[str, float]]:
    """One pass's times and energy, and its counts added over the ranks. Each rank's running share joins `shares`."""
    walls, cpu_time, counts = [], 0.0, dict.fromkeys(events, 0.0)
    for one in execution.ranks:
        counted = read_counts(one["perf"])
        # perf's own times leave out its start.
        walls.append(counted.wall if counted and counted.wall and not counted.estimated else one["seconds"])
        cpu_time += (counted and counted.cpu_time) or one["cpu_seconds"]
        for name, event in events.items():
            counts[name] += count_of(counted, event) if counted else math.nan
        if counted and counted.running is not None:
            shares.append(counted.running)
    wall, watts = max(walls), execution.watts
    return {table.RUNTIME: wall, table.CPU_TIME: cpu_time, ENERGY: watts and watts * wall, POWER: watts}, counts


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None and not math.isnan(value)]
    return median(known) if known else None


def _clock_label(run: Run, executions: Sequence[Execution], reached_khz: float | None) -> str | None:
    """The clock in its setting's unit, if the kernel or the cycles bear it out. Slurm may have set a nearby one."""
    asked, text = run.resources.khz, run.settings[run.resources.clock_setting]
    held = {one["held_khz"] for execution in executions for one in execution.ranks}
    khz = held.pop() if len(held) == 1 else None
    if khz is None:
        return text if math.isclose(reached_khz or 0, asked, rel_tol=SAME_CYCLES) else None
    if math.isclose(khz, asked, rel_tol=SAME_CLOCK):
        return text
    return f"{number(text) * khz / asked:.10g}"


def _laid_out(
    campaign: Campaign,
    run: Run,
    settings: dict[str, str | None],
    measured: dict[str, float | None],
    counts: dict[str, float | None],
) -> dict[str, Any]:
    """The application, the settings and the measurements, under perfkit's names or those of the planned table."""
    layout = campaign.layout
    if layout is None:
        row: dict[str, Any] = {table.APP: run.app, **settings, "repeat": run.repeat, **measured}
        if run.resources.is_mpi and {applied_as(name) for name in settings} <= {"", "clock", "nodes"}:
            row[table.CORES] = run.resources.cores
        for name, value in counts.items():
            row[name if common_name(name) in row else common_name(name)] = value
        return row | {table.SCOPE: "summed", STATED: " ".join(settings) or None}
    row = {layout.columns.get(table.APP, (table.APP, 1))[0]: run.app, **settings}
    divisor = run.resources.cores if layout.per_rank else 1
    row |= {name: value and value / divisor for name, value in counts.items()}
    for ours, (theirs, worth) in layout.columns.items():
        if (value := measured.get(ours)) is not None:
            row[theirs] = value / worth
    return row | {table.SCOPE: "per_rank" if layout.per_rank else "summed"}


def _asked(run: Run) -> str:
    """A digest of what a run's name does not say. Runs that differ in it are no repeats of each other."""
    asked = (run.command.code, run.arguments, run.resources.ranks, run.events)
    return hashlib.sha256(repr(asked).encode()).hexdigest()[:16]


def has_failed(record: Record) -> bool:
    return bool(record["row"][table.STATE] != COMPLETED)


def save(folder: Path, run: Run, record: Record) -> None:
    write_atomically(folder / f"{run.name}.json", json.dumps(record, indent=1).encode())
    sync_folder(folder)


def saved_records(campaign: Campaign, folder: Path) -> dict[str, Record]:
    """The campaign's records in the folder, by their runs' names. A failure under another command does not count."""
    found = {}
    for run in campaign.runs:
        path = folder / f"{run.name}.json"
        try:
            record = json.loads(path.read_bytes())
            is_same, failed, _ = record["asked"] == _asked(run), has_failed(record), float(record["core_hours"])
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, ValueError, KeyError, TypeError):
            raise PerfkitError(f"{path} cannot be read as a run.", "Delete it, and the run is made again.") from None
        if is_same:
            found[run.name] = record
        elif not failed:
            cause = f"{folder} holds runs of {run.app} with another command or other events, and they would be mixed."
            raise PerfkitError(cause, "Choose another folder, or delete those runs' files.")
    return found
