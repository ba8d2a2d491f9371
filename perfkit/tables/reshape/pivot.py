"""Long tables, with a row per metric, become wide ones."""

from dataclasses import replace

import pandas as pd

from perfkit.errors import PerfkitError
from perfkit.tables import table as limits
from perfkit.tables.columns import Kind, Term, meaning, saying
from perfkit.tables.columns.events import quantity_of
from perfkit.tables.columns.units import UNITS
from perfkit.tables.columns.words import find, spelling, tokenise
from perfkit.tables.reshape.groups import Groups, codes, collapse, combine, first_rows, group_by, is_constant
from perfkit.tables.reshape.units import one_unit_for_each_metric
from perfkit.tables.table import Table
from perfkit.wording import count, listing


def guess_pivot(table: Table) -> tuple[str, ...]:
    """The metric and value columns of a table that is plainly long. Otherwise nothing."""
    frame = table.frame
    values = [name for name in frame.columns if frame[name].dtype.kind == "f" and meaning(name).says(Term.METRIC_VALUE)]
    texts = [name for name in frame.columns if frame[name].dtype.kind != "f"]
    metrics = saying(Term.METRIC_NAME, texts)
    if values and not metrics:
        metrics = [name for name in texts if len({*map(quantity_of, frame[name].dropna().unique()[:200])} - {None}) > 1]
    return (metrics[0], values[0]) if len(metrics) == len(values) == 1 else ()


def pivot(table: Table, wanted: tuple[str, ...]) -> Table:
    """A long table made wide, with a column for each metric. `wanted` names the metric and value columns."""
    if len(wanted) != 2 or wanted[0] == wanted[1]:
        raise PerfkitError("A pivot needs two different columns.", "Name the column of metrics, then that of values.")
    metric, value = (find(name, table.frame.columns, "column", table.name) for name in wanted)
    if table.frame[value].dtype.kind != "f":
        raise PerfkitError(f"Column {value} holds text, so it cannot give the values.", "Name a column of numbers.")
    others = [name for name in table.frame.columns if name not in (metric, value)]
    units = saying(Term.METRIC_UNIT, others)
    units = units or [name for name in saying(Term.UNIT_COLUMN, others) if _is_unit_of(name, metric, value)]
    if units:
        table = one_unit_for_each_metric(table, metric, value, units[0])
    which, headings = pd.factorize(_headings(table, metric, units))
    keys, dropped = _keys(table, [name for name in others if name not in units], which + 1)
    groups = group_by(table, keys)
    cells = combine(groups, which + 1)
    files = pd.factorize(table.origin["file"])[0]
    if combine(cells, files).max() > cells.max():  # two files give the same cell, so they are different runs
        groups = combine(groups, files)
    limits.check_shape(f"{table.name}, once pivoted on {metric},", int(groups.max()) + 1, len(headings) + len(keys))
    named = which >= 0
    grouped = table.frame[value][named].groupby([groups[named], which[named]])
    wide = grouped.mean().unstack().reindex(index=range(groups.max() + 1), columns=range(len(headings)))
    columns = {name: table.frame[name].iloc[first_rows(groups)].reset_index(drop=True) for name in keys}
    titles = [
        f"{name} ({value})" if name in keys and table.frame[name][named].notna().any() else name for name in headings
    ]
    for position, title in enumerate(titles):
        values = wide[position].reset_index(drop=True).astype("float64")
        # A wide file stacked with this one may already have the column.
        columns[title] = (
            values.fillna(columns[title]) if title in columns and columns[title].dtype.kind == "f" else values
        )
    bad = [
        replace(c, column=titles[which[c.row]]) if c.column == value and named[c.row] else c for c in table.bad_cells
    ]
    result = collapse(replace(table, bad_cells=tuple(bad)), groups, pd.DataFrame(columns), keys)
    notes = [
        f"The table was long, so it was pivoted: each of the {count(len(titles), 'name')} in {metric} is a column."
    ]
    sizes = grouped.size()
    if repeated := [titles[position] for position in sizes[sizes > 1].index.get_level_values(1).unique()]:
        notes.append(f"Some rows have more than one value of {listing(repeated)}. Those were averaged.")
    if dropped:
        notes.append(f"Left out {listing(dropped)}, which changed from one metric to the next.")
    return result.noting(*notes)


def _is_unit_of(name: str, metric: str, value: str) -> bool:
    """`Metric Unit` goes with `Metric Name`, and `time_unit` with some other column."""
    return set(tokenise(name).words[:-1]) <= {*tokenise(metric).words, *tokenise(value).words}


def _headings(table: Table, metric: str, units: list[str]) -> "pd.Series[str]":
    """Each row's future column: its metric, in one spelling, with any unit of time or frequency."""
    labels = table.labels(metric)
    spelt: dict[str, str] = {}
    labels = labels.map({name: spelt.setdefault(spelling(name), name) for name in labels.dropna().unique()}).astype(
        "str"
    )
    if not units:
        return labels
    unit = table.labels(units[0]).fillna("")
    bare = labels.isin([name for name in spelt.values() if not meaning(name).unit])
    return labels.mask(bare & unit.str.casefold().isin(UNITS), labels + " (" + unit + ")")


def _may_sum_up_readings(table: Table, name: str) -> bool:
    """Such as `p95` or `median` beside the mean, or fractions under a name that says nothing."""
    values, named = table.frame[name], meaning(name)
    if values.dtype.kind != "f":
        return False
    if named.says(Term.SUMMARY, Term.SPREAD, Term.PERCENTILE):
        return True
    return named.kind is Kind.UNKNOWN and bool((values.dropna() % 1 != 0).any())


def _keys(table: Table, others: list[str], metrics: Groups) -> tuple[list[str], list[str]]:
    """Columns that identify a run, and those that describe a single reading, such as its spread or its own time."""
    doubtful = [
        name
        for name in others
        if meaning(name).says(Term.METRIC_DETAIL)
        or (meaning(name).is_measured and table.frame[name].dtype.kind == "f")
        or _may_sum_up_readings(table, name)
    ]
    groups = group_by(table, [name for name in others if name not in doubtful])
    dropped = []
    for name in doubtful:
        # A column that splits runs but keeps their metrics together, as a timestamp does, is a key after all.
        split = combine(groups, codes(table, name))
        together = (combine(split, metrics).max() + 1) / (split.max() + 1)
        usual = (combine(groups, metrics).max() + 1) / (groups.max() + 1)
        if not is_constant(table, name, groups) and together < 0.8 * usual:
            dropped.append(name)
    return [name for name in others if name not in dropped], dropped
