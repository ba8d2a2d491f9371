"""Read new applications' runs by the rules of the training table, and forecast them from all the known ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.decisions.forecasting.case import CaseForecast
from perfkit.decisions.forecasting.case_ratios import CaseRatios, excess, widening
from perfkit.decisions.forecasting.curves import (
    FEWEST_TO_LEARN_FROM,
    LABELS,
    READINGS,
    Cells,
    Curves,
    case_labels,
    measured_values,
    readings,
    setting_values,
)
from perfkit.decisions.forecasting.grid import Configuration, Level, is_same_level
from perfkit.decisions.forecasting.task import fit_new_cases
from perfkit.decisions.predict.new_runs import find_columns
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import FAR
from perfkit.engine.task import mean_of_known
from perfkit.errors import PerfkitError
from perfkit.loading import table_notes
from perfkit.results import ChartSpec, Result, Section
from perfkit.runs import DataSettings, Role
from perfkit.runs.costs import new_costs
from perfkit.runs.counterparts import GUESSED, carried_time_unit, in_known_terms
from perfkit.runs.measurements import Measurements, measure
from perfkit.runs.settings import Column
from perfkit.tables.collectors.slurm_jobs import why_unfinished
from perfkit.tables.table import Table
from perfkit.wording import count, listing

MOST_NEW_CASES = 1000
ANOTHER_MACHINE = 0.1  # in logs: more than the same run differs by from day to day
UNNAMED = "new application"


@dataclass(frozen=True, eq=False)
class NewCases:
    curves: Curves  # on the training grid, with the training table's quantities and counters
    asked: dict[str, list[Configuration]]  # by case: the rows that have a configuration and no measurement
    notes: list[str]


def read_new_cases(known: Curves, table: Table) -> NewCases:
    as_given, table = table, in_terms_of(known, table)
    data, found, notes = _measure(known, table)
    notes += [note for note in table_notes(table) if note not in table_notes(as_given)]
    power, energy = (found.get(name or "") for name in (known.layout.power_column, known.layout.energy_column))
    values = measured_values(data, new_costs(data, power, energy))
    if (unfinished := why_unfinished(table) != "").any():
        values[unfinished] = np.nan
        notes.append(f"Took {count(int(unfinished.sum()), 'run')} whose job did not complete as not measured.")
    named = data.column(Role.APPLICATION)
    apps = table.labels(named).fillna(UNNAMED) if named else pd.Series(UNNAMED, table.frame.index, dtype="str")
    labels = case_labels(table, apps, [found[name] for name in known.layout.case_columns if name in found])
    if labels.nunique() > MOST_NEW_CASES:
        cause = f"{table.name} has {labels.nunique():,} cases to forecast, and the limit is {MOST_NEW_CASES:,}."
        raise PerfkitError(cause, "Forecast them in parts.")

    is_measured = values[known.quantities].notna().any(axis=1).to_numpy()
    places, asked, strays = np.full(len(labels), -1), dict[str, list[Configuration]](), []
    for row, configuration in enumerate(_configurations(known, table, found)):
        place = known.grid.places.get(configuration) if configuration else None
        if configuration is None:
            strays.append(f"{table.place(row)}, which lacks a setting")
        elif not is_measured[row]:
            asked.setdefault(labels[row], []).append(configuration)
        elif place is None or known.support[place] < FEWEST_TO_LEARN_FROM:
            strays.append(known.grid.in_words(configuration))
        else:
            places[row] = place
    rows = np.flatnonzero(places >= 0)
    _require_a_run(known, table, len(rows), strays)
    if strays:
        where = "; ".join(list(dict.fromkeys(strays))[:3])
        notes.append(f"Left out {count(len(strays), 'run')} at configurations that training lacks, such as {where}.")
    case_of_row, cases = pd.factorize(labels[rows])
    if lost := [label for label in labels.unique() if label not in cases]:
        notes.append(f"No forecast for {listing(lost)}, with no measured run at a known configuration.")
    _require_the_fixed_settings(known, table, found)

    cells = Cells(rows, case_of_row, places[rows], (len(cases), len(known.grid)))
    logs = cells.logs(values)
    if "core_hours" in known.logs and np.isnan(logs["core_hours"]).all():
        logs["core_hours"] = logs["runtime"] + known.core_hours_a_second()
    rates = readings(data, [found.get(name) for name in known.counters], "runtime" in known.logs)
    curves = replace(
        known,
        name=table.name,
        cases=tuple(cases),
        apps=tuple(apps[cells.first_rows]),
        groups=np.arange(len(cases)),
        logs={name: logs[name] for name in known.logs},
        readings=cells.medians(rates),
    )
    return NewCases(curves, asked, notes)


def in_terms_of(known: Curves, table: Table, origin: int | None = None) -> Table:
    """New runs under the training table's names and in its units. A setting that they do not state is `origin`'s."""
    grid = known.grid
    return in_known_terms(
        table,
        dict(known.layout.roles),
        time_unit=known.settings.data.time_unit,
        levels={name: grid.levels(axis) for axis, name in enumerate(grid.columns)},
        assumed={} if origin is None else grid.free_levels(origin),
    )


def origins_of(known: Curves, usual: int, new: Curves) -> dict[str, int]:
    """The run that each new case's forecast starts from."""
    return {label: _origin(known, usual, new, case) for case, label in enumerate(new.cases)}


