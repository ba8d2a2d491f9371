"""Find the columns that are only known once the candidates have been run.

Like a column's role, this describes the file, so it reads all rows. It only ever removes columns.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from perfkit.arrays import Floats
from perfkit.tables.columns import Meaning, Term, meaning

NEARLY_ALL = 0.97
FEWEST_ROWS = 8  # with fewer, a match can be luck
SAMPLE = 400
MOST_PAIRED = 20  # candidates whose every ratio is tried


def copied_columns(numbers: pd.DataFrame) -> list[str]:
    """Columns that repeat now one of the others and now another, as a minimum or a heuristic's pick does."""
    numbers = numbers.iloc[:: max(1, len(numbers) // SAMPLE)]
    copies: list[str] = []
    while True:
        rest = numbers.drop(columns=copies)
        shares = {str(name): _copied_share(rest[name].to_numpy(), rest.drop(columns=name).to_numpy()) for name in rest}
        # One at a time: a candidate that often wins matches the minimum too, until the minimum has gone.
        if max(shares.values(), default=0.0) < NEARLY_ALL:
            return copies
        copies.append(max(shares, key=lambda name: shares[name]))


def _copied_share(column: Floats, others: Floats) -> float:
    known = np.isfinite(column)
    column, others = column[known], others[known]
    if len(column) < FEWEST_ROWS or not others.size:
        return 0.0
    equal = column[:, None] == others
    by_luck = (np.roll(column, len(column) // 2)[:, None] == others).any(axis=1).mean()  # a coarse timer ties often
    twin_of_one = equal.all(axis=0).any()
    if by_luck > 0.5 or twin_of_one:
        return 0.0
    return float(equal.any(axis=1).mean())


def why_giveaway(
    feature: "pd.Series[float]", values: Floats, candidates: Sequence[str], *, by_name: bool = True
) -> str | None:
    """Why a feature gives the answer away, or None. `values` is (problems, candidates), with NaN for a failed run."""
    if by_name and _named_as_result(meaning(str(feature.name))):
        return "its name says that it is a result"
    rows = np.flatnonzero(feature.notna())
    rows = rows[:: max(1, len(rows) // SAMPLE)]
    feature, values = feature.iloc[rows], values[rows]
    if feature.dtype.kind != "f":
        return "it names a candidate" if len(rows) and _mostly(feature.isin(candidates).to_numpy()) else None
    if len(rows) < FEWEST_ROWS or feature.nunique() < 2:
        return None
    column: Floats = np.asarray(feature, dtype=np.float64)
    if _mostly(np.isclose(column[:, None], values, rtol=1e-6, atol=0).any(axis=1)) and feature.nunique() > FEWEST_ROWS:
        return "it repeats the measurements"
    if _numbers_the_winner(column, values, candidates):
        return "it numbers the winning candidate"
    return "it is computed from the measurements" if _is_computed(column, values) else None


def _named_as_result(named: Meaning) -> bool:
    """Whether the name plainly says so. A matrix's bandwidth or a time-out in seconds can be a feature."""
    return named.says(Term.ANSWER, Term.THROUGHPUT) or (named.is_time and named.says(Term.COST))


def _mostly(holds: ArrayLike) -> bool:
    return bool(np.mean(np.asarray(holds)) >= NEARLY_ALL)


def _numbers_the_winner(column: Floats, values: Floats, candidates: Sequence[str]) -> bool:
    if len(np.unique(column)) < 3:  # a yes or no that decides the winner is just a good feature
        return False
    settings = pd.to_numeric(pd.Series(candidates).str.extract(r"(\d+\.?\d*)")[0]).to_numpy(float)
    places = np.arange(len(candidates))
    return any(
        _mostly(((values == extreme[:, None]) & (column[:, None] == numbering)).any(axis=1))
        for extreme in (np.nanmin(values, axis=1), np.nanmax(values, axis=1))
        for numbering in (places, places + 1, settings)
    )


def _is_computed(column: Floats, values: Floats) -> bool:
    """Whether it is a multiple of the best value or of a ratio of values, as a speedup is."""
    if (column % 1 == 0).all():  # a size, which steady timings may follow exactly
        return False
    logs, own = np.log(values), np.log(np.where(column > 0, column, np.nan))
    extremes = [np.nanmin(logs, axis=1), np.nanmax(logs, axis=1)]
    single = list(logs.T[:MOST_PAIRED])
    formulas = [sign * extreme for extreme in extremes for sign in (1, -1)]
    # A size that one candidate's time is proportional to says nothing of which wins.
    formulas = [formula for formula in formulas if not any(np.array_equal(abs(formula), abs(one)) for one in single)]
    formulas += [above - below for above in extremes + single for below in extremes + single]
    for formula in formulas:
        gap = own - formula
        known = np.isfinite(gap)
        if len(np.unique(column[known])) >= FEWEST_ROWS and np.std(formula[known]) > 0.05:
            steady = np.abs(gap[known] - np.median(gap[known])) < 0.01  # allows for rounding
            if _mostly(steady):
                return True
    return False
