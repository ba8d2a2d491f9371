"""The three analyses: their exact labels, the simple rule beside each, and the marks that the LSTM is given."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from perfkit.arrays import Ints, Mask
from perfkit.decisions.code.instructions import Function

OPERANDS = 5  # any further ones count as part of the last
JUMP_MARKS = 10
MARKS = 2 + JUMP_MARKS + OPERANDS * (OPERANDS + 1)


def steps_from(function: Function, start: int, avoiding: int = -1) -> Ints:
    """The fewest steps of control flow from `start` to each instruction, and -1 where there is no way."""
    steps = [-1] * len(function.tokens)
    queue = []
    if start != avoiding:
        steps[start] = 0
        queue.append(start)
    for place in queue:
        for following in function.successors[place]:
            if steps[following] < 0 and following != avoiding:
                steps[following] = steps[place] + 1
                queue.append(following)
    return np.array(steps, np.intp)


def _dominated(function: Function, root: int) -> Ints:
    """Those that the entry reaches, but not without passing the root."""
    only_by_root = (steps_from(function, 0) >= 0) & (steps_from(function, 0, avoiding=root) < 0)
    return np.where(only_by_root, steps_from(function, root), -1)


def _same_expression(function: Function, root: int) -> Ints:
    expressions = np.array(function.expressions)
    same = (expressions == expressions[root]) & (expressions >= 0)
    return np.where(same, np.abs(np.arange(len(same)) - root), -1)


def _any_live(function: Function) -> list[int]:
    return [int(place) for place in np.flatnonzero(steps_from(function, 0) >= 0)]


def _repeated(function: Function) -> list[int]:
    times = Counter(function.expressions)
    return [place for place, one in enumerate(function.expressions) if one >= 0 and times[one] > 1]


def _from_root_on(function: Function, root: int) -> Mask:
    return np.arange(len(function.tokens)) >= root


def _same_token(function: Function, root: int) -> Mask:
    return np.array([token == function.tokens[root] for token in function.tokens])


@dataclass(frozen=True)
class Analysis:
    name: str
    finds: str  # ends "the instructions that ..."
    steps: Callable[[Function, int], Ints]  # how far the label travels from the root to each instruction; -1 for none
    roots: Callable[[Function], list[int]]
    baseline: Callable[[Function, int], Mask]
    baseline_phrase: str

    def labels(self, function: Function, root: int) -> Mask:
        return self.steps(function, root) >= 0


_ONWARD = "everything from the root on"
ANALYSES = {
    analysis.name: analysis
    for analysis in (
        Analysis("reachability", "can run after a given one", steps_from, _any_live, _from_root_on, _ONWARD),
        Analysis("dominance", "can run only after a given one", _dominated, _any_live, _from_root_on, _ONWARD),
        Analysis(
            "subexpressions",
            "repeat a given one",
            _same_expression,
            _repeated,
            _same_token,
            "every instruction with the root's operation",
        ),
    )
}


def marks(function: Function, root: int) -> NDArray[np.float32]:
    """Shape (instructions, MARKS): each one's jumps and operands, with names replaced by numbers that any function has.

    They are the same for every analysis. Each describes one instruction or one edge, so paths are the LSTM's to follow.
    """
    places = np.arange(len(function.tokens))
    columns = [places == root, places > root, _jump_marks(function, root), _operand_marks(function, root)]
    return np.column_stack(columns).astype(np.float32)


def jumps(function: Function) -> Ints:
    """Shape (jumps, 2): the source and the target of each edge of control flow that is not to the next instruction."""
    edges = [(place, to) for place, targets in enumerate(function.successors) for to in targets if to != place + 1]
    return np.array(edges, np.intp).reshape(-1, 2)


def _jump_marks(function: Function, root: int) -> Mask:
    """At both ends of a jump: its direction, and the side of the root that the other end is on.

    The last two columns are at both ends of a break, where an instruction does not lead to the next.
    """
    found = np.zeros((len(function.tokens), JUMP_MARKS), bool)
    sources, targets = jumps(function).T
    is_back = targets <= sources
    found[sources, 2 * is_back + (targets > root)] = True
    found[targets, 4 + 2 * is_back + (sources >= root)] = True
    found[:, 8] = [place + 1 not in successors for place, successors in enumerate(function.successors)]
    found[1:, 9] = found[:-1, 8]
    return found


def _operand_marks(function: Function, root: int) -> Mask:
    """Values are named after their place among the root's operands. All other values share one name."""

    def slots(place: int) -> list[tuple[int, ...]]:
        used = function.operands[place]
        return [(one,) for one in used[: OPERANDS - 1]] + [tuple(used[OPERANDS - 1 :])] * (len(used) >= OPERANDS)

    names: dict[tuple[int, ...], list[int]] = {}
    for slot, value in enumerate(slots(root)):
        names.setdefault(value, []).append(slot)
    found = np.zeros((len(function.tokens), OPERANDS, OPERANDS + 1), bool)
    for place in range(len(found)):
        for slot, value in enumerate(slots(place)):
            for name in names.get(value, (OPERANDS,)):
                found[place, slot, name] = True
    return found.reshape(len(found), -1)
