"""The chosen counters, and how well such a choice does on applications that had no part in it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats, Ints
from perfkit.decisions.planning.counter_lines import ToolLines, tool_lines
from perfkit.decisions.planning.counter_question import ALWAYS, OPTIONAL, Question
from perfkit.decisions.planning.counter_search import FoldErrors, Search
from perfkit.engine.paired import paired_by_group
from perfkit.results import ChartSpec, Result, Section, with_headings
from perfkit.runs import Role
from perfkit.settings import Settings
from perfkit.wording import count, listing, p_value, percent


@dataclass(frozen=True, eq=False, repr=False)
class CounterSet(Result):
    """`events` is chosen on the whole table. Every error is that of sets chosen without the application scored."""

    question: Question
    slots: int
    search: Search
    order: tuple[int, ...]  # the events that the search added, on the whole table
    folds: tuple[FoldErrors, ...]
    app_groups: Ints  # of the applications, in the order in which the folds hold them out

    @property
    def _steps(self) -> int:
        return min(self.slots - len(self.search.start), self.search.steps)

    @property
    def events(self) -> list[str]:
        return [self.question.events[place] for place in (*self.search.start, *self.order[: self._steps])]

    def _per_app(self, kind: str) -> Floats:
        """One of the arrays of FoldErrors, over all the folds."""
        return np.concatenate([getattr(fold, kind) for fold in self.folds], axis=-1)

    @property
    def error_pct(self) -> float:
        return float(self._per_app("chosen")[self._steps].mean())

    @property
    def random_error_pct(self) -> float:
        return float(self._per_app("random")[self._steps].mean())

    @property
    def all_error_pct(self) -> float:
        return float(self._per_app("every").mean())

    @property
    def no_counters_error_pct(self) -> float:
        return float(self._per_app("none").mean())

    @property
    def had_a_choice(self) -> bool:
        return 0 < self._steps < len(self.search.candidates)

    def curve(self) -> pd.DataFrame:
        """The error against the number of events."""
        return pd.DataFrame(
            {
                "events": len(self.search.start) + np.arange(self.search.steps + 1),
                "error_pct": self._per_app("chosen").mean(axis=1),
                "random_error_pct": self._per_app("random").mean(axis=1),
            }
        )

    def chosen(self) -> pd.DataFrame:
        """The share of the folds that took each event. The set comes first, in the order of its choice."""
        start, names = self.search.start, self.question.events
        times = Counter(names[place] for fold in self.folds for place in (*start, *fold.order[: self._steps]))
        others = sorted((event for event in names if event not in self.events), key=lambda event: -times[event])
        rows = [(event, self._status(event), 100 * times[event] / len(self.folds)) for event in self.events + others]
        return pd.DataFrame(rows, columns=["event", "status", "folds_pct"])

    def _status(self, event: str) -> str:
        place = self.question.events.index(event)
        if place in self.search.start:
            return "always" if event in self.question.always else "required"
        if place not in self.search.candidates:
            return "forbidden"
        return "chosen" if event in self.events else "left out"

    def lines(self) -> list[ToolLines]:
        """For perf, PAPI and LIKWID."""
        return tool_lines(self.events, self.question.events)

    @property
    def dropped(self) -> list[str]:
        """The table's other counters."""
        return [name for name, role in self.question.roles.items() if role in OPTIONAL and name not in self.events]

    def keep_only(self, settings: Settings = Settings()) -> Settings:
        """Those settings, with the other counters ignored."""
        data = settings.data.with_roles(dict.fromkeys(self.dropped, Role.IGNORED))
        return settings.with_options(roles=data.roles)

    @property
    def summary(self) -> str:
        subject, total = self.question.subject, len(self.question.events)
        error, none = percent(self.error_pct), percent(self.no_counters_error_pct)
        if len(self.events) == total:
            return (
                f"All {total} events fit in {self.slots} slots. The held-out error on {subject} is {error} with them, "
                f"and {none} with no counters."
            )
        random = f", {percent(self.random_error_pct)} with random sets" if self.had_a_choice else ""
        return (
            f"With {len(self.events)} of the {total} events, the held-out error on {subject} is {error}, against "
            f"{percent(self.all_error_pct)} with all of them{random} and {none} with no counters."
        )

    @property
    def evidence(self) -> str:
        """Whether the gains could be luck."""
        rivals = {"no counters": self._per_app("none")}
        if self.had_a_choice:
            rivals["random sets"] = self._per_app("random")[self._steps]
        sentences = []
        for name, errors in rivals.items():
            test = paired_by_group(self._per_app("chosen")[self._steps], errors, self.app_groups)
            units = "applications" if test.units == len(errors) else "application groups"
            if test.change < 0:
                sentences.append(f"It beats {name} on {test.wins} of {test.units} {units}, {test.luck(units)}.")
            elif test.label == "hurts":
                sentences.append(f"It does worse than {name} ({p_value(test.p)}).")
            else:
                sentences.append(f"It does no better than {name}.")
        return " ".join(sentences)

    @property
    def notes(self) -> list[str]:
        return [*self.question.notes, *self.choice_notes]

    @property
    def choice_notes(self) -> list[str]:
        roles, notes = self.question.roles, []
        shares = self.chosen()
        if unsteady := shares.query("status == 'chosen' and folds_pct < 50")["event"].tolist():
            notes.append(
                f"Fewer than half of the folds chose {listing(unsteady)}, so other events may serve just as well."
            )
        if lacking := [str(role) for role in ALWAYS if role not in roles.values()]:
            notes.append(f"The table has no column of {' or '.join(lacking)}, so no slot is kept for that.")
        if metrics := [event for event in self.events if roles[event] is Role.METRIC]:
            notes.append(f"A metric is given one slot, but may take several events to measure: {listing(metrics)}.")
        if len(self.folds) < len(set(self.app_groups)):
            notes.append(f"The applications are held out a few at a time, in {count(len(self.folds), 'fold')}.")
        return notes

    def sections(self) -> Iterator[Section]:
        text = f"Count {', '.join(self.events)}. {self.summary}"
        yield Section(text=text, notes=[self.evidence], simulated=self.question.simulated)
        headings = {
            "error_pct": "error (%)",
            "random_error_pct": "random sets (%)",
            "folds_pct": "folds that chose it (%)",
        }
        title = "Error against the number of events"
        chart = ChartSpec(title, "error_by_events", self)
        yield Section(title, charts=[chart], table=with_headings(self.curve(), headings))
        ever_chosen = self.chosen().query("folds_pct > 0 or status == 'chosen'")
        yield Section("How often each event is chosen", table=with_headings(ever_chosen, headings))
        for lines in self.lines():
            code = ""
            if lines.collect:
                code = f"{lines.collect}\n# Check on a compute node. {lines.fits_if}\n{lines.check}"
            yield Section(lines.tool, lines.gap or "", code=code)

    def to_dict(self) -> dict[str, Any]:
        return {
            "slots": self.slots,
            "events": self.events,
            "error_pct": self.error_pct,
            "all_error_pct": self.all_error_pct,
            "random_error_pct": self.random_error_pct,
            "no_counters_error_pct": self.no_counters_error_pct,
            "curve": self.curve().to_dict("records"),
            "chosen": self.chosen().to_dict("records"),
            "tools": {
                one.tool: {"collect": one.collect, "check": one.check, "unknown": list(one.unknown)}
                for one in self.lines()
            },
            "simulated": self.question.simulated,
            "notes": self.notes,
        }
