"""The ranks of one run, each counted by itself, become one run."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from perfkit.tables.files.patterns import is_rank_file, run_folder
from perfkit.tables.parts import Run
from perfkit.wording import listing

Counted = tuple[str, list[Run]]  # a file's path, and the runs in it


@dataclass
class Execution:
    """A file, or the rank files that belong together."""

    files: list[Counted]
    notes: list[str] = field(default_factory=list)

    @property
    def path(self) -> str:
        return self.files[0][0]

    @property
    def runs(self) -> list[Run]:
        return self.files[0][1] if len(self.files) == 1 else [add_ranks([runs[0] for _, runs in self.files])]


def add_ranks(ranks: Sequence[Run]) -> Run:
    """One run with the ranks' counts added up. An event that any rank lacks is missing, not smaller."""
    counts = {}
    for event in dict.fromkeys(event for rank in ranks for event in rank.counts):
        total = sum(rank.counts.get(event, math.nan) for rank in ranks)
        counts[event] = total / len(ranks) if event in ranks[0].readings else total
    times = [rank.cpu_time for rank in ranks if rank.cpu_time is not None]
    return Run(
        min(rank.line for rank in ranks),
        max((rank.wall for rank in ranks if rank.wall), default=None),
        counts,
        estimated=any(rank.estimated for rank in ranks),
        cores=sum(rank.cores or 0 for rank in ranks) or None,
        cpu_time=sum(times) if len(times) == len(ranks) else None,
        running=min((rank.running for rank in ranks if rank.running is not None), default=None),
        program=ranks[0].program,
        last_line=max(rank.last_line for rank in ranks),
    )


def executions(files: Sequence[Counted], unreadable: Sequence[str]) -> list[Execution]:
    """The files grouped by execution: one for each folder of PAPI's rank files, and one for any other file."""
    folders: dict[tuple[str, int], Execution] = {}
    seen: Counter[str] = Counter()  # an upload without folders can hold one name twice
    for path, runs in files:
        seen[path] += 1
        place = _folder(path) if runs[0].one_rank and is_rank_file(path) else path
        folders.setdefault((place, seen[path]), Execution([])).files.append((path, runs))
    found = list(folders.values())
    for *renamed, last in list(_split_runs(found)):
        moved = listing(_folder(one.path) for one in renamed)
        last.files += [file for one in renamed for file in one.files]
        last.notes.append(f"A late rank made PAPI rename the folder, so the ranks in {moved} were added to this run.")
        for one in renamed:
            one.files = []
    found = [one for one in found if one.files]
    broken = {_folder(path) for path in unreadable if is_rank_file(path)}
    for one in found:
        one.notes += _notes(one, _folder(one.path) in broken)
    return found


def _folder(path: str) -> str:
    return path.rpartition("/")[0] + "/"


def _ranks(execution: Execution) -> list[int]:
    found = (
        re.search(r"(?:^|/)rank_(\d{1,9})(?:\.json)?$", path) for path, runs in execution.files if runs[0].one_rank
    )
    return sorted(int(rank[1]) for rank in found if rank)


def _split_runs(found: Sequence[Execution]) -> Iterator[list[Execution]]:
    """A rank that starts late takes the others' folder for an earlier run's, and gives it a date.

    Such folders follow one another, share no rank, and together hold every rank from 0.
    """
    siblings = defaultdict(list)
    for one in found:
        if _ranks(one):
            siblings[run_folder(one.path)].append(one)
    for folders in siblings.values():
        groups: list[tuple[list[Execution], set[int]]] = []
        for one in sorted(folders, key=lambda one: (not _folder(one.path)[:-1][-1:].isdigit(), one.path)):
            if not groups or not groups[-1][1].isdisjoint(_ranks(one)):
                groups.append(([], set()))
            groups[-1][0].append(one)
            groups[-1][1].update(_ranks(one))
        yield from (group for group, ranks in groups if len(group) > 1 and max(ranks) == len(ranks) - 1)


def _notes(execution: Execution, has_broken_rank: bool) -> list[str]:
    notes = []
    if len(execution.files) > 1:
        notes.append("The rank files in one folder are one run: counts were added, and the slowest gives its time.")
    ranks = _ranks(execution)
    if has_broken_rank and is_rank_file(execution.path):
        notes.append("Another rank of this run could not be read, so its counts and cores leave that rank out.")
    # Without a launcher PAPI makes up a large number, which says nothing of other ranks.
    elif ranks and len(ranks) <= ranks[-1] < max(16, 4 * len(ranks)):
        absent = sorted(set(range(ranks[-1])) - set(ranks))
        notes.append(
            f"The file of rank {listing(map(str, absent))} is absent, so the counts cover {len(ranks)} of at least "
            f"{ranks[-1] + 1} ranks."
        )
    return notes
