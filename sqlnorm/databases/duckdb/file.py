"""Keeps a DuckDB file, and the files that DuckDB makes beside it, from other readers.

DuckDB creates its files with the umask's mode, but uses those that are there already.
"""

import os
from contextlib import suppress
from pathlib import Path

from sqlnorm.runtime.permissions import Permissions


class DuckdbFile:
    """A database file with its write-ahead log and its folder for spilled rows."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.is_new = not self.path.exists()
        self.log = self.path.with_name(f"{self.path.name}.wal")
        # Not DuckDB's usual name, so that what a killed command leaves there is known to be ours.
        self.spill = self.path.with_name(f"{self.path.name}.sqlnorm-tmp")

    def recreate(self, permissions: Permissions) -> None:
        """Create the closed, empty database again. A chmod would not stop one who has it open."""
        content = self.path.read_bytes()
        self.path.unlink()
        with os.fdopen(permissions.create(self.path), "wb") as file:
            file.write(content)

    def prepare_for_writing(self) -> None:
        """Make the log and the folder, no more readable than the database itself."""
        with suppress(FileExistsError):
            os.close(Permissions.of([self.path]).create(self.log))
        self.spill.mkdir(mode=0o700, exist_ok=True)

    def remove_spilled_rows(self) -> None:
        """Remove what DuckDB spilled in a command that was killed. Call it before any spilling."""
        if not self.spill.is_symlink():
            for file in self.spill.glob("duckdb_temp_*"):
                file.unlink()

    def remove_unused_log(self) -> None:
        """Remove the log if it is empty. Call it while the database is still locked."""
        with suppress(OSError):
            if not self.log.stat().st_size:
                self.log.unlink()

    def remove_spill_folder(self) -> None:
        """Remove the folder if it is empty. DuckDB keeps a file there until it is closed."""
        with suppress(OSError):
            self.spill.rmdir()
