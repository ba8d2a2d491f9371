"""What the parts of paths mean, judged by the structure of the runs in the files.

Paths are cut where their parts recur with one another. The application is the part that the amount of work follows. A
part under which the same runs come again, with other results, is a machine or another setting. Where the runs cannot
settle it, each plausible reading is returned, and the user chooses.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from perfkit.arrays import Ints
from perfkit.tables import table as standard
from perfkit.tables.columns import Kind, Term, meaning, saying
from perfkit.tables.columns.vocabulary import value_says
from perfkit.tables.columns.words import spelling, tokenise
from perfkit.tables.files.patterns import ANY_EXTENSION, NUMBER, PASS, REPEAT, Pattern, run_folder, suffix_of
from perfkit.tables.files.sources import unpack
from perfkit.tables.table import APP, MACHINE, Reading, Source, Table
from perfkit.wording import listing

JOB = "job"
UNUSED = "*"
COMPILER = "compiler"
MOST_PARTS = 64
MOST_CUTS = 12  # tried from each end of a name
MOST_READINGS = 4
CLEARLY = 2.0  # times the variance that a rival part explains
OTHER_WORK = 0.25  # the variance of log instructions that no change of machine or compiler gives
FEWEST_APPS = 3  # a part with fewer values could not be scored as the applications
SHIFT = 0.03  # between two files' results, all in one direction, that makes them two machines
SCATTER = 0.15  # the same, in any direction
OTHER_CLOCK = 0.1  # between the logs of the clocks that two folders' runs reached, that makes them two machines

_SEPARATOR = re.compile(r"[_-]|(?<!\d)\.|\.(?!\d)")  # not a decimal point
_NUMBERED = re.compile(rf"([A-Za-z]*)({NUMBER})([A-Za-z]*)")
_BEFORE_A_NUMBER = {
    PASS: "pass|group|grp",
    REPEAT: "repeat|rep|run|trial|iter|r",
    "cores": "cores|ranks|threads|np|nt",
    "nodes": "nodes",
    "size": "size",
    "rank": "rank",
    JOB: "slurm|job",
}
_AFTER_THE_WORD = {PASS: r"\d+|[A-Z]|[_-][^\W_]+", JOB: r"[_-]?\d+(?:_\d+)?"}  # a task of an array has two numbers
_SETTING_KINDS = (Kind.SETTING, Kind.CORE_COUNT, Kind.CLOCK)


@dataclass(eq=False)
class Part:
    """A stretch of the paths that varies."""

    values: list[str]  # one for each path
    before: str = ""  # letters that every path has around a number, as in `np16` and `2000MHz`
    after: str = ""
    name: str = ""  # of its column, where those letters say it
    is_number: bool = False
    rests: list[str] = field(default_factory=list)  # what follows the number, where only some paths have anything
    is_folder: bool = False
    is_alone: bool = False  # nothing else varies in its folder's or file's name

    @property
    def levels(self) -> list[str]:
        return list(dict.fromkeys(self.values))

    @property
    def may_be_app(self) -> bool:
        return not self.name and (not self.is_number or len(self.before) > 1)


Piece = str | Part
Names = dict[Part, str]  # the column that each part gives, or UNUSED


@dataclass
class Layout:
    """Some paths, cut into the text that they share and the parts that vary."""

    paths: list[str]
    levels: list[list[Piece]]  # for each folder, and then the file
    suffix: str

    @property
    def parts(self) -> list[Part]:
        return [piece for level in self.levels for piece in level if isinstance(piece, Part)]

    def pattern(self, names: Names) -> str:
        """The path pattern that gives the parts these names."""
        return "/".join(_level_pattern(level, names) for level in self.levels) + self.suffix

    def names_in(self, pattern: str | None) -> Names:
        """The field of the pattern that each part fills, or UNUSED."""
        names = dict.fromkeys(self.parts, UNUSED)
        if pattern:
            parsed = Pattern.parse(pattern)
            matches = [parsed.match(path) or {} for path in self.paths]
            for name in parsed.fields:
                for part in self.parts:
                    pairs = {(value, match.get(name, "")) for value, match in zip(part.values, matches, strict=True)}
                    if len(pairs) == len(part.levels) and all(value in found for value, found in pairs):
                        names[part] = name
        return names


def layout_of(paths: Sequence[str]) -> Layout | None:
    """The paths cut into parts, or None if there is only one run, or no part or too many parts vary."""
    runs = [run_folder(path) for path in paths]
    suffixes = [suffix_of(run) for run in runs]
    if len(set(runs)) < 2:
        return None
    if not all(suffixes) and all(re.search(r"\.[A-Za-z][^/]*$", run) for run in runs):
        suffixes = [""] * len(runs)  # `lu.gcc` beside `lu.O2` has no extension
    rows = [run.removesuffix(suffix).split("/") for run, suffix in zip(runs, suffixes, strict=True)]
    depth = min(map(len, rows))  # a pattern matches the end of a path
    if len(set(map(len, rows))) > 1:  # folders at different depths are compared only as far as needed
        depth = next((n for n in range(1, depth) if len({tuple(row[-n:]) for row in rows}) == len(set(runs))), depth)
    levels = [_pieces(list(names)) for names in zip(*(row[-depth:] for row in rows), strict=True)]
    for number, level in enumerate(levels, 1):
        parts = [piece for piece in level if isinstance(piece, Part)]
        for part in parts:
            part.is_folder, part.is_alone = number < depth, len(parts) == 1
    while len(levels) > 1 and not any(isinstance(piece, Part) for piece in levels[0]):
        del levels[0]
    layout = Layout(list(paths), levels, _extension(set(suffixes)))
    if not 0 < len(layout.parts) <= MOST_PARTS:
        return None
    if len(set(zip(*(part.values for part in layout.parts), strict=True))) < len(set(runs)):
        for part in layout.parts:  # what follows a number tells runs apart, so it belongs to the value
            if part.rests:
                part.values = [value + rest for value, rest in zip(part.values, part.rests, strict=True)]
                part.rests = []
    return layout


def _extension(suffixes: set[str]) -> str:
    """The end of a pattern that matches all of these extensions."""
    if len(suffixes) == 1:
        return min(suffixes)
    if "" in suffixes:
        return ANY_EXTENSION
    return ".*"


def _pieces(names: list[str]) -> list[Piece]:
    """One folder level, cut wherever both sides recur or one side is a number."""
    if len(set(names)) == 1:
        return [re.sub(r"[{}*]+", UNUSED, names[0])]
    if whole := _worded_number(names) or _number(names):
        return [whole]
    cuts = list(_cuts(names))
    for is_cut in (_ends_in_worded_number, _has_fixed_side, _has_number):
        for heads, separator, tails in cuts:
            if is_cut(heads, tails):
                return [*_pieces(heads), separator, *_pieces(tails)]
    if pieces := _around_a_number(names):
        return pieces
    if crossed := [cut for cut in cuts if _recur(cut[0], cut[2]) and _recur(cut[2], cut[0])]:
        heads, separator, tails = min(crossed, key=lambda cut: len(set(cut[0])) * len(set(cut[2])))  # the fullest grid
        return [*_pieces(heads), separator, *_pieces(tails)]
    return [Part(names)]


def _cuts(names: list[str]) -> Iterator[tuple[list[str], str, list[str]]]:
    """Each way to cut every name in two at the same separator, counted from the end or from the start."""
    places = [[found.start() for found in _SEPARATOR.finditer(name)] for name in names]
    for separator in "_-.":
        own = [[at for at in found if name[at] == separator] for name, found in zip(names, places, strict=True)]
        for nth in range(min(MOST_CUTS, *map(len, own))):
            for index in (-1 - nth, nth):
                cut = [(name, found[index]) for name, found in zip(names, own, strict=True)]
                heads, tails = [name[:at] for name, at in cut], [name[at + 1 :] for name, at in cut]
                if all(heads) and all(tails):
                    yield heads, separator, tails


def _ends_in_worded_number(heads: list[str], tails: list[str]) -> bool:
    return _worded_number(tails) is not None


def _has_fixed_side(heads: list[str], tails: list[str]) -> bool:
    return len(set(heads)) == 1 or len(set(tails)) == 1


def _has_number(heads: list[str], tails: list[str]) -> bool:
    """`lu_16` always does. In `505.lbm` and `lu_v2` the number may belong to the name, unless that comes again."""
    if part := _number(tails):
        return not (part.before or part.after) or _recur(heads, tails)
    return _number(heads) is not None and _recur(tails, heads)


def _recur(values: Sequence[str], beside: Sequence[str], share: float = 0.75) -> bool:
    """Whether that share of the values come with several of those beside them."""
    pairs = set(zip(values, beside, strict=True))
    times = Counter(value for value, _ in pairs)
    return sum(times[value] > 1 for value, _ in pairs) >= share * len(pairs)


def _worded_number(tokens: list[str]) -> Part | None:
    """The part in tokens such as `run2`, `passB` or `slurm-31_4`."""
    for name, words in _BEFORE_A_NUMBER.items():
        form = re.compile(f"((?i:{words}))({_AFTER_THE_WORD.get(name, '[_-]?[0-9]+')})")
        found = [form.fullmatch(token) for token in tokens]
        starts = {match[1] + re.sub(r"[^_-].*", "", match[2]) if match else None for match in found}
        if len(set(tokens)) > 1 and len(starts) == 1 and (start := starts.pop()):
            return Part([token.removeprefix(start) for token in tokens], start, name=name, is_number=True)
    return None


def _number(tokens: list[str]) -> Part | None:
    """The part in tokens that differ only in one number."""
    found = [match for token in tokens if (match := _NUMBERED.fullmatch(token))]
    if len(found) < len(tokens) or len({(match[1], match[3]) for match in found}) > 1 or len(set(tokens)) == 1:
        return None
    part = Part([match[2] for match in found], found[0][1], found[0][3], is_number=True)
    if meaning(part.after).is_frequency:
        part.name = f"{part.before or 'freq'}_{part.after}".lower()
    elif meaning(part.before or part.after).kind in _SETTING_KINDS:
        part.name = (part.before or part.after).lower()
    return part


def _around_a_number(names: list[str]) -> list[Piece] | None:
    """Names such as `lu-np4` and `fft_2d-np8-retry`, which agree on nothing but one numbered token."""
    for token in _SEPARATOR.split(names[0])[1:]:
        if not (numbered := _NUMBERED.fullmatch(token)):
            continue
        separator = names[0][names[0].index(token, 1) - 1]
        form = re.compile(rf"(.+){re.escape(separator)}({numbered[1]}{NUMBER})([_.-].*)?")
        found = [match for name in names if (match := form.fullmatch(name))]
        heads, tokens, rests = ([match[group] or "" for match in found] for group in (1, 2, 3))
        if len(found) < len(names) or not _recur(heads, tokens):
            continue
        if part := _worded_number(tokens) or _number(tokens):
            if all(rests) and len({rest[0] for rest in rests}) == 1:
                return [*_pieces(heads), separator, part, rests[0][0], *_pieces([rest[1:] for rest in rests])]
            part.rests = rests if any(rests) else []
            return [*_pieces(heads), separator, part]
    return None


def _level_pattern(level: list[Piece], names: Names) -> str:
    places = [at for at, piece in enumerate(level) if isinstance(piece, Part)]
    separators = {level[at + 1] for at in places[:-1]}
    texts = [piece if isinstance(piece, str) else _field(piece, names[piece], separators) for piece in level]
    for nth, at in enumerate(places):
        if texts[at] in ("{app}", "{app+}"):  # the words that all applications share are part of their names
            start = places[nth - 1] + 2 if nth else 0
            end = places[nth + 1] - 1 if nth + 1 < len(places) else len(level)
            texts[start:end] = ["{app}", *[""] * (end - start - 1)]
    only = level[places[0]] if len(places) == 1 else None
    if isinstance(only, Part) and only.is_folder and not only.is_number:  # `single-thread` is one name
        return texts[places[0]]
    return "".join(texts)


def _field(part: Part, name: str, separators: set[Piece]) -> str:
    if name == UNUSED:
        return part.before + UNUSED
    if "{" in name:  # a rival way to cut the application's name
        return name
    if not part.is_number and any(separators.intersection(value) for value in part.levels):
        return f"{{{name}+}}"
    if name in (APP, MACHINE):
        return f"{{{name}}}"
    return f"{part.before}{{{name}}}{UNUSED if part.rests else part.after}"


# Judging the parts by the runs.


class _Evidence:
    """The runs in the files, as read without their paths."""

    def __init__(self, layout: Layout, table: Table | None) -> None:
        self.frame = pd.DataFrame()
        self._paths: Ints = np.zeros(0, np.intp)  # each run's place among the paths
        if table is not None:
            place = table.origin["file"].map({path: at for at, path in enumerate(layout.paths)})
            self.frame = table.frame[place.notna()].reset_index(drop=True)
            self._paths = np.array(place.dropna(), np.intp)
        numbers = [name for name in self.frame.select_dtypes("float64").columns if (self.frame[name] > 0).any()]
        self.instructions = [
            name
            for name in numbers
            if meaning(name).event == "instructions" or meaning(name).says(Term.TOTAL_INSTRUCTIONS)
        ]
        self.times = saying(Term.WALL_TIME, numbers)[:1]
        self.results = [*self.times, *[name for name in numbers if meaning(name).kind is Kind.POWER][:1]]
        self.results = self.results or [name for name in numbers if meaning(name).is_measured][:2]
        self.keys = [name for name in self.frame.columns if self._says_what_ran(name)]
        self.texts = [name for name in self.keys if self.frame[name].dtype.kind != "f"]
        named = [*saying(Term.APPLICATION, self.keys), *saying(Term.MAYBE_APPLICATION, self.texts)]
        self.app = next(iter(named), None)

    def _says_what_ran(self, name: str) -> bool:
        named, values = meaning(name), self.frame[name]
        if name in (standard.SCOPE, standard.ESTIMATED, standard.STATE, standard.VERSION) or not values.count():
            return False
        if named.kind is Kind.APPLICATION or named.says(Term.MACHINE):
            return True
        if named.kind is Kind.UNKNOWN and values.dtype.kind != "f":
            return True
        if named.kind is Kind.UNKNOWN:
            return bool((values.dropna() % 1 == 0).all()) and 3 * values.nunique() <= values.count()
        return named.kind in _SETTING_KINDS and not named.says(Term.MEASURED_CLOCK)

    def of(self, part: Part) -> "pd.Series[str]":
        """The part's value for each run."""
        return pd.Series(np.array(part.values, object)[self._paths], dtype="str")

    def logs(self, column: str) -> "pd.Series[float]":
        return pd.Series(np.log(self.frame[column].where(self.frame[column] > 0)))

    def spread(self, part: Part) -> float:
        """How much of the variance in the amount of work lies between the part's values. 0 if unknown."""
        for column in [*self.instructions, *self.times]:
            if self.frame[column].count() <= len(self.frame) / 2:
                continue
            return float(np.nan_to_num(self.logs(column).groupby(self.of(part)).mean().var()))
        return 0.0

    def shows_other_hardware(self, part: Part) -> bool:
        """Whether the cycles in a second of CPU time differ between the part's values, as no compiler makes them."""
        cycles = [name for name in self.frame.select_dtypes("float64").columns if meaning(name).event == "cycles"]
        if not cycles or standard.CPU_TIME not in self.frame or self.frame[standard.CPU_TIME].dtype.kind != "f":
            return False
        clocks = (self.logs(cycles[0]) - self.logs(standard.CPU_TIME)).groupby(self.of(part)).median()
        return bool(clocks.max() - clocks.min() > OTHER_CLOCK)

    def is_a_column(self, part: Part) -> bool:
        """Whether the files already say it, as `t1.csv` and `t2.csv` say no more than their column of threads."""
        values = self.of(part)
        for name in self.keys:
            column = self.frame[name]
            if column.hasnans or values.groupby(column).nunique().max() > 1:
                continue
            if name in self.texts or (part.is_number and column.nunique() == values.nunique()):
                return True
        return False


