"""What has been measured, as a cell for each application and configuration, and what one more run of each costs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask
from perfkit.errors import PerfkitError
from perfkit.runs import Role, Runs
from perfkit.runs.costs import OBJECTIVES, costs_of
from perfkit.runs.failures import failed_runs, uncounted_runs
from perfkit.runs.roles import with_role
from perfkit.runs.settings import CONFIGURATION

MOST_CELLS = 200_000
FOLDS = 5
SLOPE_WEIGHT = 10  # leaves slopes almost free of the ridge penalty


@dataclass(frozen=True, eq=False)
class Survey:
    """A cell is an application at a configuration. It was run there, or other applications were."""

    runs: Runs
    cells: pd.DataFrame  # the application's column, then the settings, all as text
    cell_of_row: Ints  # for each row of the table; -1 where it is excluded or lacks a name or a setting
    sound: Mask  # the rows that are in use and that nothing flagged
    flags: dict[int, str]  # row -> why its run cannot be trusted
    cores: Floats  # of each cell
    seconds: Floats  # of one execution in each cell; NaN where the application was never timed
    is_timed: Mask  # whether that time was measured, and not forecast
    features: Floats  # (cells, the model's features), measured or forecast, on a common scale

    @property
    def sound_runs(self) -> Ints:
        return np.bincount(self.cell_of_row[self.sound], minlength=len(self.cells))


def survey(runs: Runs) -> Survey:
    """Raises PerfkitError if the table cannot say what a run costs."""
    _require_costs(runs)
    data = runs.data
    names = [runs.app_column, *with_role(data.columns, *CONFIGURATION)]
    labels = pd.DataFrame({name: _levels(runs, name) for name in names})
    excluded = [row.row for row in runs.left_out if row.code == "excluded"]
    labels = labels.drop(index=excluded).dropna(axis=1, how="all").dropna()
    if labels.empty or not np.isin(runs.rows, labels.index).any():
        raise PerfkitError(
            f"Every run in {runs.table.name} lacks one of its settings, so none could be run again.",
            "Fill in the configuration columns, or ignore those that apply to some runs only.",
            option="roles",
        )
    shared = [name for name in labels.columns[1:] if _is_shared(labels[name], labels[runs.app_column])]
    cells = _cells(labels, shared, runs.table.name)
    cell_of_row = np.full(len(data.wall), -1, np.intp)
    cell_of_row[labels.index] = pd.MultiIndex.from_frame(cells).get_indexer(pd.MultiIndex.from_frame(labels))

    flags = _flags(runs)
    rows = np.arange(len(data.wall))
    sound = (cell_of_row >= 0) & np.isin(rows, runs.rows) & ~np.isin(rows, list(flags))
    cut_short = [one.row for one in failed_runs(runs)] + [
        one.row for one in runs.left_out if one.code in ("unfinished", "failed")
    ]
    finished = (cell_of_row >= 0) & ~np.isin(rows, cut_short)

    def by_cell(values: Floats, kept: Mask) -> Floats:
        return pd.DataFrame(values[kept]).groupby(cell_of_row[kept]).median().reindex(cells.index).to_numpy(float)

    design = _design(cells, shared, with_role(data.columns, Role.CONFIG_CATEGORY))
    timed = by_cell(np.log(data.wall), finished)
    seconds = _expected_seconds(timed, design, cells[runs.app_column])
    if stated := [name for name in with_role(data.columns, Role.CORES) if name in cells]:
        cores = cells[stated].astype(float).prod(axis=1).to_numpy(float)
    else:
        cores = np.exp(_completed(by_cell(np.log(data.cores), finished), design)[:, 0])
    ranks = np.full((len(rows), runs.x.shape[1]), np.nan)
    ranks[runs.rows] = pd.DataFrame(runs.x).rank(pct=True).to_numpy(float)
    return Survey(
        runs=runs,
        cells=cells,
        cell_of_row=cell_of_row,
        sound=sound,
        flags={row: why for row, why in flags.items() if cell_of_row[row] >= 0},
        cores=np.where(cores > 0, np.maximum(1, np.round(cores)), np.nan),
        seconds=seconds,
        is_timed=np.isfinite(timed[:, 0]),
        features=_completed(by_cell(ranks, sound), design),
    )


def _require_costs(runs: Runs) -> None:
    costs = costs_of(runs.data, runs.rows)
    if OBJECTIVES["core-hours"].is_possible(costs):
        return
    if not costs.has("time"):
        lacking, remedy = "wall times", "Add a column such as runtime_s, or give one the role “wall_time”."
    else:
        lacking, remedy = "core counts", "Add a column such as cores (1 for serial runs), or give one the role “cores”."
    cause = f"{runs.table.name} has no {lacking}, so a run's core-hours are unknown."
    raise PerfkitError(cause, remedy, option="roles")


def _levels(runs: Runs, name: str) -> pd.Series:
    """Names as typed. Numbers are spelt one way, so that 4 and 4.0 are one level."""
    if name == runs.app_column or name in with_role(runs.data.columns, Role.CONFIG_CATEGORY):
        return runs.table.labels(name)
    return runs.data.numbers[name].map(lambda number: f"{number:.15g}", na_action="ignore").astype("str")


def _is_shared(levels: pd.Series, apps: pd.Series) -> bool:
    """Whether one application's level is worth proposing to another. A size in its own units is not."""
    is_swept = (levels.groupby(apps).nunique() > 1).any()
    return bool(is_swept and (apps.groupby(levels).transform("nunique") > 1).mean() >= 0.5)


