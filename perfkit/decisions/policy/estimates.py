"""Each application's time and power at each level, measured or forecast. All that is fitted for a policy is here."""

from dataclasses import dataclass, field, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask
from perfkit.decisions.forecasting import CaseForecast, Curves, read_curves
from perfkit.decisions.forecasting.new_forecasts import NewCases, forecast_cases
from perfkit.decisions.picks import RISK
from perfkit.decisions.policy.smoothing import Measured, smooth
from perfkit.decisions.policy.sweep import Sweep
from perfkit.engine.compute import Runner
from perfkit.engine.intervals import USUAL_COVERAGE
from perfkit.errors import PerfkitError
from perfkit.runs.applications import application_names
from perfkit.runs.measured import MeasuredRuns, label
from perfkit.runs.twins import group_applications
from perfkit.settings import Settings
from perfkit.tables.columns import Term, meaning
from perfkit.wording import listing

SAFE_ERRORS = NormalDist().inv_cdf(1 - RISK)  # standard errors between a measured pick's time and the limit
ERROR_PER_MISS = 1.25  # a normal error's standard deviation, over its mean size


@dataclass(frozen=True, eq=False)
class Forecast:
    case: CaseForecast
    places: Ints  # each of the sweep's levels in the forecast's grid; -1 where it has none

    def at_levels(self, values: Floats) -> Floats:
        return np.where(self.places >= 0, values[self.places], np.nan)


@dataclass(frozen=True, eq=False)
class Estimates:
    """Arrays have a row for each of `apps`. Those with a column for each level hold ratios to the default."""

    sweep: Sweep
    apps: list[str]
    groups: Ints  # twins share one
    seconds: Floats  # of one run at the default
    watts: Floats  # of that run, as measured
    nodes: Floats  # that those watts are shared among
    time: Floats  # NaN where there is no estimate
    power: Floats
    raw_time: Floats  # the same before smoothing, where there are runs
    raw_power: Floats
    time_error: Floats  # standard deviations, in natural logs
    energy_error: Floats
    shared_error: Floats  # (levels,): the part of the energy's that the measured applications have in common
    allowed: Mask  # the levels that may be picked: those that were run, or all that are forecast
    forecasts: dict[int, Forecast]  # by row
    noise: tuple[float, float]  # of a typical run's time and power, in natural logs
    is_noise_assumed: bool  # too few runs to show it
    notes: tuple[str, ...]
    _margins: dict[object, Floats] = field(default_factory=dict)

    @property
    def is_forecast(self) -> Mask:
        return np.isin(np.arange(len(self.apps)), list(self.forecasts))

    def margins(self, objective: str, max_slowdown: float) -> Floats:
        """What to add to each log time before the limit is applied, shape (applications, levels)."""
        margins = SAFE_ERRORS * self.time_error
        for row, forecast in self.forecasts.items():
            key = (id(forecast.case.case_ratios.fit), forecast.case.given, objective, max_slowdown)
            if key not in self._margins:  # it comes from the training applications, so many cases share it
                self._margins[key] = forecast.case.pick(objective, max_slowdown).margin
            from_given_run = forecast.at_levels(self._margins[key])
            margins[row] = from_given_run + from_given_run[self.sweep.default]
        return margins


def estimate(runner: Runner, sweep: Sweep, settings: Settings) -> Estimates:
    """Smooth the curves that were measured, and forecast those of applications with a single run or no default."""
    runs, default = sweep.runs, sweep.default
    times, powers = _measured(sweep, runs.costs.time), _measured(sweep, runs.costs.power)
    allowed = times.repeats > 0
    is_swept = allowed[:, default] & (allowed.sum(axis=1) > 1)
    if not is_swept.any():
        cause = f"No application was run both at the default, {sweep.label(default)}, and at another level."
        raise PerfkitError(cause, "Name another default, or add those runs.", option="default")
    time, power, time_error, energy_error = np.full((4, *allowed.shape), np.nan)
    smooth_time, smooth_power = (smooth(_only(one, is_swept), sweep.grid, default) for one in (times, powers))
    time[is_swept], power[is_swept] = smooth_time.ratios, smooth_power.ratios
    time_error[is_swept] = smooth_time.errors
    energy_error[is_swept] = np.hypot(smooth_time.errors, smooth_power.errors)
    seconds, watts = times.medians[:, default].copy(), powers.medians[:, default].copy()
    is_noise_assumed = not times.freedom[is_swept].any() and allowed[is_swept].sum(axis=1).max() < 3

    forecasts, why_not = _forecasts(runner, sweep, settings, is_swept)
    for row, forecast in forecasts.items():
        ratios, origin = forecast.case.case_ratios, forecast.case.origin
        for name, at_default, curves in (("runtime", seconds, time), ("power", watts, power)):
            logs = forecast.at_levels(ratios.forecast[name] + forecast.case.measured[name][origin])
            at_default[row], curves[row] = logs[default], logs - logs[default]
        for name, errors in (("runtime", time_error), ("energy", energy_error)):
            misses = np.nan_to_num(forecast.at_levels(ratios.mean_miss(name)))
            errors[row] = ERROR_PER_MISS * np.hypot(misses, misses[default])
            errors[row, default] = 0
        allowed[row] = np.isfinite(time[row] + power[row])

    kept = np.flatnonzero(np.isfinite(time + power)[:, default])
    first_rows = np.unique(sweep.app_of_row, return_index=True)[1]
    notes = [*runs.notes, *_held_notes(sweep)]
    lost = [app for row, app in enumerate(sweep.apps) if row not in kept]
    if lost:
        notes.append(f"No level is chosen for {listing(lost)}: no sweep from the default, and no forecast. {why_not}")
    unused = [app for app in runs.app_names if app not in sweep.apps]
    if unused:
        notes.append(f"No level is chosen for {listing(unused)}: no run has a time and a power at these settings.")
    return Estimates(
        sweep=sweep,
        apps=[sweep.apps[row] for row in kept],
        groups=_groups(sweep, settings)[kept],
        seconds=np.exp(seconds[kept]),
        watts=np.exp(watts[kept]),
        nodes=_nodes_measured(runs)[sweep.rows[first_rows[kept]]],
        time=np.exp(time[kept]),
        power=np.exp(power[kept]),
        raw_time=np.exp(_raw(times, time, default)[kept]),
        raw_power=np.exp(_raw(powers, power, default)[kept]),
        time_error=time_error[kept],
        energy_error=energy_error[kept],
        shared_error=np.hypot(smooth_time.shared_errors, smooth_power.shared_errors),
        allowed=allowed[kept],
        forecasts={place: forecasts[row] for place, row in enumerate(kept.tolist()) if row in forecasts},
        noise=(float(np.median(smooth_time.noises)), float(np.median(smooth_power.noises))),
        is_noise_assumed=bool(is_noise_assumed),
        notes=tuple(note.strip() for note in notes),
    )


