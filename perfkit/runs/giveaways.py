"""Find the columns that give the target away, by name and by value.

Like a column's role, this describes the file, so it reads all rows. It only ever removes columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.runs.features import Feature
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import BOOKKEEPING, with_role
from perfkit.runs.settings import CONFIGURATION, COUNTS, Column, Role
from perfkit.runs.targets import Clue, Target
from perfkit.tables.columns import Kind, Term, meaning
from perfkit.tables.columns.plain import in_words
from perfkit.wording import percent

GIVEAWAY_R2 = 0.995  # against the log target, of what the configuration leaves unexplained
SPARE_ROWS = 10  # beyond the terms fitted; with fewer, a perfect fit can be luck
ENOUGH_APPS = 10  # likewise for a fit that holds only between applications
SAMPLE_ROWS = 3000  # a longer table is thinned to about this many runs
PAIR_GAIN = 20  # how many times less a pair must leave unexplained than the better of its two columns
MOST_CONFIRMED = 200
MOST_LEFT_WITHIN_APPS = 0.05
COPY_NOISE = 0.08  # a column that is proportional to the target within this standard deviation is a reading of it
COPY_SHARE = 0.4  # provided that this is no more of the target's own, beyond what the configuration explains

# Of two columns that fit the target together, the more suspect is left out. Other roles are never left out by value.
SUSPICION = {Role.OUTCOME: 4, Role.RATE: 3, Role.METRIC: 2, Role.CONFIG_NUMBER: 2, Role.COUNTER: 1}
NEVER_FEATURES = (Role.APPLICATION, Role.WALL_TIME, Role.PASS_TIME, Role.CPU_TIME)
MOST_LEVELS_AS_FLAGS = 12  # a setting with more levels enters the basis as its logarithm
MOST_GAP_PATTERNS = 8


class CloseFit(NamedTuple):
    first: int
    second: int  # the same as the first for a column that fits alone
    r2: float


def close_fits(x: Floats, basis: Floats, y: Floats, apps: Ints) -> list[CloseFit]:
    """Single columns of x, then pairs, that fit what the basis leaves of y. The closest come first."""
    if len(y) < SPARE_ROWS + 3 or len(y) - np.linalg.matrix_rank(basis) - 2 < SPARE_ROWS:
        return []
    r2 = _r2_of_pairs(_normalised_residuals(np.column_stack([y, x]), basis))
    fits = []
    for first, second in np.argwhere(r2 >= GIVEAWAY_R2):
        fit = CloseFit(int(first), int(second), min(1.0, float(r2[first, second])))
        # A pair counts when it takes both: otherwise any column would be caught beside one that nearly fits alone.
        left_by_one = 1 - max(r2[first, first], r2[second, second])
        if first == second or left_by_one > max(1 - GIVEAWAY_R2, PAIR_GAIN * (1 - fit.r2)):
            fits.append(fit)
    fits.sort(key=lambda fit: (fit.first != fit.second, -fit.r2))
    if not fits or len(np.unique(apps)) >= ENOUGH_APPS:
        return fits
    return _holding_within_apps(fits[:MOST_CONFIRMED], x, basis, y, apps)


def _r2_of_pairs(residuals: Floats) -> Floats:
    """R² against column 0, shape (others, others): each column alone on the diagonal, and each pair above it."""
    target, columns = residuals[:, 0], residuals[:, 1:]
    with_target, among = target @ columns, columns.T @ columns  # correlations, since each has length 1
    independence = 1 - among**2
    joint = with_target[:, None] ** 2 + with_target**2 - 2 * among * np.outer(with_target, with_target)
    r2: Floats = np.triu(joint / np.where(independence > 1e-9, independence, np.inf), 1) + np.diag(with_target**2)
    return r2


def _holding_within_apps(fits: list[CloseFit], x: Floats, basis: Floats, y: Floats, apps: Ints) -> list[CloseFit]:
    """The fits that also explain how an application's runs differ. Luck can fit a few applications' levels."""
    app_flags = apps[:, None] == np.unique(apps)
    within = _normalised_residuals(np.column_stack([y, x]), np.column_stack([basis, app_flags]))
    target, columns = within[:, :1], within[:, 1:]
    if not target.any():
        return []
    return [
        fit
        for fit in fits
        if np.sum(_residuals(target, columns[:, [fit.first, fit.second]]) ** 2) < MOST_LEFT_WITHIN_APPS
    ]


def _residuals(columns: Floats, basis: Floats) -> Floats:
    """What a least-squares fit on the basis leaves of each column."""
    centred = columns - columns.mean(axis=0)
    rest: Floats = centred - basis @ np.linalg.lstsq(basis, centred, rcond=None)[0]
    return rest


def _normalised_residuals(columns: Floats, basis: Floats) -> Floats:
    """The residuals, each column scaled to length 1, or zero where only rounding errors are left."""
    rest = _residuals(columns, basis)
    size = np.linalg.norm(rest, axis=0)
    rounding = 1e-6 * np.linalg.norm(columns - columns.mean(axis=0), axis=0) + 1e-12
    return rest / np.where(size > rounding, size, np.inf)


@dataclass(frozen=True)
class Giveaway:
    column: str
    why: str
    reaches_model: bool  # the user insisted on a role that makes it a feature


@dataclass(frozen=True, eq=False)
class _Series:
    """A feature's values, or their logarithms, to try against the target."""

    name: str
    column: Column
    values: Floats


