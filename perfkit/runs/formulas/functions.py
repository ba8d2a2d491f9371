"""Features from a Python function, frame to frame. It cannot be read, so it is tried to learn what it depends on."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.errors import PerfkitError
from perfkit.runs.features import Feature
from perfkit.runs.formulas.language import usable
from perfkit.runs.measurements import Measurements
from perfkit.runs.settings import FeatureFunction, function_name
from perfkit.wording import listing

MOST_TRIED_ROWS = 200
TRIED_ALONE = 5
RETURN_A_FRAME = "Return a data frame of numbers, with one row for each row given and the same index."


@dataclass(frozen=True)
class FunctionFeature(Feature):
    """One column of a function's result. It holds values for one table only, so no model file can keep it."""

    source: str = ""  # the function's name
    reads: tuple[str, ...] = ()
    result: Floats = field(default_factory=lambda: np.empty(0), compare=False, repr=False)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.reads

    @property
    def formula(self) -> str:
        return f"{self.source}({', '.join(self.reads)})"

    @property
    def is_users(self) -> bool:
        return True

    def values(self, data: Measurements) -> Floats:
        return self.result


def features_from(function: FeatureFunction, data: Measurements, rows: Ints) -> list[Feature]:
    """A feature for each column that the function makes of the rows in use. Impossible counts are missing there."""
    frame = _frame(data).iloc[rows]
    result = _call(function, frame)
    sample = frame.iloc[np.sort(np.random.default_rng(0).permutation(len(frame))[:MOST_TRIED_ROWS])]
    reads = _columns_read(function, sample)
    if entangled := _using_other_rows(function, sample, result):
        raise PerfkitError(
            f"In the function {function_name(function)}, a run's {listing(sorted(entangled))} depends on other rows, "
            "so it would leak from the held-out application.",
            "Work each feature out from its own row, and leave scaling and filling gaps to the model.",
            option="formulas",
        )
    features: list[Feature] = []
    for name in result.columns:
        values = np.full(len(data.wall), np.nan)
        values[rows] = usable(result[name].to_numpy(float))
        columns = tuple(column for column, changed in reads.items() if name in changed)
        features.append(
            FunctionFeature(
                name,
                columns[0] if columns else name,
                source=function_name(function),
                reads=columns,
                result=values,
            )
        )
    return features


def results_for_new_runs(
    functions: Sequence[FeatureFunction], data: Measurements, found: Mapping[str, str], columns: Sequence[str]
) -> dict[str, Floats]:
    """Each function feature's values for new runs. `found` gives the new table's name for the training `columns`."""
    if not functions:
        return {}
    frame = _frame(data)[list(found.values())].set_axis(list(found), axis=1).reindex(columns=list(columns))
    results = [_call(function, frame) for function in functions]
    return {name: usable(result[name].to_numpy(float)) for result in results for name in result.columns}


def _frame(data: Measurements) -> pd.DataFrame:
    frame = data.table.frame.copy()
    frame[data.numbers.columns] = data.numbers
    return frame


def _call(function: FeatureFunction, frame: pd.DataFrame) -> pd.DataFrame:
    who = f"The function {function_name(function)}"
    try:
        result = function(frame.copy())
    except Exception as error:
        raise PerfkitError(
            f"{who} raised {type(error).__name__}: {error}.",
            "It is given the converted table, with the columns that perfkit convert writes.",
            option="formulas",
        ) from error
    if not isinstance(result, pd.DataFrame):
        raise PerfkitError(f"{who} returned {type(result).__name__}.", RETURN_A_FRAME, option="formulas")
    result = result.rename(columns=str)
    if len(result) != len(frame) or result.columns.has_duplicates:
        cause = f"{who} returned {len(result):,} rows for {len(frame):,}, or two columns of one name."
        raise PerfkitError(cause, RETURN_A_FRAME, option="formulas")
    # A result that was sorted keeps its rows' labels. One that was made from arrays has the rows' order instead.
    same_labels = set(result.index) == set(frame.index)
    result = result.loc[frame.index] if same_labels else result.set_axis(frame.index)
    numbers = result.select_dtypes(["number", "bool"])
    for name in result.columns.difference(numbers.columns):
        if name not in frame:  # the table's own text may come back, as it does from `assign`
            raise PerfkitError(f"{who} returned text in “{name}”.", RETURN_A_FRAME, option="formulas")
    return numbers.astype(float)


def _try(function: FeatureFunction, frame: pd.DataFrame) -> pd.DataFrame:
    """The function's result on a made-up frame, or no columns if it cannot cope with one."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return _call(function, frame)
        except PerfkitError:
            return pd.DataFrame(index=frame.index)


def _differing(one: pd.DataFrame, other: pd.DataFrame) -> set[str]:
    shared = one.columns.intersection(other.columns)
    same = np.isclose(one[shared], other.loc[one.index, shared], rtol=1e-9, atol=0, equal_nan=True)
    return {name for name, cells in zip(shared, same.T, strict=True) if not cells.all()}


def _columns_read(function: FeatureFunction, sample: pd.DataFrame) -> dict[str, set[str]]:
    """For each column of the table, the results that change when its cells are moved down a row."""
    before, changed = _try(function, sample), {}
    for column in sample.columns:
        moved = sample.copy()
        moved[column] = sample[column].iloc[np.roll(np.arange(len(sample)), 1)].set_axis(sample.index)
        changed[column] = _differing(_try(function, moved), before)
    return changed


def _using_other_rows(function: FeatureFunction, sample: pd.DataFrame, result: pd.DataFrame) -> set[str]:
    """The results that change when rows are given without the others."""
    alone = np.linspace(0, len(sample) - 1, TRIED_ALONE).astype(int)
    parts = [sample.iloc[::2], *(sample.iloc[[row]] for row in alone)]
    return {name for part in parts for name in _differing(_try(function, part), result)}
