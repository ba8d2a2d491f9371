"""What was assumed and left out in making the runs, in sentences."""

from collections import Counter

import pandas as pd

from perfkit.runs.build import Runs
from perfkit.runs.left_out import Code
from perfkit.runs.settings import Role
from perfkit.wording import count, listing


def summary(runs: Runs) -> str:
    kind = "simulated run" if runs.simulated else "run"
    return (
        f"{count(len(runs.y), kind)} of {count(len(runs.app_names), 'application')}, with "
        f"{count(len(runs.features), 'feature')} to predict {runs.target.name}."
    )


def run_notes(runs: Runs) -> list[str]:
    notes = ["This data is simulated."] if runs.simulated else []
    notes += runs.target.assumptions(runs.data)
    chosen = [column.name for column in runs.data.columns if column.chosen and column.role is Role.WALL_TIME]
    if chosen and not runs.data.passes.empty:
        notes.append(
            f"Where a run has pass times, their median is its wall time. Ignore them to use {chosen[0]} alone."
        )
    if runs.left_out:
        notes.append(left_out_note(runs))
    if runs.faults:
        notes.append(f"Treated {count(len(runs.faults), 'impossible count')} as missing.")
    if dropped := [giveaway.column for giveaway in runs.giveaways if not giveaway.reaches_model]:
        notes.append(f"Not used as features, for giving the target away: {listing(dropped, 3)}.")
    return notes


def left_out_note(runs: Runs) -> str:
    return f"Left out {count(len(runs.left_out), 'row')}: {_tally(runs)}."


def _tally(runs: Runs) -> str:
    words: dict[Code, str] = {
        "unfinished": "not completed",
        "no_application": "with no application name",
        "excluded": "excluded by you",
        "no_runtime": "with no runtime",
        "no_target": f"with no usable value of {runs.target.name}",
        "impossible": "impossible",
    }
    rows = Counter(one.code for one in runs.left_out)
    return listing(f"{number:,} {words[code]}" for code, number in rows.items())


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
    return places(runs, [one.row for one in runs.left_out]).assign(why=[one.why for one in runs.left_out])
