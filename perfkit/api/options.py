"""The keyword options that the public functions share, and the way from their `data` to runs."""

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from sklearn.base import BaseEstimator

from perfkit.intake import Table
from perfkit.intake.files.sources import Data
from perfkit.loading import load, load_table, warn_of_lost_rows
from perfkit.runs import Runs
from perfkit.runs.settings import FeatureFunction
from perfkit.settings import Settings


class DataOptions(TypedDict, total=False):
    """How files become a table, and the table runs. What is left out is guessed."""

    recipe: int  # the release whose defaults apply
    pattern: str | None  # columns from file names, such as "{machine}/{app}.txt"
    pivot: Sequence[str] | None  # (metric column, value column); () never pivots
    fold_by: Sequence[str]  # rows that agree on these columns become one run
    sheet: str | None
    decimal: Literal[".", ","] | None
    roles: Mapping[str, str] | Sequence[tuple[str, str]]  # such as {"nodes": "cores"}
    target: str | None  # "eta", "cpi" or a column
    time_unit: str | None  # of the wall time, such as "ms"
    peak_ghz: float | None
    divisor: Literal["one", "cores"] | None  # "one" for per-rank counts, "cores" for summed ones
    exclude_apps: Sequence[str]
    exclude_rows: Sequence[int]  # counted from 1
    families: Sequence[Sequence[str]]  # applications that are held out together
    # "name = arithmetic on columns", several of those, names mapped to arithmetic, or functions from frame to frame
    formulas: str | FeatureFunction | Sequence[str | FeatureFunction] | Mapping[str, str]
    only_formulas: bool  # without the built-in features


class Options(DataOptions, total=False):
    """Those, and what is fitted. What is left out comes from the preset."""

    preset: str  # "recommended", "textbook" or "naive"
    model: str | BaseEstimator  # a family, such as "blend" or "ridge", or your own scikit-learn regressor
    log1p: bool
    indicators: bool  # of missing values
    solver: str  # of the net
    hidden: int | Sequence[int]  # units, or the units of each layer, such as (64, 32)
    l2: float
    seeds: int
    early_stopping: bool
    standardise: bool  # the target
    rescale: bool  # each feature by its typical training value, before log1p
    clip: bool  # new runs' features to the training range


def runs_of(data: Data, settings: Settings) -> Runs:
    """Call it straight from a public function, so that a warning names the user's own line."""
    loaded = load(data, settings)
    warn_of_lost_rows(loaded.table, loaded.runs, stacklevel=3)
    return loaded.runs


def table_of(data: Data, settings: Settings) -> Table:
    """As `runs_of`, for work that needs no target."""
    table = load_table(data, settings)
    warn_of_lost_rows(table, None, stacklevel=3)
    return table
