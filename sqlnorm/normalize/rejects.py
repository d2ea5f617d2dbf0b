"""The file of --rejects, which docs/normalizing.md describes, and the rows that wait for it."""

import json
import os
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from sqlnorm.errors import OutputError, UsageError
from sqlnorm.model.bad_rows import RejectedRow
from sqlnorm.normalize.sort.spill import SpillFile
from sqlnorm.normalize.sort.spool import SortSpace, Spool
from sqlnorm.normalize.sort.ties import KeepFirst
from sqlnorm.options import Location
from sqlnorm.runtime.files import PendingFiles, require_free
from sqlnorm.runtime.workers import Workers
from sqlnorm.runtime.workspace import Workspace
from sqlnorm.sources.base import Source, TableId, permissions_of

_HEADER = b'{"sqlnorm": "rejects", "format": 1}\n'
_SHARE_OF_MEMORY = 8


def _stored_bytes(value: bytes) -> str | dict[str, str]:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"hex": value.hex()}


_JSON = json.JSONEncoder(ensure_ascii=False, default=_stored_bytes)


def _line(source: str, table: TableId, row: RejectedRow) -> bytes:
    database, name = table
    fields = {
        "source": source,
        "database": database,
        "table": name,
        "row": row.number,
        "cause": row.cause,
        "column": row.column,
        "problem": row.problem,
        **row.content,
    }
    return _JSON.encode(fields).encode(errors="backslashreplace") + b"\n"


class RejectLog:
    """The rejected rows of one source. Any thread may add some, in any order."""

    def __init__(self, source_name: str, workspace: Workspace) -> None:
        self._source_name = source_name
        self._lock = threading.Lock()
        # Rows are added in the middle of the tables' sorts, so this one shares nothing with those.
        memory = workspace.memory // _SHARE_OF_MEMORY
        self._space = SortSpace(memory, SpillFile(workspace.temp_dir), Workers(1, memory))
        self._spool = Spool(self._space, range(3), KeepFirst("row", lambda again: None))
        self.counts: Counter[TableId] = Counter()

    def add(self, table: TableId, rows: Sequence[RejectedRow]) -> None:
        """Add rows of one table."""
        if not rows:
            return
        database, name = table
        columns = {
            "database": pa.repeat(ascii(database), len(rows)),
            "table": pa.repeat(ascii(name), len(rows)),
            "row": [row.number for row in rows],
            "line": [_line(self._source_name, table, row) for row in rows],
        }
        with self._lock:
            self._spool.add(self._spool.sort(pa.record_batch(columns)))
            self.counts[table] += len(rows)

    def chunks(self) -> Iterator[bytes]:
        """The lines for the file, by table and by row."""
        return self._spool.map(lambda batch: b"".join(batch["line"].to_pylist()))

    def close(self) -> None:
        """Discard the rows."""
        self._space.workers.close()
        self._space.file.close()


class RejectsFile:
    """Takes each source's rejected rows. It gets its name together with a command's other files."""

    def __init__(
        self, path: Location, sources: Sequence[Source], output: Location | None, *, force: bool
    ) -> None:
        """`output` is where the command writes the other rows."""
        self.path = Path(path)
        if path == "-" or (output and os.path.realpath(output) == os.path.realpath(path)):
            raise UsageError("--rejects needs a file of its own, such as rejects.jsonl.")
        require_free(self.path, [read for source in sources for read in source.disk_paths], force)
        self._permissions = permissions_of(sources)

    def open(self, files: PendingFiles) -> None:
        """Start the file, as one of these."""
        files.make_folder(self.path.parent)
        self._file = files.create(self.path, self._permissions)
        self._file.write(_HEADER)

    def add(self, chunks: Iterable[bytes]) -> None:
        """Write the lines of a source that has been read to its end."""
        for chunk in chunks:
            self._file.write(chunk)

    def finish(self) -> None:
        """Complete the file, after the last source."""
        self._file.close()


@contextmanager
def writing_rejects(rejects: RejectsFile | None, files: PendingFiles) -> Iterator[None]:
    """Keep a rejects file open, if there is one, as one of a command's files."""
    if rejects:
        rejects.open(files)
    yield
    if rejects:
        rejects.finish()


class GrowingRejects(RejectsFile):
    """A rejects file for a load, whose tables are committed one by one.

    Each source's rejects are on the disk, under the file's name, before any of its tables is.
    """

    _has_name = False

    def add(self, chunks: Iterable[bytes]) -> None:
        if self._has_name:
            self._append(chunks)
            return
        with PendingFiles() as files:
            self.open(files)
            super().add(chunks)
            super().finish()
        self._has_name = True

    def _append(self, chunks: Iterable[bytes]) -> None:
        try:
            with self.path.open("ab") as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise OutputError(f"cannot write {self.path}: {error.strerror}.") from None

    def finish(self) -> None:
        self.add([])  # Every source may have been skipped.
