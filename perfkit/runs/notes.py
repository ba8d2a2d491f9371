"""What was assumed and left out in making the runs, in sentences."""

import re
from collections import Counter

import pandas as pd

from perfkit.runs.build import Runs
from perfkit.runs.measurements import ASSUMED_GHZ
from perfkit.runs.settings import Role
from perfkit.wording import count, listing


def summary(runs: Runs) -> str:
    kind = "simulated run" if runs.simulated else "run"
    return (
        f"{count(len(runs.y), kind)} of {count(len(runs.app_names), 'application')}, with "
        f"{count(len(runs.features), 'feature')} to predict {runs.target.name}."
    )


def run_notes(runs: Runs) -> list[str]:
    notes = ["This data is simulated."] * runs.simulated
    if runs.target.kind == "eta":
        if runs.data.clock_source == "assumed":
            notes.append(f"The peak clock is assumed to be {ASSUMED_GHZ} GHz.")
        scope = "summed over cores" if runs.data.summed.any() else "per rank"
        notes.append(f"Counts are taken as {scope}: {runs.data.divisor_why}.")
    chosen = [column.name for column in runs.data.columns if column.chosen and column.role is Role.WALL_TIME]
    if chosen and not runs.data.passes.empty:
        notes.append(
            f"Where a run has pass times, their median is its wall time. Ignore them to use {chosen[0]} alone."
        )
    if runs.left_out:
        reasons = Counter(re.sub("^no ", "with no ", why.partition(":")[0]) for _, why in runs.left_out)
        tally = listing(f"{number:,} {why}" for why, number in reasons.items())
        notes.append(f"Left out {count(len(runs.left_out), 'row')}: {tally}.")
    if runs.faults:
        notes.append(f"Treated {count(len(runs.faults), 'impossible count')} as missing.")
    if dropped := [giveaway.column for giveaway in runs.giveaways if not giveaway.reaches_model]:
        notes.append(f"Not used as features, for giving the target away: {listing(dropped, 3)}.")
    return notes


def places(runs: Runs, rows: list[int]) -> pd.DataFrame:
    """Where rows of the table came from. `row` is the number that excludes one."""
    origin = runs.table.origin.iloc[rows]
    return pd.DataFrame(
        {
            "row": [row + 1 for row in rows],
            "file": origin["file"].to_numpy(),
            "line": origin["line"].to_numpy(),
            "application": runs.table.labels(runs.app_column).iloc[rows].to_numpy(),
        }
    )


def left_out_table(runs: Runs) -> pd.DataFrame:
    return places(runs, [row for row, _ in runs.left_out]).assign(why=[why for _, why in runs.left_out])