def _measured(sweep: Sweep, values: Floats) -> Measured:
    cells = pd.Series(np.log(values[sweep.rows])).groupby([sweep.app_of_row, sweep.level_of_row])
    medians, repeats, variances = (one.unstack().to_numpy(float) for one in (cells.median(), cells.size(), cells.var()))
    freedom = np.nansum(repeats - 1, axis=1)
    return Measured(medians, np.nan_to_num(repeats), np.nansum(variances * (repeats - 1), axis=1), freedom)


def _raw(measured: Measured, estimated: Floats, default: int) -> Floats:
    ratios = measured.medians - measured.medians[:, [default]]
    return np.where(np.isfinite(ratios), ratios, estimated)


def _only(measured: Measured, apps: Mask) -> Measured:
    return Measured(measured.medians[apps], measured.repeats[apps], measured.squares[apps], measured.freedom[apps])


def _groups(sweep: Sweep, settings: Settings) -> Ints:
    runs = sweep.runs
    names = application_names(runs.table, runs.data.columns)
    in_use = np.isin(np.arange(len(names)), runs.rows)
    groups = pd.Series(group_applications(runs.data, names, settings.data, in_use, runs.rows)[0][runs.rows[sweep.rows]])
    return pd.factorize(groups.groupby(sweep.app_of_row).first())[0]


def _nodes_measured(runs: MeasuredRuns) -> Floats:
    """The nodes that each run's power covers: all of the run's if it comes from an energy or grows with them."""
    column = next((name for name in runs.settings.select_dtypes("number") if meaning(name).says(Term.NODES)), None)
    if column is None:
        return np.ones(len(runs.rows))
    nodes = runs.settings[column].clip(lower=1).fillna(1).to_numpy(float)
    known = np.isfinite(runs.costs.power)
    is_total = runs.costs.power_column is None
    if np.ptp(nodes[known]):
        is_total = bool(np.polyfit(np.log(nodes[known]), np.log(runs.costs.power[known]), 1)[0] > 0.5)
    return nodes if is_total else np.ones(len(nodes))


def _held_notes(sweep: Sweep) -> list[str]:
    held = pd.Series([label(one) for one in sweep.held], sweep.apps)
    elsewhere = held[held != held.mode().iloc[0]]
    if elsewhere.empty:
        return []
    return [f"These were measured at other settings: {listing(f'{app} ({at})' for app, at in elsewhere.items())}."]


def _forecasts(runner: Runner, sweep: Sweep, settings: Settings, is_swept: Mask) -> tuple[dict[int, Forecast], str]:
    """The forecast of each application with no sweep, from those that have one, and why there are none if so."""
    if is_swept.all():
        return {}, ""
    try:
        curves = read_curves(sweep.runs.table, settings)
        is_known = np.isin(curves.apps, np.array(sweep.apps, object)[is_swept])
        is_new = np.isin(curves.apps, np.array(sweep.apps, object)[~is_swept])
        known = _cases(curves, is_known).with_twins_together()
        if not known.origins or not set(sweep.grid.columns) <= set(curves.grid.names):
            return {}, "A forecast needs three different applications that were run at the same levels."
        new = NewCases(_cases(curves, is_new), {}, [])
        cases, _ = forecast_cases(runner, known, known.usual_origin, new, USUAL_COVERAGE, ())
    except PerfkitError as problem:
        return {}, problem.cause
    others = [name for name in curves.grid.columns if name not in sweep.grid.columns]
    forecasts = {}
    for case in cases:
        row = sweep.apps.index(case.app)
        if {"runtime", "power"} <= set(case.quantities):
            wanted = [sweep.held[row] | sweep.grid.settings(level) for level in range(len(sweep.grid))]
            places = [curves.grid.places.get(tuple(one[name] for name in curves.grid.columns), -1) for one in wanted]
            forecasts[row] = Forecast(case.holding(others), np.array(places))
    return forecasts, ""


def _cases(curves: Curves, kept: Mask) -> Curves:
    rows = np.flatnonzero(kept)
    return replace(
        curves,
        cases=tuple(curves.cases[row] for row in rows),
        apps=tuple(curves.apps[row] for row in rows),
        groups=pd.factorize(curves.groups[rows])[0],
        logs={name: logs[rows] for name, logs in curves.logs.items()},
        readings=curves.readings[rows],
    )
