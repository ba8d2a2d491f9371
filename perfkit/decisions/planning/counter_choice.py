"""Choose the events to count in one pass, and score such a choice on applications that had no part in it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Ints
from perfkit.decisions.planning.counter_lines import ToolLines, tool_lines
from perfkit.decisions.planning.counter_question import ALWAYS, OPTIONAL, CounterQuestion
from perfkit.decisions.planning.counter_search import EVERY_COUNTER, NO_COUNTERS, GreedyCounters, Search
from perfkit.engine.compute import Runner
from perfkit.engine.cross_validation import CrossValidated, Experiment, cross_validate_all
from perfkit.engine.task import FEWEST_APPS, HeldOut, blocks, holding_out
from perfkit.errors import PerfkitError
from perfkit.results import ChartSpec, Result, Section, with_headings
from perfkit.runs import Role
from perfkit.settings import Settings
from perfkit.tables.columns.words import find
from perfkit.wording import count, listing, p_value, percent

FEWEST_SLOTS = 2
MOST_SLOTS = 24
MOST_CANDIDATES = 300
CURVE_TO = 8  # events. Any number of slots up to this is answered by the same search
MOST_FOLDS = 30


@dataclass(frozen=True, eq=False, repr=False)
class CounterSet(Result):
    """`events` is chosen on the whole table. Every error is that of sets chosen without the application scored."""

    question: CounterQuestion
    slots: int
    learner: GreedyCounters
    found: CrossValidated[Search]  # its last fold holds nothing out, and is the search on the whole table

    @property
    def searches(self) -> Sequence[Search]:
        """Those of the folds that hold applications out."""
        return self.found.results[:-1]

    @property
    def _room(self) -> int:
        """The most events that a search may add."""
        return min(self.slots - len(self.learner.start), self.learner.steps)

    def _events_of(self, search: Search) -> list[str]:
        places = (*self.learner.start, *search.order[: search.best_steps(self._room)])
        return [self.question.events[place] for place in places]

    @property
    def events(self) -> list[str]:
        """The events to count. They leave slots empty where more would add to the error."""
        return self._events_of(self.found.results[-1])

    def _with_sets(self, places: Ints | list[int]) -> HeldOut:
        return HeldOut.of_all(self.found.task, self.found.predicted[:, places])

    @cached_property
    def _chosen_and_random(self) -> tuple[HeldOut, HeldOut]:
        """The predictions with each fold's own events, in its own number, and with random sets of that size."""
        predicted = self.found.predicted[:, self.learner.sets_at(0)]
        for fold, search in zip(self.found.folds, self.found.results, strict=True):
            predicted[fold.test] = search.held_out[:, self.learner.sets_at(search.best_steps(self._room))]
        return HeldOut.of_all(self.found.task, predicted[:, :1]), HeldOut.of_all(self.found.task, predicted[:, 1:])

    @property
    def error_pct(self) -> float:
        return self._chosen_and_random[0].error_pct

    @property
    def random_error_pct(self) -> float:
        return self._chosen_and_random[1].error_pct

    @property
    def all_error_pct(self) -> float:
        return self._with_sets([EVERY_COUNTER]).error_pct

    @property
    def no_counters_error_pct(self) -> float:
        return self._with_sets([NO_COUNTERS]).error_pct

    @property
    def had_a_choice(self) -> bool:
        """Whether a random set of the same size could be another."""
        return 0 < len(self.events) - len(self.learner.start) < len(self.learner.candidates)

    def curve(self) -> pd.DataFrame:
        """A row for each number of events, with the errors had every fold taken just that many."""
        rows = []
        for step in range(self.learner.steps + 1):
            places = self.learner.sets_at(step)
            chosen, random = self._with_sets(places[:1]), self._with_sets(places[1:])
            rows.append((len(self.learner.start) + step, chosen.error_pct, random.error_pct))
        return pd.DataFrame(rows, columns=["events", "error_pct", "random_error_pct"])

    def chosen(self) -> pd.DataFrame:
        """A row for each event, with the share of the folds that took it. The set comes first, in order of choice."""
        events, folds = self.events, len(self.searches)
        times = Counter(event for search in self.searches for event in self._events_of(search))
        others = sorted((one for one in self.question.events if one not in events), key=lambda one: -times[one])
        rows = [(event, self._status(event), 100 * times[event] / folds) for event in events + others]
        return pd.DataFrame(rows, columns=["event", "status", "folds_pct"])

    def _status(self, event: str) -> str:
        place = self.question.events.index(event)
        if place in self.learner.start:
            return "always" if event in self.question.always else "required"
        if place not in self.learner.candidates:
            return "forbidden"
        return "chosen" if event in self.events else "left out"

    def lines(self) -> list[ToolLines]:
        """The shell lines that count the events with perf, PAPI and LIKWID."""
        return tool_lines(self.events, self.question.events)

    @property
    def dropped(self) -> list[str]:
        """The table's other counters."""
        return [name for name, role in self.question.roles.items() if role in OPTIONAL and name not in self.events]

    def keep_only(self, settings: Settings = Settings()) -> Settings:
        """Those settings, with the other counters dropped. Errors under them say that they are not held out."""
        return replace(settings, data=replace(settings.data, dropped_counters=tuple(self.dropped)))

    @property
    def summary(self) -> str:
        subject, total = self.question.subject, len(self.question.events)
        error, none = percent(self.error_pct), percent(self.no_counters_error_pct)
        in_vain = " So these counters do not help." if self.error_pct >= self.no_counters_error_pct else ""
        if len(self.events) == total:
            return (
                f"All {total} events fit in {self.slots} slots. The held-out error on {subject} is {error} with them, "
                f"and {none} with no counters.{in_vain}"
            )
        random = f", {percent(self.random_error_pct)} with random sets" if self.had_a_choice else ""
        return (
            f"With {len(self.events)} of the {total} events, the held-out error on {subject} is {error}, against "
            f"{percent(self.all_error_pct)} with all of them{random} and {none} with no counters.{in_vain}"
        )

    @property
    def evidence(self) -> str:
        """Sentences on whether the gains could be luck."""
        if self.question.why_flattered:
            return "With twins held out apart, no gain can be shown."
        chosen, random = self._chosen_and_random
        rivals = {"no counters": self._with_sets([NO_COUNTERS])}
        if self.had_a_choice:
            rivals["random sets"] = random
        sentences = []
        for name, rival in rivals.items():
            test = chosen.against(rival)
            units = "applications" if test.units == len(chosen.apps) else "application groups"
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
        if spare := len(self.learner.start) + self._room - len(self.events):
            notes.append(
                f"There is room for {count(spare, 'more event')}, but more did not lower the error. Each fold chose "
                "its own number too, so the error can differ from the curve's."
            )
        unsteady = shares.query("status == 'chosen' and folds_pct < 50")["event"].tolist()
        if unsteady:
            notes.append(
                f"Fewer than half of the folds chose {listing(unsteady)}, so other events may serve just as well."
            )
        if lacking := [str(role) for role in ALWAYS if role not in roles.values()]:
            notes.append(f"The table has no column of {' or '.join(lacking)}, so no slot is kept for that.")
        if metrics := [event for event in self.events if roles[event] is Role.METRIC]:
            notes.append(f"A metric is given one slot, but may take several events to measure: {listing(metrics)}.")
        if len(self.searches) < len(set(self.found.task.groups)):
            notes.append(f"The applications are held out a few at a time, in {count(len(self.searches), 'fold')}.")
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


