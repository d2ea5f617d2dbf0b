"""Keeps an output from being more readable than the files that it was made from."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_OWNER = stat.S_IRUSR | stat.S_IWUSR
_GROUP = stat.S_IRGRP | stat.S_IWGRP
_OTHERS = stat.S_IROTH | stat.S_IWOTH


@dataclass(frozen=True)
class Permissions:
    """The most that a new file may allow. By default that is whatever the umask leaves."""

    mode: int = _OWNER | _GROUP | _OTHERS
    group: int | None = None  # If set, the mode's group bits are meant for this group alone.

    @classmethod
    def of(cls, paths: Iterable[Path]) -> "Permissions":
        """Permissions that let only those read who may read all of these files."""
        permissions = cls()
        for path in paths:
            permissions = permissions.narrowed_to(path)
        return permissions

    def narrowed_to(self, file: Path | int) -> "Permissions":
        """These permissions, less what a file or an open descriptor denies.

        A pipe, a terminal or a missing file says nothing about who may read the data.
        """
        try:
            facts = os.stat(file)  # noqa: PTH116 (Path.stat takes no descriptor)
        except OSError:
            return self
        if not stat.S_ISREG(facts.st_mode):
            return self
        if not facts.st_mode & stat.S_IRGRP:
            return Permissions(self.mode & _OWNER)
        if facts.st_mode & stat.S_IROTH:
            return self
        if self.group not in (None, facts.st_gid):
            return Permissions(self.mode & _OWNER)
        return Permissions(self.mode & ~_OTHERS, facts.st_gid)

    def create(self, path: Path) -> int:
        """Create a file that does not exist yet, and return a descriptor to write it with."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        descriptor = os.open(path, flags, self.mode)
        if self.group is not None:
            self.restrict(path)
        return descriptor

    def restrict(self, path: Path) -> None:
        """Take away from an existing file whatever these permissions do not allow."""
        facts, allowed = path.stat(), self.mode
        if self.group is not None and self.group != facts.st_gid:
            allowed &= ~_GROUP
            with suppress(OSError):  # Only a member of the group may give a file to it.
                os.chown(path, -1, self.group)
                allowed = self.mode
        if stat.S_IMODE(facts.st_mode) & ~allowed:
            with suppress(OSError):  # Some file systems, such as FAT, have no modes.
                path.chmod(facts.st_mode & allowed)
