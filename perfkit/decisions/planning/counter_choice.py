"""Check what the user asks for, and run the search on every fold and on the whole table."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from perfkit.decisions.planning.counter_question import Question
from perfkit.decisions.planning.counter_search import RANDOM_ORDERS, SEARCH_ROWS, Search, fold_errors, greedy_order
from perfkit.decisions.planning.counter_set import CounterSet
from perfkit.engine.compute import Call, Runner
from perfkit.engine.task import FEWEST_APPS, blocks
from perfkit.errors import PerfkitError
from perfkit.tables.columns.words import find
from perfkit.wording import count, listing

FEWEST_SLOTS = 2
MOST_SLOTS = 24
MOST_CANDIDATES = 300
CURVE_TO = 8  # events. Any number of slots up to this is answered by the same search
MOST_FOLDS = 30


def choose_counters(
    runner: Runner, question: Question, slots: int, require: Sequence[str] = (), forbid: Sequence[str] = ()
) -> CounterSet:
    """Raises PerfkitError when the slots or the wishes cannot be met."""
    check_slots(slots)
    start, candidates = _start_and_candidates(question, slots, require, forbid)
    places = {event: place for place, event in enumerate(question.events)}
    steps = min(len(candidates), max(slots, CURVE_TO) - len(start))
    search = Search(
        question.is_config,
        question.needs,
        tuple(places[event] for event in start),
        tuple(places[event] for event in candidates),
        steps,
    )
    cases = question.cases
    groups = np.unique(cases.groups, return_inverse=True)[1]
    if groups.max(initial=0) + 1 < FEWEST_APPS:
        cause = f"Fewer than {FEWEST_APPS} applications in {question.table_name} can be scored on {question.subject}."
        raise PerfkitError(cause, "Add runs of other applications.")
    fold_of = blocks(groups, MOST_FOLDS)
    held = [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]

    key = ("counters", question.key, search.start, search.candidates, steps)
    one_fit = 1e-4 + 1.5e-10 * min(len(groups), SEARCH_ROWS) ** 3
    seconds = (steps + 1) * (len(candidates) + RANDOM_ORDERS) * one_fit
    tasks: list[Call[Any]] = [Call((*key, "whole table"), seconds, greedy_order, (search, cases))]
    for fold, rows in enumerate(held):
        training = cases.only(np.flatnonzero(fold_of != fold))
        tasks.append(Call((*key, fold), seconds, fold_errors, (search, training, cases.only(rows), fold)))
    order, *folds = runner.map(tasks)
    group_of_app = dict(zip(cases.apps, groups, strict=True))
    app_groups = np.array([group_of_app[app] for rows in held for app in np.unique(cases.apps[rows])])
    return CounterSet(question, int(slots), search, order, tuple(folds), app_groups)


def check_slots(slots: int) -> None:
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
    question: Question, slots: int, require: Sequence[str], forbid: Sequence[str]
) -> tuple[list[str], list[str]]:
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