def choose_counters(
    runner: Runner, question: CounterQuestion, slots: int, require: Sequence[str] = (), forbid: Sequence[str] = ()
) -> CounterSet:
    """The best events for that many slots. Raises PerfkitError when the slots or the wishes cannot be met."""
    check_slots(slots)
    start, candidates = _start_and_candidates(question, slots, require, forbid)
    task, place = question.task, question.events.index
    if len(set(task.groups)) < FEWEST_APPS:
        cause = f"Fewer than {FEWEST_APPS} applications in {question.table_name} can be scored on {question.subject}."
        raise PerfkitError(cause, "Add runs of other applications.")
    steps = min(len(candidates), max(slots, CURVE_TO) - len(start))
    learner = GreedyCounters(question.needs, tuple(map(place, start)), tuple(map(place, candidates)), steps)
    block = blocks(task.groups, MOST_FOLDS)
    folds = [holding_out(f"fold {number + 1}", block == number) for number in np.unique(block)]
    folds.append(holding_out("the whole table", np.zeros(len(block), bool)))
    (found,) = cross_validate_all(runner, [Experiment(task, learner, folds)])
    return CounterSet(question, int(slots), learner, found)


def check_slots(slots: int) -> None:
    """Raise PerfkitError unless a pass can have that many slots."""
    if not isinstance(slots, Integral):
        raise PerfkitError(f"The slots must be a whole number, not {slots!r}.", "Give one, such as 6.", option="slots")
    if slots < FEWEST_SLOTS:
        raise PerfkitError(
            f"A pass of {count(slots, 'slot')} is too small: cycles and instructions take {FEWEST_SLOTS}.",
            f"Give {FEWEST_SLOTS} slots or more. Most processors count about 6 events at once.",
            option="slots",
        )
    if slots > MOST_SLOTS:
        cause = f"perfkit chooses at most {MOST_SLOTS} events, not {slots}."
        raise PerfkitError(cause, "Give the number that the processor counts at once.", option="slots")


def _start_and_candidates(
    question: CounterQuestion, slots: int, require: Sequence[str], forbid: Sequence[str]
) -> tuple[list[str], list[str]]:
    """The events that every set must have, and those that the search may add."""
    required, forbidden = (
        {find(name, question.events, "usable counter", question.table_name) for name in names}
        for names in (require, forbid)
    )
    if both := sorted(required & forbidden):
        raise PerfkitError(f"You both require and forbid {listing(both)}.", "Choose one.", option="forbid")
    if needed := [event for event in question.always if event in forbidden]:
        cause = f"Every set has {listing(needed)}, like cycles, instructions and whatever the target is made of."
        raise PerfkitError(cause, "Forbid only other events.", option="forbid")
    start = [*question.always, *(event for event in question.optional if event in required)]
    if len(start) > slots:
        cause = f"{listing(start, 8)} must all be counted, which takes {len(start)} slots, and there are {slots}."
        raise PerfkitError(cause, "Give more slots, or require fewer events.", option="slots")
    candidates = [event for event in question.optional if event not in required | forbidden]
    if not start and not candidates:
        raise PerfkitError("Every counter is forbidden.", "Allow at least one.", option="forbid")
    if len(candidates) > MOST_CANDIDATES:
        raise PerfkitError(
            f"{question.table_name} has {len(candidates):,} counters, and the search takes {MOST_CANDIDATES}.",
            "Forbid some, or give them the role “ignored”.",
        )
    return start, candidates
