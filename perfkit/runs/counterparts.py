"""Find the columns of a known table in a table of new runs, however they are spelt there.

A model, a forecaster, the Applications page and a new version of a data set all read new runs by these rules.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType

import numpy as np
import pandas as pd

from perfkit.runs.roles import assign_roles
from perfkit.runs.settings import CONFIGURATION, RUN_TIMES, SINGLE, Column, DataSettings, Role, TimeUnit
from perfkit.tables.columns import Term, meaning, saying
from perfkit.tables.columns.events import quantity_of
from perfkit.tables.columns.meanings import without_unit
from perfkit.tables.columns.units import clock_unit, joules, rescaled, watts
from perfkit.tables.columns.words import words
from perfkit.tables.formats.stack import column_key
from perfkit.tables.table import Table
from perfkit.wording import listing

# A column that is plainly one of these will do, whatever the training table called it. Times carry their own units.
GUESSED = (Role.APPLICATION, Role.WALL_TIME, Role.CYCLES, Role.INSTRUCTIONS)

Level = float | str


def in_known_terms(
    table: Table,
    known: Mapping[str, Role],
    *,
    time_unit: TimeUnit | None = None,
    levels: Mapping[str, Sequence[Level]] = MappingProxyType({}),
    assumed: Mapping[str, Level] = MappingProxyType({}),
) -> Table:
    """New runs under the known table's column names and in its units, with notes on what was matched.

    `time_unit` is what the user stated for the known wall time. `levels` holds values of the known settings: they give
    the unit of a clock whose name has none, and let a file's path name a category such as the machine. `assumed` gives
    the value of a setting that the new runs do not state. Columns that the known table lacks keep their names.
    """
    table.require_one_reading()
    settings = DataSettings(time_unit=time_unit)
    found, alike = _counterparts(dict(known), table, levels)
    frame, typed, converted = table.frame.copy(), dict(table.typed), []
    for ours, theirs in found.items():
        if frame[theirs].dtype.kind != "f":
            continue
        factor = _factor(ours, known[ours], frame[theirs], settings, levels.get(ours, ()))
        if factor != 1:
            frame[theirs] = frame[theirs].map(partial(rescaled, factor=factor))
            typed.pop(theirs, None)
            converted.append(theirs)
    names = {theirs: ours for ours, theirs in found.items()}
    notes = alike_notes(alike)
    if renamed := [f"{theirs} as {ours}" for theirs, ours in names.items() if ours != theirs and ours not in alike]:
        notes.append(f"Took {listing(renamed, 12)}.")
    if converted:
        notes.append(f"Converted the unit of {listing(converted, 12)}.")
    frame = frame.rename(columns=names)
    notes += _add_power_or_energy(frame, known, settings)
    notes += _add_settings(frame, table.origin["file"], levels, assumed)
    return replace(
        table,
        frame=frame,
        typed={names.get(name, name): cells for name, cells in typed.items()},
        bad_cells=tuple(replace(cell, column=names.get(cell.column, cell.column)) for cell in table.bad_cells),
    ).noting(*notes)


def in_terms_of_table(new: Table, old: Table, roles: Mapping[str, Role], time_unit: TimeUnit | None) -> Table:
    """`in_known_terms`, where the known runs are at hand and give the levels of their settings."""
    levels = {name: old.frame[name].dropna().unique().tolist() for name, role in roles.items() if role in CONFIGURATION}
    return in_known_terms(new, roles, time_unit=time_unit, levels=levels)


def _counterparts(
    known: dict[str, Role], table: Table, levels: Mapping[str, Sequence[Level]]
) -> tuple[dict[str, str], dict[str, str]]:
    """As `same_columns`, and also the same quantity in another unit, or a role that only one column holds."""
    found, alike = same_columns(known, table)
    found |= _pairs(known, table, found, _quantity_in_any_unit)
    for column in unmatched_columns(table, {theirs: known[ours] for ours, theirs in found.items()}):
        lacking = [name for name, role in known.items() if role is column.role and name not in found]
        if column.role is Role.OUTCOME:
            lacking = [name for name in lacking if _is_same_cost(name, column.name)]
        elif column.role is Role.CLOCK:
            lacking = [name for name in lacking if meaning(name).unit or len(levels.get(name, ()))]
        elif column.role is Role.CORES:  # ranks are not threads, but either may be all the cores
            lacking = [
                name for name in lacking if meaning(name).says(Term.CORES) != meaning(column.name).says(Term.CORES)
            ]
            if len(saying(Term.WORKERS, table.frame.columns)) > 1:
                continue
        elif column.role not in SINGLE:
            continue
        if len(lacking) == 1 and column.name not in known:
            found[lacking[0]] = column.name
            if column.role in (Role.CYCLES, Role.INSTRUCTIONS):
                alike[lacking[0]] = column.name
    return found, alike


def _quantity_in_any_unit(name: str) -> str | None:
    rest, scale = without_unit(name)
    if scale is None:
        return None
    return f"{rest} in {scale.base}"


def _cost_in(name: str) -> Term | None:
    """Whether a column holds a run's mean power or its energy."""
    named = meaning(name)
    if named.says(Term.SPREAD, Term.RATIO, Term.NOT_TYPICAL, Term.ENERGY_DELAY, Term.KNOB):
        return None
    return next((term for term in (Term.POWER, Term.ENERGY) if named.says(term)), None)


def _is_same_cost(one: str, other: str) -> bool:
    """`pwr` is `power_w`, but `dram_power` is not `gpu_power`, nor the whole of it."""
    return _cost_in(one) is not None and _cost_in(one) is _cost_in(other) and _rail(one) == _rail(other)


