"""Which application was run at which configuration, where the gaps are, and which runs are not used."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from perfkit.arrays import Ints
from perfkit.runs import Runs
from perfkit.runs.build import remembered
from perfkit.runs.roles import with_role
from perfkit.runs.settings import CONFIGURATION
from perfkit.wording import count

UNSTATED = "not stated"


class Cell(IntEnum):
    NOT_RUN = 0
    MEASURED = 1
    PARTLY_LEFT_OUT = 2
    LEFT_OUT = 3


@dataclass(frozen=True, eq=False)
class Coverage:
    """The numbers of runs used and left out, by application and configuration.

    Where no setting varies, the columns are instead each application's first run, second run and so on.
    """

    apps: list[str]  # with those that are left out
    settings: pd.DataFrame  # as text: one row a configuration, one column a setting, the slowest to change first
    used: Ints  # (applications, columns): how many runs
    left_out: Ints

    @property
    def has_configurations(self) -> bool:
        return not self.settings.columns.empty

    @property
    def cells(self) -> Ints:
        is_used, is_left_out = self.used > 0, self.left_out > 0
        cases = [is_used & is_left_out, is_used, is_left_out]
        return np.select(cases, [Cell.PARTLY_LEFT_OUT, Cell.MEASURED, Cell.LEFT_OUT], Cell.NOT_RUN)

    def label(self, column: int) -> str:
        if not self.has_configurations:
            return f"run {column + 1}"
        return ", ".join(f"{name}={value}" for name, value in self.settings.iloc[column].items())

    @property
    def sentence(self) -> str:
        apps, lost = count(len(self.apps), "application"), int(self.left_out.sum())
        ending = f"; {count(lost, 'run')} left out." if lost else "."
        if not self.has_configurations:
            return f"{apps}, with no setting that varies{ending}"
        gaps = int((self.cells == Cell.NOT_RUN).sum())
        extent = f"{gaps:,} of {self.used.size:,} not run" if gaps else "no gaps"
        return f"{apps} × {count(len(self.settings), 'configuration')}: {extent}{ending}"


@remembered
def coverage(runs: Runs) -> Coverage:
    """The grid of applications and configurations. Rows with no application name are not in it."""
    labels = runs.table.labels(runs.app_column)
    rows = np.flatnonzero(labels.fillna("") != "")
    app_of_row, apps = pd.factorize(labels.iloc[rows])
    frame = runs.table.frame.iloc[rows][with_role(runs.data.columns, *CONFIGURATION)]
    levels = frame.nunique().sort_values(kind="stable")
    varying = list(levels.index[levels > 1])
    if varying:
        column_of_row = frame.groupby(varying, dropna=False).ngroup().to_numpy(np.intp)
        first_rows = np.unique(column_of_row, return_index=True)[1]
        settings = frame[varying].iloc[first_rows].map(_level_text).reset_index(drop=True)
    else:
        column_of_row = pd.Series(app_of_row).groupby(app_of_row).cumcount().to_numpy(np.intp)
        settings = pd.DataFrame()
    used = np.zeros((len(apps), column_of_row.max() + 1), np.intp)
    left_out = np.zeros_like(used)
    is_used = np.isin(rows, runs.rows)
    np.add.at(used, (app_of_row[is_used], column_of_row[is_used]), 1)
    np.add.at(left_out, (app_of_row[~is_used], column_of_row[~is_used]), 1)
    return Coverage([str(app) for app in apps], settings, used, left_out)


def _level_text(level: object) -> str:
    if isinstance(level, float):
        if np.isnan(level):
            return UNSTATED
        return f"{level:.10g}"
    if isinstance(level, str):
        return str(level)
    return UNSTATED
