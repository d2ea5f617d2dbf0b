"""What this process may use: cores, memory, and a disk for spilled rows."""

import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ASSUMED_MEMORY = 8 << 30  # Where the system does not say.
_LARGEST_DEFAULT_BUDGET = 4 << 30  # More gains little, and the page cache needs room too.
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")
_MOUNTS = Path("/proc/self/mounts")


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _cgroup_folders(controller: str) -> Iterator[Path]:
    """This process's groups and their parents, in both cgroup versions: each may set a limit."""
    for line in _words(_OWN_CGROUPS):
        controllers, _, path = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                yield _CGROUPS / (controller if controllers else "") / folder


def usable_cores() -> int:
    """The cores that this process may run on, within a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1]
    for folder in _cgroup_folders("cpu"):
        quota = _words(folder / "cpu.max") or (
            _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        )
        if len(quota) == 2 and quota[0].isdigit():
            limits.append(math.ceil(int(quota[0]) / int(quota[1])))
    return min(limits)


def default_memory() -> int:
    """The default for --memory: a third of the machine's or the container's, up to a limit."""
    limits = [_ASSUMED_MEMORY]
    if hasattr(os, "sysconf"):
        limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for folder in _cgroup_folders("memory"):
        words = _words(folder / "memory.max") + _words(folder / "memory.limit_in_bytes")
        limits += [int(word) for word in words if word.isdigit()]
    return min(min(limits) // 3, _LARGEST_DEFAULT_BUDGET)


def is_in_memory(folder: Path) -> bool:
    """Whether a folder is on a RAM disk, where spilling rows would free no memory."""
    kind, depth = "", 0
    with suppress(OSError):
        for line in _MOUNTS.read_text(errors="surrogateescape").splitlines():
            _, mount, filesystem, *_ = line.split()
            if folder.resolve().is_relative_to(mount) and len(mount) >= depth:
                kind, depth = filesystem, len(mount)
    return kind in ("tmpfs", "ramfs")


def default_temp_dir(near: Path | None = None) -> Path | None:
    """The first of `near` and the usual temporary folders that is writable and on a disk."""
    for folder in (near, Path(tempfile.gettempdir()), Path("/var/tmp"), Path()):
        if folder and os.access(folder, os.W_OK) and not is_in_memory(folder):
            return folder
    return None
