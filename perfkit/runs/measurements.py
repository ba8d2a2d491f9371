"""The numbers of a table in standard units, with impossible cells taken out."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.errors import PerfkitError
from perfkit.runs.roles import with_role
from perfkit.runs.settings import COUNTS, TEXTUAL, Column, DataSettings, Divisor, Role
from perfkit.tables import table as standard
from perfkit.tables.columns import meaning
from perfkit.tables.columns.events import quantity_of
from perfkit.tables.columns.units import clock_unit
from perfkit.tables.columns.words import words
from perfkit.tables.table import Table
from perfkit.wording import count

ASSUMED_GHZ = 2.25
WRAPPED = 2.0**63  # a 64-bit counter that ran backwards lands between here and 2^64
TOP_PART = 4.0  # times its whole: a fused multiply-add counts twice, and some events count speculated work
KINDS_OF_INSTRUCTION = ("branches", "branch_misses", "loads", "stores")
WORDS_FOR_INSTRUCTIONS = {"ins", "inst", "instr", "instructions", "retired"}
WORDS_FOR_WARPS = {"executed", "issued", "warp"}  # a GPU counts such an instruction once, and its parts for each thread
WIDEST_WARP = 64
NOT_INSTRUCTIONS = {"cycles", "stall", "stalls", "slots", "uops", "ops", "flops", "bytes", "thread", "latency"}
TOP_GHZ = 7.0
TOP_IPC = 10.0
TOP_MISS_RATIO = 1.05  # misses and accesses often come from different passes
MISSES_AND_ACCESSES = {
    "l1d_misses": "l1d_accesses",
    "l1i_misses": "l1i_accesses",
    "l2_misses": "l2_accesses",
    "l3_misses": "l3_accesses",
    "branch_misses": "branches",
}

FaultCode = Literal[
    "negative", "wrapped", "zero", "above_whole", "too_fast", "too_many_instructions", "too_many_misses"
]


@dataclass(frozen=True)
class Fault:
    """A value that no machine can produce."""

    row: int
    column: str
    value: float
    code: FaultCode
    why: str  # for people


@dataclass(frozen=True, eq=False)
class Measurements:
    """Arrays with one entry per row of the table. What is unknown is NaN."""

    table: Table
    columns: tuple[Column, ...]
    numbers: pd.DataFrame  # the numeric columns, less the faulty cells
    faults: tuple[Fault, ...]
    passes: pd.DataFrame  # seconds
    wall: Floats  # seconds
    cpu_time: Floats  # seconds
    cycles: Floats
    instructions: Floats
    cores: Floats
    clock: Floats  # Hz
    clock_source: str  # "column", "setting" or "assumed"
    summed: Mask  # whether the row's counts are added over its cores
    divisor_why: str

    @property
    def divisor(self) -> Floats:
        return np.where(self.summed & np.isfinite(self.cores), self.cores, 1.0)

    @property
    def divisor_setting(self) -> Divisor:
        return "cores" if self.summed.any() else "one"

    def column(self, role: Role) -> str | None:
        return next(iter(with_role(self.columns, role)), None)


def measure(table: Table, columns: tuple[Column, ...], settings: DataSettings, wanted: Mask) -> Measurements:
    """The table's numbers, read by their roles. `wanted` marks the rows that the user has not excluded."""
    _require_numbers(table, columns, wanted)
    numbers = table.frame.select_dtypes("float64").replace([np.inf, -np.inf], np.nan)
    found = [*_blank_impossible_cells(numbers, columns), *_blank_parts_above_their_whole(numbers, columns)]
    faults = tuple(sorted(found, key=lambda fault: fault.row))

    def values_of(role: Role) -> Floats:
        """The role's one column, with times in seconds and clocks in Hz where the name states a unit."""
        named = with_role(columns, role)
        if not named:
            return np.full(len(numbers), np.nan)
        values = _positive(numbers[named[0]].to_numpy(float))
        if role in COUNTS:
            return values
        if role is Role.WALL_TIME:
            return values * settings.seconds_in(named[0])
        return values * (meaning(named[0]).hertz if role is Role.CLOCK else meaning(named[0]).seconds)

    passes = pd.DataFrame(index=numbers.index)
    for name in with_role(columns, Role.PASS_TIME):
        passes[name] = _positive(numbers[name].to_numpy(float)) * settings.seconds_in(name)
    typical_pass = passes.median(axis=1).to_numpy(float)
    wall = np.where(np.isfinite(typical_pass), typical_pass, values_of(Role.WALL_TIME))
    cpu_time, cycles = values_of(Role.CPU_TIME), values_of(Role.CYCLES)
    clock, clock_source = _clock(values_of(Role.CLOCK), settings.peak_ghz)
    busy_cores = cpu_time / wall
    cores = _cores(numbers[with_role(columns, Role.CORES)], busy_cores)
    summed, divisor_why = _scope(table, settings.divisor, cycles / clock / wall, cores, busy_cores, wanted)
    return Measurements(
        table=table,
        columns=columns,
        numbers=numbers,
        faults=faults,
        passes=passes,
        wall=wall,
        cpu_time=cpu_time,
        cycles=cycles,
        instructions=values_of(Role.INSTRUCTIONS),
        cores=cores,
        clock=clock,
        clock_source=clock_source,
        summed=summed,
        divisor_why=divisor_why,
    )


