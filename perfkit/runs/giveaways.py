"""Find the columns that give the target away, by name and by value.

Like a column's role, this describes the file, so it reads all rows. It only ever removes columns.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.runs import names
from perfkit.runs.features import Feature
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import BOOKKEEPING, Column, is_time
from perfkit.runs.settings import CONFIGURATION, COUNTS, Role
from perfkit.runs.targets import Clue, Target

GIVES_AWAY = 0.995  # R² against the log target, of what the configuration leaves unexplained
SPARE_ROWS = 10  # beyond the terms fitted; with fewer, a perfect fit can be luck
ENOUGH_APPS = 10  # likewise for a fit that holds only between applications
SAMPLE = 3000
SUSPICION = {Role.OUTCOME: 4, Role.RATE: 3, Role.METRIC: 2, Role.CONFIG_NUMBER: 2, Role.COUNTER: 1}


@dataclass(frozen=True)
class Giveaway:
    column: str
    why: str
    reaches_model: bool  # the user insisted on a role that makes it a feature


@dataclass(frozen=True, eq=False)
class _Term:
    name: str
    column: Column
    values: Floats


def find_giveaways(
    data: Measurements, target: Target, features: list[Feature], rows: Ints, apps: Ints
) -> tuple[Giveaway, ...]:
    """`rows` are the table's rows in use, and `apps` numbers their applications."""
    in_features = {name for feature in features for name in feature.columns}
    found = {
        column.name: Giveaway(column.name, why, column.chosen and column.name in in_features)
        for column in data.columns
        if column.name != target.name and (why := _by_name(column, target))
        # Cycles are the one column that users name for another purpose.
        if not (column.chosen and column.role in (Role.IGNORED, Role.CYCLES))
    }
    if Clue.CYCLES in target.may_not_see and (cycles := data.column(Role.CYCLES)) and cycles != target.name:
        found[cycles] = Giveaway(cycles, "cycles are time on another clock", reaches_model=False)
    step = max(1, len(rows) // SAMPLE)
    rows, apps = rows[::step], apps[::step]
    terms, basis = _terms(data, target, [f for f in features if found.keys().isdisjoint(f.columns)], rows)
    terms = [term for term in terms if term.column.name not in found]
    for term, partner, r2 in _by_value(terms, basis, target.log_values(data)[rows], apps):
        name, together = term.column.name, f" together with {partner.name}" if partner else ""
        why = f"{term.name}{together} fits {target.name} with R² {r2:.4f}"
        found[name] = Giveaway(name, why, term.column.chosen and name in in_features)
    return tuple(found.values())


def _by_name(column: Column, target: Target) -> str | None:
    name, timed = column.name, Clue.TIMES in target.may_not_see
    if name in BOOKKEEPING or column.role in (Role.APPLICATION, Role.WALL_TIME, Role.PASS_TIME, Role.CPU_TIME):
        return None
    if column.role in CONFIGURATION:  # a power cap or a sampling rate was set, not measured
        return None
    if timed and column.role in (Role.METRIC, Role.COUNTER) and is_time(name):
        return "it is a time"
    if names.ELECTRICAL(target.name) and names.ELECTRICAL(name):
        rail = names.POWER(name) and names.POWER(target.name)
        return "it is another power reading" if rail else "voltage × current is power, and power × time is energy"
    if timed and (column.role is Role.RATE or (names.RATE(name) and not (names.RATIO(name) or column.chosen))):
        return "a rate per second is a count divided by the runtime"
    if timed and names.Says("speed_up")(name):
        return "a speedup is a ratio of runtimes"
    if Clue.TIMESTAMPS in target.may_not_see and names.TIMESTAMP(name):
        return "timestamps differ by the runtime"
    if Clue.MADE_OF_CYCLES in target.may_not_see and column.role is not Role.CYCLES:
        if names.PER_CYCLE(name):
            return "it is computed from the cycle count"
        if names.CYCLE_LIKE(name) and not names.STALLS(name) and not names.Says("miss(es)?|walk|pending")(name):
            return "it counts time in cycles"
    return None


def _terms(data: Measurements, target: Target, features: list[Feature], rows: Ints) -> tuple[list[_Term], Floats]:
    """The candidates, and a basis for whatever the configuration can explain."""
    columns = {column.name: column for column in data.columns}
    # Known when predicting, so they can complete a give-away, but never suspects themselves.
    given = [Role.INSTRUCTIONS, *(need.role for need in target.scale_needs if need.role in COUNTS)]
    extra = [Feature(c.name, c.name) for c in data.columns if c.role in (Role.OUTCOME, *given)]
    terms, basis = [], [np.ones(len(rows))]
    for feature in features + [feature for feature in extra if feature.column != target.name]:
        values, column = feature.values(data)[rows], columns[feature.column]
        logs = np.log10(np.where(values > 0, values, np.nan))
        levels = pd.Series(values).nunique()
        if feature.is_config and levels <= 12:
            basis += list(pd.get_dummies(values).to_numpy(float).T)
        elif feature.is_config and levels <= len(rows) / 2:
            basis.append(np.nan_to_num(logs))
        else:
            terms.append(_Term(feature.name, column, logs))
            if column.role is not Role.COUNTER:  # it may be a logarithm already
                terms.append(_Term(feature.name, column, values))
    return terms, np.column_stack(basis)


def _by_value(terms: list[_Term], basis: Floats, y: Floats, apps: Ints) -> list[tuple[_Term, _Term | None, float]]:
    if not terms:
        return []
    x = np.column_stack([term.values for term in terms])
    present = np.isfinite(x)
    patterns = sorted({column.tobytes(): column for column in present.T}.values(), key=lambda rows: -rows.sum())
    found: list[tuple[_Term, _Term | None, float]] = []
    for rows in patterns[:8]:
        if rows.mean() < 0.5 or len(np.unique(apps[rows])) < 3:
            continue
        whole = np.flatnonzero(present[rows].all(axis=0))
        for first, second, r2 in _close_fits(x[rows][:, whole], basis[rows], y[rows], apps[rows]):
            pair = sorted({terms[whole[first]], terms[whole[second]]}, key=_least_trusted)
            caught = {term.column.name for term, _, _ in found}
            if pair[0].column.role in SUSPICION and caught.isdisjoint(term.column.name for term in pair):
                found.append((pair[0], pair[1] if len(pair) == 2 else None, r2))
    return found


def _least_trusted(term: _Term) -> tuple[int, str]:
    return -SUSPICION.get(term.column.role, 0), term.name


def _close_fits(x: Floats, basis: Floats, y: Floats, apps: Ints) -> list[tuple[int, int, float]]:
    """Single columns (as i, i), then pairs, that fit y beyond the basis."""
    if len(y) < SPARE_ROWS + 3 or len(y) - np.linalg.matrix_rank(basis) - 2 < SPARE_ROWS:
        return []
    rest = _unexplained(np.column_stack([y, x]), basis)
    with_y, among = rest[:, 0] @ rest[:, 1:], rest[:, 1:].T @ rest[:, 1:]
    apart = 1 - among**2
    joint = with_y[:, None] ** 2 + with_y**2 - 2 * among * np.outer(with_y, with_y)
    r2 = np.triu(joint / np.where(apart > 1e-9, apart, np.inf), 1) + np.diag(with_y**2)
    alone = np.diag(r2)
    fits = [(int(i), int(j), min(1.0, float(r2[i, j]))) for i, j in np.argwhere(r2 >= GIVES_AWAY)]
    # A pair counts when it takes both: otherwise any column would be guilty beside one that nearly fits alone.
    fits = [
        (i, j, r2) for i, j, r2 in fits if i == j or 1 - max(alone[i], alone[j]) > max(1 - GIVES_AWAY, 20 * (1 - r2))
    ]
    fits.sort(key=lambda fit: (fit[0] != fit[1], -fit[2]))
    if not fits or len(np.unique(apps)) >= ENOUGH_APPS:
        return fits
    # Two columns can fit a few applications' levels by luck. A give-away also fits how their runs differ.
    within = _unexplained(np.column_stack([y, x]), np.column_stack([basis, apps[:, None] == np.unique(apps)]))
    return [
        (i, j, r2)
        for i, j, r2 in fits[:200]
        if np.sum(_unexplained(within[:, :1], within[:, [i + 1, j + 1]], unit=False) ** 2) < 0.05 and within[:, 0].any()
    ]


def _unexplained(columns: Floats, basis: Floats, *, unit: bool = True) -> Floats:
    """What a least-squares fit on the basis leaves of each column: scaled to length 1, or zero if nothing is left."""
    centred = columns - columns.mean(axis=0)
    rest: Floats = centred - basis @ np.linalg.lstsq(basis, centred, rcond=None)[0]
    size = np.linalg.norm(rest, axis=0)
    return rest / np.where(size > 1e-6 * np.linalg.norm(centred, axis=0) + 1e-12, size, np.inf) if unit else rest
