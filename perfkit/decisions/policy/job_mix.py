"""What the centre runs: node-hours by job name, from sacct, EAR or a table, and the application that each name is."""

import re
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from perfkit.arrays import Floats, Ints
from perfkit.errors import PerfkitError
from perfkit.runs.build import is_simulated
from perfkit.runs.costs import SECONDS_PER_HOUR
from perfkit.tables.columns import Kind, Term, meaning
from perfkit.tables.columns.words import find, words
from perfkit.tables.job_log import read_job_log
from perfkit.tables.reading import read
from perfkit.tables.table import Source
from perfkit.wording import count, listing

MOST_BYTES = 1 << 30
DAYS_A_YEAR = 365
NO_APP = -1
SIMULATED = b"|simulated\n"  # the comment on each job in the example's log
SHARED_NODES = 0.05  # the share of the hours, on parts of nodes, that is worth a note
SACCT = "sacct -a -X -P -S now-90days -o JobID,JobName,NNodes,NCPUS,Elapsed,Start,End"
REMEDY = f"Give a table with the columns app and node_hours, EAR's eacct -l -c, or the output of {SACCT}."
HOURS_COLUMNS = {"nodehours", "nodehour", "nodehrs", "nodeh", "nodehoursperyear", "nodehoursayear", "hours"}
# Between the words of a name. The Lua script works on bytes, so only ASCII is a separator or has a case.
SEPARATOR = r"[\x00-\x2f\x3a-\x40\x5b-\x60\x7b-\x7f]"
_NUMBERING = "".join(one for one in map(chr, range(128)) if not one.isalpha())  # digits and separators
_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


@dataclass(frozen=True, eq=False)
class JobLog:
    name: str
    names: pa.Array  # each job name once
    name_of_job: Ints
    hours: Floats  # each job's node-hours
    simulated: bool
    notes: tuple[str, ...]
    day_of_job: Floats | None = None  # when it started, in days from the first start; None without dates
    days: float | None = None  # from the first start to the last end


def job_log_source(path: Path) -> Source:
    """The file's bytes. A job log may be larger than a table of runs."""
    try:
        if path.stat().st_size > MOST_BYTES:
            cause = f"{path.name} is larger than the limit of {MOST_BYTES >> 20:,} MB for a job log."
            raise PerfkitError(cause, f"Leave out the steps and other columns, or take fewer days: {SACCT}.")
        return Source(path.name, path.read_bytes())
    except OSError as error:
        raise PerfkitError(f"{path} cannot be read: {error.strerror}.", REMEDY) from error


