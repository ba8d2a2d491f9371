"""Find applications that are copies of one another under other names. SciPy is slow to load, and waits until then."""

import numpy as np
import pandas as pd

from perfkit.arrays import Ints
from perfkit.runs.build import Runs, remembered

SAME = 1.03  # medians within this factor differ by no more than repeats do
FEWEST_FEATURES = 3  # on fewer, unrelated applications come that close by chance
MOST_APPS = 3000  # pairs take memory that grows with its square


@remembered
def copies(runs: Runs) -> tuple[tuple[str, ...], ...]:
    """The sets of copies that are not already held out together."""
    evidence = evidence_of_app(runs)
    names = np.array(runs.app_names, dtype=object)
    shared = np.flatnonzero(np.bincount(evidence) > 1)
    return tuple(tuple(names[evidence == code]) for code in shared if np.ptp(runs.group_of_app[evidence == code]))


@remembered
def evidence_of_app(runs: Runs) -> Ints:
    """A number for each application, which is equal for copies and for the members of a family."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first, second = runs.group_of_app[_alike_pairs(runs)].T
    groups = len(runs.group_names)
    links = coo_array((np.ones(len(first)), (first, second)), shape=(groups, groups))
    codes: Ints = connected_components(links, directed=False)[1].astype(np.intp)[runs.group_of_app]
    return codes


def _alike_pairs(runs: Runs) -> Ints:
    """Pairs of applications with the same target and the same features, as places in `app_names`."""
    from scipy.spatial import KDTree

    counters = int((~runs.is_config).sum())
    if not counters or len(runs.app_names) > MOST_APPS:
        return np.empty((0, 2), np.intp)
    values = np.column_stack([runs.x, 10**runs.y, runs.measured])
    medians = pd.DataFrame(values).groupby(runs.app_codes).median().to_numpy()
    # The floor keeps zeros finite. A gap is near only another gap.
    logs = np.nan_to_num(np.sign(medians) * np.log(np.abs(medians) * 1e30 + 1), nan=-1e6, posinf=1e6, neginf=-1e6)
    reach = np.log(SAME) if counters >= FEWEST_FEATURES else 0.0
    pairs: Ints = KDTree(logs).query_pairs(reach, p=np.inf, output_type="ndarray")
    return pairs
