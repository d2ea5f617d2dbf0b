"""Keeps long rows from filling DuckDB's memory.

To write or read a table, DuckDB holds a vector of 2,048 rows at once: 2 GB, if each has 1 MB. But a
vector ends with its row group, and a row group ends at a checkpoint. So a table with long rows is
filled in many transactions, under another name, and gets its own name in the last one.
"""

from collections.abc import Iterable

import pyarrow as pa

from sqlnorm.databases.duckdb.catalog import IN_FILE, QUOTED_TABLE
from sqlnorm.dialects.duckdb import quote_text
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.runtime.duckdb import VECTOR_ROWS, Connection, RowGroup

VECTOR_BYTES = 16 << 20  # Where a vector is ended early. DuckDB needs several times this.

_ROW_GROUPS = """
    SELECT coalesce(sum(count) FILTER (column_path = '[0]'), 0),
        coalesce(sum(stats.total_string_length::BIGINT), 0)
    FROM pragma_storage_info({table}) GROUP BY row_group_id ORDER BY row_group_id
"""
_TABLES_WITH_TEXT = f"""
    SELECT DISTINCT {QUOTED_TABLE}
    FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (database_oid, table_oid)
    WHERE {IN_FILE} AND data_type IN ('VARCHAR', 'BLOB')
"""


def may_have_long_rows(table: NormalizedTable) -> bool:
    """Whether a vector of the table's rows may be larger than `VECTOR_BYTES`."""
    longest_row = sum(table.stats.longest[name] for name in table.schema.names)
    return longest_row * min(table.rows, VECTOR_ROWS) > VECTOR_BYTES


class VectorGauge:
    """Measures about how large a vector of the latest rows is."""

    def __init__(self) -> None:
        self._rows = 0
        self._size = 0

    def add(self, batch: pa.RecordBatch) -> int:
        """Count these rows, and return the bytes in the vector that ends with them."""
        if self._rows >= VECTOR_ROWS:
            self.restart()
        self._rows += batch.num_rows
        self._size += batch.nbytes
        return _vector_bytes(self._rows, self._size)

    def restart(self) -> None:
        """Begin a new vector."""
        self._rows = self._size = 0


def row_groups(connection: Connection, table: str) -> list[RowGroup]:
    """The row groups of a table whose name is quoted. Only text and bytes count for their size."""
    found = connection.execute(_ROW_GROUPS.format(table=quote_text(table))).fetchall()
    return [RowGroup(rows, size) for rows, size in found]


def largest_vector(groups: Iterable[RowGroup]) -> int:
    """About how many bytes the largest vector in these row groups has."""
    return max((_vector_bytes(group.rows, group.size) for group in groups), default=0)


def _vector_bytes(rows: int, size: int) -> int:
    return size * VECTOR_ROWS // max(rows, VECTOR_ROWS)


def has_long_rows(connection: Connection) -> bool:
    """Whether any table has row groups that would give too large vectors if they were joined."""
    return any(
        largest_vector(row_groups(connection, table)) > VECTOR_BYTES // 2
        for (table,) in connection.execute(_TABLES_WITH_TEXT).fetchall()
    )


def keep_row_groups_apart(connection: Connection) -> None:
    """Stop checkpoints from joining short row groups, until the file is closed."""
    connection.execute("SET max_vacuum_tasks = 0")