def read_use(source: Source) -> JobLog:
    """The node-hours in a log or a table. Every job counts, however it ended: one that timed out drew power too."""
    jobs = read_job_log(source)
    if jobs is None:
        return _from_table(source)
    if jobs["nodes"].isna().all():
        raise PerfkitError(f"{source.name} does not say how many nodes its jobs had.", f"Run {SACCT}.")
    hours = (jobs["seconds"] * jobs["nodes"] / SECONDS_PER_HOUR).to_numpy(float)
    notes = [f"{source.name}: {note}" for note in jobs.attrs["notes"]]
    some = jobs[["nodes", "cores"]].iloc[:: 1 + len(jobs) // 10_000]
    whole_nodes = some[some["nodes"] > 1]
    half_a_node = (whole_nodes["cores"] / whole_nodes["nodes"]).median() / 2
    on_parts = np.nansum(hours[(jobs["nodes"] == 1) & (jobs["cores"] < half_a_node)])
    if on_parts > SHARED_NODES * np.nansum(hours):
        share = on_parts / np.nansum(hours)
        notes.append(f"{share:.0%} of the node-hours are jobs on under half a node. Each counts as a whole node.")
    log = _job_log(source.name, jobs["name"], hours, SIMULATED in source.data[:500], notes)
    first, last = jobs["start"].min(), pd.Series([jobs["start"].max(), jobs["end"].max()]).max()
    if pd.isna(first) or last == first:
        return log
    day = np.timedelta64(1, "D")
    return replace(log, day_of_job=(jobs["start"].to_numpy() - first.to_numpy()) / day, days=(last - first) / day)


def _from_table(source: Source) -> JobLog:
    """A table of node-hours, or one of jobs with their times and nodes."""
    table = read([source])
    frame = table.frame
    numbers = list(frame.select_dtypes("number").columns)
    named = [name for name in frame.columns if meaning(name).kind is Kind.APPLICATION]
    named += [name for name in frame.columns if name not in numbers and meaning(name).says(Term.MAYBE_APPLICATION)]
    named += [name for name in frame.columns if name not in numbers]
    stated = [name for name in numbers if words(name).replace(" ", "") in HOURS_COLUMNS]
    times = [name for name in numbers if meaning(name).kind is Kind.WALL_TIME]
    nodes = [name for name in numbers if meaning(name).says(Term.NODES)]
    if not named or not (stated or (times and nodes)):
        raise PerfkitError(f"{source.name} has no job names with node-hours, or with times and nodes.", REMEDY)
    if stated:
        hours = frame[max(stated, key=len)]
    else:
        hours = frame[times[0]] * meaning(times[0]).seconds / SECONDS_PER_HOUR * frame[nodes[0]]
    return _job_log(source.name, table.labels(named[0]), hours.to_numpy(float), is_simulated(table), table.losses)


def _job_log(name: str, job_names: "pd.Series[str]", hours: Floats, simulated: bool, notes: Sequence[str]) -> JobLog:
    is_usable = np.isfinite(hours) & (hours >= 0)
    hours = np.where(is_usable, hours, 0)
    if not hours.any():
        raise PerfkitError(f"No job in {name} used any node-hours.", REMEDY)
    if not is_usable.all():
        notes = [*notes, f"{name}: left out {count(int((~is_usable).sum()), 'job')} with no usable node-hours."]
    name_of_job, names = pd.factorize(job_names.fillna(""))
    texts = pa.table({"name": pd.Series(names, dtype="str")})["name"].combine_chunks()
    return JobLog(name, texts, name_of_job, hours, simulated, tuple(notes))


@dataclass(frozen=True)
class NameRules:
    """How a job's name gives its application: by `exact`, or else by the first of `phrases` that it holds.

    A phrase is held as whole words, in any case and with any separators. Digits may follow one that ends in a letter,
    so wrf matches WRF_run and wrf4, and not wrfplus. job_submit.lua applies the same rules.
    """

    exact: dict[str, int]
    phrases: dict[str, int]  # lower-case words with single spaces


def name_rules(apps: Sequence[str], corrections: Mapping[str, str | None]) -> NameRules:
    """The user's corrections come first, and then the longest names. A correction to None or "" matches nothing."""
    own = {app: place for place, app in enumerate(apps)}
    corrected = {}
    for job, app in corrections.items():
        corrected[job] = own[find(app, apps, "application", "The policy")] if app else NO_APP
    phrases: dict[str, int] = {}
    for targets in (corrected, own):
        by_phrase: dict[str, set[int]] = {}
        for name in sorted(targets, key=lambda name: -len(_phrase(name))):
            by_phrase.setdefault(_phrase(name), set()).add(targets[name])
        for phrase, places in by_phrase.items():
            # A number alone would match every run of that number, and two names that read alike match only exactly.
            if len(places) == 1 and phrase.strip(string.digits + " "):
                phrases.setdefault(phrase, places.pop())
    return NameRules(own | corrected, phrases)


def _phrase(name: str) -> str:
    return re.sub(f"{SEPARATOR}+", " ", name.translate(_LOWER)).strip(" ")


def match_names(names: pa.Array, rules: NameRules) -> Ints:
    """Each name's application, or NO_APP."""
    stems = pc.ascii_rtrim(names, _NUMBERING).dictionary_encode()  # a million numbered runs are a few names
    stem_of_name = stems.indices.to_numpy()
    apps: Ints = _by_phrase(stems.dictionary, rules.phrases)[stem_of_name]
    # A phrase such as "code 3" may end in what was cut off, so the names that it could fit are matched whole.
    words_before = {one.rstrip(string.digits + " ").split(" ")[-1] for one in rules.phrases if one[-1].isdigit()}
    if words_before:
        could_fit = pc.match_substring_regex(pc.ascii_lower(stems.dictionary), f"({'|'.join(words_before)})$")
        whole = could_fit.to_numpy(zero_copy_only=False)[stem_of_name]
        apps[whole] = _by_phrase(names.filter(whole), rules.phrases)
    exact = pc.index_in(names, pa.array(list(rules.exact), names.type)).fill_null(-1).to_numpy()
    apps[exact >= 0] = np.array(list(rules.exact.values()))[exact[exact >= 0]]
    return apps


def _by_phrase(names: pa.Array, phrases: Mapping[str, int]) -> Ints:
    """The application of the first phrase that each name holds, or NO_APP."""
    waiting, left = pc.ascii_lower(names), np.arange(len(names))
    found = np.full(len(left), NO_APP, np.intp)
    for phrase, app in phrases.items():
        after = "" if phrase[-1].isdigit() else "|[0-9]"
        pattern = f"(^|{SEPARATOR}){phrase.replace(' ', SEPARATOR + '+')}($|{SEPARATOR}{after})"
        holds = pc.match_substring_regex(waiting, pattern).to_numpy(zero_copy_only=False)
        found[left[holds]] = app
        waiting, left = waiting.filter(~holds), left[~holds]
    return found


@dataclass(frozen=True, eq=False)
class JobMix:
    """A log whose names have been matched to a policy's applications."""

    log: JobLog
    apps: Sequence[str]
    app_of_name: Ints

    @classmethod
    def of(cls, log: JobLog, apps: Sequence[str], corrections: Mapping[str, str | None]) -> "JobMix":
        mix = cls(log, apps, match_names(log.names, name_rules(apps, corrections)))
        if not mix.hours.any():
            busiest = mix.matches(5)["job_name"]
            raise PerfkitError(
                f"No job name in {log.name} matches an application. Its busiest are "
                f"{listing(f'“{name[:40]}”' for name in busiest)}, and the applications are {listing(apps)}.",
                "Say which is which, on the Energy page or with --match JOB=APPLICATION.",
                option="match",
            )
        return mix

    @cached_property
    def hours_of_name(self) -> Floats:
        return np.bincount(self.log.name_of_job, self.log.hours).astype(float)

    @cached_property
    def hours(self) -> Floats:
        """Each application's node-hours in the log."""
        return np.bincount(self.app_of_name + 1, self.hours_of_name, len(self.apps) + 1)[1:].astype(float)

    @property
    def covered(self) -> float:
        """The share of the log's node-hours that belongs to the applications."""
        return float(self.hours.sum() / self.hours_of_name.sum())

    @cached_property
    def weekly_hours(self) -> Floats:
        """The node-hours started in each whole week, shape (weeks, applications). It has no rows without dates."""
        weeks, width = int((self.log.days or 0) // 7), len(self.apps) + 1
        if self.log.day_of_job is None or not weeks:
            return np.zeros((0, len(self.apps)))
        week = np.fmin(self.log.day_of_job / 7, weeks).astype(np.intp)
        cells = week * width + self.app_of_name[self.log.name_of_job] + 1
        return np.bincount(cells, self.log.hours, (weeks + 1) * width).reshape(-1, width)[:-1, 1:].astype(float)

    def matches(self, most: int | None = None) -> pd.DataFrame:
        """The busiest names: job_name, app (None where there is none), node_hours and share_pct."""
        hours = pd.Series(self.hours_of_name, copy=False)
        order = hours.nlargest(len(hours) if most is None else most).index.to_numpy()
        return pd.DataFrame(
            {
                "job_name": self.log.names.take(order).to_pandas(),
                "app": pd.Series(np.array([*self.apps, None], object)[self.app_of_name[order]], dtype=object),
                "node_hours": self.hours_of_name[order],
                "share_pct": 100 * self.hours_of_name[order] / self.hours_of_name.sum(),
            }
        )


def corrections_in(lines: Sequence[str]) -> dict[str, str | None]:
    """JOB=APPLICATION lines as a mapping. Blank lines are passed over."""
    corrections: dict[str, str | None] = {}
    for line in filter(str.strip, lines):
        job, equals, app = line.rpartition("=")
        if not equals or not job.strip():
            remedy = "Write it as lmp=lammps, or as wrf_post= for jobs that are none of the applications."
            raise PerfkitError(f"“{line[:80]}” is not JOB=APPLICATION.", remedy, option="match")
        corrections[job.strip()] = app.strip() or None
    return corrections
