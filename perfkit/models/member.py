"""What scoring asks of a model, and what a file in models/kinds gives it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from perfkit.arrays import Floats
from perfkit.models.defaults import Part
from perfkit.models.fit import Training
from perfkit.models.plain import Plain, cannot_be_saved
from perfkit.models.preprocess import Steps

if TYPE_CHECKING:  # these import this module
    from perfkit.models.scaling import ScaledFit
    from perfkit.models.settings import ModelSettings

Tick = Callable[[], None]  # call it often while fitting: it raises when the work is no longer wanted
Key = tuple[object, ...]


@dataclass(frozen=True)
class ThisProcessOnly:
    """Part of a key whose result comes from a user's code, which may have changed by the next start."""

    token: str


def may_be_stored(key: object) -> bool:
    """Whether a result may outlive the process. `key` is a member's, or a task's that holds one."""
    if isinstance(key, tuple):
        return all(map(may_be_stored, key))
    return not isinstance(key, ThisProcessOnly)


class Shape(NamedTuple):
    """The size of a training set."""

    rows: int
    features: int


class Fitted(ABC):
    """A member, fitted on one training set."""

    @abstractmethod
    def predict(self, x: Floats) -> Floats:
        """The log target, from raw features."""

    def by_seed(self, x: Floats) -> Floats:
        """Shape (random seeds, runs). One row, unless the member averages several random starts."""
        return self.predict(x)[None]

    @property
    def iterations(self) -> tuple[int, ...]:
        """For each random seed, where the member is trained step by step."""
        return ()

    @property
    def stop_reasons(self) -> tuple[str, ...]:
        return ()

    def to_plain(self) -> "ScaledFit":
        """The same predictions from plain arrays, for a model file. A member need not have such a form."""
        raise cannot_be_saved()


class Member(Protocol):
    """One thing to fit. It must be hashable, and it is pickled on its way to a worker."""

    @property
    def key(self) -> Key:
        """Plain values that name all that can change its predictions, and no more: equal keys share their results."""

    def seconds(self, shape: Shape) -> float:
        """A rough time for one fit. It sizes tasks and the progress bar, and never changes a result."""

    def fit_many(self, sets: Sequence[Training], tick: Tick) -> Sequence[Fitted]:
        """One fit for each training set. No set holds a held-out run."""


@dataclass(frozen=True)
class Rehearsal:
    """A lighter copy of a blend's member, whose errors on training applications give the member its weight."""

    member: Member
    blocks: int
    rows: int

    @property
    def key(self) -> Key:
        return ("rehearsal", self.member.key, self.blocks, self.rows)


@dataclass(frozen=True)
class Request:
    """All that a kind is told when it is asked for a member."""

    settings: "ModelSettings"
    part: Part
    steps: Steps  # those of the settings that can act on these runs
    sign: float = 1  # -1 where it is the target's reciprocal that is a time or a cost
    rehearsal: Rehearsal | None = None


@dataclass(frozen=True)
class ModelKind:
    """A model family, as the sidebar, `--model` and a blend's parts name it."""

    name: str
    title: str
    member: Callable[[Request], Member]
    saved_as: type[Plain] | None = None  # the arrays that its members have in a model file
    is_family: bool = True  # or only ever a part of a blend