def _positive(values: Floats) -> Floats:
    return np.where(values > 0, values, np.nan)


def _require_numbers(table: Table, columns: tuple[Column, ...], wanted: Mask) -> None:
    used = {column.name for column in columns if column.role not in (*TEXTUAL, Role.OUTCOME)}
    for name in with_role(columns, *(role for role in Role if role not in TEXTUAL)):
        values = table.frame[name]
        if values.dtype.kind != "f":
            is_text = values.notna() & pd.to_numeric(values, errors="coerce").isna()
            row = int(is_text.argmax())
            raise PerfkitError(
                f"The role of “{name}” needs numbers, but it is a column of text: {table.place(row)} holds "
                f"“{str(values.iloc[row])[:60]}”.",
                "Make it a category or ignore it (on the Data page, or with --role or --ignore).",
                option="roles",
            )
    bad = [cell for cell in table.bad_cells if cell.column in used and wanted[cell.row]]
    if bad:
        raise text_in_numbers(table, bad[0].column, bad[0].row, bad[0].text, len(bad) - 1)


def text_in_numbers(table: Table, column: str, row: int, text: str, others: int) -> PerfkitError:
    more = f", as do {count(others, 'more cell')}" if others else ""
    return PerfkitError(
        f"{table.place(row)}: the number column “{column}” holds the text “{text[:60]}”{more}.",
        "Correct or empty the cell, or ignore the column (on the Data page, or with --ignore).",
        option="roles",
    )


def _blank_impossible_cells(numbers: pd.DataFrame, columns: tuple[Column, ...]) -> list[Fault]:
    """The negative, wrapped and zero counts, which are made missing in `numbers`."""
    faults = []
    for column in columns:
        if column.role not in (*COUNTS, Role.RATE):
            continue
        values = numbers[column.name].to_numpy(float)
        tests: list[tuple[FaultCode, str, Mask]] = [
            ("negative", "a negative count", values < 0),
            ("wrapped", "a wrapped 64-bit count", values >= WRAPPED),
        ]
        if column.role in (Role.CYCLES, Role.INSTRUCTIONS):
            tests.append(("zero", f"zero {column.role}", values == 0))
        for code, why, found in tests:
            faults += [Fault(int(row), column.name, float(values[row]), code, why) for row in np.flatnonzero(found)]
        numbers[column.name] = np.where(np.any([found for _, _, found in tests], axis=0), np.nan, values)
    return faults


def _blank_parts_above_their_whole(numbers: pd.DataFrame, columns: tuple[Column, ...]) -> list[Fault]:
    """The counts of some instructions or cycles that are far above all of them, which are made missing in `numbers`.

    A counter of 40 or 48 bits that wraps gives such a count, long before 2^63.
    """
    wholes = {column.role: column.name for column in columns}
    faults = []
    for name in with_role(columns, Role.COUNTER):
        role = _whole_of(name)
        if role is None or role not in wholes:
            continue
        values = numbers[name].to_numpy(float)
        times = values / numbers[wholes[role]].to_numpy(float)
        limit = TOP_PART
        if WORDS_FOR_WARPS & set(words(wholes[role]).split()):
            limit *= WIDEST_WARP
        above = times > limit
        if above.sum() >= (times <= limit).sum():  # a column that is mostly above has another unit or scope
            continue
        for row in np.flatnonzero(above).tolist():
            why = f"a part that is {times[row]:.3g} times all the {role}"
            faults.append(Fault(row, name, float(values[row]), "above_whole", why))
        numbers[name] = np.where(above, np.nan, values)
    return faults


def _whole_of(counter: str) -> Role | None:
    """The role of the count that this one is a part of, going by its name."""
    quantity, named = quantity_of(counter), set(words(counter).split())
    if quantity == "stalls":
        return Role.CYCLES
    if quantity in KINDS_OF_INSTRUCTION or (named & WORDS_FOR_INSTRUCTIONS and not named & NOT_INSTRUCTIONS):
        return Role.INSTRUCTIONS
    return None


