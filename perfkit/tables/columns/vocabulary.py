"""The words that names are made of. They are in vocabulary.csv, where each row gives a term and says what it means.

- `words` is a regular expression for whole words of a tokenised name. In it, `_` is an optional space, `<term>` stands
  for the words of an earlier term, and `<time_unit>` for any unit of time.
- `unless` lists earlier terms, any of which cancels the row.
- Where a term has several rows, the surest comes first.
"""

import csv
import re
from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache, lru_cache
from importlib.resources import files

from perfkit.tables.columns.units import UNITS
from perfkit.tables.columns.words import Tokens


class Term(StrEnum):
    """Something that a name can say. One name often says several things."""

    APPLICATION = auto()
    MAYBE_APPLICATION = auto()
    PROGRAM_PART = auto()
    REPEAT = auto()
    IDENTIFIER = auto()
    JOB = auto()
    JOB_STATE = auto()
    EXIT_CODE = auto()
    RUN_STATUS = auto()
    SUCCEEDED = auto()
    FAILURE = auto()
    WORKER = auto()
    HARDWARE = auto()
    MACHINE = auto()
    LABEL = auto()
    PASS = auto()
    SAMPLE_NUMBER = auto()
    TIMESTAMP = auto()
    SAMPLE_TIME = auto()
    BARE_TIME = auto()
    START_OR_END = auto()
    SPREAD = auto()
    AVERAGE = auto()
    EXTREME = auto()
    SUMMARY = auto()
    WHOLE_RUN = auto()
    KNOB = auto()
    SETTING = auto()
    PIECE = auto()
    PROBLEM_SIZE = auto()
    CORES = auto()
    WORKERS = auto()
    THREADS = auto()
    PER_RANK = auto()
    PER_NODE = auto()
    NODES = auto()
    PER_CYCLE = auto()
    PER_ENERGY = auto()
    PER_TIME = auto()
    SHARE_OF_PEAK = auto()
    RATIO = auto()
    SHARE = auto()
    FOOTPRINT = auto()
    THROUGHPUT = auto()
    BARE_RATE = auto()
    RATE = auto()
    EVENT = auto()
    COUNT = auto()
    AMOUNT = auto()
    STALL = auto()
    MEMORY_WAIT = auto()
    TICKS = auto()
    TIME_IN_CYCLES = auto()
    TOTAL_CYCLES = auto()
    TOTAL_INSTRUCTIONS = auto()
    FREQUENCY = auto()
    OTHER_CLOCK = auto()
    CPU_CLOCK = auto()
    MEASURED_CLOCK = auto()
    SET_CLOCK = auto()
    RAIL = auto()
    ENERGY = auto()
    POWER = auto()
    ELECTRICAL = auto()
    SPEEDUP = auto()
    WALL_TICKS = auto()
    OUTCOME = auto()
    LEVEL = auto()
    LIMIT = auto()
    STEP_OR_LIMIT = auto()
    PERF_CLOCK = auto()
    CPU_TIME = auto()
    USER = auto()
    SYSTEM = auto()
    PROCESSOR = auto()
    PASS_TIME = auto()
    NOT_WALL_TIME = auto()
    WALL_TIME = auto()
    TIME_WORD = auto()
    TIME = auto()
    PERIOD = auto()
    SAMPLE_LENGTH = auto()
    UNIT_MAY_FOLLOW = auto()
    METRIC_NAME = auto()
    METRIC_VALUE = auto()
    METRIC_UNIT = auto()
    METRIC_DETAIL = auto()
    PAIR_HEADER = auto()
    PROBLEM = auto()
    PROBLEM_FAMILY = auto()
    PROBLEM_FEATURE = auto()
    CANDIDATE = auto()
    COST = auto()
    SCORE = auto()
    ANSWER = auto()
    ENERGY_DELAY = auto()
    NOT_TYPICAL = auto()
    UNIT_COLUMN = auto()
    PERCENTILE = auto()
    REVISION = auto()
    INPUT = auto()
    MEMORY_CLOCK = auto()
    RETIRING = auto()
    BAD_SPECULATION = auto()
    FRONT_END = auto()
    BACK_END = auto()
    MEMORY_BOUND = auto()
    MEMORY_BUSY = auto()
    UNITS_BUSY = auto()
    FLOPS = auto()
    FLOPS_PART = auto()
    FP_INSTRUCTION = auto()
    MEMORY_LINES = auto()
    MEMORY_BYTES = auto()
    ONE_WAY = auto()
    MACHINE_NAME = auto()
    COMPILER_NAME = auto()
    VARIANT_NAME = auto()


# These are said by values, such as a folder's name, and never by a column's name.
OF_VALUES = (Term.MACHINE_NAME, Term.COMPILER_NAME, Term.VARIANT_NAME)


@dataclass(frozen=True)
class VocabularyRow:
    term: Term
    words: re.Pattern[str]
    unless: frozenset[Term]


def terms_in(tokens: Tokens) -> dict[Term, int]:
    """Each term that the name says, with the number of the first row that found it."""
    text = tokens.text
    found: dict[Term, int] = {}
    for row, entry in enumerate(entries()):
        if entry.term not in OF_VALUES and entry.words.search(text) and entry.unless.isdisjoint(found):
            found.setdefault(entry.term, row)
    return found


def value_says(tokens: Tokens, term: Term) -> bool:
    """Whether a value has the words of one of OF_VALUES."""
    return any(entry.term is term and entry.words.search(tokens.text) for entry in entries())


@lru_cache(maxsize=8192)
def words_say(words: str, term: Term) -> bool:
    """Whether these lower-case words, all of them, are a row of that term."""
    return any(entry.term is term and entry.words.fullmatch(words) for entry in entries())


@cache
def entries() -> tuple[VocabularyRow, ...]:
    lines = files("perfkit.tables.columns").joinpath("vocabulary.csv").read_text(encoding="utf-8").splitlines()
    words_of = {"time_unit": [word for word, unit in UNITS.items() if unit.kind == "time"]}
    found = []
    for row in csv.DictReader(lines):
        words = re.sub(r"<(\w+)>|_", lambda mark: "|".join(words_of[mark[1]]) if mark[1] else " ?", row["words"])
        words_of.setdefault(row["term"], []).append(words)
        unless = frozenset(map(Term, row["unless"].split()))
        found.append(VocabularyRow(Term(row["term"]), re.compile(rf"\b(?:{words})\b"), unless))
    return tuple(found)
