"""Where tasks run: in local processes, or on a Dask cluster that shares the site's storage."""

import queue
import time
from contextlib import closing, suppress
from typing import Protocol

from sqlnorm.errors import SqlnormError, UsageError
from sqlnorm.publishing.task import Task
from sqlnorm.publishing.worker import Outcome, Worker

_CONNECT_SECONDS = 30
_POLL_SECONDS = 5


class Runner(Protocol):
    slots: int

    def run(self, task: Task) -> Outcome:
        """Any thread may call this, and waits for a free slot."""

    def close(self) -> None: ...


class LocalRunner:
    def __init__(self, slots: int, stall_seconds: float) -> None:
        self.slots = slots
        self._workers = [Worker(stall_seconds) for _ in range(slots)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        self._is_closed = False
        for worker in self._workers:
            self._idle.put(worker)

    def run(self, task: Task) -> Outcome:
        worker = self._idle.get()
        try:
            return Outcome("it was called off.") if self._is_closed else worker.run(task)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        self._is_closed = True
        for worker in self._workers:
            worker.close()


def _run_apart(task: Task, stall_seconds: float) -> Outcome:
    """Dask cannot stop a thread that hangs, so there too a task gets a process."""
    with closing(Worker(stall_seconds)) as worker:
        return worker.run(task)


class DaskRunner:
    def __init__(self, address: str, slots: int | None, stall_seconds: float) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("--scheduler needs Dask: pip install 'sqlnorm[dask]'.") from None
        self._stall_seconds = stall_seconds
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SqlnormError(f"cannot reach the scheduler at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=stall_seconds)
        except TimeoutError:
            self.close()
            raise SqlnormError(f"the scheduler at {address} has no worker.") from None
        self.slots = slots or max(1, sum(self._client.nthreads().values()))

    def run(self, task: Task) -> Outcome:
        try:
            future = self._client.submit(_run_apart, task, self._stall_seconds, pure=False)
            last_manned = time.monotonic()
            while time.monotonic() - last_manned < self._stall_seconds:
                with suppress(TimeoutError):
                    outcome: Outcome = future.result(_POLL_SECONDS)
                    return outcome
                if self._client.nthreads():
                    last_manned = time.monotonic()
            future.cancel()
            return Outcome("the cluster has no worker left.")
        except Exception as error:  # Dask's failures have no common base.
            return Outcome(f"the cluster failed: {error!r}", may_pass=True)

    def close(self) -> None:
        self._client.close()
