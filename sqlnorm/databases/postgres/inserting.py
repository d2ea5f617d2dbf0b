"""Inserts rows into a Postgres table that exists, whose types and rules may be the user's."""

from collections.abc import Sequence

from sqlnorm.databases.base.target import Target
from sqlnorm.databases.postgres.catalog import Relation
from sqlnorm.databases.postgres.connection import Connection
from sqlnorm.databases.postgres.rules import noting_loosened_rules
from sqlnorm.dialects import postgres_rows
from sqlnorm.dialects.postgres import PostgresTable, copy_rows
from sqlnorm.messages import named
from sqlnorm.normalize.table import NormalizedTable


class RowInserter:
    """Inserts rows as text, and loosens those of our rules that are in their way."""

    def __init__(self, target: Target, connection: Connection) -> None:
        self._target = target
        self._connection = connection

    def append(self, table: NormalizedTable) -> None:
        """Append the rows, and loosen the rules of ours that would refuse or change them."""
        quoted, columns = self._target.quote_table(table.name), self._target.column_names(table)
        has_rules = self._connection.select_value(
            f"SELECT {postgres_rows.has_rules(quoted, columns)}"
        )
        is_ours = self.has_loaded(table.name)
        if not (has_rules or (is_ours and postgres_rows.zero_date_columns(table.description))):
            self.copy_as_text(table, quoted)
            return
        self._target.execute(postgres_rows.create_waiting_rows(quoted, columns))
        self.copy_as_text(table, postgres_rows.WAITING_ROWS)
        statements = postgres_rows.insert_waiting_rows(quoted, table.description, is_ours=is_ours)
        self.execute_noting_rules(table.name, statements)

    def execute_noting_rules(self, table: str, statements: Sequence[str]) -> None:
        """Execute statements that may loosen a table's rules, and keep that for the report."""
        notes: list[str] = []
        with noting_loosened_rules(self._connection, notes):
            for statement in statements:
                self._target.execute(statement)
        self._target.notes += [f"in {named(table)}, {note}" for note in notes]

    def has_loaded(self, table: str) -> bool:
        """Whether a record shows that we made a table, and this user may alter it."""
        relation = Relation.find(self._connection, self._target.quote_table(table))
        if not (relation and relation.may_alter and self._target.may_write_records()):
            return False
        return any(not record.is_append for record in self._target.records.of_table(table))

    def copy_as_text(self, table: NormalizedTable, into: str) -> None:
        """Copy the rows as text, so that the server converts them to the user's types."""
        # The table's triggers run under the search path that they were written for.
        self._connection.set_search_path(self._connection.users_search_path)
        sql = f"COPY {into} ({PostgresTable(table.description).column_list}) FROM STDIN"
        with self._connection.copy(sql) as copy:
            self._target.send_rows(
                table, lambda batch: memoryview(copy_rows(batch.portable_for_text)), copy.write
            )
