"""Each application's configurations that do the same work, and how its time follows one setting across them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Names
from perfkit.decisions.applications.signals import signals_of
from perfkit.runs.configuration import machine_column
from perfkit.runs.measured import MeasuredRuns, changes_work, configuration_numbers, configurations
from perfkit.runs.roles import with_role
from perfkit.runs.settings import Role
from perfkit.tables.columns import Term, meaning, saying
from perfkit.tables.columns.plain import level_in_words


@dataclass(frozen=True, eq=False)
class Configurations:
    """Medians of repeats. The frames have a row for each application and configuration, the fastest first.

    A size or an input is held where most was measured, so that times can be compared.
    """

    runs: MeasuredRuns
    apps: Names
    settings: pd.DataFrame
    values: pd.DataFrame  # runtime, power, energy, the signals, `scale` (the cores or nodes) and `machine`
    ceilings: pd.DataFrame  # by machine: the most gflops and gbs of any configuration, and the apps with gbs
    scale_columns: list[str]  # the settings that make up `scale`
    cache: str | None  # the quantity that `misses` counts

    @cached_property
    def _varied(self) -> list[dict[str, object]]:
        varied = self.runs.settings.columns[self.runs.settings.nunique() > 1]
        return configurations(self.settings[varied])

    def where(self, row: int, without: str | None = None) -> dict[str, object]:
        """A configuration, less the settings that are the same in the whole table."""
        return {name: value for name, value in self._varied[row].items() if name != without}

    def scale_in_words(self, *scales: float) -> str:
        """A value of `scale`, or a range of it: "18 cores", "1 to 4 nodes"."""
        return level_in_words(self.scale_columns[0] if len(self.scale_columns) == 1 else "cores", *scales)

    def fastest(self, *needed: str) -> dict[str, int]:
        """For each application, the row of its fastest configuration that has these values."""
        rows = self.values.index[self.values[list(needed)].notna().all(axis=1)]
        first = rows[~pd.Series(self.apps[rows]).duplicated().to_numpy()]
        return dict(zip(self.apps[first], first.tolist(), strict=True))

    def numbers(self, without: list[str]) -> Ints:
        """A number that is equal for one application's rows that differ only in these settings."""
        return configuration_numbers(self.apps, self.settings.drop(columns=without))

    def sweeps(self, levels: Floats, columns: list[str]) -> pd.DataFrame:
        """A row for each set of configurations that differ only in these columns, the one with the fastest first.

        It has the app, the `low` and `high` level, the `row` of the high one, and how many `times` as fast that is.
        """
        points = pd.DataFrame({"sweep": self.numbers(columns), "level": levels, "time": self.values["runtime"]})
        points = points[(points["level"] > 0) & points["time"].notna()]
        groups = points.groupby("sweep", sort=False)["level"]
        low, high = groups.idxmin().to_numpy(np.intp), groups.idxmax().to_numpy(np.intp)
        time = self.values["runtime"].to_numpy()
        found = {"app": self.apps[high], "row": high, "low": levels[low], "high": levels[high]}
        sweeps = pd.DataFrame({**found, "times": time[low] / time[high]})
        return sweeps[sweeps["high"] > sweeps["low"]]


def configurations_of(runs: MeasuredRuns) -> Configurations:
    signals = signals_of(runs)
    scale_columns = _scale_columns(runs)
    values = pd.concat([runs.outcomes.reindex(columns=["runtime", "power", "energy"]), signals.frame], axis=1)
    values["scale"] = runs.settings[scale_columns].prod(axis=1, min_count=max(1, len(scale_columns)))
    numbers = configuration_numbers(runs.apps, runs.settings)
    first = np.unique(numbers, return_index=True)[1]
    apps, settings = runs.apps[first], runs.settings.iloc[first].reset_index(drop=True)
    values = values.groupby(numbers).median()
    machine = machine_column(runs.data.columns)
    values["machine"] = settings[machine].fillna("") if machine in settings else ""
    ceilings = values.groupby("machine")[["gflops", "gbs"]].max()
    ceilings["apps"] = pd.Series(apps).where(values["gbs"].notna()).groupby(values["machine"]).nunique()

    held = [name for name in settings.columns if _sets_work(runs, name)]
    work = pd.Series(configuration_numbers(apps, settings[held]).tolist())
    fullest = work.map(work.value_counts()) * len(work) + work  # and among equals, the largest
    rows = np.flatnonzero(fullest == fullest.groupby(apps).transform("max"))[::-1]  # with no time, the highest first
    rows = rows[np.argsort(values["runtime"].to_numpy()[rows], kind="stable")]
    settings, values = (frame.iloc[rows].reset_index(drop=True) for frame in (settings, values))
    return Configurations(runs, apps[rows], settings, values, ceilings, scale_columns, signals.cache)


def _scale_columns(runs: MeasuredRuns) -> list[str]:
    """The settings whose product is the core count, or else the one that counts nodes."""
    numbers = [name for name in runs.settings.columns if runs.settings[name].dtype.kind == "f"]
    cores = [name for name in with_role(runs.data.columns, Role.CORES) if name in numbers]
    if (runs.settings[cores].nunique() > 1).any():
        return cores
    return saying(Term.NODES, numbers)[:1] or cores


def _sets_work(runs: MeasuredRuns, name: str) -> bool:
    """Whether the setting may change what is computed. A number that perfkit does not know may."""
    if changes_work(name):
        return True
    if runs.settings[name].dtype.kind != "f" or name in with_role(runs.data.columns, Role.CLOCK, Role.CORES):
        return False
    how = (Term.FREQUENCY, Term.KNOB, Term.PIECE, Term.NODES, Term.CORES, Term.WORKERS, Term.PER_NODE, Term.PER_RANK)
    return not meaning(name).says(*how, Term.REVISION)