def _measure(known: Curves, table: Table) -> tuple[Measurements, dict[str, str], list[str]]:
    """The new table's numbers, its name for each training column, and notes."""
    ours = dict(known.layout.roles)
    match = find_columns(ours, table, (*GUESSED, Role.PASS_TIME, Role.OUTCOME), READINGS)
    found, roles = match.found, match.roles
    columns = tuple(Column(name, roles.get(name, Role.IGNORED), "the forecaster") for name in table.frame.columns)
    settings = DataSettings(divisor="one", time_unit=carried_time_unit(ours, found, known.settings.data.time_unit))
    data = measure(table, columns, settings, np.ones(len(table.frame), bool))
    return data, found, list(match.notes)


def _configurations(known: Curves, table: Table, found: dict[str, str]) -> list[Configuration | None]:
    grid, roles = known.grid, dict(known.layout.roles)
    if lacking := [f"“{name}”" for name in grid.columns if name not in found]:
        raise PerfkitError(
            f"{table.name} does not say at which configuration its runs were made: it lacks {listing(lacking)}.",
            f"Give each setting in a column, or with --from or --pattern. {grid.choices()}",
            option="pattern",
        )
    settings = pd.DataFrame({name: setting_values(table, found[name], roles[name]) for name in grid.columns})
    parsed = {
        row: grid.parse(dict(zip(grid.columns, row, strict=True))) for row in set(settings.dropna().itertuples(False))
    }
    configurations = [parsed.get(row) for row in settings.itertuples(False)]
    for tied in grid.tied:
        if tied.name in found:
            levels = setting_values(table, found[tied.name], roles[tied.name])
            for one, level in set(zip(configurations, levels, strict=True)):
                if one and one in grid.places and pd.notna(level):  # raises if the run contradicts the training runs
                    grid.parse({**grid.free_levels(grid.places[one]), tied.name: level})
    return configurations


def _require_a_run(known: Curves, table: Table, usable: int, strays: list[str]) -> None:
    if usable:
        return
    if strays:
        raise PerfkitError(
            f"No run in {table.name} is at a configuration that the training applications were run at ({strays[0]}).",
            f"Measure one at a known configuration, such as {known.grid.in_words(known.usual_origin)}. "
            f"{known.grid.choices()}",
        )
    raise PerfkitError(
        f"No run in {table.name} has a measured time or power, and a forecast starts from one.",
        "Give the new application's run with the same columns as the training runs.",
    )


def _require_the_fixed_settings(known: Curves, table: Table, found: dict[str, str]) -> None:
    """Refuse a run at another level of a setting that never varied in training."""
    for name, only in known.grid.fixed:
        if name in found:
            for level in table.labels(found[name]).dropna().unique():
                if not is_same_level(level, only):
                    raise PerfkitError(
                        f"{table.name} has a run at {name}={level}, but every training run has {name}={only}.",
                        f"Give runs at {name}={only}, or leave the column out if it makes no difference.",
                    )


ONLY_FOR_CHARTS = ["typical", "given", "margin", "configuration", "in_words"]


@dataclass(frozen=True, eq=False, repr=False)
class NewForecasts(Result):
    cases: tuple[CaseForecast, ...]
    notes: list[str]
    minimise: str | None = None
    max_slowdown: float | None = None

    @cached_property
    def frame(self) -> pd.DataFrame:
        """app, the configuration, quantity, predicted, low, high, measured, pick and warning."""
        frames = [case.frame(self.minimise, self.max_slowdown) for case in self.cases]
        return pd.concat(frames, ignore_index=True).drop(columns=ONLY_FOR_CHARTS)

    @property
    def picks(self) -> list[str]:
        """A sentence for each case, where there is an objective."""
        if self.minimise is None:
            return []
        return [f"{case.case}: {case.pick(self.minimise, self.max_slowdown).sentence}" for case in self.cases]

    @property
    def summary(self) -> str:
        apps = count(len({case.app for case in self.cases}), "application")
        given = count(sum(len(case.given) for case in self.cases), "measured run")
        return f"Forecast {apps} at {count(len(self.cases[0].grid), 'configuration')}, from {given}."

    def sections(self) -> Iterator[Section]:
        yield Section(text=self.summary, notes=self.picks)
        chart = ChartSpec(self.cases[0].case, "first_forecast", self)
        yield Section("Forecasts", charts=[chart], table=self.frame)


