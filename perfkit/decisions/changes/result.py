"""The answer to "what changed?", in words, tables and JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from perfkit.decisions.changes.causes import reasons, split_time
from perfkit.decisions.changes.history import History, history_of
from perfkit.decisions.changes.ratios import CHANGED, FALSE_DISCOVERIES, MARGIN, USUAL_REPEATS, Ratios, judge_ratios
from perfkit.decisions.changes.sides import NO_OUTCOME, Pairs, Sides, level_title, pair_runs
from perfkit.errors import PerfkitError
from perfkit.results import CERTAINTY, ChartSpec, Result, Section, records
from perfkit.runs.measured import MeasuredRuns, configurations
from perfkit.tables.columns.plain import configuration_in_words, level_in_words
from perfkit.wording import count, listing

NAMES = {"runtime": "time", "power": "power", "energy": "energy"}
WORSE = {"runtime": "got slower", "power": "drew more power", "energy": "used more energy"}
BETTER = {"runtime": "got faster", "power": "drew less power", "energy": "used less energy"}
JUDGED = ["quantity", "ratio", "low", "high", "verdict", "before", "after", "repeats_needed"]
HISTORY, NO_PARTNER = "History", "No partner"
MOST_CHARTED = 24
MOST_REASONS = 6
MOST_PRINTED = 10
MOST_HISTORIES = 6


def change(ratio: float) -> str:
    """A ratio as a change: "+4.6%", "-32%"."""
    size = 100 * (ratio - 1)
    if abs(size) < 19.95:
        return f"{size:+z.1f}%"
    return f"{size:+,.0f}%"


def find_changes(runs: MeasuredRuns, sides: Sides) -> "Changes":
    """What changed from one side to the other. Raises PerfkitError if nothing was measured on both."""
    pairs = pair_runs(runs, sides)
    ratios = judge_ratios(pairs, runs.outcomes)
    if ratios is None:
        raise PerfkitError(f"No time, power or energy was measured in both {listing(sides.titles)}.", NO_OUTCOME)
    split = split_time(runs, pairs)
    history = history_of(runs, sides.column, ratios.overall["quantity"].iloc[0])
    why = reasons(runs, pairs, ratios, split)
    return Changes(sides, pairs, ratios, split, why, history, runs.simulated, runs.notes)


@dataclass(frozen=True, eq=False, repr=False)
class Changes(Result):
    """Every ratio is after over before, of the geometric means of the repeats."""

    sides: Sides
    pairs: Pairs
    ratios: Ratios
    split: pd.DataFrame  # by pair, the factors of its ratio of times
    why: dict[str, str]  # by application
    history: History | None
    simulated: bool
    notes: tuple[str, ...]

    @property
    def quantities(self) -> list[str]:
        return list(self.ratios.overall["quantity"])

    @property
    def frame(self) -> pd.DataFrame:
        """A row for each application, configuration and quantity."""
        rows = self.ratios.pairs
        numbers = rows["pair"].to_numpy(np.intp)
        judged = rows[[*JUDGED, "runs_before", "runs_after"]].astype({"runs_before": int, "runs_after": int})
        split = self.split.iloc[numbers].reset_index(drop=True).where(rows["quantity"] == "runtime", axis=0)
        results = pd.concat([judged, split.add_suffix("_ratio")], axis=1)
        settings = self.pairs.settings.iloc[numbers].reset_index(drop=True)
        clashes = {name: f"{name} (setting)" for name in settings.columns if name in ("app", *results)}
        return pd.concat([rows["app"], settings.rename(columns=clashes), results], axis=1)

    @property
    def apps(self) -> pd.DataFrame:
        """A row for each application and quantity, over all its configurations."""
        rows = self.ratios.apps
        return rows[["app", *JUDGED]].assign(configurations=rows["parts"], why=rows["app"].map(self.why))

    def worse_than(self, percent: float) -> list[str]:
        """What is shown to be worse by more than this many per cent, the worst first, such as "lbm: time +30%"."""
        if not 0 <= percent < np.inf:
            raise PerfkitError(f"A limit of {percent:g}% makes no sense.", "Give it in per cent, from 0 up, such as 5.")
        whole_set = self.ratios.overall[self.ratios.overall["parts"] > 1].assign(app="all together")
        rows = pd.concat([self.ratios.apps, self.ratios.pairs, whole_set])
        return self._listed(rows[(rows["verdict"] == "worse") & (rows["low"] > 1 + percent / 100)])

    def may_be_worse_than(self, percent: float) -> list[str]:
        """The applications that seem worse by more than this many per cent, whether or not that is shown."""
        apps = self.ratios.apps
        return self._listed(apps[apps["ratio"] > 1 + percent / 100])

    def _listed(self, rows: pd.DataFrame) -> list[str]:
        rows = rows.drop_duplicates(["app", "quantity"]).sort_values("ratio", ascending=False)
        return [f"{row['app']}: {NAMES[row['quantity']]} {self._figure(row)}" for row in rows.to_dict("records")]

    def _figure(self, row: dict[Any, Any]) -> str:
        """The change of one row, with its configuration if it is not that of the whole application."""
        if row["scope"] != "pair":
            return change(row["ratio"])
        where = configurations(self.pairs.settings.iloc[[int(row["pair"])]])[0]
        return f"{change(row['ratio'])} at {configuration_in_words(where)}"

    def _named(self, quantity: str, verdict: str) -> pd.DataFrame:
        """A row for each application with this verdict, as a whole or else at some configuration; the largest first."""
        found = []
        for rows in (self.ratios.apps, self.ratios.pairs):
            found.append(_largest_first(rows[(rows["quantity"] == quantity) & (rows["verdict"] == verdict)]))
        return _largest_first(pd.concat(found).drop_duplicates("app"))

    def _examples(self, rows: pd.DataFrame, most: int) -> str:
        named = ", ".join(f"{row['app']} {self._figure(row)}" for row in rows.head(most).to_dict("records"))
        if len(rows) > most:
            return f"most of all {named}"
        return named

    @cached_property
    def sentence(self) -> str:
        """What got worse: from one side to the other, or else earlier in the history."""
        any_worse = any((rows["verdict"] == "worse").any() for rows in (self.ratios.apps, self.ratios.pairs))
        if self.history and not any_worse:
            steps = self.history.steps
            lasting = steps[steps.groupby("app")["ratio"].transform("prod") > 1 + MARGIN]
            if len(lasting):
                return _steps_sentence(self.history, lasting)
        return self._sides_sentence()

    @cached_property
    def opens_with_history(self) -> bool:
        return self.sentence != self._sides_sentence()

    def _sides_sentence(self) -> str:
        """What got worse, or else what got better."""
        start = "From {} to {}".format(*self.sides.titles)
        apps = self.ratios.apps
        total = count(apps["app"].nunique(), "application")
        if apps["low"].isna().all():
            main = self.quantities[0]
            rows = _largest_first(apps[apps["quantity"] == main]).head(3)
            largest = "the change in {} is" if len(rows) == 1 else "the largest changes in {} are"
            return (
                f"{start}, {largest.format(NAMES[main])} {self._examples(rows, 3)}, but one run a side cannot tell a "
                f"change from noise: run each {USUAL_REPEATS} times."
            )
        worse = self._clauses("worse", WORSE, total)
        if worse:
            return f"{start}, {listing(worse)}."
        if apps["app"].nunique() == 1:
            nothing = f"{apps['app'].iloc[0]} is not shown to be worse"
        else:
            nothing = f"none of the {total} is shown to be worse"
        return f"{start}, {listing([nothing, *self._clauses('better', BETTER, '')[:1]])}."

    def _clauses(self, verdict: str, verbs: dict[str, str], total: str) -> list[str]:
        """One for each quantity. Energy follows from time and power, so it has one only if it names someone new."""
        clauses: list[str] = []
        named: set[str] = set()
        for quantity in self.quantities:
            rows = self._named(quantity, verdict)
            if rows.empty or (quantity == "energy" and named.issuperset(rows["app"])):
                continue
            is_first = bool(total) and not clauses
            if self.ratios.apps["app"].nunique() == 1:
                who = rows["app"].iloc[0] if is_first else "it"
                examples = self._figure(rows.iloc[0].to_dict())
            else:
                who = f"{len(rows):,} of {total}" if is_first else f"{len(rows):,}"
                examples = self._examples(rows, 3 if len(rows) <= 3 else 1)
            clauses.append(f"{who} {verbs[quantity]} ({examples})")
            named.update(rows["app"])
        return clauses

    def _overall_sentence(self) -> str:
        figures = []
        for row in self.ratios.overall.to_dict("records"):
            interval = f" ({change(row['low'])} to {change(row['high'])})" if np.isfinite(row["low"]) else ""
            figures.append(f"{NAMES[row['quantity']]} {change(row['ratio'])}{interval}")
        return f"Overall: {listing(figures)}."

    def _totals_sentence(self) -> str:
        """Empty unless the long runs changed otherwise than the short ones."""
        figures = []
        for row in self.ratios.overall.query("quantity != 'power'").to_dict("records"):
            pairs = self.ratios.pairs[self.ratios.pairs["quantity"] == row["quantity"]]
            total = pairs["after"].sum() / pairs["before"].sum()
            if abs(total / row["ratio"] - 1) > MARGIN:
                figures.append(f"{NAMES[row['quantity']]} {change(total)}")
        if not figures:
            return ""
        return f"Each application weighs the same there. With the paired runs added up: {listing(figures)}."

    def _caveats(self) -> list[str]:
        caveats = list(filter(None, [self._totals_sentence()]))
        if self.pairs.tied:
            caveats.append(f"Also different, and so part of the change: {listing(self.pairs.tied)}.")
        paired, alone = self.pairs.settings, self.pairs.unmatched_settings
        held = [
            name
            for name in paired
            if paired[name].nunique(dropna=False) == 1 < pd.concat([paired[name], alone[name]]).nunique()
        ]
        if held:
            caveats.append(f"All pairs have {configuration_in_words(configurations(paired[held].head(1))[0])}.")
        lost = self.pairs.unmatched["app"]
        lost = lost[~lost.isin(self.pairs.apps)].unique()
        if len(lost):
            caveats.append(f"Not compared, for want of a partner: {listing(lost, 3)}.")
        return caveats

    def answer(self) -> Section:
        text = " ".join(dict.fromkeys([self.sentence, self._sides_sentence(), self._overall_sentence()]))
        return Section(text=text, notes=self._caveats(), simulated=self.simulated)

    def sections(self) -> Iterator[Section]:
        yield self.answer()
        if self.history and self.opens_with_history:
            yield history_section(self.history)
        for quantity in self.quantities:
            yield self.ranking(quantity)
        yield from self.evidence()

    def ranking(self, quantity: str) -> Section:
        """One quantity's change in each application, as a chart and a table."""
        apps = self.ratios.apps[self.ratios.apps["quantity"] == quantity]
        pairs = self.ratios.pairs[self.ratios.pairs["quantity"] == quantity]
        worse_in = (pairs["verdict"] == "worse").groupby(pairs["app"]).sum()
        apps = _largest_first(apps.assign(worse_in=apps["app"].map(worse_in)))
        rank = np.select(
            [(apps["verdict"] == "worse") | (apps["worse_in"] > 0), apps["verdict"] == "better"], [0, 1], 2
        )
        shown = _largest_first(apps).iloc[np.argsort(rank == 2, kind="stable")[:MOST_CHARTED]]
        shown = shown.sort_values("ratio", ascending=False)
        each = pairs[pairs["app"].isin(shown.loc[shown["parts"] > 1, "app"])]
        apps = apps.iloc[np.argsort(rank, kind="stable")]

        table = pd.DataFrame({"application": apps["app"], "verdict": apps["verdict"].str.replace("_", " ")})
        for heading, name in (("change (%)", "ratio"), ("from (%)", "low"), ("to (%)", "high")):
            table[heading] = 100 * (apps[name] - 1)
        if (apps["parts"] > 1).any():
            table["worse in"] = [f"{a:,} of {b:,}" for a, b in zip(apps["worse_in"], apps["parts"], strict=True)]
        table["runs needed"] = apps["repeats_needed"]

        title = f"Change in {NAMES[quantity]}"
        tally = apps["verdict"].value_counts()
        words = {
            "worse": "worse",
            "better": "better",
            "same": f"the same within {MARGIN:.0%}",
            "cannot_tell": "that cannot be told from noise",
        }
        text = f"{listing(f'{tally[code]:,} {words[code]}' for code in words if code in tally)}."
        if len(shown) < len(apps):
            text += f" The chart has the {len(shown)} that changed most."
        if len(each):
            text += " Ticks are single configurations."
        chart = ChartSpec(title, "ranked_changes", shown, each, NAMES[quantity], MARGIN)
        table = table.dropna(axis=1, how="all")
        return Section(title, text, charts=[chart], table=table, terminal_rows=MOST_PRINTED)

    def evidence(self) -> Iterator[Section]:
        """The sections that follow the rankings."""
        if self.why:
            yield self._reasons()
        if self.history and not self.opens_with_history:
            yield history_section(self.history)
        if len(self.pairs.unmatched):
            yield self._unmatched()
        yield Section(CERTAINTY, self._sureness())

    def _reasons(self) -> Section:
        rows = pd.concat([self._named(quantity, verdict) for verdict in CHANGED for quantity in self.quantities])
        rows = rows[rows["app"].isin(self.why)]
        apps = rows["app"].unique()
        steps = []
        for app in apps[:MOST_REASONS]:
            own = rows[rows["app"] == app].sort_values("quantity", key=lambda names: names.map(list(NAMES).index))
            figures = ", ".join(f"{NAMES[row['quantity']]} {self._figure(row)}" for row in own.to_dict("records"))
            steps.append((f"{app}: {figures}", self.why[app]))
        notes = []
        if len(apps) > MOST_REASONS:
            notes.append(f"The first {MOST_REASONS} of {len(apps):,}. The JSON and the page's CSV have all.")
        return Section("Why", steps=steps, notes=notes)

    def _unmatched(self) -> Section:
        alone = self.pairs.unmatched
        table = pd.DataFrame(
            {
                "application": alone["app"],
                "configuration": list(map(configuration_in_words, configurations(self.pairs.unmatched_settings))),
                "only in": alone["side"].map(dict(zip(("before", "after"), self.sides.titles, strict=True))),
                "runs": alone["runs"],
            }
        )
        text = (
            f"{count(int(alone['runs'].sum()), 'run')} of {count(alone['app'].nunique(), 'application')} had no run at "
            "the same configuration on the other side."
        )
        for name, values in self.pairs.unmatched_settings.items():
            levels = sorted(set(values.dropna()) - set(self.pairs.settings[name]))
            if levels:
                text += f" No pair has {listing((level_in_words(str(name), one) for one in levels), 4)}."
        return Section(NO_PARTNER, text, table=table, terminal_rows=5)

    def _sureness(self) -> str:
        pairs = self.ratios.pairs[self.ratios.pairs["quantity"] == self.quantities[0]]
        repeated = pairs[pairs["repeated"].astype(bool)]
        sentences = [f"It rests on {count(len(pairs), 'pair')} of the same application at the same configuration."]
        if len(repeated):
            sentences.append(f"Repeats typically differ by {repeated['noise'].median():.1%}.")
        if len(repeated) < len(pairs):
            sentences.append(
                f"{len(pairs) - len(repeated):,} had one run a side, and get a verdict only where the application's "
                "configurations agree. A node that was slower that day then looks like a change."
            )
        sentences.append(f"At most {FALSE_DISCOVERIES:.0%} of the changes that are named are expected to be noise.")
        return " ".join(sentences)

    def to_dict(self) -> dict[str, Any]:
        where = configurations(self.pairs.settings)
        splits = configurations(self.split)
        changes = []
        for row in records(self.ratios.pairs[["app", "pair", *JUDGED]]):
            pair = int(row.pop("pair"))
            changes.append({"app": row["app"], "configuration": where[pair], **row})
            if row["quantity"] == "runtime" and splits[pair]:
                changes[-1]["split"] = splits[pair]
        overall = records(self.ratios.overall[["ratio", "low", "high", "verdict"]])
        alone = zip(records(self.pairs.unmatched), configurations(self.pairs.unmatched_settings), strict=True)
        history: dict[str, Any] | None = None
        if self.history:
            history = {"quantity": self.history.quantity, "levels": self.history.levels}
            history |= {"points": records(self.history.points), "steps": records(self.history.steps)}
        return {
            "sentence": self.sentence,
            **dict(zip(("before", "after"), self.sides.titles, strict=True)),
            "changes": changes,
            "apps": records(self.apps),
            "overall": dict(zip(self.quantities, overall, strict=True)),
            "unmatched": [row | {"configuration": settings} for row, settings in alone],
            "history": history,
            "simulated": self.simulated,
        }


