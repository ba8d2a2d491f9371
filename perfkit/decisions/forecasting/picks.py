"""A forecast's pick of a configuration, with its safety margin, and what such picks did on held-out applications."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Mask
from perfkit.decisions.forecasting.case_ratios import CaseRatios, Ratios
from perfkit.decisions.forecasting.curves import Curves, cost_ratios, mean_of_each, with_derived
from perfkit.decisions.picks import RISK, ROUNDING, PickScore, best_fixed, keeps_limit, pick
from perfkit.runs.costs import Objective
from perfkit.tables.columns.plain import in_words
from perfkit.wording import listing, percent

MARGINS = np.linspace(0, 5, 51)  # in mean misses of the time at each configuration


@dataclass(frozen=True)
class Pick:
    """As forecast, against the given run. The slowdown is NaN in a table with no time."""

    index: int
    label: str
    saving_pct: float
    slowdown_pct: float
    sentence: str
    margin: Floats  # added to each configuration's log time before the limit is applied


@dataclass(frozen=True, eq=False)
class Picks:
    """What the picks really did on held-out applications, against staying at the given run's configuration.

    A saving is a share of all the cases' joules, seconds or core-hours together.
    """

    objective: Objective
    max_slowdown: float | None
    saving_pct: float
    over_limit_pct: float
    fixed_saving_pct: float  # of one configuration for all, chosen on the training applications
    fixed_over_limit_pct: float
    oracle_saving_pct: float  # with hindsight
    per_case: pd.DataFrame  # case, pick, saving_pct, slowdown_pct, too_slow and oracle_saving_pct

    @property
    def makes_a_difference(self) -> bool:
        """False where the picks, the fixed configuration and hindsight all do just as well as staying put."""
        return any((self.saving_pct, self.fixed_saving_pct, self.oracle_saving_pct))

    @property
    def summary(self) -> str:
        picks, fixed = f"{_outcome(self.saving_pct)} in total", _outcome(self.fixed_saving_pct)
        limit = ""
        if self.max_slowdown is not None:
            limit = f" within a {self.max_slowdown:g}% slowdown"
            picks += f" and were too slow for {self.over_limit_pct:.0f}% of them"
            fixed += f" and was too slow for {self.fixed_over_limit_pct:.0f}%"
        return (
            f"On held-out applications, picks for least {self.objective.label}{limit} really {picks}. One fixed "
            f"configuration {fixed}; hindsight would have saved {_saving(self.oracle_saving_pct)}."
        )

    def to_dict(self) -> dict[str, Any]:
        figures = ("saving_pct", "fixed_saving_pct", "oracle_saving_pct", "over_limit_pct", "fixed_over_limit_pct")
        goal = {"minimise": self.objective.name, "max_slowdown_pct": self.max_slowdown}
        return goal | {name: getattr(self, name) for name in figures} | {"summary": self.summary}


def _outcome(saving_pct: float) -> str:
    return f"saved {_saving(saving_pct)}" if saving_pct >= 0 else f"cost {percent(-saving_pct)} more"


def _saving(saving_pct: float) -> str:
    """A saving as text, never rounded up to everything."""
    if saving_pct > 99:
        return "over 99%"
    return percent(saving_pct)


def _cost_and_time(objective: Objective, logs: Ratios) -> tuple[Floats, Floats]:
    """The picker's arrays, shape (cases, configurations). A table with no time has no limit, so ones stand in."""
    cost = np.atleast_2d(np.exp(cost_ratios(objective, logs)))
    if "runtime" not in logs:
        return cost, np.ones_like(cost)
    return cost, np.atleast_2d(np.exp(logs["runtime"]))


def _measured(curves: Curves, objective: Objective, origin: int) -> tuple[Floats, Floats]:
    """Every case's cost and time in the table's units. NaN for a case that has none at the origin."""
    cost, time = _cost_and_time(objective, with_derived(curves.ratios(origin), curves.core_ratios(origin)))
    given_cost, given_time = _cost_and_time(objective, curves.logs)
    return cost * given_cost[:, [origin]], time * given_time[:, [origin]]


def _margin(ratios: CaseRatios, objective: Objective, max_slowdown: float | None) -> Floats:
    """What to add to each configuration's log time: the least with which the training cases' picks keep to the RISK."""
    if max_slowdown is None:
        return np.zeros(len(ratios.curves.grid))
    size = ratios.once(("margin", objective.name, max_slowdown), lambda: _safe_size(ratios, objective, max_slowdown))
    # That rests on a few picks. The interval rests on every run, and leaves the same risk above its upper end.
    interval = ratios.half_width("runtime", round(100 * (1 - 2 * RISK)))
    margin: Floats = np.fmax(ratios.mean_miss("runtime") * size, interval)
    return margin