def readings_of(paths: Sequence[str], table: Table | None = None, *, need_app: bool = True) -> tuple[Reading, ...]:
    """The plausible readings of the paths, the likeliest first. Empty if the paths say nothing that the files do not.

    `table` holds the files' runs without anything from their paths. With `need_app`, no column names the application.
    """
    layout = layout_of(paths)
    if layout is None:
        return _plain_readings(paths, table) if need_app else ()
    evidence = _Evidence(layout, table)
    if need_app:
        candidates = _with_an_application(layout, evidence)
    else:
        candidates = _beside_an_application(layout, evidence)
    patterns = dict.fromkeys(layout.pattern(names) for names in candidates if set(names.values()) != {UNUSED})
    readings = [_reading(pattern, layout, evidence) for pattern in list(patterns)[:MOST_READINGS]]
    if need_app and patterns and not any(readings):
        return _plain_readings(paths, table)
    return tuple(reading for reading in readings if reading)


def _plain_readings(paths: Sequence[str], table: Table | None) -> tuple[Reading, ...]:
    """For paths that cannot be cut into parts: the application is the file's name, its first word, or its folder."""
    if len(set(map(run_folder, paths))) < 2:
        return ()
    layout = Layout(list(paths), [], "")
    evidence = _Evidence(layout, table)
    found: dict[tuple[str, ...], Reading] = {}
    for pattern in (f"{{app}}{ANY_EXTENSION}", "{app}*", "{app}/*"):
        if reading := _reading(pattern, layout, evidence):
            found.setdefault(reading.apps, reading)
    if all(len(apps) == 1 for apps in found):
        return ()
    return tuple(found.values())


