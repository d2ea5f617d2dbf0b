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


class Workers:
    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.pool = ThreadPoolExecutor(threads, thread_name_prefix="sqlnorm")

    def close(self) -> None:
        self.pool.shutdown(wait=False, cancel_futures=True)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        line: Line[Result] = Line(self)
        for item in items:
            yield from line.add(work, item)
        yield from line.drain()


class Line(Generic[Result]):
    """Tasks in flight. Adding one gives back the oldest results, and waits if too many are open."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._open: deque[Future[Result]] = deque()

    def add(self, work: Callable[[Item], Result], item: Item) -> Iterator[Result]:
        self._open.append(self._workers.pool.submit(work, item))
        # Two spare tasks keep every thread busy while the caller handles a result.
        while self._open and (len(self._open) > self._workers.threads + 2 or self._open[0].done()):
            yield self._open.popleft().result()

    def drain(self) -> Iterator[Result]:
        while self._open:
            yield self._open.popleft().result()


def ahead(items: Generator[Item, None, None], depth: int) -> Generator[Item, None, None]:
    """Run a generator on a thread of its own, up to `depth` items ahead of the caller."""
    ready: queue.Queue[tuple[Item] | BaseException | None] = queue.Queue(depth)
    abandoned = threading.Event()

    def produce() -> None:
        try:
            for item in items:
                ready.put((item,))
                if abandoned.is_set():
                    return items.close()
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
            ready.get_nowait()
