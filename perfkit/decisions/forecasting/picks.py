"""Pick the configuration with the least of an objective, within a slowdown limit, and score such picks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints, Mask
from perfkit.decisions.forecasting.curves import Curves
from perfkit.decisions.forecasting.outlook import Outlook, Ratios
from perfkit.decisions.forecasting.quantities import cost_ratios, mean_of_each, mean_of_known, with_derived
from perfkit.runs.costs import Objective
from perfkit.wording import percent

RISK = 0.10  # the share of applications for which a pick may turn out too slow
MARGINS = np.linspace(0, 5, 51)  # in usual misses of the time at each configuration
ROUNDING = 1e-12


@dataclass(frozen=True)
class Pick:
    """As forecast, against the given run. The slowdown is NaN in a table with no time."""

    index: int
    label: str
    saving_pct: float
    slowdown_pct: float
    sentence: str


@dataclass(frozen=True, eq=False)
class Picks:
    """What the picks really did on held-out applications, against staying at the given run's configuration."""

    objective: Objective
    max_slowdown: float | None
    saving_pct: float
    over_limit_pct: float
    fixed_saving_pct: float  # of one configuration for all, chosen on the training applications
    fixed_over_limit_pct: float
    oracle_saving_pct: float  # with hindsight
    per_case: pd.DataFrame

    @property
    def makes_a_difference(self) -> bool:
        """False where the picks, the fixed configuration and hindsight all do just as well as staying put."""
        return any((self.saving_pct, self.fixed_saving_pct, self.oracle_saving_pct))

    @property
    def summary(self) -> str:
        picks, fixed = _outcome(self.saving_pct), _outcome(self.fixed_saving_pct)
        limit = ""
        if self.max_slowdown is not None:
            limit = f" within a {self.max_slowdown:g}% slowdown"
            picks += f" and were too slow for {self.over_limit_pct:.0f}% of them"
            fixed += f" and was too slow for {self.fixed_over_limit_pct:.0f}%"
        return (
            f"On held-out applications, picks for least {self.objective.label}{limit} really {picks}. One fixed "
            f"configuration {fixed}; hindsight would have saved {percent(self.oracle_saving_pct)}."
        )

    def to_dict(self) -> dict[str, Any]:
        figures = ("saving_pct", "fixed_saving_pct", "oracle_saving_pct", "over_limit_pct", "fixed_over_limit_pct")
        goal = {"minimise": self.objective.name, "max_slowdown_pct": self.max_slowdown}
        return goal | {name: getattr(self, name) for name in figures} | {"summary": self.summary}


def _outcome(saving_pct: float) -> str:
    return f"saved {percent(saving_pct)}" if saving_pct >= 0 else f"cost {percent(-saving_pct)} more"


def _saving_pct(cost: Floats) -> Floats:
    saving: Floats = 0.0 - 100 * np.expm1(cost)
    return saving


def _times(ratios: Ratios) -> Floats:
    """A table with no time has no limit either, so nothing is too slow."""
    return ratios.get("runtime", np.zeros_like(next(iter(ratios.values()))))


def _cheapest(cost: Floats, time: Floats, limit: float, origin: int) -> Ints:
    """Along the last axis. Staying at the origin is always allowed, and wins a tie."""
    allowed = np.where((time <= limit + ROUNDING) & (cost < -ROUNDING), cost, np.inf)
    allowed[..., origin] = 0.0
    places: Ints = allowed.argmin(axis=-1)
    return places


def _margin(outlook: Outlook, objective: Objective, limit: float) -> Floats:
    """What to add to each forecast time: the least with which the training cases' picks keep to the RISK."""
    if np.isinf(limit):
        return np.zeros(len(outlook.curves.grid))
    usual, true_time = outlook.usual_miss("runtime"), outlook.inner_truth["runtime"]
    cost = np.where(np.isfinite(true_time), cost_ratios(objective, outlook.inner), np.nan)
    picks = [_cheapest(cost, outlook.inner["runtime"] + size * usual, limit, outlook.origin) for size in MARGINS]
    too_slow = np.take_along_axis(true_time, np.transpose(picks), axis=1) > limit + ROUNDING
    by_group = mean_of_each(too_slow.astype(float), outlook.groups)
    # As for intervals, the new application counts as one more, and may be worse than any that was seen.
    allowed = max(0.0, RISK * (len(by_group) + 1) - 1)
    safe = np.flatnonzero(by_group.sum(axis=0) <= allowed + ROUNDING)
    # That rests on a few picks. The interval rests on every run, and leaves the same risk above its upper end.
    interval = outlook.half_width("runtime", round(100 * (1 - 2 * RISK)))
    margin: Floats = np.fmax(usual * MARGINS[safe[0] if len(safe) else -1], interval)
    return margin