def suggest_pattern(sources: Sequence[Source]) -> str | None:
    """A pattern to start from, by the paths alone. None for a single run."""
    readings = readings_of([file.name for file in unpack(sources).files])
    return next((reading.value for reading in readings), None)


def _with_an_application(layout: Layout, evidence: _Evidence) -> list[Names]:
    """The readings of paths that have to name the application."""
    said = {part for part in layout.parts if part.name not in (PASS, REPEAT, JOB) and evidence.is_a_column(part)}
    candidates = [part for part in layout.parts if part.may_be_app and not (part.is_number and part in said)]
    candidates = [part for part in candidates if part not in said] or candidates
    # Words before numbers, then the most values; of equals, the last.
    candidates.reverse()
    candidates.sort(key=lambda part: (part.is_number, -len(part.levels)))
    unused = dict.fromkeys(said, UNUSED)
    if not candidates:
        return [_named(layout, evidence, unused)]
    best, *others = candidates
    rivals = [other for other in others if not _beats(best, other, evidence)]
    found = []
    for app in (best, *rivals):
        suites = [part for part in candidates if len(set(zip(app.values, part.values, strict=True))) == len(app.levels)]
        found.append(_named(layout, evidence, unused | dict.fromkeys(suites, UNUSED) | {app: APP}))
    if finer := _finer_cut(best, f"config{len(layout.parts) + 1}"):
        found.insert(0, found[0] | {best: finer})
    for rival in rivals:
        level = next(level for level in layout.levels if best in level)
        if rival in level and abs(level.index(best) - level.index(rival)) == 2:  # `dense_lu` may be one name
            found.append(_named(layout, evidence, unused | {best: APP, rival: APP}))
    return found


