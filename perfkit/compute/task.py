"""What a runner runs."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

R = TypeVar("R", covariant=True)

Tick = Callable[[], None]
TICK_S = 0.1


class Abandoned(BaseException):
    """Raised by a Tick when nobody wants the result. No `except Exception` in a solver can swallow it."""


class Task(Protocol[R]):
    """A pure piece of work. It and its result can be pickled, and the result is never None."""

    @property
    def key(self) -> Hashable | None:
        """Stands for everything that the result depends on. With None, the result is neither cached nor shared."""

    @property
    def seconds(self) -> float:
        """A rough estimate. It decides where the task runs and sizes the progress bar, and never changes a result."""

    def run(self, tick: Tick) -> R:
        """Call `tick` about every TICK_S seconds: it raises when the result is no longer wanted."""


class Stack(Protocol):
    """Does several tasks in one pass, each with the result that it would have alone.

    A task may name one in an attribute called `stack`. Tasks with the same stack are then sent off together, and are
    still cached one by one.
    """

    def run_together(self, tasks: Sequence[Any], tick: Tick) -> Sequence[Any]: ...


@dataclass(frozen=True, eq=False)
class Call(Generic[R]):
    """The task `function(*args, tick)`, for a module-level function."""

    key: Hashable | None
    seconds: float
    function: Callable[..., R]
    args: tuple[Any, ...] = ()

    def run(self, tick: Tick) -> R:
        return self.function(*self.args, tick)


def stack_of(task: Task[Any]) -> Stack | None:
    return getattr(task, "stack", None)


def run_batch(tasks: Sequence[Task[Any]], tick: Tick) -> Sequence[Any]:
    """What a worker does with one lone task, or with several of the same stack."""
    if stack := stack_of(tasks[0]):
        return stack.run_together(tasks, tick)
    return [task.run(tick) for task in tasks]
