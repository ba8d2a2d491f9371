"""Data page: how the table becomes runs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from perfkit.errors import PerfkitError
from perfkit.glossary import target_choice
from perfkit.runs import DataSettings, Role, Runs
from perfkit.runs.measurements import ASSUMED_GHZ, Measurements, measure
from perfkit.runs.roles import assign_roles, with_role
from perfkit.runs.settings import Column
from perfkit.runs.targets import available_targets
from perfkit.tables.table import Table
from perfkit.web.shell import state
from perfkit.web.widgets import text
from perfkit.web.widgets.controls import follows

ROLES = {
    Role.APPLICATION: "application",
    Role.WALL_TIME: "wall time",
    Role.PASS_TIME: "pass time",
    Role.CPU_TIME: "CPU time",
    Role.CYCLES: "cycles",
    Role.INSTRUCTIONS: "instructions",
    Role.COUNTER: "counter",
    Role.RATE: "count per second",
    Role.METRIC: "feature as it stands",
    Role.CONFIG_NUMBER: "configuration: number",
    Role.CONFIG_CATEGORY: "configuration: category",
    Role.CLOCK: "clock",
    Role.CORES: "core count",
    Role.REPEAT: "repeat number",
    Role.OUTCOME: "measured result: never a feature",
    Role.IGNORED: "ignored",
}
DIVISORS = {"one": "1: counts are per rank", "cores": "cores: counts are summed"}
TWINS = {"together": "held out together", "apart": "held out apart"}
FAILED = {False: "left out", True: "kept"}


def controls(table: Table, settings: DataSettings, runs: Runs | None) -> tuple[Column, ...]:
    """The main choices. They work on a table that has no runs yet, since they are how it gets some."""
    try:
        columns = runs.data.columns if runs else assign_roles(table, settings)
    except PerfkitError:  # a role names a column that is gone: the page shows that, and the way to undo it
        return ()
    data = runs.data if runs else _measured(table, columns, settings)
    first, second, third = st.columns(3)
    for place, role in ((first, Role.APPLICATION), (second, Role.WALL_TIME), (third, Role.CYCLES)):
        with place:
            column_for(role, columns, settings)
    target = runs.target.name if runs else settings.target
    targets = list(available_targets(data)) if data else []
    targets += [name for name in settings.formula_names if name not in targets]
    if settings.target in targets:  # a formula's name, where the runs have its whole definition
        target = settings.target
    if target and target not in targets:
        targets.append(target)
    first.selectbox(
        "Target",
        targets,
        placeholder="None is usable yet",
        format_func=target_choice,
        help="What the model learns. **Clock efficiency** is the share of the peak clock's cycles that a run used, and "
        "its error is measured on the runtime. Or choose any column of positive numbers.",
        **follows("target", target, lambda name: replace(settings, target=name)),
    )
    clock = data.column(Role.CLOCK) if data else None
    second.number_input(
        "Peak clock (GHz)",
        0.01,
        10.0,
        None,
        0.05,
        placeholder=f"from {clock}" if clock else f"{ASSUMED_GHZ}, assumed",
        help="Only clock efficiency uses it.",
        **follows("peak_ghz", settings.peak_ghz, lambda ghz: replace(settings, peak_ghz=ghz)),
    )
    third.selectbox(
        "Divisor",
        list(DIVISORS),
        format_func=DIVISORS.__getitem__,
        help="perf and LIKWID add counts over all cores, so those are divided by the cores. CrayPat's are per rank.",
        **follows(
            "divisor", data.divisor_setting if data else settings.divisor, lambda d: replace(settings, divisor=d)
        ),
    )
    apps = [app for name in with_role(columns, Role.APPLICATION) for app in table.labels(name).dropna().unique()]
    first, second, third = st.columns(3)
    first.multiselect(
        "Excluded applications",
        list(dict.fromkeys([*apps, *settings.exclude_apps])),
        placeholder="None",
        **follows("exclude", list(settings.exclude_apps), lambda names: replace(settings, exclude_apps=tuple(names))),
    )
    second.selectbox(
        "Twins",
        list(TWINS),
        format_func=TWINS.__getitem__,
        help="Copies of an application under other names, and codes with nearly the same counters. Held out apart, "
        "they help predict each other, so the error is too low and is never called better.",
        **follows("twins", settings.twins, lambda choice: replace(settings, twins=choice)),
    )
    third.selectbox(
        "Failed runs",
        list(FAILED),
        format_func=FAILED.__getitem__,
        help="Runs that an exit code, a signal or a status column reports as failed.",
        **follows("keep_failed", settings.keep_failed, lambda keep: replace(settings, keep_failed=keep)),
    )
    return columns


def _measured(table: Table, columns: tuple[Column, ...], settings: DataSettings) -> Measurements | None:
    try:
        return measure(table, columns, settings, np.zeros(len(table.frame), bool))
    except PerfkitError:  # the page already shows it
        return None


def column_for(role: Role, columns: tuple[Column, ...], settings: DataSettings) -> None:
    def change(name: str) -> DataSettings:
        changed = settings.with_roles({name: role})
        if role is Role.APPLICATION:
            return replace(changed, exclude_apps=(), families=())
        return changed

    st.selectbox(
        f"{ROLES[role].capitalize()} column",
        [column.name for column in columns],
        placeholder="None",
        **follows(f"column {role}", next(iter(with_role(columns, role)), None), change),
    )


def roles(table: Table, columns: tuple[Column, ...], settings: DataSettings) -> None:
    key = f"roles {table.sha256} {hash(settings)}"  # a new key forgets the edits once they are applied
    by_label = {label: role for role, label in ROLES.items()}

    def apply() -> None:
        edits = st.session_state[key]["edited_rows"].items()
        chosen = {columns[int(row)].name: by_label[edit["role"]] for row, edit in edits}
        state.use(settings.with_roles(chosen), even_if_unusable=True)

    samples = table.frame.head(200)
    frame = pd.DataFrame(
        [(c.name, ROLES[c.role], c.why, _examples(samples[c.name])) for c in columns],
        columns=["column", "role", "because of", "first values"],
    )
    text.small("Double-click a role to change it, or reach it with the arrow keys and press Enter.")
    st.data_editor(
        frame,
        key=key,
        hide_index=True,
        on_change=apply,
        disabled=["column", "because of", "first values"],
        column_config={
            "column": st.column_config.TextColumn(width=_room_for(frame["column"])),
            "role": st.column_config.SelectboxColumn(options=list(by_label), required=True),
        },
    )


def _room_for(names: "pd.Series[str]") -> int | None:
    """In pixels. The grid sizes a column by its first rows, and long counter names often differ only at the end."""
    longest = max(map(len, names), default=0)
    return min(400, 20 + 8 * longest) if longest > 24 else None


def _examples(values: "pd.Series[float]") -> str:
    return ", ".join(
        f"{value:.6g}" if isinstance(value, float) else str(value) for value in values.dropna().unique()[:3]
    )