@dataclass(frozen=True)
class _Match:
    suspect: _Series
    partner: _Series | None
    r2: float


def find_giveaways(
    data: Measurements, target: Target, features: list[Feature], rows: Ints, apps: Ints
) -> tuple[Giveaway, ...]:
    """The columns that give the target away. `rows` are the rows in use, and `apps` numbers their applications."""
    in_features = {name for feature in features for name in feature.columns}
    found: dict[str, Giveaway] = {}

    def add(column: Column, why: str) -> None:
        found[column.name] = Giveaway(column.name, why, reaches_model=column.chosen and column.name in in_features)

    for column in data.columns:
        # A user who names the cycles column says where the cycles are, and does not insist on them as a feature.
        settled = column.chosen and column.role in (Role.IGNORED, Role.CYCLES)
        if column.name != target.name and not settled and (why := _by_name(column, target)):
            add(column, why)
    cycles = data.column(Role.CYCLES)
    if Clue.CYCLES in target.may_not_see and cycles and cycles != target.name:
        found[cycles] = Giveaway(cycles, "cycles are time on another clock", reaches_model=False)

    step = max(1, len(rows) // SAMPLE_ROWS)
    rows, apps = rows[::step], apps[::step]
    remaining = [feature for feature in features if found.keys().isdisjoint(feature.columns)]
    series, basis = _series_and_basis(data, target, remaining, rows)
    series = [one for one in series if one.column.name not in found]
    for match in _by_value(series, basis, target.log_values(data)[rows], apps):
        together = f" together with {match.partner.name}" if match.partner else ""
        add(match.suspect.column, f"{match.suspect.name}{together} fits {target.words} with R² {match.r2:.4f}")
    left = [feature for feature in remaining if found.keys().isdisjoint(feature.columns)]
    for column, why in _noisy_copies(data, target, left, rows, apps, basis):
        add(column, why)
    return tuple(one for one in found.values() if one.column not in data.numbers or data.numbers[one.column].count())


def _noisy_copies(
    data: Measurements, target: Target, features: list[Feature], rows: Ints, apps: Ints, basis: Floats
) -> Iterator[tuple[Column, str]]:
    """The features' columns that are another reading of the target, or of the time behind it, each with why.

    Noise keeps such a column from fitting exactly. Unlike a strong feature, it is proportional to what it reads.
    """
    answers = {target.words: target.log_values(data)[rows] * np.log(10)}
    if Clue.TIMES in target.may_not_see and target.follows_wall_time:
        answers["the wall time"] = np.log(data.wall[rows])
        answers[in_words("eta")] = np.log(data.cycles / data.clock / data.wall / data.divisor)[rows]
        answers["the busy cores"] = np.log(data.cycles / data.clock / data.wall)[rows]
        answers["the busy share of the cores"] = answers["the busy cores"] - np.log(data.cores[rows])
    used = {name for feature in features for name in feature.columns}
    for column in data.columns:
        is_reading = column.role in (Role.METRIC, Role.RATE, Role.IGNORED) or column.unconfirmed
        if not is_reading or column.name not in used or column.name not in data.table.frame:
            continue
        if column.name not in data.numbers:  # a function may read text
            continue
        values = data.numbers[column.name].to_numpy(float)[rows]
        forms = [values]
        if (top := np.fmax.reduce(values)) <= 100:  # it may be the idle share
            forms.append((1 if top <= 1 else 100) - values)
        for form, (name, answer) in product(forms, answers.items()):
            noise = _noise_around(np.log(np.where(form > 0, form, np.nan)), answer, basis, apps)
            if noise is not None:
                yield column, f"it is in proportion to {name}, with {percent(100 * noise)} of noise"
                break


def _noise_around(logs: Floats, answer: Floats, basis: Floats, apps: Ints) -> float | None:
    """The standard deviation of a column over the answer, or times it. None unless that makes it a copy."""
    known = np.isfinite(logs) & np.isfinite(answer)
    if known.sum() < max(SPARE_ROWS + 3, len(known) / 2):
        return None
    logs, answer = logs[known], answer[known]
    noise = min(_robust_std(logs - answer), _robust_std(logs + answer))
    if noise > COPY_NOISE or len(np.unique(apps[known])) < 3:
        return None
    return noise if noise < COPY_SHARE * _robust_std(_residuals(answer, basis[known])) - 1e-9 else None


def _robust_std(values: Floats) -> float:
    """A normal distribution's standard deviation, from the middle 80% of the values."""
    low, high = np.quantile(values, [0.1, 0.9])
    return float(high - low) / 2.563


def _by_name(column: Column, target: Target) -> str | None:
    if column.name in BOOKKEEPING or column.role in NEVER_FEATURES:
        return None
    if column.role in CONFIGURATION:  # a power cap or a sampling rate was set, not measured
        return None
    named, wanted = meaning(column.name), meaning(target.name)
    hides_times = Clue.TIMES in target.may_not_see
    if hides_times and named.is_time and column.role in (Role.METRIC, Role.COUNTER):
        return "it is a time"
    if named.says(Term.POWER) and wanted.says(Term.POWER):
        return "it is another power reading"
    if named.says(Term.ELECTRICAL) and wanted.says(Term.ELECTRICAL):
        return "voltage × current is power, and power × time is energy"
    is_metric = column.role is Role.METRIC  # its values may have overruled its name, as in br_rate
    named_as_rate = named.says(Term.RATE) and not (named.says(Term.RATIO) or column.chosen or is_metric)
    if hides_times and (column.role is Role.RATE or named_as_rate):
        return "a rate per second is a count divided by the runtime"
    if hides_times and named.says(Term.SPEEDUP):
        return "a speedup is a ratio of runtimes"
    if Clue.TIMESTAMPS in target.may_not_see and named.kind is Kind.TIMESTAMP:
        return "timestamps differ by the runtime"
    if Clue.MADE_OF_CYCLES in target.may_not_see and column.role is not Role.CYCLES:
        if named.says(Term.PER_CYCLE):
            return "it is computed from the cycle count"
        is_share = is_metric and named.says(Term.SHARE, Term.RATIO)
        if named.says(Term.TIME_IN_CYCLES) and not is_share:
            return "it counts time in cycles"
    return None


def _series_and_basis(
    data: Measurements, target: Target, features: list[Feature], rows: Ints
) -> tuple[list[_Series], Floats]:
    """What to try against the target, and a basis for whatever the configuration can explain."""
    columns = {column.name: column for column in data.columns}
    # These counts are known when predicting, so a feature may give the target away with their help.
    helpers = [Role.INSTRUCTIONS, *(need.role for need in target.scale_needs if need.role in COUNTS)]
    others = [name for name in with_role(data.columns, Role.OUTCOME, *helpers) if name != target.name]
    series, basis = [], [np.ones(len(rows))]
    for feature in features + [Feature(name, name) for name in others]:
        values, column = feature.values(data)[rows], columns[feature.column]
        logs = np.log10(np.where(values > 0, values, np.nan))
        levels = pd.Series(values).nunique()
        if feature.is_config and levels <= MOST_LEVELS_AS_FLAGS:
            basis += list(pd.get_dummies(values).to_numpy(float).T)
        elif feature.is_config and levels <= len(rows) / 2:
            basis.append(np.nan_to_num(logs))
        else:
            series.append(_Series(feature.name, column, logs))
            if column.role is not Role.COUNTER:  # it may be a logarithm already
                series.append(_Series(feature.name, column, values))
    return series, np.column_stack(basis)


def _by_value(series: list[_Series], basis: Floats, y: Floats, apps: Ints) -> list[_Match]:
    if not series:
        return []
    x = np.column_stack([one.values for one in series])
    present = np.isfinite(x)
    # Columns have their gaps in different rows. Each set of rows is tried with the columns that are whole in it.
    row_sets = sorted({rows.tobytes(): rows for rows in present.T}.values(), key=lambda rows: -rows.sum())
    matches: list[_Match] = []
    for rows in row_sets[:MOST_GAP_PATTERNS]:
        if rows.mean() < 0.5 or len(np.unique(apps[rows])) < 3:
            continue
        whole = np.flatnonzero(present[rows].all(axis=0))
        for fit in close_fits(x[rows][:, whole], basis[rows], y[rows], apps[rows]):
            pair = sorted({series[whole[fit.first]], series[whole[fit.second]]}, key=_most_suspect_first)
            caught = {match.suspect.column.name for match in matches}
            if pair[0].column.role in SUSPICION and caught.isdisjoint(one.column.name for one in pair):
                matches.append(_Match(pair[0], pair[1] if len(pair) == 2 else None, fit.r2))
    return matches


def _most_suspect_first(series: _Series) -> tuple[int, str]:
    return -SUSPICION.get(series.column.role, 0), series.name
