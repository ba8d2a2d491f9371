"""What a finding's chart shows, as plain data. `charts/findings.py` draws each of these shapes."""

from dataclasses import dataclass

import pandas as pd

from perfkit.arrays import Floats

MOST_FEATURES = 15  # rows of a chart of features or counters
MOST_APPS = 100  # rows of a chart of applications or folds


@dataclass(frozen=True, eq=False)
class RunValues:
    """One value for each run, on its application's row."""

    title: str
    axis: str
    values: Floats


@dataclass(frozen=True, eq=False)
class Bars:
    """One value for each label."""

    title: str
    axis: str
    labels: list[str]
    values: Floats
    highlight: list[str] | None = None
    is_percent: bool = False


@dataclass(frozen=True, eq=False)
class Dots:
    """Several named values for each label."""

    title: str
    axis: str
    labels: list[str]
    series: dict[str, Floats]
    marker: tuple[float, str] | None = None  # a threshold, and its name


@dataclass(frozen=True, eq=False)
class ShareGrid:
    """A share from 0 to 1 for each row and column."""

    title: str
    legend: str
    shares: pd.DataFrame


Plot = RunValues | Bars | Dots | ShareGrid
