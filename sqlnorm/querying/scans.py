"""The SQL by which DuckDB reads a table's Parquet files, wherever they are."""

import glob
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from sqlnorm.dialects.duckdb import quote_name, quote_text, with_duckdb_types
from sqlnorm.querying.copies import ParquetFile
from sqlnorm.querying.listing import ListedTable
from sqlnorm.runtime.duckdb import RowGroup
from sqlnorm.runtime.input_files import RandomAccessFile
from sqlnorm.sinks.parquet import GROUP_BYTES

if TYPE_CHECKING:
    from sqlnorm.querying.remote_files import RemoteFiles


class ParquetScans:
    """Makes Parquet files readable in one DuckDB connection."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._numbers = count()

    def select(self, paths: Sequence[ParquetFile], table: ListedTable) -> str:
        """A SELECT of a table's rows from its Parquet files."""
        if table.has_long_decimals:
            rows = f"sqlnorm_arrow_{next(self._numbers)}"
            self._connection.register(rows, _ParquetThroughArrow(paths))
        else:
            files = ", ".join(quote_text(self._name_for_duckdb(path)) for path in paths)
            rows = f"read_parquet([{files}], hive_partitioning = false)"
        expressions = []
        for name, column_type in table.columns.items():
            column = quote_name(name)
            if column_type == "INTERVAL" and not table.has_long_decimals:
                # Parquet has no such type, and holds microseconds.
                expressions.append(f"to_microseconds({column}) AS {column}")
            elif column_type == "BIGINT":  # It may be stored narrower. Statistics still apply.
                expressions.append(f"{column}::BIGINT AS {column}")
            else:
                expressions.append(column)
        return f"SELECT {', '.join(expressions)} FROM {rows}"

    def _name_for_duckdb(self, file: ParquetFile) -> str:
        if isinstance(file, Path):
            return glob.escape(str(file.absolute()))
        return self._remote_files.add(file)

    @cached_property
    def _remote_files(self) -> "RemoteFiles":
        from sqlnorm.querying.remote_files import RemoteFiles

        files = RemoteFiles()
        self._connection.register_filesystem(files)
        # Its blocks would reach into row groups that the query does not need.
        self._connection.execute("SET enable_external_file_cache = false")
        return files


def _for_arrow(file: ParquetFile) -> Path | RandomAccessFile:
    return file if isinstance(file, Path) else file.open()


class _ParquetThroughArrow:
    """Parquet with decimals that DuckDB's own reader would round. Each scan reads it again."""

    def __init__(self, paths: Sequence[ParquetFile]) -> None:
        self._paths = paths

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        empty = pa.RecordBatch.from_pylist([], pq.read_schema(_for_arrow(self._paths[0])))
        files = (pq.ParquetFile(_for_arrow(path)) for path in self._paths)
        groups = (file.read_row_group(n) for file in files for n in range(file.num_row_groups))
        batches = (with_duckdb_types(batch) for group in groups for batch in group.to_batches())
        reader = pa.RecordBatchReader.from_batches(with_duckdb_types(empty).schema, batches)
        return reader.__arrow_c_stream__(requested_schema)


def row_groups_of(paths: Sequence[ParquetFile]) -> Iterator[RowGroup]:
    """The row groups of a table, with their sizes in memory.

    A dictionary makes a group look smaller than it is, so all but the last count as full.
    """
    for path in paths:
        metadata = pq.read_metadata(_for_arrow(path))
        for number in range(metadata.num_row_groups):
            group = metadata.row_group(number)
            is_last = number == metadata.num_row_groups - 1
            size = group.total_byte_size if is_last else max(group.total_byte_size, GROUP_BYTES)
            yield RowGroup(group.num_rows, size)
