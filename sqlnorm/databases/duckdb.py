"""Loading into a DuckDB file.

No key or index is declared. DuckDB keeps an index in memory, which a large table would not fit in,
and it finds rows by key quickly without one, since they are stored in key order.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from sqlnorm import duck
from sqlnorm.databases import wiki_views
from sqlnorm.databases.base import Database, stamped
from sqlnorm.duck import quote_name
from sqlnorm.errors import DatabaseError
from sqlnorm.fingerprint import Fingerprint
from sqlnorm.normalize.table import NormalTable
from sqlnorm.options import Options
from sqlnorm.text import named, printable
from sqlnorm.wiki.records import Record
from sqlnorm.wiki.views import Dialect

_DIALECT = Dialect(duck.quote_text)
_ROWS = "sqlnorm_rows"
_HERE = "database_name = current_database() AND lower(schema_name) = lower(?)"


class Duckdb(Database):
    placeholder = "?"
    dialect = "duckdb"
    driver_error = duckdb.Error

    def __init__(self, path: str, options: Options, schema: str | None) -> None:
        super().__init__(options)
        self._path, self._schema = Path(path), schema or "main"
        self._is_new = not self._path.exists()
        self.name = printable(path)
        with self.doing("open"):
            self.connection = duck.connect(options, self._path.absolute())
        ((catalog,),) = self.run("SELECT current_database()")
        self._quoted_schema = f"{quote_name(catalog)}.{quote_name(self._schema)}"

    def close(self) -> None:
        is_unused = False
        with suppress(duckdb.Error):
            is_unused = self._is_new and not self.run("FROM duckdb_tables() WHERE NOT temporary")
        self.connection.close()
        if is_unused:
            self._path.unlink(missing_ok=True)

    def run(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        with duck.interruptible():
            return self.connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.connection.begin()
        try:
            yield
        except BaseException:
            self.connection.rollback()
            raise
        self.connection.commit()

    def quoted(self, table: str) -> str:
        return f"{self._quoted_schema}.{quote_name(table)}"

    def in_view(self, table: str) -> str:
        """Without the file's name, so that the file can be renamed or attached under another."""
        return quote_name(table)

    def table_key(self, table: str) -> str:
        return table.lower()

    def columns_of(self, table: str) -> list[str] | None:
        sql = f"SELECT column_name FROM duckdb_columns() WHERE {_HERE} AND lower(table_name) = ?"
        return [name for (name,) in self.run(sql, [self._schema, table.lower()])] or None

    def _views(self) -> dict[str, str | None]:
        sql = f"SELECT lower(view_name), comment FROM duckdb_views() WHERE {_HERE} AND NOT internal"
        return dict(self.run(sql, [self._schema]))

    def require_loadable(self, table: NormalTable) -> None:
        if table.name.lower() in self._views():
            raise DatabaseError(f"cannot replace {named(table.name)}: it is a view.")

    def require_appendable(self, table: NormalTable) -> None:
        self.insert(self.quoted(table.name), [pa.RecordBatch.from_pylist([], table.schema)])

    def insert(self, target: str, batches: Iterable[pa.RecordBatch]) -> None:
        for batch in batches:
            self.connection.register(_ROWS, duck.digestible(batch))
            self.run(f"INSERT INTO {target} BY NAME FROM {_ROWS}")
            self.connection.unregister(_ROWS)

    def _fill(self, table: NormalTable) -> Fingerprint:
        target = self.quoted(table.name)
        return self.pour(
            table, lambda chunk: [chunk.portable], lambda rows: self.insert(target, rows)
        )

    def append_rows(self, table: NormalTable) -> None:
        self._fill(table)

    def load(self, table: NormalTable, record: Record, may_replace: bool) -> list[str]:
        # No other process can have the file open, so the table needs no staging name.
        with self.transaction():
            self.run(f"CREATE SCHEMA IF NOT EXISTS {self._quoted_schema}")
            create = f"CREATE {'OR REPLACE ' * may_replace}TABLE {self.quoted(table.name)}"
            self.run(f"{create} ({duck.columns_of(table.schema)})")
            self.create_records()
            self.upgrade_records()
            self.write_record(stamped(record, self._fill(table)))
            self.define_views(table.name)
        return []

    def define_views(self, changed: str) -> None:
        views = self._views()
        ours = [
            name for name, comment in views.items() if (comment or "").startswith(wiki_views.MARK)
        ]
        columns = self.run(
            f"SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE {_HERE}",
            [self._schema],
        )
        taken = {table.lower() for table, _, _ in columns}
        for view in wiki_views.due_views(self, columns, changed, ours, taken, _DIALECT):
            name, select = self.quoted(view.name), wiki_views.definition(view, _DIALECT, "error")
            self.run(f"CREATE OR REPLACE VIEW {name} AS {select}")
            self.run(f"COMMENT ON VIEW {name} IS {wiki_views.comment(view, _DIALECT)}")