def _clock(column: Floats, peak_ghz: float | None) -> tuple[Floats, str]:
    if peak_ghz is not None:
        if not 0.01 <= peak_ghz <= 10:
            raise PerfkitError(
                f"A peak clock of {peak_ghz:g} GHz is not plausible.",
                "Give it in GHz, such as 2.25.",
                option="peak_ghz",
            )
        return np.full(len(column), peak_ghz * 1e9), "setting"
    if np.isnan(column).all():
        return np.full(len(column), ASSUMED_GHZ * 1e9), "assumed"
    return column * clock_unit(float(np.nanmedian(column))).factor, "column"


def _cores(columns: pd.DataFrame, busy: Floats) -> Floats:
    """The core count, or failing that the number of cores that the CPU time shows were busy."""
    stated = _positive(columns.prod(axis=1, min_count=max(1, columns.shape[1])).to_numpy(float))
    return np.where(np.isfinite(stated), stated, np.maximum(1, np.ceil(busy - 0.1)))


def stated_as_summed(table: Table) -> Mask | None:
    """Whether each row's counts are summed over cores. None unless a collector says so for every row."""
    if standard.SCOPE not in table.frame or table.frame[standard.SCOPE].isna().any():
        return None
    return (table.frame[standard.SCOPE] == "summed").to_numpy(bool)


def _scope(
    table: Table, setting: Divisor | None, eta: Floats, cores: Floats, busy: Floats, wanted: Mask
) -> tuple[Mask, str]:
    """Whether counts are summed over cores, and how we know. `eta` is not yet divided by anything."""
    if setting == "cores" and np.isnan(cores).all():
        raise PerfkitError(
            f"{table.name} has no core count to divide by.",
            "Give a column the role “cores” (on the Data page, or with --role COLUMN=cores), or use the divisor “one”.",
            option="divisor",
        )
    if setting is not None:
        return np.full(len(eta), setting == "cores"), "your choice"
    if (stated := stated_as_summed(table)) is not None:
        return stated, "the collector says so"
    usable = wanted & np.isfinite(eta) & np.isfinite(cores)
    summed, why = _guess_summed(eta[usable], cores[usable], busy[usable])
    return np.full(len(eta), summed), why


def _guess_summed(eta: Floats, cores: Floats, busy: Floats) -> tuple[bool, str]:
    if not len(eta):
        return False, "there is no core count to go by"
    if cores.max() == 1:
        return False, "every run used one core"
    threaded = busy > 1.5
    if threaded.any():
        # Per-rank counts give an eta near 1 and summed ones an eta near `busy`. Its root lies between the two.
        summed = float(np.median(eta[threaded] / np.sqrt(busy[threaded]))) > 0.9
        return summed, f"cycles follow the {'CPU' if summed else 'wall'} time"
    if cores.min() == cores.max():
        typical = float(np.median(eta))
        return typical > max(1.5, 0.6 * cores[0] ** 0.5), f"the cycles would keep {typical:.2g} cores busy"
    slope = float(np.polyfit(np.log(cores), np.log(eta), 1)[0])
    # Programs that scale badly leave cores idle, but per-rank counts never keep two cores busy.
    summed = slope > 0.5 or (slope > 0.15 and float(np.quantile(eta, 0.9)) > 1.8)
    return summed, f"cycles per second {'grow' if summed else 'do not grow'} with the core count"


def known_events(data: Measurements) -> dict[str, str]:
    """The column for each known quantity. Of several columns for one quantity, the first."""
    counters = reversed(with_role(data.columns, *COUNTS))
    return {quantity: name for name in counters if (quantity := quantity_of(name))}


def impossible_runs(data: Measurements) -> tuple[Fault, ...]:
    """A fault for each impossible clock, rate of instructions or miss ratio, in the order of the rows."""
    # Without a core count, a high cycle rate may only be many cores' cycles added up.
    ghz = np.where(np.isfinite(data.cores), data.cycles / data.wall / data.divisor / 1e9, np.nan)
    faults = _above(ghz, TOP_GHZ, data.column(Role.CYCLES), "too_fast", "GHz per core")
    ipc = data.instructions / data.cycles
    faults += _above(ipc, TOP_IPC, data.column(Role.INSTRUCTIONS), "too_many_instructions", "instructions per cycle")
    events = known_events(data)
    for misses, accesses in MISSES_AND_ACCESSES.items():
        if misses in events and accesses in events:
            below = data.numbers[events[accesses]]
            ratio = (data.numbers[events[misses]] / below.where(below > 0)).to_numpy(float)
            faults += _above(ratio, TOP_MISS_RATIO, events[misses], "too_many_misses", f"times {events[accesses]}")
    return tuple(sorted(faults, key=lambda fault: fault.row))


def _above(values: Floats, limit: float, column: str | None, code: FaultCode, unit: str) -> list[Fault]:
    rows = np.flatnonzero(values > limit)
    return [Fault(int(row), column or "", float(values[row]), code, f"{values[row]:.3g} {unit}") for row in rows]
