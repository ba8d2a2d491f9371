"""What was assumed and left out in making the runs, in sentences."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from perfkit.runs.applications import LeftOutCode
from perfkit.runs.build import Runs
from perfkit.runs.configuration import describe_rows
from perfkit.runs.failures import SuspectRun, failed_runs, uncounted_runs
from perfkit.runs.roles import BOOKKEEPING, with_role
from perfkit.runs.settings import CONFIGURATION, Column, Role
from perfkit.runs.targets import TARGETS
from perfkit.tables.columns import meaning
from perfkit.tables.columns.plain import in_words
from perfkit.wording import count, first_places, listing

FEATURE_ROLES = (Role.COUNTER, Role.RATE, Role.METRIC, *CONFIGURATION)
MOST_NAMED = 12  # columns in one note


def _in_features(runs: Runs) -> set[str]:
    return {name for feature in runs.features for name in feature.columns}


def unconfirmed(runs: Runs) -> list[Column]:
    """The model's columns that got their role from the size of their values alone."""
    used = _in_features(runs)
    return [column for column in runs.data.columns if column.unconfirmed and column.name in used]


def without_columns(runs: Runs, names: list[str]) -> Runs:
    """The same runs, less every feature that is made from these columns."""
    keep = [set(names).isdisjoint(feature.columns) for feature in runs.features]
    features = tuple(feature for feature, kept in zip(runs.features, keep, strict=True) if kept)
    return replace(runs, features=features, x=np.ascontiguousarray(runs.x[:, keep]))


def unused_columns(runs: Runs) -> dict[str, str]:
    """Why each column that is ignored, or could have been a feature, is none. Give-aways have a list of their own."""
    explained = {*_in_features(runs), *(one.column for one in runs.giveaways), *BOOKKEEPING, runs.target.name}
    unused = {}
    for column in runs.data.columns:
        if column.name in explained:
            continue
        if column.role is Role.IGNORED:
            unused[column.name] = column.why
        elif column.role in FEATURE_ROLES:
            unused[column.name] = _why_no_feature(runs, column.name)
    return unused


def _why_no_feature(runs: Runs, name: str) -> str:
    levels = runs.table.frame[name].iloc[runs.rows].nunique()
    if levels == 0:
        return "empty"
    if levels == 1:
        return "the same in every run"
    return f"gives no feature of {runs.target.words} that varies"


def size(runs: Runs) -> str:
    """The runs and applications, counted: "180 runs of 30 applications"."""
    kind = "simulated run" if runs.simulated else "run"
    apps = count(len(runs.app_names), "application")
    if runs.twins.sets and not runs.twins.split:
        apps += f" ({len(runs.group_names):,} with twins counted once)"
    return f"{count(len(runs.y), kind)} of {apps}"


def summary(runs: Runs) -> str:
    return f"{size(runs)}, with {count(len(runs.features), 'feature')} to predict {runs.target.words}."


def run_notes(runs: Runs) -> list[str]:
    notes = ["This data is simulated."] if runs.simulated else []
    notes += target_notes(runs)
    notes += runs.target.assumptions(runs.data)
    if runs.target.is_share_of_clock and (unstated := time_without_unit(runs)):
        notes.append(f"{unstated} states no unit, and is taken to be in seconds.")
    chosen = [column.name for column in runs.data.columns if column.chosen and column.role is Role.WALL_TIME]
    if chosen and not runs.data.passes.empty:
        notes.append(
            f"Where a run has pass times, their median is its wall time. Ignore them to use {chosen[0]} alone."
        )
    if runs.left_out:
        notes += [left_out_note(runs), *whose_rows_notes(runs)]
    notes += [f"Left out {column.name}: {column.why}." for column in runs.data.columns if column.too_many_labels]
    if runs.faults:
        notes.append(f"Treated {count(len(runs.faults), 'impossible count')} as missing.")
    if infinite := int(np.isinf(runs.table.frame[runs.data.numbers.columns].to_numpy(float)).sum()):
        notes.append(f"Treated {count(infinite, 'infinite value')} as missing.")
    notes += column_notes(runs)
    if outcomes := [name for name in with_role(runs.data.columns, Role.OUTCOME) if name != runs.target.name]:
        notes.append(f"Taken as measured results, which are never features: {listing(outcomes, MOST_NAMED)}.")
    if unknown := [column.name for column in unconfirmed(runs)]:
        notes.append(f"Not recognised, and used unconfirmed: {listing(unknown, MOST_NAMED)}.")
    if failed := failed_runs(runs):
        notes.append(suspects_note(runs, failed, "may have failed"))
    if uncounted := uncounted_runs(runs):
        notes.append(suspects_note(runs, uncounted, "had hardly any cycles counted"))
    if runs.settings.why_not_held_out:
        notes.append(runs.settings.why_not_held_out)
    return notes + runs.twins.notes()