def _cells(labels: pd.DataFrame, shared: list[str], table_name: str) -> pd.DataFrame:
    """Each application, with each of its own inputs, at every configuration that any application was run at."""
    cases = labels.drop(columns=shared).drop_duplicates()
    if not shared:
        return cases.reset_index(drop=True)
    configurations = labels[shared].drop_duplicates()
    if len(cases) * len(configurations) > MOST_CELLS:
        raise PerfkitError(
            f"{table_name} is too large to plan for: {len(cases):,} applications and inputs at "
            f"{len(configurations):,} configurations. The limit is {MOST_CELLS:,} for their product.",
            "Ignore some settings, or exclude applications.",
        )
    return cases.merge(configurations, how="cross")[list(labels.columns)]


def _flags(runs: Runs) -> dict[int, str]:
    flags = {fault.row: f"{fault.column} holds {fault.why}" for fault in runs.faults}
    flags |= {one.row: one.why for one in (*uncounted_runs(runs), *failed_runs(runs))}
    return flags | {one.row: one.why for one in runs.left_out if one.code != "excluded"}


def _design(cells: pd.DataFrame, shared: list[str], categories: list[str]) -> Any:
    """A sparse matrix of what a cell's value is the sum of: its application and input, each setting, and all of them.

    A setting that is a number also gets a slope, which carries over to levels that have few runs.
    """
    from scipy import sparse
    from sklearn.preprocessing import OneHotEncoder  # slow to import, and pages that only draw never need it

    parts = [[cells.columns[0]], [name for name in cells.columns if name not in shared], *([name] for name in shared)]
    if len(shared) > 1:
        parts.append(shared)
    levels = OneHotEncoder().fit_transform(np.column_stack([cells.groupby(part).ngroup() for part in parts]))
    numbers = cells[[name for name in shared if name not in categories]].astype(float)
    logs = np.log(numbers.loc[:, (numbers > 0).all()].to_numpy(float))
    return sparse.hstack([levels, SLOPE_WEIGHT * (logs - logs.mean(axis=0))], format="csr")


def _expected_seconds(logs: Floats, design: Any, apps: pd.Series) -> Floats:
    """Measured times, and forecasts for the other cells of the applications that have any.

    A forecast of the log is as often half the truth as double it, and on average too low. So it is raised by what its
    errors on measured cells imply.
    """
    is_timed = np.isfinite(logs[:, 0])
    errors = []
    for fold in range(FOLDS):
        hidden = is_timed & (np.cumsum(is_timed) % FOLDS == fold)
        hidden &= apps.isin(apps[is_timed & ~hidden]).to_numpy(bool)
        errors += list((_completed(np.where(hidden[:, None], np.nan, logs), design) - logs)[hidden, 0])
    raised_by = np.mean(np.square(errors)) / 2 if errors else 0.0
    seconds = np.exp(_completed(logs, design)[:, 0] + np.where(is_timed, 0, raised_by))
    return np.where(apps.isin(apps[is_timed]), seconds, np.nan)


def _completed(values: Floats, design: Any) -> Floats:
    """Fill each column's gaps from the application's own level and the typical effect of the configuration."""
    from sklearn.linear_model import Ridge

    known = np.isfinite(values)
    filled = np.where(known, values, 0.0)
    # Columns that have the same gaps share one fit.
    patterns = pd.factorize(np.array([column.tobytes() for column in known.T], object))[0]
    for pattern in np.unique(patterns):
        columns = np.flatnonzero(patterns == pattern)
        rows = known[:, columns[0]]
        if rows.any() and not rows.all():
            fit = Ridge(alpha=0.1).fit(design[rows], values[np.ix_(rows, columns)])
            filled[np.ix_(~rows, columns)] = fit.predict(design[~rows]).reshape(-1, len(columns))
    return filled
