"""Ways to read a little SQL that the tests of this package share."""

import tempfile
from pathlib import Path

import pytest

import sqlnorm
from sqlnorm.runtime.input_files import Pipe
from sqlnorm.sources.base import ReadRequest, SourceContents
from sqlnorm.sources.sql.reader import DumpReader
from sqlnorm.sources.sql.source import DumpSource
from sqlnorm.sources.sql.stream import SqlStream
from sqlnorm.table_filter import TableFilter
from tests.support import oracle
from tests.support.running import tables_in, write_sql

TABLE = "CREATE TABLE t (id int PRIMARY KEY, v text);\n"


def refusal(sql, **options):
    """The message that a conversion fails with. It must leave nothing behind."""
    with tempfile.TemporaryDirectory() as folder:
        source = sql if isinstance(sql, Path) else write_sql(folder, sql)
        with pytest.raises(sqlnorm.DumpError) as caught:
            sqlnorm.convert(source, output=Path(folder, "out"), to="parquet", **options)
        assert not Path(folder, "out").exists()
    return str(caught.value).replace(str(source), "FILE")


def assert_holds_the_tables_of(mariadb, sql, **options):
    """The dump has the same tables and values as the database."""
    found = tables_in(sql, **options)
    listed = mariadb.query("SHOW FULL TABLES WHERE Table_type NOT IN ('VIEW', 'SEQUENCE')")
    assert set(found) == {name for name, _ in listed}
    for name, (columns, rows) in found.items():
        assert rows == oracle.portable_rows(mariadb, name, columns), name
    return found


def assert_reads_as_mariadb_does(mariadb, sql):
    mariadb.restore(sql.encode() if isinstance(sql, str) else sql)
    return assert_holds_the_tables_of(mariadb, sql)


def read_chunks(chunks, batch_bytes=1 << 20, allow_incomplete=False):
    """Each table's definition and exact rows, and whether the dump proved whole."""
    request = ReadRequest(
        TableFilter(), lambda *_: None, batch_bytes, lambda _: None, allow_incomplete
    )
    contents, rows = SourceContents(), {}
    reader = DumpReader(DumpSource([Pipe()], stem=""), request, contents)
    for found in [*reader.read(SqlStream("dump", iter(chunks))), *reader.finish()]:
        rows.setdefault(found.table.id, []).extend(found.batch.to_pylist())
    return {
        table.definition: rows.get(table.id, []) for table in contents.tables
    }, contents.complete


def in_chunks(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]