def column_notes(runs: Runs) -> list[str]:
    """The columns that were left out, by reason."""
    by_reason: dict[str, list[str]] = {}
    for name, why in unused_columns(runs).items():
        by_reason.setdefault(why, []).append(name)
    notes = [f"Not used ({why}): {listing(names, MOST_NAMED)}." for why, names in by_reason.items()]
    if dropped := [giveaway.column for giveaway in runs.giveaways if not giveaway.reaches_model]:
        notes.insert(0, f"Not used as features, for giving the target away: {listing(dropped, MOST_NAMED)}.")
    return notes


def target_notes(runs: Runs) -> list[str]:
    """Why perfkit passed over a likelier target, where the table has a column for it or for part of it."""
    if runs.settings.target is not None:
        return []
    data = runs.data
    for kind in TARGETS:
        if runs.target.kind == kind.KIND:
            break
        absent = [need for need in kind.needs if need.is_absent(data)]
        unusable = [name for need in absent for name in with_role(data.columns, need.role)]
        swap = f"The target is {runs.target.words}, because {in_words(kind.KIND)} needs {kind.lacks(data)}"
        if unusable:
            return [f"{swap}, and there is no usable value in {listing(unusable)}."]
        if absent and data.column(Role.CYCLES):
            return [f"{swap}, for which no column was found."]
    return []


def time_without_unit(runs: Runs) -> str | None:
    """The wall time's column, if neither its name nor the user has given its unit."""
    name = runs.data.column(Role.WALL_TIME)
    return name if name and not runs.settings.time_unit and meaning(name).unit is None else None


def suspects_note(runs: Runs, suspects: Sequence[SuspectRun], did: str) -> str:
    rows = [one.row for one in suspects]
    apps = listing(runs.table.labels(runs.app_column).iloc[rows].unique(), 3)
    return (
        f"{count(len(rows), 'run')} of {apps} {did}, and {'is' if len(rows) == 1 else 'are'} still in use: "
        f"{where(runs, rows)}."
    )


def data_document(runs: Runs) -> dict[str, Any]:
    """How the columns were understood, as keys of a command's JSON."""
    return {
        "roles": {column.name: str(column.role) for column in runs.data.columns},
        "unconfirmed": [column.name for column in unconfirmed(runs)],
    }


def where(runs: Runs, rows: Sequence[int]) -> str:
    """Rows of the table, for a sentence: by line if they are all from one file."""
    origin = runs.table.origin
    lines = origin["line"].iloc[list(rows)]
    if origin["file"].nunique() == 1 and lines.all():
        return f"{'line' if len(rows) == 1 else 'lines'} {listing(lines, 8)}"
    files = origin["file"].iloc[list(rows)].unique()
    if len(rows) > 1 and len(files) == 1 and lines.all():
        return f"{files[0]}, lines {listing(lines, 3)}"
    return first_places([runs.table.place(row) for row in rows[:3]], len(rows))


def left_out_note(runs: Runs) -> str:
    return f"Left out {rows_left_out(runs)}"


def rows_left_out(runs: Runs) -> str:
    rows = Counter(one.code for one in runs.left_out)
    tally = listing(f"{number:,} {_reason(runs, code)}" for code, number in rows.items())
    return f"{count(len(runs.left_out), 'row')}: {tally}."


def whose_rows_notes(runs: Runs) -> list[str]:
    """For each reason but the user's own choice, the applications and machines whose rows are left out for it."""
    notes = []
    for code in dict.fromkeys(one.code for one in runs.left_out):
        whose = describe_rows(runs.table, runs.data.columns, [one.row for one in runs.left_out if one.code == code])
        if whose and code not in ("excluded", "no_application"):
            notes.append(f"Runs of {whose} are left out ({_reason(runs, code)}).")
    return notes


def _reason(runs: Runs, code: LeftOutCode) -> str:
    words: dict[LeftOutCode, str] = {
        "unfinished": "not completed",
        "failed": "reported as failed",
        "no_application": "with no application name",
        "excluded": "excluded by you",
        "no_runtime": "with no runtime",
        "no_target": f"with no usable value of {runs.target.words}",
        "impossible": "impossible",
    }
    return words[code]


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


def formula_notes(runs: Runs) -> list[str]:
    """A sentence for each of the user's features that is not used."""
    return [f"Your feature {name} is not used: {why}." for name, why in runs.unused_formulas]


def gap_notes(runs: Runs) -> list[str]:
    """Gaps that the user's arithmetic makes, which no count of missing counters shows."""
    notes = []
    for feature, values in zip(runs.features, runs.x.T, strict=True):
        if not feature.is_users:
            continue
        measured = runs.data.numbers.filter(feature.columns).iloc[runs.rows].notna().all(axis=1).to_numpy()
        if gaps := int((np.isnan(values) & measured).sum()):
            notes.append(
                f"Your feature {feature.name} has no value in {count(gaps, 'run')} whose columns were measured, "
                "as after a division by zero or the log of zero. It is treated as missing there."
            )
    return notes
