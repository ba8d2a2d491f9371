"""A member is one thing that a model fits. This is what scoring asks of it, and what its kind is told."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from perfkit.arrays import Floats
from perfkit.models.defaults import HALVES_FROM, Part
from perfkit.models.preprocess import Steps
from perfkit.models.settings import ModelSettings
from perfkit.models.training_set import TrainingSet

Tick = Callable[[], None]  # call it often while fitting: it raises when the work is no longer wanted
Key = tuple[object, ...]


class SetSize(NamedTuple):
    """The size of a training set."""

    rows: int
    features: int


class Fitted(ABC):
    """A member, fitted on one training set."""

    @abstractmethod
    def predict(self, x: Floats) -> Floats:
        """The log10 target of shape (runs,), from raw features of shape (runs, features)."""

    def by_seed(self, x: Floats) -> Floats:
        """The predictions, of shape (random seeds, runs). One row, unless the member averages random starts."""
        return self.predict(x)[None]

    @property
    def iterations(self) -> tuple[int, ...]:
        """The number of iterations for each random seed. Empty unless the member is trained step by step."""
        return ()

    @property
    def stop_reasons(self) -> tuple[str, ...]:
        """Why training ended, for each random seed."""
        return ()


class Member(Protocol):
    """One thing to fit. It must be hashable, and it is pickled on its way to a worker."""

    @property
    def key(self) -> Key:
        """Plain values that name all that can change its predictions, and no more: equal keys share their results."""

    def seconds(self, shape: SetSize) -> float:
        """A rough time for one fit. It sizes tasks and the progress bar, and never changes a result."""

    def fit_many(self, sets: Sequence[TrainingSet], tick: Tick) -> Sequence[Fitted]:
        """One fit for each training set. No set holds a held-out run."""


@dataclass(frozen=True)
class InnerCV:
    """The inner cross-validation that weighs a blend's member.

    `member` is a lighter copy. It is fitted once without each of `blocks` blocks, and predicts `rows` runs in all.
    From HALVES_FROM groups on, there are two blocks.
    """

    member: Member
    blocks: int
    rows: int

    @property
    def key(self) -> Key:
        return ("inner_cv in its own order", self.member.key, self.blocks, self.rows, HALVES_FROM)

    def blocks_for(self, groups: int) -> int:
        """The number of blocks that so many training groups are dealt into."""
        if groups >= HALVES_FROM:
            return 2
        return self.blocks


@dataclass(frozen=True)
class MemberSpec:
    """All that a kind's `member_for` needs to make a member."""

    settings: ModelSettings
    part: Part
    steps: Steps  # those of the settings that can act on these runs
    sign: float = 1  # -1 where it is the target's reciprocal that is a time or a cost
    inner_cv: InnerCV | None = None
