"""The threads, memory and scratch disk that one command works with."""

from pathlib import Path
from typing import Self

from sqlnorm.options import Resources, parse_size
from sqlnorm.progress import Progress
from sqlnorm.runtime import bzip2, machine
from sqlnorm.runtime.workers import Workers

# Whatever a thread works on, the allocator keeps some 20 MB of freed memory for it.
_MEMORY_PER_THREAD = 64 << 20
_THREADS_IN_ANY_BUDGET = 4  # Together they keep less than Python and its libraries take.


class Workspace:
    """The user's `Resources` with the defaults filled in, a thread pool, and where progress goes.

    Use it as a context manager, which stops the threads.
    """

    def __init__(
        self, resources: Resources, progress: Progress | None = None, near: Path | None = None
    ) -> None:
        """`near` is the folder to spill rows to, if it is on a disk and the user chose no other."""
        self.resources = resources
        self.progress = progress or Progress()
        self.memory = parse_size(resources.memory) if resources.memory else machine.default_memory()
        threads = resources.threads or machine.usable_cores()
        most_threads = max(_THREADS_IN_ANY_BUDGET, self.memory // _MEMORY_PER_THREAD)
        self.workers = Workers(min(threads, most_threads), self.memory)
        self._near = near

    @property
    def decompression_threads(self) -> int:
        """How many threads may decompress a source."""
        return max(1, min(self.workers.threads, self.memory // bzip2.MEMORY_PER_THREAD))

    @property
    def temp_dir(self) -> Path | None:
        """The folder for spilled rows, or None if no writable folder is on a disk."""
        if self.resources.temp_dir:
            return Path(self.resources.temp_dir)
        return machine.default_temp_dir(self._near)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.close()
