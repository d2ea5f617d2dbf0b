"""Where tasks run: in local processes, or on a Dask cluster that shares the site's storage."""

import queue
import time
from contextlib import closing, suppress
from typing import Protocol

from sqlnorm.errors import SqlnormError, UsageError
from sqlnorm.publishing.task import Task
from sqlnorm.publishing.worker import TaskFailure, Worker

_CONNECT_SECONDS = 30
_POLL_SECONDS = 5


class Runner(Protocol):
    """Runs tasks, several at a time."""

    slots: int  # How many tasks it runs at once.

    def run(self, task: Task) -> TaskFailure | None:
        """Wait for a free slot and run a task. Returns None if it succeeded. Thread-safe."""

    def close(self) -> None:
        """Release the processes or the connection."""


class LocalRunner:
    """Runs tasks in worker processes on this machine."""

    def __init__(self, slots: int, stall_seconds: float) -> None:
        self.slots = slots
        self._workers = [Worker(stall_seconds) for _ in range(slots)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        self._is_closed = False
        for worker in self._workers:
            self._idle.put(worker)

    def run(self, task: Task) -> TaskFailure | None:
        """Run a task in the next free process. Returns None if it succeeded."""
        worker = self._idle.get()
        try:
            if self._is_closed:
                return TaskFailure("it was cancelled.")
            return worker.run(task)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        """End the processes, and cancel the tasks that are waiting for one."""
        self._is_closed = True
        for worker in self._workers:
            worker.close()


def _run_in_own_process(task: Task, stall_seconds: float) -> TaskFailure | None:
    """Run a task on a Dask worker. It gets a process, as Dask cannot stop a thread that hangs."""
    with closing(Worker(stall_seconds)) as worker:
        return worker.run(task)


class DaskRunner:
    """Runs tasks on a Dask cluster."""

    def __init__(self, address: str, slots: int | None, stall_seconds: float) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError("--scheduler needs Dask: pip install distributed.") from None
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

    def run(self, task: Task) -> TaskFailure | None:
        """Run a task on the cluster, for as long as it has workers. None means success."""
        try:
            future = self._client.submit(_run_in_own_process, task, self._stall_seconds, pure=False)
            last_had_workers = time.monotonic()
            while time.monotonic() - last_had_workers < self._stall_seconds:
                with suppress(TimeoutError):
                    failure: TaskFailure | None = future.result(_POLL_SECONDS)
                    return failure
                if self._client.nthreads():
                    last_had_workers = time.monotonic()
            future.cancel()
            return TaskFailure("the cluster has no worker left.")
        except Exception as error:  # Dask's failures have no common base.
            problem = f"{type(error).__name__}: {error}"
            return TaskFailure(f"the cluster failed with {problem}", is_retryable=True)

    def close(self) -> None:
        """Disconnect from the scheduler."""
        self._client.close()
