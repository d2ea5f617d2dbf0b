"""Lets DuckDB read Parquet that is on a mirror, through sqlnorm's client and its checks."""

from datetime import UTC, datetime
from typing import Any

from fsspec import AbstractFileSystem

from sqlnorm.mirror.ranges import RangedParquet
from sqlnorm.runtime.input_files import RandomAccessFile


class RemoteFiles(AbstractFileSystem):  # type: ignore[misc]
    """A file system that holds the files that were added to it."""

    protocol = "sqlnorm"
    cachable = False  # fsspec would give every query the same instance.

    def __init__(self) -> None:
        super().__init__()
        self._files: dict[str, RangedParquet] = {}

    def add(self, file: RangedParquet) -> str:
        """Add a file, and return the name by which DuckDB can read it."""
        name = f"{len(self._files)}/{file.name}"
        self._files[name] = file
        return f"{self.protocol}://{name}"

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        """A file's size, in fsspec's form."""
        name = self._strip_protocol(path)
        if name not in self._files:
            raise FileNotFoundError(path)
        return {"name": name, "size": self._files[name].size, "type": "file"}

    def modified(self, path: str) -> datetime:
        """DuckDB asks for this. A file is the same throughout a query."""
        return datetime.fromtimestamp(0, UTC)

    def _open(self, path: str, *_: Any, **__: Any) -> RandomAccessFile:
        return self._files[self.info(path)["name"]].open()
