"""Our own Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sqlnorm.errors import DumpError
from sqlnorm.portable import METADATA_KEY, Description
from sqlnorm.sources.base import Request
from sqlnorm.sources.files import name_of
from sqlnorm.sources.portable_rows import PortableSource

_AS_PLAIN_PARQUET = "Read it with DuckDB itself, or convert the dump again."


@contextmanager
def opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise DumpError(f"{name_of(path)} is damaged or incomplete: {error}") from None


def metadata_of(path: Path) -> dict[bytes, bytes]:
    with opened(path) as file:
        return file.metadata.metadata or {}


def _require_columns(file: pq.ParquetFile, schema: pa.Schema, path: Path) -> None:
    if not file.schema_arrow.equals(schema):
        raise DumpError(
            f"{name_of(path)} does not have the columns of its description. {_AS_PLAIN_PARQUET}"
        )


def row_groups(path: Path, schema: pa.Schema | None = None) -> Iterator[pa.RecordBatch]:
    """We write groups of a bounded size, so one at a time is little."""
    with opened(path) as file:
        if schema:
            _require_columns(file, schema, path)
        for group in range(file.num_row_groups):
            yield from file.read_row_group(group).to_batches()


def description_of(path: Path) -> Description:
    metadata = metadata_of(path)
    if METADATA_KEY not in metadata:
        if any(key.startswith(METADATA_KEY) for key in metadata):
            raise DumpError(
                f"{name_of(path)} is a change set, for `sqlnorm apply`, so it is no source."
            )
        raise DumpError(
            f"{name_of(path)} is not from `sqlnorm convert`, or another program has saved it again "
            f"without its definition, so it is no source. {_AS_PLAIN_PARQUET}"
        )
    return Description.from_json(metadata[METADATA_KEY], name_of(path))


class ParquetFiles(PortableSource):
    """A file, or the parts of one."""

    def __init__(self, paths: Sequence[Path], stem: str) -> None:
        self.paths, self.stem, self.name = paths, stem, name_of(paths[0])
        self.size = sum(path.stat().st_size for path in paths)

    def describe(self, request: Request) -> Description:
        description = description_of(self.paths[0])
        for path in self.paths:  # Now, since a query has DuckDB read the rows.
            with opened(path) as file:
                _require_columns(file, description.schema, path)
        return description

    def batches(self, description: Description, request: Request) -> Iterator[pa.RecordBatch]:
        for path in self.paths:
            with opened(path) as file:
                bytes_a_row = path.stat().st_size / max(1, file.metadata.num_rows)
            for batch in row_groups(path, description.schema):
                request.advance(round(batch.num_rows * bytes_a_row))
                yield batch