def _safe_size(ratios: CaseRatios, objective: Objective, max_slowdown: float) -> float:
    """The least safe margin, as a multiple of the mean miss in time."""
    usual, true_time = ratios.mean_miss("runtime"), np.exp(ratios.inner_truth["runtime"])
    cost, time = _cost_and_time(objective, ratios.inner)
    measured = np.isfinite(true_time) & ratios.curves.choosable(ratios.origin)
    picks = [pick(cost, time, ratios.origin, max_slowdown, size * usual, measured) for size in MARGINS]
    too_slow = measured & ~keeps_limit(true_time, ratios.origin, max_slowdown)
    by_group = mean_of_each(np.take_along_axis(too_slow, np.transpose(picks), axis=1).astype(float), ratios.groups)
    # As for intervals, the new application counts as one more, and may be worse than any that was seen.
    allowed = max(0.0, RISK * (len(by_group) + 1) - 1)
    safe = np.flatnonzero(by_group.sum(axis=0) <= allowed + ROUNDING)
    if len(safe):
        return float(MARGINS[safe[0]])
    return float(MARGINS[-1])


def _choose(ratios: CaseRatios, objective: Objective, max_slowdown: float | None, allowed: Mask | bool = True) -> int:
    """The picked configuration's place in the grid."""
    cost, time = _cost_and_time(objective, ratios.forecast)
    allowed = allowed & ratios.curves.choosable(ratios.origin)
    return int(pick(cost, time, ratios.origin, max_slowdown, _margin(ratios, objective, max_slowdown), allowed)[0])


def pick_for(ratios: CaseRatios, objective: str, max_slowdown: float | None) -> Pick:
    """One case's pick, with what it is forecast to save."""
    chosen = ratios.curves.goal(objective, max_slowdown)
    place = _choose(ratios, chosen, max_slowdown)
    grid = ratios.curves.grid
    saving = 100 * (1 - float(np.exp(cost_ratios(chosen, ratios.forecast)[place])))
    slowdown = np.nan
    if "runtime" in ratios.forecast:
        slowdown = 100 * float(np.expm1(ratios.forecast["runtime"][place]))
    if place == ratios.origin:
        within = "" if max_slowdown is None else f" safely within a {max_slowdown:g}% slowdown"
        sentence = (
            f"Stay at {grid.in_words(place)}: no other configuration is forecast to take less {chosen.label}{within}."
        )
    else:
        sentence = f"Run at {grid.in_words(place)}: it is forecast to take {_saving(saving)} less {chosen.label}"
        if chosen.name != "time" and np.isfinite(slowdown):
            sentence += f" and {percent(abs(slowdown))} {'more' if slowdown > 0 else 'less'} time"
        limit = "" if max_slowdown is None else f", within a {max_slowdown:g}% slowdown limit"
        sentence += f" than at {grid.in_words(ratios.origin)}{limit}."
    if ratios.curves.held:
        sentence += f" Picks do not change {listing(map(in_words, ratios.curves.held))}."
    margin = _margin(ratios, chosen, max_slowdown)
    cost, time = _cost_and_time(chosen, ratios.forecast)
    bold = int(pick(cost, time, ratios.origin, max_slowdown, allowed=ratios.curves.choosable(ratios.origin))[0])
    if bold != place:
        sentence += (
            f" {grid.in_words(bold)} looks cheaper, but with its safety margin of "
            f"{percent(100 * float(np.expm1(margin[bold])))} on time it could break the {max_slowdown:g}% limit."
        )
    return Pick(place, grid.label(place), saving, slowdown, sentence, margin)


def score_picks(
    curves: Curves, held_out: Sequence[tuple[int, CaseRatios]], objective: str, max_slowdown: float | None
) -> Picks:
    """What the held-out cases' picks saved. Each is among the configurations that its case was really run at."""
    chosen = curves.goal(objective, max_slowdown)
    origin = held_out[0][1].origin
    cost, time = _measured(curves, chosen, origin)
    checkable = np.isfinite(cost + time) & curves.choosable(origin)
    held_out = [(case, ratios) for case, ratios in held_out if checkable[case, origin]] or held_out
    cases = np.array([case for case, _ in held_out])

    def fixed_for(ratios: CaseRatios, allowed: Mask) -> int:
        seen = ratios.fit.training
        return ratios.once(
            ("fixed", chosen.name, max_slowdown, allowed.tobytes()),
            lambda: best_fixed(cost[seen], time[seen], origin, max_slowdown, RISK, allowed, ratios.groups),
        )

    picked = [_choose(ratios, chosen, max_slowdown, checkable[case]) for case, ratios in held_out]
    fixed = [fixed_for(ratios, checkable[case]) for case, ratios in held_out]
    score = PickScore(
        cost[cases],
        time[cases],
        default=np.full(len(cases), origin),
        picked=np.array(picked),
        fixed=np.array(fixed),
        max_slowdown=max_slowdown,
        allowed=curves.choosable(origin),
        groups=curves.groups[cases],
    )
    per_case = pd.DataFrame(
        {
            "case": [curves.cases[case] for case in cases],
            "pick": [curves.grid.label(place) for place in picked],
            "saving_pct": score.savings_pct(score.picked),
            "slowdown_pct": score.slowdowns_pct(score.picked),
            "too_slow": score.too_slow(score.picked),
            "oracle_saving_pct": score.savings_pct(score.oracle),
        }
    )
    if "runtime" not in curves.logs:
        per_case["slowdown_pct"] = np.nan
    ours, one_for_all, hindsight = map(score.outcome, (score.picked, score.fixed, score.oracle))
    return Picks(
        chosen,
        max_slowdown,
        ours.saving_pct,
        ours.over_limit_pct,
        one_for_all.saving_pct,
        one_for_all.over_limit_pct,
        hindsight.saving_pct,
        per_case,
    )
