"""A source's tables as Parquet files that DuckDB can read, made when a query first needs them."""

import hashlib
import json
import os
from collections.abc import Collection
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from sqlnorm import __version__, cache_folder, duck
from sqlnorm.normalize.intake import Needs
from sqlnorm.normalize.job import Job, Normalized
from sqlnorm.options import Options
from sqlnorm.sinks.base import pour
from sqlnorm.sinks.files import PendingFiles
from sqlnorm.sources.base import Source

_FORMAT_VERSION = 1
_ENDS_BYTES = 1 << 20


@dataclass(frozen=True)
class Listed:
    database: str | None
    name: str
    columns: dict[str, str]  # With DuckDB's types.
    has_long_decimals: bool
    notes: list[str]


def _identity(source: Source, options: Options) -> str:
    """Changes whenever the answer might. Clocks tick too slowly to tell two quick writes apart,
    so a file's two ends count as well; a compressed file's end has the checksum of all of it."""
    settings = [_FORMAT_VERSION, __version__, options.signature(table=options.table)]
    digest = hashlib.sha256(json.dumps(settings).encode())
    for path in source.paths:
        with path.open("rb") as file:
            facts = os.fstat(file.fileno())
            times = (facts.st_mtime_ns, facts.st_ctime_ns)
            digest.update(repr((path.name, facts.st_ino, facts.st_size, times)).encode())
            digest.update(file.read(_ENDS_BYTES))
            file.seek(max(0, facts.st_size - _ENDS_BYTES))
            digest.update(file.read())
    return digest.hexdigest()[:32]


def _folder_in_cache(source: Source, options: Options) -> Path | None:
    if source.size is None:
        return None
    folder = cache_folder.folder() / "tables" / _identity(source, options)
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        os.utime(folder)
    except OSError:  # Many containers have no home to write to.
        return None
    return folder


class Copies:
    def __init__(self, source: Source, job: Job, scratch: Path) -> None:
        """Copies of files go in the cache, if that can be written, and all others in `scratch`."""
        self.source, self._job = source, job
        is_parquet = source.paths and all(path.suffix == ".parquet" for path in source.paths)
        is_as_written = job.options.signature() == Options().signature()
        self._is_its_own_copy = bool(is_parquet) and is_as_written
        self.folder = _folder_in_cache(source, job.options) or scratch
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self._lock = FileLock(self.folder / "lock")
        with self._lock:
            self.tables = self._read_listing() or self._list()

    def _read_listing(self) -> list[Listed] | None:
        try:
            listing = json.loads((self.folder / cache_folder.LISTING).read_bytes())
            return [Listed(**table) for table in listing["tables"]]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def _list(self) -> list[Listed]:
        if not self.source.can_be_reread:
            self.tables = []
            self._convert(unwanted=())
            return self.tables
        self.tables = _listed(self._job.outline(self.source))
        with PendingFiles() as files:
            self._write_listing(files)
        return self.tables

    def _write_listing(self, files: PendingFiles) -> None:
        name = str(self.source.paths[0].absolute()) if self.source.paths else self.source.name
        listing = {"source": name, "tables": list(map(asdict, self.tables))}
        file = files.create(self.folder / cache_folder.LISTING)
        file.write(json.dumps(listing).encode())
        file.close()

    def files(self, number: int) -> list[Path]:
        return (
            list(self.source.paths)
            if self._is_its_own_copy
            else [self.folder / f"{number}.parquet"]
        )

    def make(self, numbers: Collection[int]) -> None:
        """In one read of the source."""
        with self._lock:
            self.tables = self._read_listing() or self.tables
            missing = {self.tables[n].name for n in numbers if not self.files(n)[0].exists()}
            if missing:
                self._convert(unwanted={table.name for table in self.tables} - missing)

    def _convert(self, unwanted: Collection[str]) -> None:
        from sqlnorm.sinks.parquet import ParquetSink

        job = self._job
        with job.read(self.source, Needs(), unwanted=unwanted) as read, PendingFiles() as files:
            numbers = {(table.database, table.name): n for n, table in enumerate(self.tables)}
            for table, listed in zip(read.tables, _listed(read), strict=True):
                number = numbers.setdefault((table.database, table.name), len(numbers))
                self.tables[number : number + 1] = [listed]
                file = files.create(self.files(number)[0])
                pour(table, [ParquetSink(table, file, job.options)], job.options)
                file.close()
            self._write_listing(files)


def _listed(read: Normalized) -> list[Listed]:
    notes = read.notes if read.complete is False else []
    return [
        Listed(
            table.database,
            table.name,
            {field.name: duck.type_of(field.type) for field in table.schema},
            any(str(field.type).startswith("decimal256") for field in table.schema),
            notes,
        )
        for table in read.tables
    ]
