"""Decide which names are one application: copies and near-twins, which are held out together.

This describes the table, so it is the same for every target, toggle and choice of features. Applications are compared
by their counters per instruction, less what the settings explain. Cycles, times and other outcomes are looked at only
where there are too few counters, and then only to find equal ones.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask, Names
from perfkit.errors import PerfkitError
from perfkit.runs.measurements import Measurements
from perfkit.runs.roles import assign_roles, with_role
from perfkit.runs.settings import CONFIGURATION, COUNTS, RUN_TIMES, Column, DataSettings, Role
from perfkit.tables.columns import Term, meaning
from perfkit.tables.columns.words import find, words
from perfkit.wording import count, listing

# A counter's tolerance is how far apart twins may be in it, in natural logarithms.
NEAR = 0.12  # of the typical difference between two applications
LEAST_TOLERANCE = 0.06
MOST_NOISE = 0.12  # the tolerance that the spread between repeats can earn
MOST_TOLERANCE = 0.25
NAMESAKES = 2.5  # times the tolerance, for applications with related names
CHANCE = 0.02  # pairs of unrelated applications that a table may be expected to have within the tolerance
ODD_ONE_IN = 5  # the counters that differ most, one in this many, are passed over
FEWEST_COUNTERS = 3  # with fewer that tell applications apart, outcomes are compared too
EQUAL = 0.02  # outcomes within this share of each other
SAME_SHAPE = 0.2  # of the typical difference between two applications' outcomes, once their sizes are taken out
NEIGHBOURS = 24  # of each application, that are compared with it closely
MOST_COLUMNS = 64
MANY, FEW_COLUMNS = 6000, 12  # for more owners in so few columns, a tree finds neighbours sooner


@dataclass(frozen=True)
class Twins:
    """The sets of names that are one application each, and what was done about them."""

    sets: tuple[tuple[str, ...], ...] = ()  # the largest first
    split: bool = False  # the user asked for `apart`, and some twins are in different folds

    @property
    def named(self) -> str:
        return listing((_joined(names) for names in self.sets), 3)

    @property
    def caveat(self) -> str | None:
        """Why the errors cannot be believed, or None if no twin helps to predict another."""
        if not self.split:
            return None
        return (
            f"Twins are held out apart, so they help predict each other and the error is too low: {self.named}. "
            "Hold them out together for a verdict."
        )

    def notes(self) -> list[str]:
        if self.caveat:
            return [self.caveat]
        if self.sets:
            return [f"Twins count as one application, and are held out together: {self.named}."]
        return []

    def too_few(self, source: str, groups: int, needed: int) -> PerfkitError | None:
        """The error to raise if holding twins out together leaves fewer groups than are needed."""
        if groups >= needed or self.split or not self.sets:
            return None
        if groups == 1:
            cause = f"All the applications in {source} are twins of one another ({self.named})"
        else:
            cause = f"{source} has only {count(groups, 'application')} once twins count as one ({self.named})"
        return PerfkitError(
            f"{cause}, and at least {needed} different ones are needed to hold one out.",
            "Add runs of other applications. Holding twins apart (on the Data page, or with --twins apart) gives an "
            "error for each name, which says nothing about a new application.",
            option="twins",
        )


def _joined(names: Sequence[str]) -> str:
    if len(names) > 4:
        return f"{' + '.join(names[:3])} + {len(names) - 3:,} more"
    return " + ".join(names)


def group_applications(
    data: Measurements, apps: Names, settings: DataSettings, compared: Mask, used: Ints
) -> tuple[Names, Twins]:
    """The name of the group that each row of the table is held out with, and the twins among the `used` rows.

    Twins are looked for in the `compared` rows, which must not depend on the target.
    """
    known = list(pd.unique(apps))
    families = [[find(name, known, "application", data.table.name) for name in names] for names in settings.families]
    in_use = set(apps[used])
    found = [[name for name in names if name in in_use] for names in _twin_sets(data, apps, settings, compared)]
    sets = sorted((tuple(names) for names in found if len(names) > 1), key=len, reverse=True)

    members = {name: [name] for name in known}
    for names in [*families, *sets] if settings.twins == "together" else families:
        joined = {app for name in names for app in members[name]}
        members |= dict.fromkeys(joined, sorted(joined))
    # The members of a group share one text, which may be long.
    text = {names[0]: " + ".join(names) for name, names in members.items() if name == names[0]}
    group = {name: text[names[0]] for name, names in members.items()}
    split = any(group[name] != group[names[0]] for names in sets for name in names)
    return np.array([group[name] for name in apps], object), Twins(tuple(sets), split)


def _twin_sets(data: Measurements, apps: Names, settings: DataSettings, compared: Mask) -> list[list[str]]:
    owners, names = pd.factorize(apps[compared])
    if len(names) < 2:
        return []
    columns = _with_ignored(data, settings)
    numbers = data.numbers[compared]
    configuration = data.table.frame.loc[compared, with_role(columns, *CONFIGURATION)]
    setups = np.zeros(len(owners), np.intp)
    if not configuration.empty:
        setups = configuration.groupby(list(configuration), dropna=False).ngroup().to_numpy(np.intp)
    measured = with_role(columns, *RUN_TIMES, *COUNTS, Role.RATE, Role.METRIC, Role.OUTCOME)
    outcomes = numbers.filter(measured).to_numpy(float)
    labels = twin_labels(_counter_ratios(numbers, columns), owners, setups, list(names), outcomes)
    return [list(names[labels == label]) for label in np.flatnonzero(np.bincount(labels) > 1)]


def _with_ignored(data: Measurements, settings: DataSettings) -> tuple[Column, ...]:
    """The columns, with the guessed role for those that the user ignores: they still show who is whose twin."""
    roles = tuple((name, role) for name, role in settings.roles if role != Role.IGNORED)
    if len(roles) == len(settings.roles) and not settings.dropped_counters:
        return data.columns
    return assign_roles(data.table, replace(settings, roles=roles, dropped_counters=()))


def _counter_ratios(numbers: pd.DataFrame, columns: tuple[Column, ...]) -> Floats:
    """Shape (rows, ratios): what stays the same when a code runs for longer, or faster."""
    parts = [numbers.filter(with_role(columns, Role.METRIC))]
    for roles in (Role.INSTRUCTIONS, Role.COUNTER), (Role.RATE,):
        names = [name for name in with_role(columns, *roles) if not _is_time_in_cycles(name)]
        amounts = numbers.filter(names)
        if amounts.shape[1] < 2:
            continue
        positive = amounts.where(amounts > 0)
        present, size = positive.count(), positive.median().fillna(0)
        instructions = with_role(columns, Role.INSTRUCTIONS)
        work = max(amounts, key=lambda name: (present[name] > len(amounts) / 2, name in instructions, size[name]))
        parts.append(amounts.drop(columns=work).div(positive[work], axis=0))
    return np.column_stack([part.to_numpy(float) for part in parts])


def _is_time_in_cycles(name: str) -> bool:
    return meaning(name).says(Term.TOTAL_CYCLES, Term.TIME_IN_CYCLES)


def twin_labels(
    values: Floats,
    owners: Ints | None = None,
    setups: Ints | None = None,
    names: Sequence[str] | None = None,
    outcomes: Floats | None = None,
) -> Ints:
    """A number for each owner, from 0, which is equal for twins.

    `values` has shape (rows, columns), on any scale and with NaN for gaps. `owners` numbers each row's application or
    problem from 0 (by default, each row is its own), and `setups` its configuration. Related `names` of owners widen
    the tolerance. `outcomes` (rows, columns) are compared only if too few values tell the owners apart.
    """
    if owners is None:
        owners = np.arange(len(values))
    if setups is None:
        setups = np.zeros(len(values), np.intp)
    total = len(np.unique(owners))
    if total < 2:
        return np.zeros(total, np.intp)
    labels, telling = np.arange(total), 0
    logs = _soft_logs(values)
    if logs.shape[1] >= 2:
        labels, telling = _by_counters(logs, owners, setups, names)
    if telling < FEWEST_COUNTERS and outcomes is not None:
        for first, second in _equal_outcomes(outcomes, owners, setups):
            labels[labels == labels[second]] = labels[first]
    return pd.factorize(labels)[0]


def _soft_logs(values: Floats) -> pd.DataFrame:
    """Logarithms that turn linear below a tenth of a column's median, so that zeros count. Constant columns go."""
    frame = pd.DataFrame(np.where(np.isfinite(values), values, np.nan))
    frame = _fullest(frame.loc[:, frame.max() > frame.min()])
    unit = frame.abs().where(frame != 0).median() / 10
    return pd.DataFrame(np.arcsinh((frame / unit).to_numpy(float)))


