"""Which runs train and which are held out. Except in the random split, an application is never on both sides."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from perfkit.arrays import Ints, Mask
from perfkit.errors import PerfkitError
from perfkit.runs import Runs
from perfkit.wording import count

FEWEST_APPS = 3
MOST_FOLDS = 100
FOLDS_OF_MANY = 20
RANDOM_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Fold:
    name: str
    test: Ints
    train_mask: Mask

    @property
    def train(self) -> Ints:
        return np.flatnonzero(self.train_mask)

    @cached_property
    def training_size(self) -> int:
        return int(self.train_mask.sum())

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(np.packbits(self.train_mask).tobytes() + self.test.tobytes()).hexdigest()


def holding_out(name: str, held: Mask) -> Fold:
    return Fold(name, np.flatnonzero(held), ~held)


def why_no_score(runs: Runs) -> PerfkitError | None:
    groups = len(runs.group_names)
    if groups < FEWEST_APPS:
        has = count(groups, "application" if groups == len(runs.app_names) else "application group")
        return PerfkitError(
            f"perfkit found {has} in {runs.table.name}, and a score needs at least {FEWEST_APPS}: one to hold out and "
            "two to learn from.",
            "Add runs of other applications, or check the application column and the exclusions.",
        )
    if not runs.features:
        return PerfkitError(
            f"In {runs.table.name}, no counter or configuration column varies and may predict {runs.target.name}.",
            "Add counters, or change the column roles.",
        )
    return None


def application_folds(runs: Runs) -> list[Fold]:
    """Leave one application, or one family, out."""
    if problem := why_no_score(runs):
        raise problem
    if len(runs.group_names) > MOST_FOLDS and runs.recipe.folds_by_name:
        return group_folds(pd.factorize(runs.groups, sort=True)[0], sorted(runs.group_names))
    return group_folds(runs.group_codes, runs.group_names)


def group_folds(groups: Ints, names: Sequence[str]) -> list[Fold]:
    """Leave one group out. With very many, leave out blocks of whole groups."""
    if len(names) > MOST_FOLDS:
        block = blocks(groups, FOLDS_OF_MANY)
        return [holding_out(f"group {number + 1}", block == number) for number in range(FOLDS_OF_MANY)]
    return [holding_out(name, groups == code) for code, name in enumerate(names)]


def blocks(groups: Ints, most: int) -> Ints:
    """Deal the groups into at most that many blocks, and give each sample's block."""
    return np.random.default_rng(0).permutation(int(groups.max()) + 1)[groups] % most


def random_folds(rows: int) -> list[Fold]:
    """The usual split by rows, which lets a model recognise the application, or a problem's near twins."""
    block = np.random.default_rng(0).permutation(rows) % RANDOM_FOLDS
    return [holding_out(f"random {part + 1}", block == part) for part in np.unique(block)]


def fold_sizes(runs: Runs, folds: Iterable[Fold]) -> pd.DataFrame:
    columns = ["held out", "training runs", "training applications", "test runs", "test applications"]
    rows = [
        (f.name, len(f.train), len(np.unique(runs.app_codes[f.train])), len(f.test), len(set(runs.app_codes[f.test])))
        for f in folds
    ]
    return pd.DataFrame(rows, columns=columns)
