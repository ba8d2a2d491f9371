"""Why an application changed, as far as its counters say.

Time is instructions × cycles per instruction / cycles a second, so a ratio of times is the product of three ratios.
"""

from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.decisions.changes.ratios import CHANGED, MARGIN, Ratios, mean_shifts, pair_shifts
from perfkit.decisions.changes.sides import Pairs
from perfkit.runs import features
from perfkit.runs.features import Feature
from perfkit.runs.measured import MeasuredRuns
from perfkit.runs.roles import with_role
from perfkit.runs.settings import Role
from perfkit.tables.columns import Term, meaning
from perfkit.wording import cell, listing, percent

# For each factor of the time, what to say when it rose and when it fell.
FACTORS = {
    "instructions": ("{} more instructions", "{} fewer instructions"),
    "cycles_per_instruction": ("{} more cycles per instruction", "{} fewer cycles per instruction"),
    "clock": (
        "{} more cycles a second (a higher clock, or less waiting)",
        "{} fewer cycles a second (a lower clock, or more waiting)",
    ),
}
SMALLEST_MOVE = np.log(1.1)
MOVE_ERRORS = 3  # a counter must move by this many standard errors
RARE = 1e-4  # events per instruction. It is added to both sides, as rarer ones cost no time however they move
MOST_COUNTERS = 3
PER_INSTRUCTION = " per 1,000 instructions"


def split_time(runs: MeasuredRuns, pairs: Pairs) -> pd.DataFrame:
    """By pair, the ratio of each of FACTORS that was counted. Time is the first × the second / the third."""
    data = runs.data
    factors = {
        "instructions": data.instructions,
        "cycles_per_instruction": data.cycles / data.instructions,
        "clock": data.cycles / data.wall,
    }
    counted = {name: values[runs.rows] for name, values in factors.items() if np.isfinite(values).any()}
    complete = np.isfinite(list(counted.values())).all(axis=0)  # the same runs for each, so that they multiply up
    ratios = {}
    for name, values in counted.items():
        ratios[name] = np.exp(pair_shifts(pairs, np.where(complete, values, np.nan))["shift"])
    return pd.DataFrame(ratios, range(len(pairs.apps)), dtype=float)


def reasons(runs: MeasuredRuns, pairs: Pairs, ratios: Ratios, split: pd.DataFrame) -> dict[str, str]:
    """A sentence or two for each application that changed and has counters."""
    whole = ratios.apps.loc[ratios.apps["verdict"].isin(CHANGED), "app"]
    is_explained = ratios.pairs["app"].isin(whole) | ratios.pairs["verdict"].isin(CHANGED)
    chosen = np.unique(ratios.pairs.loc[is_explained, "pair"]).astype(np.intp)
    if not len(chosen):
        return {}
    factors = split.iloc[chosen].apply(np.log).groupby(pairs.apps[chosen]).mean().to_dict("index")
    moved = _moved_counters(runs, pairs, chosen, factors)
    found = {}
    for app in pd.unique(pairs.apps[chosen]):
        sentences = [_factors_sentence(factors.get(app, {}))]
        if app in moved:
            sentences.append(f"{'; '.join(moved[app])}.")
        found[app] = " ".join(filter(None, sentences))
    return {app: words for app, words in found.items() if words}


def _factors_sentence(shifts: dict[Any, float]) -> str:
    known = {name: shift for name, shift in shifts.items() if np.isfinite(shift)}
    phrases = []
    for name, shift in sorted(known.items(), key=lambda item: -abs(item[1])):
        if abs(shift) >= MARGIN / 2:
            phrases.append(FACTORS[name][int(shift < 0)].format(percent(100 * abs(np.expm1(shift)))))
    if phrases:
        return f"It ran with {listing(phrases)}."
    if known:
        return f"Its {listing(name.replace('_', ' ') for name in known)} did not move."
    return ""


def _moved_counters(runs: MeasuredRuns, pairs: Pairs, chosen: Ints, factors: dict[Any, Any]) -> dict[str, list[str]]:
    """For each application, phrases on the counters that moved most over the chosen pairs."""
    moves = []
    instructions = pd.Series({app: shifts.get("instructions") for app, shifts in factors.items()}, dtype=float)
    for name, values, floor in _counters(runs):
        shifts = pair_shifts(pairs, values + floor)
        shifts = shifts[shifts.index.isin(chosen)]
        means = mean_shifts(shifts, shifts["app"])
        ends = shifts[["before", "after"]].apply(np.log).groupby(shifts["app"]).mean().apply(np.exp) - floor
        size = means["shift"].abs()
        if name.endswith(PER_INSTRUCTION):  # more instructions alone would thin every other event out
            size = np.fmin(size, np.sign(means["shift"]) * (means["shift"] + instructions.reindex(means.index)))
        clear = (size >= SMALLEST_MOVE) & ~(size < MOVE_ERRORS * means["error"])
        for app, before, after in ends.round(9).loc[means.index[clear]].itertuples():
            moves.append((size[app], app, f"{name} went from {cell(before)} to {cell(after)}"))
    found: dict[str, list[str]] = {}
    for _, app, phrase in sorted(moves, reverse=True):
        found.setdefault(app, []).append(phrase)
    return {app: phrases[:MOST_COUNTERS] for app, phrases in found.items()}


def _counters(runs: MeasuredRuns) -> list[tuple[str, Floats, float]]:
    """Each counter's name, its value in each run, and what is too little of it to matter."""
    data = runs.data
    instructions = data.column(Role.INSTRUCTIONS)
    found = []
    for name in with_role(data.columns, Role.COUNTER):
        if meaning(name).says(Term.TIME_IN_CYCLES):  # it only repeats the time
            continue
        values = Feature(name, name, instructions).values(data)[runs.rows]
        if instructions:
            found.append((f"{name}{PER_INSTRUCTION}", 1000 * values, 1000 * RARE))
        else:
            found.append((name, values, 1.0))
    for feature in features.as_given(data, Role.METRIC):
        values = feature.values(data)[runs.rows]
        found.append((feature.name, values, 0.05 * float(pd.Series(values).abs().mean())))
    return found