def _beats(best: Part, rival: Part, evidence: _Evidence) -> bool:
    """Whether the runs show that `best`, and not its rival, is the application."""
    own, other = evidence.spread(best), evidence.spread(rival)
    if own < 1e-12 and other < 1e-12:  # nothing was measured that could tell
        return rival.is_number or len(rival.levels) < min(FEWEST_APPS, len(best.levels))
    # Machines and settings can change the time as much as programs do, but seldom the instructions.
    if evidence.instructions and own > OTHER_WORK and len(rival.levels) < FEWEST_APPS <= len(best.levels) / 2:
        return True
    is_telling = bool(evidence.instructions) or rival.is_number or len(rival.levels) < FEWEST_APPS <= len(best.levels)
    return is_telling and own > CLEARLY * other


def _finer_cut(app: Part, name: str) -> str | None:
    """A pattern for names that may hide a setting, because the same few come again with other numbers or endings."""
    names = app.levels
    kinds = {re.sub(NUMBER, "", one) for one in names}
    split = [_SEPARATOR.split(one, maxsplit=1) for one in names]
    heads, tails = [pieces[0] for pieces in split], [pieces[-1] for pieces in split]
    differ_in_numbers = 2 <= len(kinds) <= len(names) / 2
    if differ_in_numbers and all(re.fullmatch(rf"\D+{NUMBER}", one) for one in names):
        return f"{{app}}{{{name}}}"
    if len(set(heads)) < 2 or 2 * len(set(heads)) > len(names):
        return None
    numbered = sum(any(map(str.isdigit, tail)) for tail in tails) >= 0.9 * len(names)
    if not (differ_in_numbers or numbered or _recur(tails, heads, 0.3)):
        return None
    separators = {one[len(head) : len(head) + 1] for one, head in zip(names, heads, strict=True)}
    if len(separators) == 1 and "" not in separators:
        return f"{{app}}{separators.pop()}{{{name}+}}"
    return "{app}*"


