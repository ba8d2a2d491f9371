"""Each program's instructions as shares of a few fixed kinds, which are the same for LLVM IR and for PTX."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from perfkit.arrays import Floats
from perfkit.decisions.code.corpus import Corpus
from perfkit.errors import PerfkitError
from perfkit.results import ChartSpec, Result, Section
from perfkit.tables.table import Table
from perfkit.wording import count, listing, percent

_ARITHMETIC = r"(f?(add|sub|mul|neg|abs|min|max)|fma|mad|fmuladd|(min|max)num)"
# A token is of the first kind that it fits.
KINDS = {
    "shared memory": r"(ld|st|load|store)\.shared",
    "moves": r"ld\.(param|const)|st\.param|(mov|cvta?|phi|alloca|bitcast|fp(ext|trunc|to\w+)|[su]itofp|[sz]ext|trunc"
    r"|ptrtoint|inttoptr|addrspacecast|freeze|(extract|insert)\w+|shufflevector)\b",
    "loads": r"(ldu?|load|tex)\b",
    "stores": r"(st|store)\b",
    "special functions": r"(rcp|r?sqrt|sin|cos|tanh|ex2|lg2|exp2?|log2?|pow|[fsu]?(div|rem))\b",
    "double precision": rf"{_ARITHMETIC}\.(f64|double)",
    "single precision": rf"{_ARITHMETIC}\.(b?f16|f32|b?float|half)",
    "integer arithmetic": r"(addc?|subc?|mul(24)?|mad(c|24)?|sad|neg|abs|[su]?(min|max)|getelementptr)\b",
    "logic": r"(and|x?or|not|sh[lrf]|[la]shr|fsh[lr]|bf[ei]|brev|prmt|lop3|popc|clz|setp?|selp|[if]cmp|select)\b",
    "branches and calls": r"(br[ax]?|switch|call|invoke|ret|exit|unreachable)\b",
    "synchronisation": r"(bar|barrier0?|membar|fence|atom|atomicrmw|red|cmpxchg|shfl|vote)\b",
    "other": "",
}
NO_WORK = ("dbg", "lifetime", "assume", "experimental")  # LLVM's markers, which become no instruction


@lru_cache(maxsize=4096)
def _kind(token: str) -> int:
    return next(place for place, pattern in enumerate(KINDS.values()) if re.match(pattern, token))


def work_of(corpus: Corpus, program: str) -> list[str]:
    """The program's tokens without the compiler's markers."""
    return [token for token in corpus.tokens(program) if not token.startswith(NO_WORK)]


def counts_of(tokens: Sequence[str]) -> Floats:
    """Shape (kinds,): the number of instructions of each."""
    counts = np.zeros(len(KINDS))
    for token, times in Counter(tokens).items():
        counts[_kind(token)] += times
    return counts


@dataclass(frozen=True, eq=False, repr=False)
class Mix(Result):
    """The instructions as they are written: one in a loop counts once."""

    counts: pd.DataFrame  # a row for each program, and a column for each kind
    notes: tuple[str, ...]

    @property
    def shares(self) -> pd.DataFrame:
        return self.counts.div(self.counts.sum(axis=1).clip(lower=1), axis=0)

    def sections(self) -> Iterator[Section]:
        mean = self.shares.mean().sort_values(ascending=False, kind="stable")
        mean = 100 * mean[mean > 0]
        commonest = listing(f"{kind} ({percent(share)})" for kind, share in mean.head(3).items())
        size = f"{count(int(self.counts.to_numpy().sum()), 'instruction')} in {count(len(self.counts), 'program')}"
        yield Section(text=f"The code has {size}. In the average program, the commonest kinds are {commonest}.")
        chart = ChartSpec("Instruction mix", "bars", list(mean.index), mean, "share of instructions (%)", suffix="%")
        table = (100 * self.shares[mean.index]).round(1).add_suffix(" (%)")
        table.insert(0, "instructions", self.counts.sum(axis=1).astype(int))
        yield Section("Instruction mix", charts=[chart], table=table.reset_index(), terminal_rows=20)

    def frame(self) -> pd.DataFrame:
        """A row for each program, with columns such as code_loads_share, from 0 to 1."""
        return self.shares.rename(columns=lambda kind: f"code_{kind.replace(' ', '_')}_share").reset_index()

    def to_dict(self) -> dict[str, Any]:
        return {"programs": self.frame().to_dict("records")}

    def added_to(self, table: Table) -> tuple[pd.DataFrame, list[str]]:
        """The table with each row's shares, and notes. They are joined by the column that names the most programs."""
        shares = self.frame().set_index("program")
        labels = {name: table.labels(name) for name in table.frame.columns if name not in shares}
        column = max(labels, key=lambda name: shares.index.isin(labels[name]).sum(), default=None)
        if column is None or not labels[column].isin(shares.index).any():
            raise PerfkitError(
                f"No column of {table.name} names a program of the code, which has {listing(shares.index)}.",
                "Name each program's folder or file after its application.",
            )
        notes = [f"The shares are joined by {column}."]
        without = labels[column][~labels[column].isin(shares.index)].dropna().unique()
        if len(without):
            notes.append(f"There is no code for {listing(without)}, so their shares are empty.")
        joined = shares.reindex(labels[column]).set_axis(table.frame.index)
        return pd.concat([table.frame[list(labels)], joined], axis=1), notes


def find_mix(corpus: Corpus) -> Mix:
    names = pd.Index(sorted(corpus.programs), name="program")
    counts = pd.DataFrame([counts_of(work_of(corpus, name)) for name in names], names, list(KINDS))
    notes = corpus.notes
    strange = names[counts["other"] > counts.sum(axis=1) / 2]
    if len(strange):
        notes.append(f"Most instructions of {listing(strange)} are neither LLVM's nor PTX's, so the shares say little.")
    return Mix(counts, tuple(notes))
