"""What a table's counters say about each run, in common units, whichever tool counted them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.runs.measured import MeasuredRuns
from perfkit.runs.measurements import Measurements, known_events
from perfkit.runs.roles import with_role
from perfkit.runs.settings import Role
from perfkit.tables.columns import Term, meaning, saying
from perfkit.tables.columns.events import perf_name
from perfkit.tables.columns.meanings import SLACK, are_whole
from perfkit.tables.columns.words import tokenise

TOP_DOWN = (Term.RETIRING, Term.BAD_SPECULATION, Term.FRONT_END, Term.BACK_END)
CACHES = ("l3_misses", "llc_load_misses", "cache_misses", "l2_misses", "l1d_misses")  # the nearest to memory first
LINE_BYTES = 64
VECTOR_BITS = {"128b": 128, "256b": 256, "512b": 512}
PREFIXES = {"k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12, "ki": 2.0**10, "mi": 2.0**20, "gi": 2.0**30, "": 1.0}
FLOP_UNITS = {prefix + unit: factor for prefix, factor in PREFIXES.items() for unit in ("flop", "flops")}
BYTE_UNITS = {
    prefix + unit: factor for prefix, factor in PREFIXES.items() for unit in ("b", "bs", "bps", "byte", "bytes")
}


@dataclass(frozen=True, eq=False)
class Signals:
    """`frame` has a row for each run, and these columns, with NaN for what was not counted:

    - gflops and gbs: operations and memory traffic of the whole run, in billions a second;
    - retiring, bad_speculation, front_end, back_end and memory_bound: top-down shares, from 0 to 1;
    - memory_busy and units_busy: a GPU's utilisation, from 0 to 1;
    - ipc, and misses and mispredictions per 1,000 instructions.
    """

    frame: pd.DataFrame
    cache: str | None  # the quantity, one of CACHES, that `misses` counts


def signals_of(runs: MeasuredRuns) -> Signals:
    data = runs.data
    names = with_role(data.columns, Role.COUNTER, Role.RATE, Role.METRIC, Role.OUTCOME)
    # In a table of one run, every column that perfkit does not know is ignored for being constant.
    names += [column.name for column in data.columns if column.role is Role.IGNORED and not column.chosen]
    names = [name for name in names if name in data.numbers and data.numbers[name].notna().any()]
    events = {quantity: name for quantity, name in known_events(data).items() if name in names}
    cache = next((quantity for quantity in CACHES if quantity in events), None)
    columns = {
        "gflops": _flops_a_second(data, names) / 1e9,
        "gbs": _bytes_a_second(data, names) / 1e9,
        **_top_down(data, names),
        **_utilisation(data, names),
        "ipc": data.instructions / data.cycles,
        "misses": 1000 * _values(data, events.get(cache or "")) / data.instructions,
        "mispredictions": 1000 * _values(data, events.get("branch_misses")) / data.instructions,
    }
    return Signals(pd.DataFrame(columns).iloc[runs.rows].reset_index(drop=True), cache)


def _values(data: Measurements, name: str | None) -> Floats:
    if name is None:
        return np.full(len(data.wall), np.nan)
    return data.numbers[name].to_numpy(float)


def _total(data: Measurements, parts: list[Floats]) -> Floats:
    """NaN where any part is missing, as the rest would be too little."""
    if not parts:
        return _values(data, None)
    total: Floats = np.sum(parts, axis=0)
    return total


def _a_second(data: Measurements, name: str, units: dict[str, float]) -> Floats:
    """A count or a rate as so many a second. NaN for a rate that states no unit."""
    factors = [units[word] for word in tokenise(name).words if word in units]
    values = _values(data, name) * max(factors, default=1)
    if name not in with_role(data.columns, Role.RATE):
        return values / data.wall
    return values if factors else _values(data, None)


def _flops_a_second(data: Measurements, names: list[str]) -> Floats:
    ranks = np.where(~data.summed & np.isfinite(data.cycles * data.cores), data.cores, 1)  # where counts are one rank's
    by_event = {meaning(name).event: name for name in names}
    for events in (["flops"], ["dp_flops", "sp_flops"]):
        if not by_event.keys().isdisjoint(events):
            return ranks * _total(
                data, [_a_second(data, by_event[one], FLOP_UNITS) for one in events if one in by_event]
            )
    instructions = saying(Term.FP_INSTRUCTION, names)
    if instructions:
        return ranks * _total(data, [_values(data, name) * _lanes(name) for name in instructions]) / data.wall
    wholes = [name for name in saying(Term.FLOPS, names) if not meaning(name).says(Term.FLOPS_PART)]
    precisions = {_precision(name): name for name in reversed(wholes)}
    if None in precisions:
        precisions = {None: precisions[None]}
    return _total(data, [_a_second(data, name, FLOP_UNITS) for name in precisions.values()])


def _precision(name: str) -> int | None:
    """The bits of the numbers that a column counts operations on, if it says."""
    bits = {"single": 32, "sp": 32, "double": 64, "dp": 64}
    return next((bits[word] for word in tokenise(name).words if word in bits), None)


def _lanes(name: str) -> float:
    """The operations in one instruction. The processor already counts a fused multiply-add twice."""
    widths = [VECTOR_BITS[word] for word in tokenise(name).words if word in VECTOR_BITS]
    return widths[0] / (_precision(name) or 64) if widths else 1


def _bytes_a_second(data: Measurements, names: list[str]) -> Floats:
    lines = saying(Term.MEMORY_LINES, names)
    if lines:  # perf gives these events in MiB
        sizes = [PREFIXES["mi"] if perf_name(name) else LINE_BYTES for name in lines]
        return _total(data, [_values(data, name) * size for name, size in zip(lines, sizes, strict=True)]) / data.wall
    traffic = saying(Term.MEMORY_BYTES, names)
    both_ways = [name for name in traffic if not meaning(name).says(Term.ONE_WAY)]
    counted = [name for name in traffic if name not in with_role(data.columns, Role.RATE)]
    return _total(data, [_a_second(data, name, BYTE_UNITS) for name in both_ways[:1] or counted or traffic])


def _top_down(data: Measurements, names: list[str]) -> dict[str, Floats]:
    """Shares may be fractions, per cent or, where all four are there, counts of slots."""
    terms = (*TOP_DOWN, Term.MEMORY_BOUND)
    shares = {str(term): _values(data, next(iter(saying(term, names)), None)) for term in terms}
    whole = _total(data, [shares[term] for term in TOP_DOWN])
    if not np.isfinite(whole).any():
        whole = np.full(len(whole), _full_scale(np.concatenate(list(shares.values()))))
    return {name: values / np.where(whole > 0, whole, np.nan) for name, values in shares.items()}


def _utilisation(data: Measurements, names: list[str]) -> dict[str, Floats]:
    """Of several units, the busiest."""
    found = {}
    for term in (Term.MEMORY_BUSY, Term.UNITS_BUSY):
        values = data.numbers[saying(term, names)]
        found[str(term)] = values.max(axis=1).to_numpy(float)
    together = _full_scale(np.concatenate(list(found.values())))
    for name, busy in found.items():
        is_in_tenths = are_whole(busy) and 1 < np.nanmax(busy, initial=0) <= 10  # nvprof's levels
        found[name] = busy / (10 if is_in_tenths else together)
    return found


def _full_scale(values: Floats) -> float:
    """1 for fractions, 100 for per cent, and NaN for what is neither."""
    highest = np.nanmax(values, initial=0)
    return next((scale for scale in (1.0, 100.0) if highest <= scale * SLACK), np.nan)
