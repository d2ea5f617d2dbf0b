"""Threads with bounded queues. Results keep their order, and errors reach the caller."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_SPARE_TASKS = 2  # These keep every thread busy while the caller handles a result.


class Workers:
    """A pool of threads."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.pool = ThreadPoolExecutor(threads, thread_name_prefix="sqlnorm")

    def close(self) -> None:
        """Cancel the tasks that have not started, without waiting for the others."""
        self.pool.shutdown(wait=False, cancel_futures=True)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Apply `work` to each item on the threads, and yield the results in order."""
        tasks: OrderedQueue[Result] = OrderedQueue(self)
        for item in items:
            yield from tasks.add(self.pool.submit(work, item))
        yield from tasks.drain()


class OrderedQueue(Generic[Result]):
    """A bounded queue of running tasks, whose results come out in the order of submission."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._running: deque[Future[Result]] = deque()

    def add(self, task: Future[Result]) -> Iterator[Result]:
        """Add a task, and yield the results that are ready. Wait if the queue is full."""
        self._running.append(task)
        capacity = self._workers.threads + _SPARE_TASKS
        while self._running and (len(self._running) > capacity or self._running[0].done()):
            yield self._running.popleft().result()

    def drain(self) -> Iterator[Result]:
        """Wait for the remaining tasks, and yield their results."""
        while self._running:
            yield self._running.popleft().result()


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