def choose(outlook: Outlook, objective: Objective, limit: float, among: Mask | bool = True) -> int:
    cost = np.where(among, cost_ratios(objective, outlook.forecast), np.nan)
    return int(_cheapest(cost, _times(outlook.forecast) + _margin(outlook, objective, limit), limit, outlook.origin))


def pick_for(outlook: Outlook, objective: str, max_slowdown: float | None) -> Pick:
    chosen, limit = outlook.curves.goal(objective, max_slowdown)
    place = choose(outlook, chosen, limit)
    label = outlook.curves.grid.label(place)
    saving = float(_saving_pct(cost_ratios(chosen, outlook.forecast))[place])
    slowdown = 100 * float(np.expm1(outlook.forecast["runtime"][place])) if "runtime" in outlook.forecast else np.nan
    if place == outlook.origin:
        within = "" if max_slowdown is None else f" safely within a {max_slowdown:g}% slowdown"
        sentence = f"Stay at {label}: no other configuration is forecast to take less {chosen.label}{within}."
    else:
        sentence = f"Run at {label}: it is forecast to take {percent(saving)} less {chosen.label}"
        if chosen.name != "time" and np.isfinite(slowdown):
            sentence += f" and {percent(abs(slowdown))} {'more' if slowdown > 0 else 'less'} time"
        sentence += f" than at {outlook.curves.grid.label(outlook.origin)}."
    return Pick(place, label, saving, slowdown, sentence)


def _fixed(outlook: Outlook, objective: Objective, limit: float, among: Mask) -> int:
    """The configuration that saved the training cases most, at the same risk."""
    cost, time = cost_ratios(objective, outlook.inner_truth), _times(outlook.inner_truth)
    saving = mean_of_known(mean_of_each(_saving_pct(cost), outlook.groups), axis=0)
    too_slow = np.where(np.isfinite(time), time > limit + ROUNDING, np.nan)
    risk = mean_of_known(mean_of_each(too_slow, outlook.groups), axis=0)
    return int(_cheapest(np.where(among, -saving, np.nan), risk, RISK, outlook.origin))


def score_picks(
    curves: Curves, held_out: Sequence[tuple[int, Outlook]], objective: str, max_slowdown: float | None
) -> Picks:
    """A case's pick is among the configurations that it was really run at, or it could not be checked."""
    chosen, limit = curves.goal(objective, max_slowdown)
    origin = held_out[0][1].origin
    truth = with_derived(curves.ratios(origin), curves.core_ratios(origin))
    costs, times = cost_ratios(chosen, truth), _times(truth)
    checkable = np.isfinite(costs + times)
    held_out = [(case, outlook) for case, outlook in held_out if checkable[case, origin]] or held_out
    cases = np.array([case for case, _ in held_out])

    def outcome(places: Sequence[int] | Ints) -> tuple[float, float]:
        figures = [_saving_pct(costs[cases, places]), 100.0 * (times[cases, places] > limit + ROUNDING)]
        saving, over = mean_of_each(np.transpose(figures), curves.app_codes[cases]).mean(axis=0)
        return float(saving), float(over)

    picks = [choose(outlook, chosen, limit, checkable[case]) for case, outlook in held_out]
    fixed = [_fixed(outlook, chosen, limit, checkable[case]) for case, outlook in held_out]
    per_case = pd.DataFrame(
        {
            "case": [curves.cases[case] for case in cases],
            "pick": [curves.grid.label(place) for place in picks],
            "saving_pct": _saving_pct(costs[cases, picks]),
            "slowdown_pct": 100 * np.expm1(times[cases, picks]) if "runtime" in truth else np.nan,
            "too_slow": times[cases, picks] > limit + ROUNDING,
        }
    )
    hindsight = outcome(_cheapest(costs[cases], times[cases], limit, origin))[0]
    return Picks(chosen, max_slowdown, *outcome(picks), *outcome(fixed), hindsight, per_case)
