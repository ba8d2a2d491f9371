"""What a check is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from perfkit.arrays import Floats
from perfkit.engine.score import Score
from perfkit.models.settings import ModelSettings
from perfkit.runs import DataSettings, Runs
from perfkit.wording import count

MOST_FEATURES = 15  # rows of a chart of features or counters
MOST_EXCLUDED = 500  # rows that a link can hold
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


# What a finding's chart shows, as plain data. `views.charts` draws each of these shapes.
Plot = RunValues | Bars | Dots | ShareGrid

Status = Literal["ok", "warning", "problem", "not_applicable"]
FLAGGED: tuple[Status, ...] = ("problem", "warning")  # the worse first


@dataclass(frozen=True)
class Case:
    runs: Runs
    settings: ModelSettings = ModelSettings()
    score: Score | None = None  # only for a check that needs one, and only where there can be one


@dataclass(frozen=True)
class Remedy:
    """A change of settings to try. The label never holds a user's own text."""

    label: str
    change: DataSettings | ModelSettings


def leaving_out(runs: Runs, rows: Sequence[int], noun: str = "row") -> tuple[Remedy, ...]:
    """The remedy that excludes these rows of the table, unless no run would be left or a link could not hold them."""
    if not 0 < len(rows) < MOST_EXCLUDED or set(rows).issuperset(runs.rows.tolist()):
        return ()
    excluded = tuple(sorted({*runs.settings.exclude_rows, *(row + 1 for row in rows)}))
    return (Remedy(f"Leave out {count(len(rows), noun)}", replace(runs.settings, exclude_rows=excluded)),)


def leaving_out_apps(runs: Runs, apps: Sequence[str]) -> Remedy:
    without = replace(runs.settings, exclude_apps=(*runs.settings.exclude_apps, *apps))
    return Remedy(f"Leave out {count(len(apps), 'application')}", without)


@dataclass(frozen=True)
class Advice:
    """Something to do next. It is ranked by urgency, then by the error of the applications that it concerns."""

    action: str
    why: str
    apps: tuple[str, ...] = ()
    urgent: bool = False  # the score cannot be trusted until it is done


@dataclass(frozen=True, eq=False)
class Finding:
    status: Status
    summary: str  # for H1 to H5, one plain sentence of about 30 words: technical figures go in the notes
    values: dict[str, Any] = field(default_factory=dict)
    evidence: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()
    details: dict[str, pd.DataFrame] = field(default_factory=dict)  # further tables, by title
    remedies: tuple[Remedy, ...] = ()
    advice: tuple[Advice, ...] = ()
    plot: Plot | None = None
    code: str = ""  # these two are filled in from the check
    title: str = ""


@dataclass(frozen=True)
class Check:
    code: str
    title: str
    question: str
    method: str  # Markdown
    run: Callable[[Case], Finding]
    needs_score: bool = False
    page: str = "validity"  # the script in pages/ that shows it
    terms: tuple[str, ...] = ()  # of the glossary, which its page explains
