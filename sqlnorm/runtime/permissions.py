"""Keeps an output from being more readable than the files that it was made from."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from sqlnorm.runtime.input_files import InputFile, disk_paths

_OWNER = stat.S_IRUSR | stat.S_IWUSR
_GROUP = stat.S_IRGRP | stat.S_IWGRP
_OTHERS = stat.S_IROTH | stat.S_IWOTH


@dataclass(frozen=True)
class Permissions:
    """The most that a new file may allow. By default that is whatever the umask leaves."""

    mode: int = _OWNER | _GROUP | _OTHERS
    group: int | None = None  # If set, the mode's group bits are meant for this group alone.

    @classmethod
    def of(cls, paths: Iterable[InputFile]) -> "Permissions":
        """Permissions that let only those read who may read all of these files."""
        return cls().narrowed_to(*disk_paths(paths))

    def narrowed_to(self, *files: Path | int) -> "Permissions":
        """These permissions, less whatever any of these files or open descriptors denies.

        A pipe, a terminal or a missing file says nothing about who may read the data.
        """
        return reduce(Permissions._narrowed_to_one, files, self)

    def narrowed_by(self, other: "Permissions") -> "Permissions":
        """What both these permissions and the others allow."""
        groups = {self.group, other.group} - {None}
        if len(groups) > 1:
            return Permissions(self.mode & other.mode & _OWNER)
        return Permissions(self.mode & other.mode, next(iter(groups), None))

    def _narrowed_to_one(self, file: Path | int) -> "Permissions":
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
        facts = os.fstat(descriptor)
        if self.group is None or self.group == facts.st_gid:
            return descriptor
        # Someone in the wrong group may have opened it already, so start again with a private one.
        os.close(descriptor)
        path.unlink()
        descriptor = os.open(path, flags, _OWNER)
        with suppress(OSError):  # Only a member of the group may give a file to it.
            os.fchown(descriptor, -1, self.group)
            os.fchmod(descriptor, stat.S_IMODE(facts.st_mode))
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


UMASK_ONLY = Permissions()
