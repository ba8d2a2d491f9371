import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

from perfkit.engine.compute import Call, MemoryCache, Runner
from tests.engine.compute.tasks import Flipped, flip_when


@pytest.fixture
def runner():
    return Runner(cache=MemoryCache())


class Doubler:
    """A stack that records its batches, and holds the first of them until `go` is set."""

    def __init__(self, hold=False):
        self.batches, self.started, self.hold, self.go = [], threading.Event(), hold, threading.Event()

    def tasks(self, numbers, seconds=1.0):
        return [Double(self, number, seconds) for number in numbers]

    def run_together(self, tasks, tick):
        self.batches.append([task.key for task in tasks])
        first = not self.started.is_set()
        self.started.set()
        while self.hold and first and not self.go.wait(0.005):
            tick()
        return [2 * task.key for task in tasks]


@dataclass
class Double:
    stack: Doubler
    key: int
    seconds: float


def test_tasks_are_stacked_but_cached_one_by_one(runner):
    stack = Doubler()
    assert runner.map(stack.tasks([0, 1, 1, 2], 0.2)) == [0, 2, 2, 4]
    assert runner.map(stack.tasks([3, 2, 4, 0], 0.2)) == [6, 4, 8, 0]
    assert stack.batches == [[0, 1], [2], [3, 4]]
    assert runner.is_quick(stack.tasks(range(6)))
    assert not runner.is_quick(stack.tasks(range(7)))


def test_a_task_without_a_key_is_done_each_time(runner):
    seen = []
    task = Call(None, 0, lambda tick: seen.append(1) or len(seen))
    assert [runner.run(task), runner.run(task)] == [1, 2]


def test_two_callers_at_once_share_out_the_work(runner):
    stack = Doubler(hold=True)
    with ThreadPoolExecutor() as users:
        first = users.submit(runner.map, stack.tasks(range(4)))
        try:
            stack.started.wait(10)
            assert runner.map(stack.tasks([3])) == [6]  # not held up by its place in the first caller's queue
            second = runner.reporting(lambda progress: len(stack.batches) == 4 and stack.go.set())
            assert second.map(stack.tasks(range(4))) == [0, 2, 4, 6]
        finally:
            stack.go.set()
        assert first.result() == [0, 2, 4, 6]
    assert stack.batches == [[0], [3], [1], [2]]


def test_a_caller_takes_over_what_another_abandons(runner):
    stack, ticks = Doubler(hold=True), []
    give_up = flip_when(lambda: len(ticks) > 1)
    with ThreadPoolExecutor() as users:
        first = users.submit(runner.reporting(lambda progress: give_up()).map, stack.tasks([5]))
        stack.started.wait(10)
        assert runner.reporting(ticks.append).map(stack.tasks([5])) == [10]
        assert isinstance(first.exception(), Flipped)


def test_progress_follows_the_estimates_and_stages_share_it(runner):
    seen, stack = [], Doubler()
    first, second = runner.reporting(lambda progress: seen.append(progress.done)).stages(2)
    first.map([*stack.tasks([0], 3), *stack.tasks([1], 1)])
    second.map(stack.tasks([2, 3]))
    assert seen == [0, 0.375, 0.5, 0.75]


def test_the_cache_drops_what_has_gone_unused_longest_and_declines_what_cannot_fit():
    cache = MemoryCache(most_bytes=20_000)
    for key in "ab":
        cache.put(key, np.zeros(1000))
    cache.get("a")
    cache.put("c", np.zeros(1000))
    cache.put("d", np.zeros(10_000))
    assert [cache.get(key) is not None for key in "abcd"] == [True, False, True, False]
