"""Writes and removes files in a folder, and keeps a record of those that sqlnorm owns.

A file is owned if the record has its path and its content. No symbolic link is ever followed. The
record is an SQLite database, so that it need not fit in memory and survives a killed run.
"""

import hashlib
import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sqlnorm.errors import OutputError
from sqlnorm.messages import name_of
from sqlnorm.model.stored import require_known_version
from sqlnorm.runtime.permissions import Permissions

RECORD_FOLDER = ".sqlnorm"
_RECORD = "articles"
_VERSION = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE files (
    path TEXT PRIMARY KEY,
    wiki TEXT NOT NULL,
    run INTEGER NOT NULL,
    signature TEXT NOT NULL,
    content TEXT NOT NULL,
    earlier_content TEXT
) WITHOUT ROWID;
CREATE TABLE spellings (folded TEXT PRIMARY KEY, path TEXT NOT NULL) WITHOUT ROWID;
PRAGMA user_version = {_VERSION};
COMMIT;
"""
_LINK, _FOLDER, _SPECIAL = "link:", "folder", "special"


class PathOccupied(Exception):
    """A file that sqlnorm does not own occupies a path that is needed."""

    def __init__(self, path: PurePosixPath) -> None:
        super().__init__(path)
        self.path = path


class RecordedFile(NamedTuple):
    """What the record says of a file or a link."""

    wiki: str
    run: int  # The last run that wrote or kept it.
    signature: str  # A hash of what a file was made from, or the path that a link leads to.
    content: str  # A file's hash, or a link's target.
    earlier_content: str | None  # A killed run may have recorded a change and not made it.


class OwnedFiles:
    """The files in one folder. Paths are relative to it."""

    def __init__(
        self, root: Path, record: sqlite3.Connection, permissions: Permissions, *, force: bool
    ) -> None:
        """With `force`, a file that is not owned is overwritten. It is still never removed."""
        self._root, self._record = root, record
        self._permissions, self._force = permissions, force
        self._temporary = root / RECORD_FOLDER / "pending"
        (self.run,) = record.execute("SELECT coalesce(max(run), 0) + 1 FROM files").fetchone()
        self._ignores_case = ignores_case(root)

    def entry(self, path: PurePosixPath) -> RecordedFile | None:
        """What the record says of a path."""
        select = f"SELECT {', '.join(RecordedFile._fields)} FROM files WHERE path = ?"
        row = self._record.execute(select, [str(path)]).fetchone()
        return RecordedFile(*row) if row else None

    def paths_in(self, folder: PurePosixPath, wiki: str) -> Iterator[PurePosixPath]:
        """A wiki's recorded files and links anywhere below a folder, in order."""
        select = "SELECT path FROM files WHERE wiki = ? AND instr(path, ?) = 1 ORDER BY path"
        for (path,) in self._record.execute(select, [wiki, f"{folder}/"]):
            yield PurePosixPath(path)

    def is_taken_in_another_case(self, path: PurePosixPath) -> bool:
        """Whether the file system confuses a path with one that was asked about earlier."""
        if not self._ignores_case:
            return False
        folded = str(path).casefold()
        self._record.execute("INSERT OR IGNORE INTO spellings VALUES (?, ?)", [folded, str(path)])
        select = "SELECT path FROM spellings WHERE folded = ?"
        return bool(self._record.execute(select, [folded]).fetchone()[0] != str(path))

    def is_folder(self, path: PurePosixPath) -> bool:
        """Whether there is a real folder at a path."""
        return self._content(path) == _FOLDER

    def owned_link(self, path: PurePosixPath) -> RecordedFile | None:
        """The entry for a path, if an owned link is there."""
        entry = self.entry(path)
        is_link = entry and entry.content.startswith(_LINK)
        return entry if is_link and self._is_owned(path) else None

    def keep(self, path: PurePosixPath, signature: str) -> bool:
        """Keep a file if it is intact and has this signature. Return True if it was kept."""
        entry = self.entry(path)
        if not entry or entry.signature != signature or entry.content != self._content(path):
            return False
        self._record.execute("UPDATE files SET run = ? WHERE path = ?", [self.run, str(path)])
        return True

    def write(self, path: PurePosixPath, data: bytes, wiki: str, signature: str) -> None:
        """Put a file in place. Raises PathOccupied."""
        with self._replacing(path, RecordedFile(wiki, self.run, signature, _hash(data), None)):
            descriptor = self._permissions.create(self._temporary)
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)

    def link(self, path: PurePosixPath, target: PurePosixPath, wiki: str) -> None:
        """Put a relative symbolic link in place. Raises PathOccupied."""
        content = _LINK + os.path.relpath(self._root / target, self._root / path.parent)
        if not self.keep(path, str(target)):
            with self._replacing(path, RecordedFile(wiki, self.run, str(target), content, None)):
                self._temporary.symlink_to(content.removeprefix(_LINK))

    def move_link(self, path: PurePosixPath, name: str) -> None:
        """Replace an owned link with a real folder, which holds a link to the file `name`."""
        entry = self.owned_link(path)
        assert entry
        self.remove(path)
        self.link(path / name, PurePosixPath(entry.signature, name), entry.wiki)
        self._record.execute(
            "UPDATE files SET run = ? WHERE path = ?", [entry.run, str(path / name)]
        )

    def remove(self, path: PurePosixPath) -> bool:
        """Remove an owned file, and the folders that this empties. Return True if it was owned."""
        is_owned = self._is_owned(path)
        if is_owned:
            (self._root / path).unlink()
            with suppress(OSError):
                for folder in path.parents[:-1]:
                    (self._root / folder).rmdir()
        self._record.execute("DELETE FROM files WHERE path = ?", [str(path)])
        return is_owned

    def remove_unwanted(self, wiki: str) -> int:
        """Remove a wiki's files and links that this run has not kept, and count the files."""
        select = "SELECT path, content FROM files WHERE wiki = ? AND run < ?"
        count = 0
        for path, content in self._record.execute(select, [wiki, self.run]):
            if self.remove(PurePosixPath(path)) and not content.startswith(_LINK):
                count += 1
        return count

    @contextmanager
    def _replacing(self, path: PurePosixPath, entry: RecordedFile) -> Iterator[None]:
        """Record a file, have the block make it under the temporary name, and move it in place."""
        for folder in reversed(path.parents[:-1]):
            with suppress(FileExistsError):
                (self._root / folder).mkdir()
            if not stat.S_ISDIR((self._root / folder).lstat().st_mode):
                raise PathOccupied(folder)
        earlier = self._content(path)
        may_overwrite = self._force or earlier == entry.content or self._is_owned(path)
        if earlier == _FOLDER or (earlier and not may_overwrite):
            raise PathOccupied(path)
        row = [str(path), *entry._replace(earlier_content=earlier)]
        self._record.execute("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", row)
        self._temporary.unlink(missing_ok=True)
        yield
        self._temporary.replace(self._root / path)

    def _is_owned(self, path: PurePosixPath) -> bool:
        entry, content = self.entry(path), self._content(path)
        if not entry or not content:
            return False
        # A file is not synced, so a power cut may leave it empty.
        return content in (entry.content, entry.earlier_content, _hash(b""))

    def _content(self, path: PurePosixPath) -> str | None:
        """What is at a path, in the form that the record has. None if missing or behind a link."""
        if path.is_absolute() or ".." in path.parts:  # Somebody has edited the record.
            return None
        try:
            if any((self._root / folder).is_symlink() for folder in path.parents[:-1]):
                return None
            mode = (self._root / path).lstat().st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISLNK(mode):
            return _LINK + str((self._root / path).readlink())
        if stat.S_ISREG(mode):
            return _hash((self._root / path).read_bytes())
        return _FOLDER if stat.S_ISDIR(mode) else _SPECIAL


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def ignores_case(root: Path) -> bool:
    """Whether the file system takes names that differ only in case for the same."""
    return (root / RECORD_FOLDER / _RECORD.upper()).exists()


@contextmanager
def owned_files(root: Path, permissions: Permissions, *, force: bool) -> Iterator[OwnedFiles]:
    """Open a folder, which is made if it is missing. Only one process can have it open."""
    path = root / RECORD_FOLDER / _RECORD
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if any(
            each.is_symlink()
            for each in (path.parent, *path.parent.iterdir())
            if each.name != "pending"
        ):
            raise OutputError(f"{name_of(path.parent)} is or holds a symbolic link. Remove that.")
        with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as record:
            record.execute("PRAGMA locking_mode = EXCLUSIVE")
            if version := record.execute("PRAGMA user_version").fetchone()[0]:
                require_known_version(version, _VERSION, name_of(path))
            record.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
            record.executescript("BEGIN EXCLUSIVE; COMMIT" if version else _SCHEMA)
            yield OwnedFiles(root, record, permissions, force=force)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise OutputError(f"another process is writing {name_of(root)}.") from None
        raise OutputError(
            f"cannot use the record {name_of(path)}: {error}. If it is damaged, remove it."
        ) from None
    except OSError as error:
        raise OutputError(f"cannot write in {name_of(root)}: {error.strerror}.") from None
