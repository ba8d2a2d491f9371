"""Train a net for every fold and random seed, a stack at a time, dropping each net from its stack when it stops."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from perfkit.arrays import Floats, Ints, Mask
from perfkit.errors import PerfkitError
from perfkit.models.net.checkpoint import Checkpoints, State, check, fingerprint, seal
from perfkit.models.net.layout import WeightLayout
from perfkit.models.net.monitors import EarlyStopping, Series
from perfkit.models.net.solvers import SOLVERS
from perfkit.models.net.stack import Memory, Monitor, NetStack
from perfkit.models.net.types import Net, NetSpec, Problem, StopReason
from perfkit.wording import listing

REASONS: tuple[StopReason, ...] = get_args(StopReason)
STACK_WEIGHTS = 50_000  # more would leave the cache, and save no more Python overhead
STACK_DATA = 2_000_000  # values in the padded copy of a stack's folds, unless one fold alone has more
TICK_SECONDS = 0.05
BLOWN_UP = 1e3  # a net whose loss ends this many times higher than it began has diverged


def train(
    problems: Sequence[Problem],
    seeds: Sequence[int],
    spec: NetSpec,
    monitors: Sequence[Monitor] = (),
    tick: Callable[[], None] | None = None,
    *,
    checkpoints: Checkpoints | None = None,
    resume: State | None = None,
) -> list[list[Net]]:
    """Nets by problem, then seed. Each is the same, bit for bit, whatever else is trained with it.

    `tick` is called about every 0.05 s, and may raise to abandon the work. `resume` is a state that `checkpoints`
    was given by a call with the same problems, seeds and spec.
    """
    if spec.solver not in SOLVERS:
        raise PerfkitError(f"There is no solver called {spec.solver}.", f"The solvers are {listing(SOLVERS, 20)}.")
    if not problems or not len(seeds):
        return [[] for _ in problems]
    run = _Run(problems, seeds, spec, monitors, _throttled(tick, TICK_SECONDS), checkpoints)
    if resume is not None:
        run.restore(resume)
    # A diverging net overflows; that is found from its loss and reported as its reason for stopping.
    with np.errstate(all="ignore"):
        for ids in _plan(run.layouts, problems, len(seeds)):
            if not run.results["reason"][ids].all():
                run.train_stack(NetStack(ids, problems, seeds, spec), resume)
                resume = None
    return run.nets()


def _plan(layouts: Sequence[WeightLayout], problems: Sequence[Problem], seeds: int) -> Iterator[Ints]:
    """The nets of each stack."""
    groups: dict[tuple[WeightLayout, bool], list[int]] = {}
    for index, (layout, problem) in enumerate(zip(layouts, problems, strict=True)):
        groups.setdefault((layout, problem.stop_early), []).extend(range(index * seeds, (index + 1) * seeds))
    for (layout, _), ids in groups.items():
        folds = max(1, min(STACK_WEIGHTS // (layout.size * seeds), STACK_DATA // (layout.rows * layout.inputs)))
        most = min(folds * seeds, max(1, STACK_WEIGHTS // layout.size))
        for start in range(0, len(ids), most):
            yield np.array(ids[start : start + most], np.intp)


def _throttled(action: Callable[[], None] | None, seconds: float) -> Callable[[], None]:
    due = 0.0

    def call() -> None:
        nonlocal due
        if action and time.monotonic() >= due:
            action()
            due = time.monotonic() + seconds

    return call


class _Run:
    """One call of `train`: the results so far, and the loop that adds to them."""

    def __init__(
        self,
        problems: Sequence[Problem],
        seeds: Sequence[int],
        spec: NetSpec,
        monitors: Sequence[Monitor],
        tick: Callable[[], None],
        checkpoints: Checkpoints | None,
    ) -> None:
        self.problems, self.seeds, self.spec = problems, seeds, spec
        self.monitors, self.tick, self.checkpoints = monitors, tick, checkpoints
        self.layouts = [WeightLayout.of(problem, spec) for problem in problems]
        self.curves = Series()
        count = len(problems) * len(seeds)
        self.results: Memory = {
            "weights": np.zeros((count, max(layout.size for layout in self.layouts))),
            "loss": np.zeros(count),
            "reason": np.zeros(count, np.intp),
        }
        self.saved_at = time.monotonic()

    def train_stack(self, stack: NetStack, resume: State | None) -> None:
        solver = SOLVERS[self.spec.solver](stack, self.tick)
        monitors = [EarlyStopping(), *self.monitors] if stack.stops_early else self.monitors
        watchers: list[tuple[Monitor, Memory]] = [(monitor, {}) for monitor in monitors]
        for monitor, memory in watchers:
            monitor.start(stack, memory)
        memories = {"solver": solver.memory}
        memories |= {f"{type(monitor).__name__}{place}": memory for place, (monitor, memory) in enumerate(watchers)}
        if resume is not None:
            _restore_stack(stack, memories, resume)
        solver.bind()

        live, idle = int(stack.live.sum()), 0
        # Dropping finished nets from a small stack costs about two of its rounds, so they stay until they have wasted
        # as much. From a large stack they are dropped at once.
        is_small = stack.layout.rows * stack.layout.size < 200_000
        idle_rounds_allowed = 2 if is_small else 0
        while live:
            done = solver.advance()
            stack.rounds += 1
            if live < len(stack.ids):
                stack.stepped = stack.stepped & stack.live
                done &= stack.live
            stack.iterations += stack.stepped
            self.curves.add(stack.ids, stack.stepped, stack.loss)
            early = _watch(stack, watchers) if watchers else None
            if early is not None or np.count_nonzero(done) or stack.rounds >= self.spec.max_iter:
                live -= self._retire(stack, watchers, done, solver.converged(), early)
            idle += len(stack.ids) - live
            if live and idle > idle_rounds_allowed * len(stack.ids):
                _drop_finished(stack, memories)
                solver.bind()
                idle = 0
            if live and self.checkpoints and time.monotonic() - self.saved_at >= self.checkpoints.seconds:
                self.checkpoints.save(self._state(stack, memories))
                self.saved_at = time.monotonic()

    def _retire(
        self, stack: NetStack, watchers: list[tuple[Monitor, Memory]], done: Mask, converged: Mask, early: Mask | None
    ) -> int:
        """Record the nets that stop in this round, and count them."""
        reason = np.zeros(len(stack.ids), np.intp)  # 0 for a net that goes on
        reason[stack.iterations >= self.spec.max_iter] = REASONS.index("max_iter")
        reason[done] = REASONS.index("no_improvement")
        reason[done & converged] = REASONS.index("converged")
        if early is not None:
            reason[early] = REASONS.index("early_stopping")
        done = stack.live & (reason > 0)
        ids = stack.ids[done]
        if len(ids):
            for monitor, memory in watchers:
                monitor.finish(stack, memory, done)
            self.results["weights"][ids, : stack.layout.size] = stack.weights[done]
            self.results["loss"][ids] = stack.loss[done]
            self.results["reason"][ids] = reason[done]
            stack.live = stack.live & ~done
        return len(ids)

    def _state(self, stack: NetStack, memories: dict[str, Memory]) -> State:
        ids, losses = self.curves.flat()
        state: State = {
            "rounds": np.array(stack.rounds),
            "curves.ids": ids,
            "curves.loss": losses,
        }
        own = {name: getattr(stack, name) for name in stack.PER_NET}
        for owner, memory in (memories | {"stack": own, "results": self.results}).items():
            state |= {f"{owner}.{name}": values for name, values in memory.items()}
        return seal(state, self._fingerprint)

    def restore(self, state: State) -> None:
        check(state, self._fingerprint)
        self.results = {name: state[f"results.{name}"].copy() for name in self.results}
        self.curves.add(state["curves.ids"], np.ones(len(state["curves.ids"]), bool), state["curves.loss"])

    @cached_property
    def _fingerprint(self) -> NDArray[np.uint8]:
        return fingerprint(self.problems, self.seeds, self.spec)

    def nets(self) -> list[list[Net]]:
        seeds = len(self.seeds)
        nets = [self._net(id_, curve) for id_, curve in enumerate(self.curves.split(len(self.problems) * seeds))]
        return [nets[start : start + seeds] for start in range(0, len(nets), seeds)]

    def _net(self, id_: int, curve: Floats) -> Net:
        index = id_ // len(self.seeds)
        problem, weights, loss = self.problems[index], self.results["weights"][id_], float(self.results["loss"][id_])
        reason = REASONS[self.results["reason"][id_]]
        w1, b1, *middle, w2, b2 = (layer.copy() for layer in self.layouts[index].layers(weights, problem.x.shape[1]))
        is_finite = loss < np.inf and np.abs(weights).max() < 1e30
        has_blown_up = len(curve) > 0 and loss / BLOWN_UP > curve[0]
        if has_blown_up or not is_finite:
            reason, loss = "diverged", np.inf
            w1[:], b1[:], w2[:], b2[:] = 0.0, 0.0, 0.0, problem.y.mean(axis=0)
            middle = [np.zeros_like(layer) for layer in middle]
        if problem.y.ndim == 1:
            w2, b2 = w2[:, 0], b2.reshape(())
        return Net(w1, b1, w2, b2, self.spec.activation, len(curve), reason, loss, curve, tuple(middle))


def _watch(stack: NetStack, watchers: list[tuple[Monitor, Memory]]) -> Mask | None:
    """Run the monitors, and mark the nets that they stop, if there are any."""
    if stack.lap:
        stack.lap("update")
    early = None
    for monitor, memory in watchers:
        marked = monitor.watch(stack, memory)
        if marked is not None and np.count_nonzero(marked):
            early = marked if early is None else early | marked
    if stack.lap:
        stack.lap("monitors")
    return early


def _drop_finished(stack: NetStack, memories: dict[str, Memory]) -> None:
    kept = np.flatnonzero(stack.live)
    for name in stack.PER_NET:
        setattr(stack, name, getattr(stack, name).take(kept, 0))
    for memory in memories.values():
        memory.update({name: values.take(kept, 0) for name, values in memory.items()})


def _restore_stack(stack: NetStack, memories: dict[str, Memory], state: State) -> None:
    rows = np.searchsorted(stack.ids, state["stack.ids"])
    stack.rounds = int(state["rounds"])
    for name in stack.PER_NET:
        setattr(stack, name, state[f"stack.{name}"].copy())
    for owner, memory in memories.items():
        for name, values in memory.items():
            # A monitor that was not on before the break starts afresh.
            memory[name] = state.get(f"{owner}.{name}", values[rows]).copy()
