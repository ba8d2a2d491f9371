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
LEAST_TOLERANCE = 0.08
MOST_TOLERANCE = 0.25
NOISE = 3.0  # standard errors of an application's level, where that is more
MOST_NOISE = 0.12  # a counter whose levels spread more than this tells applications apart, however noisy it is
NAMESAKES = 2.5  # times the tolerance, for applications with related names
CHANCE = 0.02  # pairs of unrelated applications that a table may be expected to have within the tolerance
ODD_ONE_IN = 5  # the counters that differ most, one in this many, are passed over
FEWEST_COUNTERS = 3  # with fewer that tell applications apart, outcomes are compared too
EQUAL = 0.02  # outcomes within this share of each other
SAME_SHAPE = 0.2  # of the typical difference between two applications' outcomes, once their sizes are taken out
FEWEST_TO_STAND_AMONG = 3  # applications at one configuration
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
    setups: Ints = np.zeros(len(owners), np.intp)
    if not configuration.empty:
        setups = np.asarray(configuration.groupby(list(configuration), dropna=False).ngroup(), np.intp)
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
    parts = [numbers.filter(with_role(columns, Role.METRIC)).to_numpy(float)]
    instructions = with_role(columns, Role.INSTRUCTIONS)
    for roles in (Role.INSTRUCTIONS, Role.COUNTER), (Role.RATE,):
        names = [name for name in with_role(columns, *roles) if name in numbers and not _is_time_in_cycles(name)]
        if len(names) < 2:
            continue
        amounts = numbers[names].to_numpy(float)
        positive = pd.DataFrame(np.where(amounts > 0, amounts, np.nan))
        # The measure of work is the instructions, or failing that the largest count, provided that most runs have it.
        mostly_known = positive.count().to_numpy() > len(amounts) / 2
        work = np.lexsort([positive.median().fillna(0).to_numpy(), np.isin(names, instructions), mostly_known])[-1]
        parts.append(np.delete(amounts, work, axis=1) / positive.to_numpy()[:, [work]])
    return np.column_stack(parts)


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
    spread = profiles.std().fillna(0).to_numpy()
    typical = (profiles.quantile(0.75) - profiles.quantile(0.25)).fillna(0).to_numpy()
    # A copy shares its original's noise, and a code that was measured again does not. Each gets a tolerance.
    of_copies = (NEAR * typical).clip(LEAST_TOLERANCE, MOST_TOLERANCE)
    of_repeats = np.maximum(of_copies, _noise(logs, owners, setups, left))
    telling = spread > np.maximum(of_copies, np.minimum(of_repeats, MOST_NOISE))
    all_alike = not telling.any() and len(telling) >= FEWEST_COUNTERS
    if telling.sum() < 2 and not all_alike:
        return np.arange(len(profiles)), int(telling.sum())

    columns = telling | all_alike
    points = (profiles / of_copies).to_numpy()[:, columns]
    pairs, differences = _candidates(points, (cells / of_copies).loc[:, columns])
    namesakes = np.zeros(len(pairs), bool)
    if names is not None and telling.sum() >= FEWEST_COUNTERS:
        namesakes = _are_namesakes(names, pairs)
    apart = np.full(len(pairs), np.inf)  # as a share of what twins are allowed
    for tolerance in of_copies, of_repeats:
        reach = 1.0
        if not all_alike:
            reach = min(reach, _chance_distance(len(points), (spread / tolerance)[columns]))
        distances = np.min([_distances(one * (of_copies / tolerance)[columns]) for one in differences], axis=0)
        apart = np.minimum(apart, distances / np.where(namesakes, NAMESAKES, reach))
    linked = np.flatnonzero(apart <= 1)
    return _merged(points, pairs[linked[np.argsort(apart[linked], kind="stable")]]), int(telling.sum())


def _candidates(points: Floats, cells: pd.DataFrame) -> tuple[Ints, list[Floats]]:
    """The pairs of owners that may be twins, shape (pairs, 2), and their differences, each (pairs, columns).

    Owners that were run at different configurations are also compared at those that they share, and by how they stand
    among the other owners at their own.
    """
    by_setup = cells.groupby(level=1)
    owners_at = by_setup.size()
    views = [points]
    if (owners_at < len(points)).any():
        standing = (cells - by_setup.transform("mean")).where(by_setup.transform("count") >= FEWEST_TO_STAND_AMONG)
        views.append(standing.groupby(level=0).median().to_numpy())
    pairs = _nearest_pairs(views)
    differences = [view[pairs[:, 0]] - view[pairs[:, 1]] for view in views]
    shared = _differences_where_shared(cells, pairs).groupby(level=0).mean()
    differences.append(shared.reindex(range(len(pairs))).to_numpy())
    return pairs, differences


