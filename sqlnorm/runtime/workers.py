"""Threads with bounded queues. Results keep their order, and errors reach the caller."""

import queue
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_SPARE_TASKS = 2  # These keep every thread busy while the caller handles a result.
_SHARE_OF_ITEMS = 8  # Of the memory. A task also holds a converted copy of its item, and a result.


class Workers:
    """A pool of threads."""

    def __init__(self, threads: int, memory: int = sys.maxsize) -> None:
        """`memory` is the command's budget, of which each queue may use a share."""
        self.threads = threads
        self.memory = memory
        self.pool = ThreadPoolExecutor(threads, thread_name_prefix="sqlnorm")

    def close(self) -> None:
        """Cancel the tasks that have not started, without waiting for the others."""
        self.pool.shutdown(wait=False, cancel_futures=True)

    def map(
        self,
        work: Callable[[Item], Result],
        items: Iterable[Item],
        size_of: Callable[[Item], int] = lambda item: 0,
    ) -> Iterator[Result]:
        """Apply `work` to each item on the threads, and yield the results in order.

        `size_of` gives an item's bytes. The larger the items, the fewer are worked on at once.
        """
        tasks: OrderedQueue[Result] = OrderedQueue(self, self.memory // _SHARE_OF_ITEMS)
        for item in items:
            yield from tasks.add(self.pool.submit(work, item), size_of(item))
        yield from tasks.drain()


class OrderedQueue(Generic[Result]):
    """A queue of running tasks, whose results come out in the order of submission.

    It is bounded by the number of threads, and by `budget`, which is for the tasks' sizes.
    """

    def __init__(self, workers: Workers, budget: int) -> None:
        self._capacity = workers.threads + _SPARE_TASKS
        self._room = budget
        self._running: deque[tuple[Future[Result], int]] = deque()

    def add(self, task: Future[Result], size: int) -> Iterator[Result]:
        """Add a task, and yield the results that are ready. Wait if the queue is full."""
        self._running.append((task, size))
        self._room -= size
        while self._running and (self._is_full() or self._running[0][0].done()):
            yield self._next_result()

    def drain(self) -> Iterator[Result]:
        """Wait for the remaining tasks, and yield their results."""
        while self._running:
            yield self._next_result()

    def _is_full(self) -> bool:
        return len(self._running) > self._capacity or self._room < 0

    def _next_result(self) -> Result:
        task, size = self._running.popleft()
        self._room += size
        return task.result()


def prefetch(items: Generator[Item, None, None], depth: int) -> Generator[Item, None, None]:
    """Run a generator on a thread of its own, up to `depth` items ahead of the caller."""
    # An item comes in a tuple, and None marks the end.
    ready: queue.Queue[tuple[Item] | BaseException | None] = queue.Queue(depth)
    abandoned = threading.Event()

    def produce() -> None:
        try:
            for item in items:
                ready.put((item,))
                if abandoned.is_set():
                    items.close()
                    return
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    # A daemon, since it may be waiting on a pipe that never closes.
    threading.Thread(target=produce, name="sqlnorm-reader", daemon=True).start()
    try:
        while (entry := ready.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]
    finally:
        abandoned.set()
        with suppress(queue.Empty):
            ready.get_nowait()  # The producer may be waiting for room.
