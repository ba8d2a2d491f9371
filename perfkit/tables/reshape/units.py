"""One quantity in several units becomes one column: by row, by file, or with the unit in a column of its own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from perfkit.tables.columns import Term, meaning, saying
from perfkit.tables.columns.meanings import HERTZ, SECONDS, Scale, scale_of, without_unit
from perfkit.tables.columns.units import ELECTRICAL_UNITS
from perfkit.tables.columns.words import tokenise
from perfkit.tables.parts import Sheet
from perfkit.tables.table import Table
from perfkit.wording import listing

# What a header with no unit means. Other quantities have no usual unit.
_USUAL = {SECONDS: ("seconds", 1.0), HERTZ: ("GHz", 1e9), "W": ("W", 1.0), "J": ("J", 1.0)}


def name_differing_units(sheets: Sequence[Sheet]) -> None:
    """Where the files' rows of units disagree about a column, or a bare name would be taken for watts or joules when
    it is not, put each file's unit in its header.
    """
    stated = defaultdict(set)
    for sheet in sheets:
        for name, unit in sheet.units.items():
            stated[name].add(scale_of(unit))
    for sheet in sheets:
        names = {
            name: f"{name} ({unit})" for name, unit in sheet.units.items() if len(stated[name]) > 1 or _is_scaled(unit)
        }
        if names:
            sheet.columns = {names.get(name, name): cells for name, cells in sheet.columns.items()}
            sheet.respelt = {names.get(name, name): cells for name, cells in sheet.respelt.items()}


def _is_scaled(unit: str) -> bool:
    electrical = ELECTRICAL_UNITS.get(unit.casefold())
    return electrical is not None and electrical.factor != 1


def one_unit_for_each_metric(table: Table, metric: str, value: str, unit: str) -> Table:
    """The long table with every reading of a metric in the unit of its first."""
    units = table.labels(unit)
    scales = {text: scale for text in units.dropna().unique() if (scale := scale_of(text))}
    bases = units.map({text: scale.base for text, scale in scales.items()})
    factors = {text: scale.factor for text, scale in scales.items()}
    first = units.groupby([table.labels(metric), bases]).transform("first")
    ratios = (units.map(factors) / first.map(factors)).astype("float64").fillna(1.0)
    changed = ratios != 1
    if not changed.any():
        return table
    frame = table.frame.assign(**{value: table.frame[value] * ratios, unit: units.mask(changed, first)})
    about = (table.labels(metric) + " in " + first)[changed].unique()
    return replace(table, frame=frame).noting(f"Units differed from row to row, so values became {listing(about)}.")


def unify(table: Table) -> Table:
    """The table with each quantity in one column and one unit."""
    for name in saying(Term.UNIT_COLUMN, table.frame.columns):
        table = _apply_column_of_units(table, name)
    return _merge_columns(table)


def _apply_column_of_units(table: Table, column: str) -> Table:
    units = table.labels(column)
    scales = {text: scale_of(text) for text in units.dropna().unique()}
    known = {text: scale for text, scale in scales.items() if scale}
    if len(known) < len(scales) or len({scale.base for scale in known.values()}) != 1:
        return table
    first, scale = next(iter(known.items()))
    owners = _measured_in(table, column, scale.base)
    if not owners:
        return table
    wanted, factor = _USUAL.get(scale.base, (first, scale.factor))
    ratios = units.map({text: scale.factor / factor for text, scale in known.items()}).astype("float64")
    if len(known) == 1:  # a unit that is written once holds for every row
        ratios = ratios.fillna(scale.factor / factor)
    frame = table.frame.drop(columns=column).assign(**{name: table.frame[name] * ratios for name in owners})
    notes = [f"The units in {column} were applied to {listing(owners)}, now in {wanted}."]
    if (ratios.isna() & table.frame[owners].notna().any(axis=1)).any():
        notes.append(f"Values with no unit in {column} became missing.")
    return _with(table, frame, owners).noting(*notes)


def _measured_in(table: Table, column: str, base: str) -> list[str]:
    """`time_unit` speaks of `real_time` and `cpu_time`, and a bare `unit` of the times or of its left neighbour."""
    names = list(table.frame.columns)
    bare = [name for name in names if table.frame[name].dtype.kind == "f" and not without_unit(name)[1]]
    subject = set(tokenise(column).words[:-1])
    if named := [name for name in bare if subject and subject <= set(tokenise(name).words)]:
        return [name for name in named if base != SECONDS or meaning(name).is_time or len(named) == 1]
    if base == SECONDS and (times := [name for name in bare if meaning(name).is_time]):
        return times if not subject or meaning(" ".join(subject)).is_time else []
    left = names[: names.index(column)][-1:]
    return [
        name
        for name in left
        if name in bare and not subject and meaning(name).says(Term.METRIC_VALUE, Term.LEVEL, Term.ENERGY)
    ]


def _merge_columns(table: Table) -> Table:
    """`time (ms)` and `time (s)` are one column if no row has both."""
    alike: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for name, dtype in table.frame.dtypes.items():
        rest, scale = without_unit(str(name))
        if scale is None and meaning(str(name)).is_time:
            scale = Scale(SECONDS, meaning(str(name)).seconds)
        if scale and dtype.kind == "f":
            alike[rest, scale.base][str(name)] = scale.factor
    for factors in alike.values():
        first, *others = factors
        if not others or table.frame[list(factors)].count(axis=1).max() > 1:
            continue
        values = table.frame[first]
        for name in others:
            values = values.fillna(table.frame[name] * (factors[name] / factors[first]))
        bad = tuple(replace(cell, column=first) if cell.column in others else cell for cell in table.bad_cells)
        frame = table.frame.drop(columns=others).assign(**{first: values})
        table = _with(replace(table, bad_cells=bad), frame, list(factors)).noting(
            f"Converted {listing(others)} to the unit of {first}, and merged them with it."
        )
    return table


def _with(table: Table, frame: pd.DataFrame, converted: Sequence[str]) -> Table:
    return replace(
        table, frame=frame, typed={name: cells for name, cells in table.typed.items() if name not in converted}
    )