def _profiles(cells: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each owner's level in each column once each configuration's is taken out, and what both leave of the cells."""
    left = cells - cells.groupby(level=0).transform("median")
    for _ in range(2):
        adjusted = cells - left.groupby(level=1).transform("median")
        levels = adjusted.groupby(level=0).transform("median")
        left = cells - levels
    return levels.groupby(level=0).first(), adjusted - levels


def _noise(logs: pd.DataFrame, owners: Ints, setups: Ints, left: pd.DataFrame) -> Floats:
    """For each column, how far apart two measurements of one owner's level may be.

    Without repeats it comes from what the profiles leave. That holds real effects too, so it is capped.
    """
    per_spread = NOISE * 1.25 / math.sqrt(np.median(np.bincount(owners)))  # 1.25: the level is a median
    of_repeats = logs.groupby([owners, setups]).std().median() * per_spread
    of_rest = (left.groupby(level=0).std().median() * per_spread).clip(upper=MOST_NOISE)
    noise: Floats = of_repeats.clip(upper=MOST_TOLERANCE).fillna(of_rest).fillna(0).to_numpy()
    return noise


def _chance_distance(owners: int, spreads: Floats) -> float:
    """The distance within which CHANCE pairs of owners fall, if their columns are normal with these spreads."""
    columns, typical = len(spreads), math.sqrt(2) * math.exp(np.log(spreads).mean())
    kept = columns - columns // ODD_ONE_IN
    share = CHANCE / math.comb(owners, 2) / math.comb(columns, kept)
    # The lower tail of chi-squared: share = (kept * (distance / typical)² / 2) ^ (kept / 2) / Γ(kept / 2 + 1).
    return typical * math.sqrt(2 / kept) * math.exp((math.log(share) + math.lgamma(kept / 2 + 1)) / kept)


def _nearest_pairs(views: Sequence[Floats]) -> Ints:
    """Shape (pairs, 2): each owner with its NEIGHBOURS nearest in any of the views, each (owners, columns)."""
    total = len(views[0])
    if total <= NEIGHBOURS + 1:
        return np.column_stack(np.triu_indices(total, 1))
    nearest = np.hstack([_nearest(points) for points in views])
    first, second = np.repeat(np.arange(total), nearest.shape[1]), nearest.ravel()
    codes = pd.unique((np.minimum(first, second) * total + np.maximum(first, second))[first != second])
    return np.column_stack(np.divmod(np.sort(codes), total))


def _nearest(points: Floats) -> Ints:
    """Shape (owners, NEIGHBOURS + 1): each owner and its nearest, over the columns that both have."""
    centred = np.nan_to_num(points - pd.DataFrame(points).mean().to_numpy()).astype(np.float32)
    if len(points) > MANY and points.shape[1] <= FEW_COLUMNS:
        from scipy.spatial import KDTree  # slow to load

        return np.asarray(KDTree(centred).query(centred, NEIGHBOURS + 1)[1], np.intp)
    known = np.isfinite(points).astype(np.float32)
    left, right = np.hstack([centred**2, known, -2 * centred]), np.hstack([known, centred**2, centred])
    nearest = []
    for start in range(0, len(points), 256):  # all rows at once would take memory that grows with their square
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


def _merged(points: Floats, pairs: Ints) -> Ints:
    """Labels from joining the pairs in order, unless their groups' centres are a tolerance further apart than they are.

    That stops a chain of codes, each a little unlike the last, from becoming one group.
    """
    labels = np.arange(len(points))
    sums, counts = np.nan_to_num(points), np.isfinite(points).astype(float)
    widest = _distances(points[pairs[:, 0]] - points[pairs[:, 1]]) + 1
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
    pairs = _nearest_pairs([_profiles(cells)[0].to_numpy()])
    by_pair = _differences_where_shared(cells, pairs).stack().dropna().groupby(level=0)
    offset, unevenness = by_pair.mean(), by_pair.std(ddof=0)

    from_others = (cells - cells.groupby(level=1).transform("mean")).stack().dropna()
    typical = math.sqrt(2) * from_others.groupby(level=0).std(ddof=0).median()
    rarity = min(1.0, NEIGHBOURS / len(np.unique(owners)))  # among many owners, some come close by chance
    equal = (np.hypot(offset, unevenness) <= EQUAL * rarity) & (unevenness <= SAME_SHAPE * rarity * typical + 1e-6)
    return pairs[offset.index[equal & (by_pair.count() >= FEWEST_COUNTERS)].to_numpy(np.intp)]