def _largest_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("shift", key=np.abs, ascending=False, kind="stable")


def _steps_sentence(history: History, steps: pd.DataFrame) -> str:
    """Names the first few of the steps."""
    name = NAMES[history.quantity]
    if steps.empty:
        return f"No application's {name} is shown to have stepped."
    named = [
        f"{app} {change(ratio)} at {level_title(history.column, at)}"
        for app, at, ratio in steps.head(3).itertuples(index=False)
    ]
    most = "most of all " if len(steps) > len(named) else ""
    return f"The {name} of {count(steps['app'].nunique(), 'application')} stepped: {most}{listing(named)}."


def history_section(history: History, only: str | None = None) -> Section:
    """The steps, with a chart of `only` that application, or of those that moved most."""
    steps = history.steps
    largest = steps.sort_values("ratio", key=lambda ratio: np.abs(np.log(ratio.astype(float))), ascending=False)
    restless = history.points.groupby("app")["ratio"].std().sort_values(ascending=False).index
    apps = [only] if only else list(dict.fromkeys([*largest["app"], *restless]))
    text = _steps_sentence(history, largest)
    if len(apps) > MOST_HISTORIES:
        text += f" The chart has the {MOST_HISTORIES} of {len(apps):,} that moved most."
    table = pd.DataFrame(
        {"application": steps["app"], "stepped at": steps["level"], "by (%)": 100 * (steps["ratio"] - 1)}
    )
    chart = ChartSpec(HISTORY, "history", history, apps[:MOST_HISTORIES], NAMES[history.quantity])
    return Section(HISTORY, text, charts=[chart], table=table, terminal_rows=MOST_PRINTED)
