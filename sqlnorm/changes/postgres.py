"""The statements that apply a change set in Postgres, for `apply` and for the script."""

import pyarrow as pa

from sqlnorm.changes.header import DELETE, INSERT, UPDATE, Header
from sqlnorm.changes.records import RECORDS
from sqlnorm.changes.writers import (
    APPLIED,
    CASCADES,
    NOT_LOADED,
    OTHER_BASE,
    TAMPERED,
    ChangeWriter,
    record_statements,
)
from sqlnorm.dialects.postgres import (
    END_OF_COPY,
    SCRIPT_OPENING,
    PostgresTable,
    copy_rows,
    do_block,
    fit_name,
    quote_name,
    quote_text,
)

STAGING = "pg_temp.sqlnorm_changes"
_UPDATED = "pg_temp.sqlnorm_updated"
_FEW_CHANGES = 0.05  # Below this share, finding each row by its key beats reading the whole table.


class Statements:
    """Run in this order: create_staging, prepare, save_added_columns, delete, insert, finish.

    All deletes come before the inserts, so that two rows can swap their values under a unique
    index. The columns that the user added are looked up on the server, as a script cannot know
    them.
    """

    def __init__(self, header: Header, table: str) -> None:
        """`table` is quoted."""
        self._header, self._table = header, table
        self._ddl = ddl = PostgresTable(header.description)
        names = {name: quote_name(renamed) for name, renamed in ddl.columns.items()}
        self._op = op = quote_name(header.op_column)
        definition = header.description.table
        columns = ", ".join(f"{names[c.name]} {ddl.type_of(c)}" for c in definition.columns)
        key = " AND ".join(f"t.{names[name]} = c.{names[name]}" for name in header.key)
        self.create_staging = f"CREATE TABLE {STAGING} ({op} text, {columns})"
        self.cascades = (
            "EXISTS (SELECT FROM pg_constraint WHERE confdeltype IN ('c', 'n', 'd') "
            f"AND confrelid = {quote_text(table)}::regclass)"
        )
        self._names, self._joined = list(names.values()), f"{STAGING} c JOIN {table} t ON {key}"
        self.replaced_rows = f"SELECT t.* FROM {self._joined} WHERE c.{op} <> '{INSERT}'"
        self.delete = (
            f"DELETE FROM {table} t USING {STAGING} c WHERE {key} AND c.{op} <> '{INSERT}'"
        )

    def _added_columns(self, prefix: str) -> str:
        """A query for the list of the user's own columns. It is NULL if there are none."""
        ours = ", ".join(map(quote_text, self._ddl.columns.values()))
        return (
            f"(SELECT string_agg('{prefix}' || quote_ident(attname), ', ' ORDER BY attnum) "
            f"FROM pg_attribute WHERE attrelid = {quote_text(self._table)}::regclass "
            "AND attnum > 0 AND NOT attisdropped AND attgenerated = '' "
            f"AND attname NOT IN ({ours}))"
        )

    @property
    def save_added_columns(self) -> str:
        """If the user added columns, copy the updated rows with their values in those."""
        ours = ", ".join(f"c.{name}" for name in self._names)
        start = quote_text(f"CREATE TABLE {_UPDATED} AS SELECT {ours}, ")
        end = quote_text(f" FROM {self._joined} WHERE c.{self._op} = '{UPDATE}'")
        return do_block(
            f"DECLARE added text := {self._added_columns('t.')}; BEGIN "
            f"IF added IS NOT NULL THEN EXECUTE {start} || added || {end}; END IF; END"
        )

    @property
    def insert(self) -> str:
        """Insert the new and updated rows. In one statement, they may refer to each other."""
        into, columns = f"INSERT INTO {self._table}", self._ddl.column_list
        staged = f"{into} ({columns}) SELECT {columns} FROM {STAGING} WHERE {self._op}"
        plain = quote_text(f"{staged} <> '{DELETE}'")
        start = quote_text(f"WITH sqlnorm_restored AS ({into} ({columns}, ")
        end = quote_text(f") OVERRIDING SYSTEM VALUE TABLE {_UPDATED}) {staged} = '{INSERT}'")
        return do_block(
            f"DECLARE added text := {self._added_columns('')}; BEGIN "
            f"IF added IS NULL THEN EXECUTE {plain}; "
            f"ELSE EXECUTE {start} || added || {end}; DROP TABLE {_UPDATED}; END IF; END"
        )

    @property
    def prepare(self) -> str:
        """Help the planner with the joins to the staged rows."""
        header = self._header
        by_key = self._ddl.key and header.removed < _FEW_CHANGES * header.rows
        joins = "off" if by_key else "DEFAULT"
        return (
            f"ANALYZE {STAGING}; SET LOCAL jit = off; "
            f"SET LOCAL enable_hashjoin TO {joins}; SET LOCAL enable_mergejoin TO {joins}"
        )

    @property
    def finish(self) -> str:
        """Drop the staged rows, and move the sequence forward, never back."""
        drop = f"DROP TABLE {STAGING}"
        if not (counter := self._ddl.counter):
            return drop
        column = quote_text(self._ddl.columns[counter.name])
        sequence = f"pg_get_serial_sequence({quote_text(self._table)}, {column})"
        next_id = self._ddl.next_id
        # Unlike setval, RESTART is rolled back with the rest.
        advance = (
            f"DECLARE counter text := {sequence}; upcoming numeric; BEGIN "
            "IF counter IS NULL THEN RETURN; END IF; "
            "EXECUTE 'SELECT last_value::numeric + is_called::int FROM ' || counter INTO upcoming; "
            f"IF upcoming < {next_id} THEN "
            f"EXECUTE 'ALTER SEQUENCE ' || counter || ' RESTART {next_id}'; END IF; END"
        )
        return f"{drop}; {do_block(advance)}"


class PostgresChangeWriter(ChangeWriter):
    """Writes a script for psql that applies the changes in one transaction."""

    def begin(self) -> None:
        self._table = quote_name(fit_name(self.header.table))
        self.out.write(SCRIPT_OPENING.encode())
        self.write_statements(
            f"LOCK TABLE {self._table} IN SHARE ROW EXCLUSIVE MODE",
            Statements(self.header, self._table).create_staging,
            f"COPY {STAGING} FROM stdin",
        )

    def write(self, changes: pa.RecordBatch) -> None:
        self.out.write(copy_rows(changes.select(self.header.schema.names)))

    def finish(self, header: Header) -> None:
        statements = Statements(header, self._table)
        marked = "jsonb_set(options::jsonb, '{allow_incomplete}', 'true')::text"
        fingerprint, move_record = record_statements(header, quote_text, marked)
        require_base = f"""DECLARE held text; BEGIN
            IF {statements.cascades} THEN RAISE '{CASCADES}'; END IF;
            IF to_regclass('{RECORDS}') IS NOT NULL THEN held := {fingerprint}; END IF;
            IF held IS NULL THEN RAISE '{NOT_LOADED}'; END IF;
            IF held = '{header.base}' THEN RETURN; END IF;
            IF held = '{header.result}' THEN RAISE '{APPLIED}'; END IF;
            RAISE '{OTHER_BASE}'; END"""
        delete = f"""DECLARE removed bigint; BEGIN {statements.delete};
            GET DIAGNOSTICS removed = ROW_COUNT;
            IF removed <> {header.removed} THEN RAISE '{TAMPERED}'; END IF; END"""
        self.out.write(END_OF_COPY)
        self.write_statements(
            do_block(require_base),
            statements.prepare,
            statements.save_added_columns,
            do_block(delete),
            statements.insert,
            statements.finish,
            move_record,
            "COMMIT",
        )
