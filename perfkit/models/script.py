"""A member as the text of a script that needs only NumPy, pandas and scikit-learn. `exporting` does the rest.

The text is written for a reader, and is not perfkit's own source, which is built around caches, stacks of nets and
the arrays of a model file.
"""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from perfkit.errors import PerfkitError


@dataclass(frozen=True)
class MemberScript:
    """`lines` are the body of a function of `x`, `y`, `groups` and `new`, which returns the log target for `new`.

    `x` and `new` are arrays of raw features, and `groups` numbers the training runs' applications. The script also
    has `np`, `pd`, and `is_config`, which marks the features that are configuration. None of this holds users' text.
    """

    name: str  # of the function
    lines: tuple[str, ...]
    imports: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()  # whole functions, which members may share
    cautions: tuple[str, ...] = ()  # why its error may not be quite perfkit's
    in_order: bool = False  # it is given runs from IN_ORDER, and that function's `columns` as well


@runtime_checkable
class Scripted(Protocol):
    """A member that can be exported."""

    def script(self, rows: int) -> MemberScript:
        """Its script. `rows` is the most that a fold trains on, so that steps which never apply can be left out."""


def no_script(what: str, remedy: str) -> PerfkitError:
    return PerfkitError(f"{what} cannot be written as a scikit-learn script.", remedy)


# Each of these does what the function or class of perfkit named beside it does. A test holds them equal.
# Preprocessor
INPUTS = '''\
def inputs(x, new, log1p, typical, indicators, clip):
    """Features to model inputs. Every number comes from the training runs `x`, and none from `new`."""
    n, both = len(x), pd.DataFrame(np.vstack([x, new]))
    both = both.loc[:, both[:n].nunique() > 1]
    if typical:  # log1p does nothing to ratios far below 1
        both = both / (both[:n].abs().replace(0, np.nan).median() / typical)
    if log1p:
        both = np.sign(both) * np.log1p(both.abs())
    flags = both.isna().loc[:, both[:n].isna().any() & indicators]
    both = np.hstack([both.fillna(both[:n].median()), flags]) if both.shape[1] else np.zeros((len(both), 1))
    if clip:
        both = both.clip(both[:n].min(axis=0), both[:n].max(axis=0))
    spread = both[:n].std(axis=0)
    both = (both - both[:n].mean(axis=0)) / np.where(spread > 0, spread, 1)
    return both[:n], both[n:]
'''
# even_sample
EVEN_SAMPLE = '''\
def even_sample(groups, most):
    """At most that many runs. Each application gives one in turn."""
    shuffled = np.random.default_rng(0).permutation(len(groups))
    by_group = shuffled[np.argsort(groups[shuffled], kind="stable")]
    place = np.arange(len(groups)) - np.searchsorted(groups[by_group], groups[by_group])
    return np.sort(by_group[np.argsort(place, kind="stable")[:most]])
'''
# ConfigurationMedians
USUAL = '''\
def usual(x, y, groups, runs, fewest_apps):
    """For each of `runs`, the training median at its configuration, or overall where too few applications ran it."""
    both = np.nan_to_num(np.vstack([x, runs])[:, is_config], nan=-np.inf)
    setup = np.unique(both, axis=0, return_inverse=True)[1].ravel()
    seen = pd.DataFrame({"y": y, "app": groups}).groupby(setup[: len(x)])
    medians = seen["y"].median()[seen["app"].nunique() >= fewest_apps]
    return medians.reindex(setup[len(x) :]).fillna(np.median(y)).to_numpy()
'''
# Configurations.interpolating
BETWEEN = '''\
def between(x, y, groups, runs):
    """Like `usual`. But in a sweep, a configuration that too few applications ran is read off its neighbours."""
    predicted = usual(x, y, groups, runs, fewest_apps=2)
    seen, wanted = (np.nan_to_num(some[:, is_config], nan=np.finfo(float).min) for some in (x, runs))
    setups, first, setup = np.unique(seen, axis=0, return_index=True, return_inverse=True)
    listed = pd.Series(groups).groupby(setup.ravel()).nunique().to_numpy() >= 2
    if listed[setup].mean() <= 0.5:
        return predicted
    nearness = np.ones((len(runs), listed.sum()))
    for known, values in zip(setups[listed].T, wanted.T):
        levels, level = np.unique(known, return_inverse=True)
        nearness *= (1 - np.abs(np.interp(values, levels, range(len(levels)))[:, None] - level)).clip(0)
    total, medians = nearness.sum(axis=1), usual(x, y, groups, x[first[listed]], fewest_apps=2)
    return np.where(total > 0, nearness @ medians / total.clip(1e-300), predicted)
'''
# in_order
IN_ORDER = '''\
def in_order(x, y, groups):
    """Runs, applications and features in an order that comes from their values, so that the table's cannot matter."""
    filled, rank = np.nan_to_num(x, nan=-1.0), np.searchsorted(np.sort(y), y) + 1.0
    middle = np.sort(filled, axis=0)[len(x) // 2]
    above, below = filled > middle, filled < middle
    columns = np.lexsort((filled.max(axis=0), middle, rank**2 % 65521 @ (above | below), rank @ below, rank @ above))
    mark = (np.ascontiguousarray(filled[:, columns]) * np.sqrt(2 + np.arange(len(columns)))).sum(axis=1)
    rows, group = np.lexsort((mark, y)), np.unique(groups, return_inverse=True)[1]
    means = [np.bincount(group[rows], values[rows]) / np.bincount(group) for values in (mark, y)]
    groups = np.argsort(np.lexsort(means))[group]
    rows = np.lexsort((groups, mark, y))
    return x[rows], y[rows], groups[rows], columns
'''