def forecast_cases(
    runner: Runner, known: Curves, usual: int, new: NewCases, coverage: int, at: Sequence[Mapping[int, Level]]
) -> tuple[tuple[CaseForecast, ...], list[str]]:
    """Each case's forecast, and notes. Cases with the same origin and the same counters share a fit."""
    curves = new.curves
    origins = list(origins_of(known, usual, curves).values())
    features = {origin: curves.features(origin) for origin in set(origins)}
    batches: dict[tuple[int, bytes], list[int]] = {}
    for case, origin in enumerate(origins):
        batches.setdefault((origin, np.isnan(features[origin][case]).tobytes()), []).append(case)
    fits = fit_new_cases(runner, known, [(origin, features[origin][batch]) for (origin, _), batch in batches.items()])
    forecasts = {}
    for ((origin, _), batch), fit in zip(batches.items(), fits, strict=True):
        ratios, seen = curves.ratios(origin), known.features(origin)[fit.training]
        for row, case in enumerate(batch):
            label = curves.cases[case]
            measured = {name: logs[case] for name, logs in curves.logs.items()}
            start = list(enumerate(known.grid.configurations[origin]))
            asked = [tuple(levels.get(axis, level) for axis, level in start) for levels in at]
            given = {name: values[case] for name, values in ratios.items()}
            wider = widening(seen, features[origin][case]) if known.widens else 1.0
            forecasts[case] = CaseForecast(
                case=label,
                app=curves.apps[case],
                case_ratios=CaseRatios(known, origin, fit, row, given, wider),
                measured=measured,
                given=tuple(dict.fromkeys([origin, *curves.measured(label)])),
                cautions=(*_cautions(known, seen, features[origin][case], wider), *_if_known(known, curves, case)),
                coverage=coverage,
                asked=tuple(dict.fromkeys([*asked, *new.asked.get(label, ())])),
            )
    cases = tuple(forecasts[case] for case in sorted(forecasts))
    return cases, _notes(known, usual, cases)


def _origin(known: Curves, usual: int, new: Curves, case: int) -> int:
    """The run with the most quantities and counters; of equals the scored origin, or else the best-measured one."""

    def merit(place: int) -> tuple[int, ...]:
        quantities = sum(int(np.isfinite(logs[case, place])) for logs in new.logs.values())
        has_counters = bool(np.isfinite(new.readings[case, place]).any())
        return quantities, has_counters, place == usual, int(known.support[place]), place

    return max(new.measured(new.cases[case]), key=merit)


def _cautions(known: Curves, seen: Floats, features: Floats, wider: float) -> tuple[str, ...]:
    cautions = []
    names = np.array([*known.counters, "power"], object)
    if len(lacking := names[(np.isnan(features) & np.isfinite(seen).any(axis=0))[:-1]]):
        cautions.append(f"The given run lacks {listing(lacking, 3)}.")
    if len(unusual := names[excess(seen, features) > FAR]):
        effect = f"its intervals are {wider:.1f} times as wide" if wider > 1 else "trust the intervals less"
        cautions.append(f"The given run is unlike any in training in {listing(unusual, 3)}: {effect}.")
    return tuple(cautions)


def _if_known(known: Curves, new: Curves, case: int) -> list[str]:
    """Cautions for a new case that training has too. Where its runs differ from those, the machine may."""
    if new.apps[case] not in known.apps:
        return []
    cautions = ["An application of this name is among the training ones, so this forecast is not held out."]
    if new.cases[case] in known.cases:
        before = known.cases.index(new.cases[case])
        apart = mean_of_known(np.abs([logs[case] - known.logs[name][before] for name, logs in new.logs.items()]))
        if (apart > ANOTHER_MACHINE).any():
            cautions.append(
                "Its runs differ from the training runs. If they are another machine's, this does not hold."
            )
    return cautions


def _notes(known: Curves, usual: int, cases: Sequence[CaseForecast]) -> list[str]:
    notes, grid = [], known.grid
    if elsewhere := [case.case for case in cases if case.origin != usual]:
        notes.append(f"The score is from {grid.in_words(usual)}, but {listing(elsewhere)} started from another run.")
    for quantity in known.quantities:
        if without := [case.case for case in cases if quantity not in case.quantities]:
            notes.append(f"No {LABELS[quantity]} is forecast for {listing(without)}: the given run does not have it.")
    for case in cases:
        for one in case.asked:
            point = case.own_curve.at(one)
            if point.extension:
                notes.append(f"{case.case}: {point.remark} {point.extension.paying}".strip())
            elif not point.values:
                notes.append(f"At {grid.in_words(one)}: {point.remark}")
    return list(dict.fromkeys(notes))