def _beside_an_application(layout: Layout, evidence: _Evidence) -> list[Names]:
    """The readings of paths whose files name their applications."""
    given = {part: UNUSED for part in layout.parts if part.name in (REPEAT, JOB) or evidence.is_a_column(part)}
    doubtful = []
    for part in layout.parts:
        if part in given or part.name:
            continue
        others = [other for other in layout.parts if other is not part and other not in given]
        differ = _results_differ(part, others, evidence)
        if differ is None and not part.is_number and _share_applications(part, evidence):
            doubtful.append(part)
        elif not differ:
            given[part] = UNUSED
    found = [_named(layout, evidence, given)]
    pooled = "file" if saying(Term.REPEAT, evidence.frame.columns) else REPEAT
    for part in doubtful[:1]:
        found.append(_named(layout, evidence, given | {part: pooled}))
        counted = evidence.frame.notna().groupby(evidence.of(part)).any()
        if any(meaning(name).accumulates and not counted[name].all() for name in counted.columns):
            found.append(_named(layout, evidence, given | {part: PASS}))
    return found


def _results_differ(part: Part, others: list[Part], evidence: _Evidence) -> bool | None:
    """True if the same runs have other results under the part's values, False if they are copies, and else None."""
    values = evidence.of(part)
    keys = [evidence.frame[name] for name in evidence.keys if evidence.frame[name].notna().groupby(values).any().all()]
    # A column with one value in each file, such as a machine's core count, would keep the files' runs apart.
    keys = [
        key for key in keys if part.is_number or key.groupby(values).nunique().max() > 1 or key.name == evidence.app
    ]
    keys += [evidence.of(other) for other in others]
    if not keys:
        return None
    runs = values.groupby(keys, dropna=False).ngroup()
    are_copies = []
    for column in evidence.results:
        logs = evidence.logs(column).groupby([runs, values]).median().dropna()
        by_run = logs.groupby(level=0)
        times = by_run.transform("size")
        # Each file's result against the mean of the other files' results for that run.
        apart = ((logs - by_run.transform("mean")) * times / (times - 1))[times > 1]
        if apart.empty:
            continue
        shifts = apart.groupby(level=1).agg(["mean", "sem"])
        if apart.abs().median() > SCATTER or (shifts["mean"].abs() > np.maximum(SHIFT, 4 * shifts["sem"])).any():
            return True
        are_copies.append(apart.abs().median() < 1e-9)
    return False if are_copies and all(are_copies) else None