def _rail(name: str) -> set[str]:
    """The words that say which part of the machine a power or an energy is of."""
    rest = without_unit(name)[0].split()
    return {word for word in rest if not meaning(word).says(Term.ELECTRICAL, Term.WHOLE_RUN)}


def _factor(ours: str, role: Role, new: "pd.Series[float]", settings: DataSettings, levels: Sequence[Level]) -> float:
    """What the new column's values are multiplied by to be in the known one's unit."""
    theirs = str(new.name)
    if role is Role.CLOCK and new.notna().any():
        if len(levels):
            return _hertz(theirs, new.median()) / _hertz(ours, float(np.nanmedian(np.array(levels, float))))
        if meaning(ours).unit:
            return _hertz(theirs, new.median()) / meaning(ours).hertz
    if ours == theirs:
        return 1.0
    if role in RUN_TIMES:
        if words(ours) == words(theirs):  # the unit that the user stated holds for it too
            return 1.0
        return meaning(theirs).seconds / settings.seconds_in(ours)
    if role is Role.CPU_TIME:
        return meaning(theirs).seconds / meaning(ours).seconds
    if _cost_in(ours):
        return watts(theirs) * joules(theirs) / (watts(ours) * joules(ours))
    our_scale, their_scale = without_unit(ours)[1], without_unit(theirs)[1]
    if our_scale and their_scale:
        return their_scale.factor / our_scale.factor
    return 1.0


def _hertz(name: str, typical: float) -> float:
    stated = meaning(name).hertz
    return stated * clock_unit(typical * stated).factor


def _add_power_or_energy(frame: pd.DataFrame, known: Mapping[str, Role], settings: DataSettings) -> list[str]:
    """Add the known power that the new runs give as energy and time, or the reverse. Returns notes."""
    numbers = list(frame.select_dtypes("float64").columns)
    walls = [name for name in numbers if known.get(name) is Role.WALL_TIME]
    if walls:
        seconds = frame[walls[0]] * settings.seconds_in(walls[0])
    elif walls := saying(Term.WALL_TIME, numbers):
        seconds = frame[walls[0]] * meaning(walls[0]).seconds
    else:
        return []
    notes = []
    for ours in known:
        if ours in frame or known[ours] is not Role.OUTCOME or not _cost_in(ours):
            continue
        given = [
            name for name in numbers if _cost_in(name) not in (None, _cost_in(ours)) and _rail(name) == _rail(ours)
        ]
        if not given:
            continue
        if _cost_in(ours) is Term.POWER:
            frame[ours] = frame[given[0]] * joules(given[0]) / seconds.where(seconds > 0) / watts(ours)
        else:
            frame[ours] = frame[given[0]] * watts(given[0]) * seconds / joules(ours)
        notes.append(f"Worked out {ours} from {given[0]} and {walls[0]}.")
    return notes


def _add_settings(
    frame: pd.DataFrame, files: "pd.Series[str]", levels: Mapping[str, Sequence[Level]], assumed: Mapping[str, Level]
) -> list[str]:
    """Add the known settings that every file's path names, or else that are assumed. Returns notes."""
    notes = []
    for name in dict.fromkeys([*levels, *assumed]):
        if name in frame:
            continue
        labels = {level for level in levels.get(name, ()) if isinstance(level, str) and len(level) > 1}
        named = {file: [one for one in labels if f" {words(one)} " in f" {words(file)} "] for file in files.unique()}
        if all(len(found) == 1 for found in named.values()):
            frame[name] = files.map({file: found[0] for file, found in named.items()}).astype("str")
            notes.append(f"Took {name} from the file names: {listing(frame[name].unique())}.")
        elif name in assumed:
            level = assumed[name]
            if isinstance(level, str):
                frame[name] = pd.Series(level, frame.index, dtype="str")
            else:
                frame[name] = float(level)
                level = f"{level:.15g}"
            notes.append(f"The new runs do not state {name}, so it is taken to be {level}.")
    return notes


def same_columns(known: dict[str, Role], table: Table) -> tuple[dict[str, str], dict[str, str]]:
    """The table's name for each known column that it has, and those of them that only count the same quantity."""
    found: dict[str, str] = {}
    for key in (str, words, column_key):  # the same name, then the same words, then the same event
        found |= _pairs(known, table, found, key)
    alike = _pairs(known, table, found, quantity_of)
    return found | alike, alike


def unmatched_columns(table: Table, matched: Mapping[str, Role]) -> list[Column]:
    """The table's other columns, with the roles that they are guessed to have beside the matched ones."""
    columns = assign_roles(table, DataSettings(roles=tuple(matched.items())))
    return [column for column in columns if not column.chosen]


def carried_time_unit(known: Mapping[str, Role], found: Mapping[str, str], stated: TimeUnit | None) -> TimeUnit | None:
    """The unit that the user stated, if the new table has the time column that it was stated for."""
    return stated if any(known[name] in RUN_TIMES for name in found) else None


def alike_notes(alike: Mapping[str, str]) -> list[str]:
    if not alike:
        return []
    taken = listing((f"{theirs} as {ours}" for ours, theirs in alike.items()), 12)
    return [f"Took {taken}. Collectors do not always count an event in the same way."]


def _pairs(
    known: dict[str, Role], table: Table, found: dict[str, str], key: Callable[[str], str | None]
) -> dict[str, str]:
    """Of the columns not yet found, those that share their key with one of the table's and with no other."""

    def by_key(names: set[str]) -> dict[str, str]:
        groups: dict[str | None, list[str]] = {}
        for name in sorted(names):
            groups.setdefault(key(name), []).append(name)
        return {value: group[0] for value, group in groups.items() if value and len(group) == 1}

    ours, theirs = by_key(known.keys() - found.keys()), by_key(set(table.frame.columns) - set(found.values()))
    return {name: theirs[value] for value, name in ours.items() if value in theirs}