def _fullest(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.iloc[:, np.sort(np.argsort(-frame.count().to_numpy(), kind="stable")[:MOST_COLUMNS])]


def _by_counters(logs: pd.DataFrame, owners: Ints, setups: Ints, names: Sequence[str] | None) -> tuple[Ints, int]:
    """A label for each owner, and the number of columns that tell owners apart."""
    cells = logs.groupby([owners, setups]).median()
    profiles, left = _profiles(cells)
    tolerance = _tolerances(profiles, _noise(logs, owners, setups, left))
    spread = profiles.std().fillna(0).to_numpy()
    telling = spread > tolerance
    if not telling.any() and len(telling) >= FEWEST_COUNTERS:
        reach, columns = 1.0, ~telling  # every difference is within the noise
    elif telling.sum() >= 2:
        typical = math.sqrt(2) * math.exp(np.log(spread[telling] / tolerance[telling]).mean())
        reach, columns = typical * _chance_distance(len(profiles), int(telling.sum())), telling
    else:
        return np.arange(len(profiles)), int(telling.sum())

    points = (profiles / tolerance).to_numpy()[:, columns]
    pairs = _nearest_pairs(points)
    overall = _distances(points[pairs[:, 0]] - points[pairs[:, 1]])
    # Twins that were run at different sets of configurations are most alike at those that they share.
    shared = _differences_where_shared((cells / tolerance).loc[:, columns], pairs)
    apart = np.minimum(overall, _distances(shared.groupby(level=0).mean().reindex(range(len(pairs))).to_numpy()))
    limit = np.full(len(pairs), min(1.0, reach))
    if names is not None and telling.sum() >= FEWEST_COUNTERS:
        limit[_are_namesakes(names, pairs)] = NAMESAKES
    linked = np.flatnonzero(apart <= limit)
    linked = linked[np.argsort(apart[linked], kind="stable")]
    return _merged(points, pairs[linked], overall[linked] + 1), int(telling.sum())


def _profiles(cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each owner's level in each column once each configuration's is taken out, and what both leave of the cells."""
    left = cells - cells.groupby(level=0).transform("median")
    for _ in range(2):
        adjusted = cells - left.groupby(level=1).transform("median")
        levels = adjusted.groupby(level=0).transform("median")
        left = cells - levels
    return levels.groupby(level=0).first(), adjusted - levels


def _noise(logs: pd.DataFrame, owners: Ints, setups: Ints, left: pd.DataFrame) -> Floats:
    """For each column, the standard error of an owner's level: from repeats, or else from what the profiles leave."""
    spread = logs.groupby([owners, setups]).std().median()
    spread = spread.fillna(left.groupby(level=0).std().median()).fillna(0)
    noise: Floats = 1.25 * spread.to_numpy() / math.sqrt(np.median(np.bincount(owners)))  # of a median, not a mean
    return noise


def _tolerances(profiles: pd.DataFrame, noise: Floats) -> Floats:
    typical = (profiles.quantile(0.75) - profiles.quantile(0.25)).fillna(0).to_numpy()
    tolerance: Floats = np.maximum(NEAR * typical, np.minimum(3 * noise, MOST_NOISE))
    return tolerance.clip(LEAST_TOLERANCE, MOST_TOLERANCE)


def _chance_distance(owners: int, columns: int) -> float:
    """The share of the typical distance within which CHANCE pairs fall, if all are independent and normal."""
    kept = columns - columns // ODD_ONE_IN
    share = CHANCE / math.comb(owners, 2) / math.comb(columns, kept)
    # The lower tail of chi-squared: share = (kept * distance² / 2) ^ (kept / 2) / Γ(kept / 2 + 1).
    return math.sqrt(2 / kept) * math.exp((math.log(share) + math.lgamma(kept / 2 + 1)) / kept)


def _nearest_pairs(points: Floats) -> Ints:
    """Shape (pairs, 2): each owner with its NEIGHBOURS nearest, over the columns that both have."""
    total = len(points)
    if total <= NEIGHBOURS + 1:
        return np.column_stack(np.triu_indices(total, 1))
    centred = np.nan_to_num(points - pd.DataFrame(points).mean().to_numpy())
    if total > MANY and points.shape[1] <= FEW_COLUMNS:
        from scipy.spatial import KDTree  # slow to load

        nearest = KDTree(centred).query(centred, NEIGHBOURS + 1)[1]
    else:
        nearest = _nearest(centred.astype(np.float32), np.isfinite(points).astype(np.float32))
    first, second = np.repeat(np.arange(total), NEIGHBOURS + 1), np.ravel(nearest)
    codes = np.unique((np.minimum(first, second) * total + np.maximum(first, second))[first != second])
    return np.column_stack(np.divmod(codes, total))


def _nearest(centred: Floats, known: Floats) -> Ints:
    """Shape (owners, NEIGHBOURS + 1): each owner and its nearest. `known` is 0 at a gap, and otherwise 1."""
    left, right = np.hstack([centred**2, known, -2 * centred]), np.hstack([known, centred**2, centred])
    nearest = []
    for start in range(0, len(centred), 256):  # all rows at once would take memory that grows with their square
        squares = left[start : start + 256] @ right.T
        if not known.all():
            both = known[start : start + 256] @ known.T
            squares = np.where(both > 0, squares / np.maximum(both, 1), np.inf)
        nearest.append(np.argpartition(squares, NEIGHBOURS, axis=1)[:, : NEIGHBOURS + 1].copy())
    return np.vstack(nearest)


def _distances(differences: Floats) -> Floats:
    """The root mean square of each row without its largest. Infinite where too few columns could be compared."""
    columns = differences.shape[1]
    known = np.isfinite(differences).sum(axis=1)
    kept = known - known // ODD_ONE_IN
    squares = np.where(np.arange(columns) < kept[:, None], np.sort(differences**2, axis=1), 0)
    enough = known >= max(min(columns, FEWEST_COUNTERS), columns / 3)
    return np.where(enough, np.sqrt(squares.sum(axis=1) / np.maximum(kept, 1)), np.inf)


def _differences_where_shared(cells: pd.DataFrame, pairs: Ints) -> pd.DataFrame:
    """A row for each pair and each configuration that both were run at, labelled with the pair's place."""
    places = pd.DataFrame({"owner": cells.index.get_level_values(0), "setup": cells.index.get_level_values(1)})
    places["cell"] = np.arange(len(cells))
    wanted = pd.DataFrame({"pair": np.arange(len(pairs)), "owner": pairs[:, 0], "other": pairs[:, 1]})
    both = wanted.merge(places, on="owner").merge(places, left_on=["other", "setup"], right_on=["owner", "setup"])
    values = cells.to_numpy(np.float32)
    return pd.DataFrame(values[both["cell_x"]] - values[both["cell_y"]], index=both["pair"].to_numpy())


def _are_namesakes(names: Sequence[str], pairs: Ints) -> Mask:
    """The pairs whose names differ only in the last word, or share the first two, unless that is a suite's name."""
    parts = [words(name).split() or [name] for name in names]
    related = np.zeros(len(pairs), bool)
    for keys in [" ".join(part[:-1] or part) for part in parts], [" ".join(part[:2]) for part in parts]:
        codes = pd.factorize(np.array(keys, object))[0]
        few_share = np.bincount(codes)[codes] <= max(2, min(len(names) / 4, NEIGHBOURS))
        related |= (codes[pairs[:, 0]] == codes[pairs[:, 1]]) & few_share[pairs[:, 0]]
    return related


def _merged(points: Floats, pairs: Ints, widest: Floats) -> Ints:
    """Labels from joining the pairs in order, unless their groups' centres are further apart than `widest`.

    That stops a chain of codes, each a little unlike the last, from becoming one group.
    """
    labels = np.arange(len(points))
    sums, counts = np.nan_to_num(points), np.isfinite(points).astype(float)
    refused = set()
    for (first, second), limit in zip(pairs.tolist(), widest.tolist(), strict=True):
        one, other = sorted((labels[first], labels[second]))
        if one == other or (one, other) in refused:
            continue
        centres = sums[[one, other]] / np.where(counts[[one, other]] > 0, counts[[one, other]], np.nan)
        if _distances(centres[:1] - centres[1:])[0] > limit:
            refused.add((one, other))
            continue
        labels[labels == other] = one
        sums[one] += sums[other]
        counts[one] += counts[other]
    return labels


def _equal_outcomes(outcomes: Floats, owners: Ints, setups: Ints) -> Ints:
    """Shape (pairs, 2): owners whose outcomes are equal, and rise and fall together, wherever both were run."""
    logs = _fullest(pd.DataFrame(np.log(np.where(outcomes > 0, outcomes, np.nan))))
    logs = logs.loc[:, logs.max() > logs.min()]
    if logs.empty:
        return np.empty((0, 2), np.intp)
    cells = logs.groupby([owners, setups]).median()
    pairs = _nearest_pairs(_profiles(cells)[0].to_numpy())
    by_pair = _differences_where_shared(cells, pairs).stack().dropna().groupby(level=0)
    offset, unevenness = by_pair.mean(), by_pair.std(ddof=0)

    from_others = (cells - cells.groupby(level=1).transform("mean")).stack().dropna()
    typical = math.sqrt(2) * from_others.groupby(level=0).std(ddof=0).median()
    rarity = min(1.0, NEIGHBOURS / len(np.unique(owners)))  # among many owners, some come close by chance
    equal = (np.hypot(offset, unevenness) <= EQUAL * rarity) & (unevenness <= SAME_SHAPE * rarity * typical + 1e-6)
    return pairs[offset.index[equal & (by_pair.count() >= FEWEST_COUNTERS)].to_numpy(np.intp)]