def _share_applications(part: Part, evidence: _Evidence) -> bool:
    """Whether, under some value of the part, most applications are also under another."""
    if evidence.app is None:
        return False
    values = evidence.of(part)
    if evidence.results:  # a file of samples beside the runs is no machine
        values = values.where(evidence.frame[evidence.results].notna().any(axis=1))
    is_shared = values.groupby(evidence.frame[evidence.app]).transform("nunique") > 1
    return bool(is_shared.groupby(values).mean().max() >= 0.5)


def _named(layout: Layout, evidence: _Evidence, given: Names) -> Names:
    """A name for every part: the given one, or else what its words or its runs say, or else `config1` and so on."""
    taken = {spelling(name) for name in (*evidence.frame.columns, *given.values())}
    if saying(Term.MACHINE, evidence.texts):
        taken.add(MACHINE)
    names, number = dict(given), 0
    has_words = any(not part.is_number for part in layout.parts if part not in given)
    for part in layout.parts:
        if part in names:
            continue
        name = part.name
        is_word = not part.is_number or (part.is_alone and len(part.before) > 1 and not has_words)
        if not name and (is_word or part.may_be_app):
            name = _kind_of(part, evidence, is_whole_table=is_word and not part.is_folder and APP not in given.values())
        while not name or spelling(name) in taken:
            number += 1
            name = f"config{number}"
        names[part] = name
        taken.add(spelling(name))
    return names


