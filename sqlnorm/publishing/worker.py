"""A process that runs tasks. It can be killed when it hangs, and it dies with its parent.

Tasks arrive pickled on standard input. Standard output gets lines of JSON: {} as a heartbeat, and
{"failure": ...} when a task ends, with null if it succeeded.
"""

import json
import os
import pickle
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import IO, TYPE_CHECKING, Any, NoReturn

from sqlnorm.errors import DumpError, UsageError
from sqlnorm.progress import Advance, Progress, Unit
from sqlnorm.publishing.failures import REPORTED_ERRORS, failure_text

if TYPE_CHECKING:
    from sqlnorm.publishing.task import Task

_HEARTBEAT_SECONDS = 0.2


@dataclass(frozen=True)
class TaskFailure:
    """Why one attempt at a task failed."""

    message: str
    is_retryable: bool = False  # Whether another attempt could succeed.


class Worker:
    """The parent's handle on a worker process, which is started when a task needs it."""

    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def run(self, task: "Task") -> TaskFailure | None:
        """Run a task, and wait until it ends or stalls. Returns None if it succeeded."""
        process = self._process or self._start()
        assert process.stdin
        with suppress(BrokenPipeError):
            process.stdin.write(pickle.dumps(task))
            process.stdin.flush()
        try:
            while line := self._lines.get(timeout=self._stall_seconds):
                if message := json.loads(line):
                    return TaskFailure(**message["failure"]) if message["failure"] else None
            problem = f"its process died (status {process.wait()})."
        except queue.Empty:
            problem = f"it made no progress for {self._stall_seconds:g} s, and was stopped."
        self.close()
        return TaskFailure(problem, is_retryable=True)

    def _start(self) -> "subprocess.Popen[bytes]":
        self._lines = queue.SimpleQueue()
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )
        threading.Thread(
            target=_queue_lines, args=(process.stdout, self._lines), daemon=True
        ).start()
        return process

    def close(self) -> None:
        """Kill the process, if it is running."""
        process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            with suppress(BrokenPipeError):
                process.stdin.close()


def _queue_lines(stream: IO[bytes], lines: "queue.SimpleQueue[bytes]") -> None:
    """Put each complete line in the queue, and an empty one when the stream ends."""
    with stream:
        for line in stream:
            if line.endswith(b"\n"):
                lines.put(line)
    lines.put(b"")


def _send(message: dict[str, Any]) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), json.dumps(message).encode() + b"\n")


class _Heartbeat(Progress):
    """Tells the parent that the task is making progress."""

    def __init__(self) -> None:
        self._last = 0.0

    @contextmanager
    def stage(self, label: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        self._beat(0)
        yield self._beat

    def _beat(self, amount: int) -> None:
        if time.monotonic() - self._last > _HEARTBEAT_SECONDS:
            self._last = time.monotonic()
            _send({})


def attempt(task: "Task", progress: Progress) -> TaskFailure | None:
    """Run a task in this process. Returns None if it succeeded."""
    try:
        task.run(progress)
    except (DumpError, UsageError) as error:
        return TaskFailure(failure_text(error))
    except REPORTED_ERRORS as error:
        return TaskFailure(failure_text(error), is_retryable=True)
    except MemoryError:
        message = "out of memory. Pass a smaller --memory, or fewer --jobs."
        return TaskFailure(message, is_retryable=True)
    return None


def _receive_tasks(tasks: "queue.SimpleQueue[Task]") -> NoReturn:
    try:
        while True:
            tasks.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(1)  # The pipe has closed, so the parent is gone.


def _serve() -> NoReturn:
    tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
    threading.Thread(target=_receive_tasks, args=(tasks,), daemon=True).start()
    try:
        while True:
            failure = attempt(tasks.get(), _Heartbeat())
            _send({"failure": asdict(failure) if failure else None})
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    os._exit(1)  # A normal exit would wait for the thread that holds standard input.


if __name__ == "__main__":
    _serve()
