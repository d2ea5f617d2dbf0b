"""`PostgresTarget`: loading into Postgres."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ClassVar, Self

import psycopg

from sqlnorm.changes.postgres import RECORD_KEY, add_key_if_published
from sqlnorm.changes.records import RECORDS, Record
from sqlnorm.databases.base.target import Target
from sqlnorm.databases.postgres import connection as postgres_connection
from sqlnorm.databases.postgres.building import PostgresBuilder
from sqlnorm.databases.postgres.catalog import Relation
from sqlnorm.databases.postgres.indexing import Indexer
from sqlnorm.databases.postgres.inserting import RowInserter
from sqlnorm.databases.postgres.keys import PostgresKeys
from sqlnorm.databases.postgres.leftovers import drop_leftovers
from sqlnorm.databases.postgres.schemas import PostgresSchemas
from sqlnorm.databases.postgres.structure import read_structure
from sqlnorm.databases.structure import Element
from sqlnorm.dialects.postgres import PostgresTable, fit_name, quote_name
from sqlnorm.dialects.postgres_functions import drop_unused_functions
from sqlnorm.dialects.postgres_rules import PostgresRules
from sqlnorm.dialects.postgres_sequences import advance_sequences, require_sequence_rights
from sqlnorm.errors import DatabaseError
from sqlnorm.left_out import LeftOut
from sqlnorm.normalize.table import NormalizedTable
from sqlnorm.options import DdlOptions
from sqlnorm.runtime.workspace import Workspace

_DEFAULT_JOBS = 2  # The server may be shared.


class PostgresTarget(Target):
    """A connection to a Postgres database, which loads into one of its schemas."""

    dialect = "postgres"
    record_key: ClassVar[str | None] = RECORD_KEY
    driver_error = psycopg.Error
    foreign_keys: PostgresKeys

    def __init__(
        self, url: str, workspace: Workspace, ddl: DdlOptions, schema: str | None = None
    ) -> None:
        super().__init__(workspace, ddl, schema)
        self.connection = postgres_connection.connect(url)
        self.name = postgres_connection.address_of(self.connection)
        self.jobs = workspace.resources.jobs or _DEFAULT_JOBS
        self.indexer = Indexer(self.connection, url, self.progress, self.jobs)
        self.foreign_keys = PostgresKeys(self, self.connection, self.indexer)
        ((encoding,),) = self.execute("SELECT getdatabaseencoding()")
        self.db_schema = fit_name(schema or self.connection.users_schema or "public")
        self.schemas = PostgresSchemas(self)
        if encoding != "UTF8":
            self.close()
            raise DatabaseError(
                f"{self.name} has the encoding {encoding}, and sqlnorm needs UTF8. "
                "Create a database with: createdb --template=template0 --encoding=UTF8"
            )

    def copy_for(self, schema: str) -> Self:
        other = super().copy_for(fit_name(schema))
        other.foreign_keys = PostgresKeys(other, self.connection, self.indexer)
        return other

    @property
    def builder(self) -> PostgresBuilder:
        """What creates and replaces tables in this schema."""
        return PostgresBuilder(self, self.connection, self.indexer, self.foreign_keys)

    @property
    def inserter(self) -> RowInserter:
        """What adds rows to the tables that exist in this schema."""
        return RowInserter(self, self.connection)

    def close(self) -> None:
        self.connection.close()
        self.indexer.close()

    def execute(self, sql: str, values: Sequence[object] | None = None) -> list[tuple[Any, ...]]:
        cursor = self.connection.execute(sql.encode(), values)
        return cursor.fetchall() if cursor.description is not None else []

    def transaction(self) -> AbstractContextManager[object]:
        return self.connection.transaction()

    def quote_table(self, table: str) -> str:
        return f"{quote_name(self.db_schema)}.{quote_name(fit_name(table))}"

    def _find(self, table: str) -> Relation | None:
        return Relation.find(self.connection, self.quote_table(table))

    def columns_of(self, table: str) -> list[str] | None:
        relation = self._find(table)
        return list(relation.column_types()) if relation else None

    def column_names(self, table: NormalizedTable) -> list[str]:
        return list(PostgresTable(table.description).columns.values())

    def structure_of(self, table: str) -> list[Element]:
        return read_structure(self.connection, self.quote_table(table))

    def comparable(self, column: str) -> str:
        return f'{quote_name(column)}::text COLLATE "C"'

    def explain(self, error: Exception) -> str:
        """The error's text, without lines that point into our own SQL."""
        if isinstance(error, psycopg.errors.InsufficientPrivilege) and error.diag.message_primary:
            return error.diag.message_primary
        return super().explain(error)

    @contextmanager
    def users_search_path(self) -> Iterator[None]:
        with self.connection.transaction(force_rollback=True):
            self.connection.set_search_path(self.connection.users_search_path)
            yield

    def prepare_records(self) -> None:
        if self.records.exists() and self.may_write_records():
            self.execute(add_key_if_published(self.quote_table(RECORDS)))

    def may_write_records(self) -> bool:
        if not self._find(RECORDS):
            sql = "SELECT has_schema_privilege(%s, 'CREATE')"
            return bool(self.connection.select_value(sql, [self.db_schema]))
        privileges = ["SELECT", "INSERT", "UPDATE", "DELETE"]
        sql = "SELECT bool_and(has_table_privilege(%s, each)) FROM unnest(%s::text[]) each"
        return bool(self.connection.select_value(sql, [self.quote_table(RECORDS), privileges]))

    def rules_left_out(self, table: NormalizedTable) -> list[LeftOut]:
        description = table.description
        if table.stored_rows is None:  # It was skipped, so only its record knows of zero dates.
            recorded = (each.loaded_description for each in self.records.of_table(table.name))
            description = next(filter(None, recorded), description)
        return PostgresRules(description, table.row_facts, with_indexes=self.ddl.indexes).left_out

    def require_loadable(self, table: NormalizedTable) -> None:
        self.builder.rehearse(table)

    def require_appendable(self, table: NormalizedTable) -> None:
        quoted = self.quote_table(table.name)
        with self.connection.transaction(force_rollback=True):
            # A default may name its sequence without a schema.
            self.connection.set_search_path(self.connection.users_search_path)
            self.execute(require_sequence_rights(quoted, self.column_names(table)))
            self.inserter.append(table)

    def append_rows(self, table: NormalizedTable) -> None:
        quoted = self.quote_table(table.name)
        self.inserter.append(table)
        self.execute(advance_sequences(quoted, self.column_names(table)))

    @contextmanager
    def temporary_copy(self, table: NormalizedTable) -> Iterator[str]:
        name = "pg_temp.sqlnorm_copy"
        columns = PostgresTable(table.description).column_list
        select = f"SELECT {columns} FROM {self.quote_table(table.name)}"
        with self.connection.transaction(force_rollback=True):
            self.execute(f"CREATE TABLE {name} AS {select} WITH NO DATA")
            self.inserter.copy_as_text(table, name)
            yield name

    def clear_leftovers(self) -> None:
        drop_leftovers(self.connection, self.db_schema)
        self.execute(drop_unused_functions(self.db_schema))

    def load(self, table: NormalizedTable, record: Record, may_replace: bool) -> list[str]:
        return self.builder.load(table, record, may_replace)