def _kind_of(part: Part, evidence: _Evidence, *, is_whole_table: bool) -> str:
    """MACHINE, COMPILER, or nothing. A table for each word, of the same applications, is a machine's by default."""
    words = [tokenise(f"{part.before}{value}{part.after}") for value in part.levels]
    machines, compilers, variants = (
        sum(value_says(word, term) for word in words)
        for term in (Term.MACHINE_NAME, Term.COMPILER_NAME, Term.VARIANT_NAME)
    )
    if compilers > machines and 2 * compilers >= len(words):
        return COMPILER
    if 2 * machines >= len(words):
        return MACHINE
    if not (compilers or variants) and (is_whole_table or evidence.shows_other_hardware(part)):
        return MACHINE
    return ""


def _reading(text: str, layout: Layout, evidence: _Evidence) -> Reading | None:
    """A preview of what the pattern gives, or None if some path does not match it."""
    text = re.sub(r"\{app\}[_.-]\{app\}", "{app}", text)
    pattern = Pattern.parse(text)
    matches = [pattern.match(path) for path in layout.paths]
    if None in matches:
        return None
    fields = pd.DataFrame(matches)
    apps = fields[APP] if APP in fields else evidence.frame.get(evidence.app or "", pd.Series())
    settings = [
        f"{name} ({listing(fields[name].unique(), 3)})"
        for name in fields
        if name not in (APP, PASS, REPEAT, JOB, "file")
    ]
    settings += [name for name in evidence.keys if name != evidence.app and evidence.frame[name].nunique() > 1]
    runs = len(evidence.frame)
    if PASS in fields:
        runs //= fields[PASS].nunique()
    return Reading("pattern", text, tuple(map(str, apps.dropna().unique())), tuple(settings), runs)
