"""A process that runs tasks. It can be killed when it hangs, and it dies with its parent.

Tasks come pickled on standard input. Standard output gets a line of JSON for each sign of life,
and one for each outcome.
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

from sqlnorm.errors import DumpError, SqlnormError, UsageError
from sqlnorm.progress import Advance, Progress, Unit

if TYPE_CHECKING:
    from sqlnorm.publishing.task import Task

_BEAT_SECONDS = 0.2


@dataclass(frozen=True)
class Outcome:
    error: str | None = None
    may_pass: bool = False  # Whether another try could end otherwise.


class Worker:
    """The parent's end. The process starts with the first task, and again after it was lost."""

    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self._process: subprocess.Popen[bytes] | None = None
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def run(self, task: "Task") -> Outcome:
        process = self._process or self._start()
        assert process.stdin
        with suppress(BrokenPipeError):
            process.stdin.write(pickle.dumps(task))
            process.stdin.flush()
        try:
            while line := self._lines.get(timeout=self._stall_seconds):
                if fields := json.loads(line):
                    return Outcome(**fields)
            problem = f"its process died (status {process.wait()})"
        except queue.Empty:
            problem = f"it made no progress for {self._stall_seconds:g} s, and was stopped"
        self.close()
        return Outcome(f"{problem}.", may_pass=True)

    def _start(self) -> "subprocess.Popen[bytes]":
        self._lines = queue.SimpleQueue()
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the parent to handle.
        )
        threading.Thread(target=_relay, args=(process.stdout, self._lines), daemon=True).start()
        return process

    def close(self) -> None:
        process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            with suppress(BrokenPipeError):
                process.stdin.close()


def _relay(stream: IO[bytes], lines: "queue.SimpleQueue[bytes]") -> None:
    with stream:
        for line in stream:
            if line.endswith(b"\n"):
                lines.put(line)
    lines.put(b"")


def _say(fields: dict[str, Any]) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), json.dumps(fields).encode() + b"\n")


class _Heartbeat(Progress):
    def __init__(self) -> None:
        self._last = 0.0

    @contextmanager
    def stage(self, label: str, total: int | None, unit: Unit) -> Iterator[Advance]:
        self._beat(0)
        yield self._beat

    def _beat(self, amount: int) -> None:
        if time.monotonic() - self._last > _BEAT_SECONDS:
            self._last = time.monotonic()
            _say({})


def _outcome_of(task: "Task") -> Outcome:
    try:
        task.run(_Heartbeat())
    except (SqlnormError, OSError) as error:
        # The advice is on options of other commands.
        message = error.message if isinstance(error, SqlnormError) else str(error)
        return Outcome(message, may_pass=not isinstance(error, DumpError | UsageError))
    except MemoryError:
        return Outcome("out of memory. Pass a smaller --memory, or fewer --jobs.", may_pass=True)
    return Outcome()


def _listen(tasks: "queue.SimpleQueue[Task]") -> NoReturn:
    try:
        while True:
            tasks.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(1)  # The pipe has closed, so the parent is gone.


def _serve() -> NoReturn:
    tasks: queue.SimpleQueue[Task] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(tasks,), daemon=True).start()
    try:
        while True:
            _say(asdict(_outcome_of(tasks.get())))
    except Exception as fault:
        sys.excepthook(type(fault), fault, fault.__traceback__)
    os._exit(1)  # A normal exit would wait for the thread that holds standard input.


if __name__ == "__main__":
    _serve()
