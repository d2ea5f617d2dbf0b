"""The statements that apply a change set in Postgres, for `apply` and for the script."""

from sqlnorm.changes.header import DELETE, INSERT, Header
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.table import NormalTable
from sqlnorm.sinks.postgres_ddl import PostgresTable, quote_name, quote_text

STAGING = "pg_temp.sqlnorm_changes"
_FEW_CHANGES = 0.05  # Below this share, finding each row by its key beats reading the whole table.


def do(body: str) -> str:
    """A PL/pgSQL block. Its body is a plain string, which no name in it can end."""
    return f"DO {quote_text(body)}"


class Statements:
    def __init__(self, header: Header, table: str) -> None:
        """`table` is quoted."""
        self._header, self._table = header, table
        self._ddl = ddl = PostgresTable(NormalTable.empty(Plan.of(header.description), ""))
        names = {name: quote_name(renamed) for name, renamed in ddl.columns.items()}
        op, definition = quote_name(header.op_column), header.description.table
        columns = ", ".join(f"{names[c.name]} {ddl.type_of(c)}" for c in definition.columns)
        key = " AND ".join(f"t.{names[name]} = c.{names[name]}" for name in header.key)
        self.create_staging = f"CREATE TABLE {STAGING} ({op} text, {columns})"
        self.cascades = (
            "EXISTS (SELECT FROM pg_constraint WHERE confdeltype IN ('c', 'n', 'd') "
            f"AND confrelid = {quote_text(table)}::regclass)"
        )
        # All deletes come first, so that two rows can swap their values under a unique index.
        self.delete = (
            f"DELETE FROM {table} t USING {STAGING} c WHERE {key} AND c.{op} <> '{INSERT}'"
        )
        self.insert = (
            f"INSERT INTO {table} ({ddl.column_list}) "
            f"SELECT {ddl.column_list} FROM {STAGING} WHERE {op} <> '{DELETE}'"
        )

    @property
    def prepare(self) -> str:
        header = self._header
        by_key = self._ddl.key and header.removed < _FEW_CHANGES * header.rows
        joins = "off" if by_key else "DEFAULT"
        return (
            f"ANALYZE {STAGING}; SET LOCAL jit = off; "
            f"SET LOCAL enable_hashjoin TO {joins}; SET LOCAL enable_mergejoin TO {joins}"
        )

    @property
    def finish(self) -> str:
        drop = f"DROP TABLE {STAGING}"
        if not (counter := self._ddl.counter):
            return drop
        column = quote_text(self._ddl.columns[counter.name])
        sequence = f"pg_get_serial_sequence({quote_text(self._table)}, {column})"
        # Unlike setval, this is rolled back with the rest.
        restart = f"EXECUTE 'ALTER SEQUENCE ' || {sequence} || ' RESTART {self._ddl.next_id}'"
        return f"{drop}; {do(f'BEGIN IF {sequence} IS NOT NULL THEN {restart}; END IF; END')}"
