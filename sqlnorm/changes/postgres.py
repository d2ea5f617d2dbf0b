"""The statements that apply a change set in Postgres, for `apply` and for the script.

In them, `t` is the table and `c` is the staged changes.
"""

from sqlnorm.changes.header import DELETE, INSERT, UPDATE, ChangeSetHeader
from sqlnorm.changes.records import RECORDS, key_sql
from sqlnorm.dialects import postgres_keys, postgres_rows
from sqlnorm.dialects.postgres import PostgresTable, do_block, quote_name, quote_text

STAGING = "pg_temp.sqlnorm_changes"
# Not a sequence, which a replica that takes over would start again.
RECORD_KEY = "uuid DEFAULT gen_random_uuid()"
_UPDATED = "pg_temp.sqlnorm_updated"
_FEW_CHANGES = 0.05  # Below this share, finding each row by its key beats reading the whole table.

# A DELETE also reaches the table's partitions. In tgtype, 4 is INSERT and 8 is DELETE.
_HAS_TRIGGERS = """EXISTS (
  WITH RECURSIVE tree (id) AS (
    SELECT {table}::regclass::oid UNION SELECT inhrelid FROM pg_inherits, tree WHERE inhparent = id
  ), actions (id, enabled) AS (
    SELECT tgrelid, tgenabled FROM pg_trigger WHERE NOT tgisinternal AND tgtype & 12 <> 0
    UNION ALL SELECT ev_class, ev_enabled FROM pg_rewrite WHERE ev_type IN ('3', '4')
  )
  SELECT FROM tree JOIN actions USING (id) WHERE enabled::text IN (
    'A', CASE current_setting('session_replication_role') WHEN 'replica' THEN 'R' ELSE 'O' END))"""


def is_published_without_key(table: str) -> str:
    """The condition that a publication forbids deletes or updates in a table, for lack of a key.

    `table` is quoted, and need not exist.
    """
    return f"""EXISTS (
  SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  JOIN pg_publication_tables ON (schemaname, tablename) = (nspname, relname)
  JOIN pg_publication USING (pubname)
  WHERE c.oid = to_regclass({quote_text(table)}) AND (pubupdate OR pubdelete)
    AND relreplident <> 'f' AND pg_get_replica_identity_index(c.oid) IS NULL)"""


def add_key_if_published(records: str) -> str:
    """A statement that gives sqlnorm_tables its key, if a publication needs that. It is quoted."""
    add_key = f"ALTER TABLE {records} ADD COLUMN IF NOT EXISTS {key_sql(RECORD_KEY)}"
    refusal = (
        f"{RECORDS} is in a publication and has no primary key, so its rows cannot be changed. "
        f"Its owner can run: {add_key}"
    )
    return do_block(
        f"BEGIN IF {is_published_without_key(records)} THEN {add_key}; END IF;\n"
        "EXCEPTION WHEN insufficient_privilege THEN "
        f"RAISE insufficient_privilege USING MESSAGE = {quote_text(refusal)}; END"
    )


class PostgresChangeSql:
    """The SQL for one change set.

    The order is: create_staging, a COPY into it, tune_planner, save_added_columns, delete, insert
    and finish. All deletes come before the inserts, so that two rows can swap their values under a
    unique index. The columns that the user added are looked up on the server, since a script
    cannot know them.
    """

    def __init__(self, header: ChangeSetHeader, table: str) -> None:
        """`table` is the table's quoted name."""
        self._header = header
        self._table = table
        self._definition = PostgresTable(header.description)
        self._op = quote_name(header.op_column)
        key = [self._quoted_column(name) for name in header.key]
        self._same_key = " AND ".join(f"t.{name} = c.{name}" for name in key)
        self._joined = f"{STAGING} c JOIN {table} t ON {self._same_key}"

    def _quoted_column(self, name: str) -> str:
        return quote_name(self._definition.columns[name])

    @property
    def has_cascades(self) -> str:
        """The condition that a user's foreign key changes other rows when one is deleted."""
        return (
            "EXISTS (SELECT FROM pg_constraint WHERE confdeltype IN ('c', 'n', 'd') "
            f"AND confrelid = {quote_text(self._table)}::regclass "
            f"AND NOT {postgres_keys.is_ours('oid')})"
        )

    @property
    def suspend_keys(self) -> str:
        """Drop the foreign keys that sqlnorm made and that are in the way, until RESTORE_KEYS."""
        new_rows = f"SELECT * FROM {STAGING} WHERE {self._op} <> '{DELETE}'"
        return postgres_keys.suspend_keys(self._table, self.replaced_rows, new_rows)

    @property
    def has_triggers(self) -> str:
        """The condition that the table has an enabled DELETE or INSERT trigger or rule."""
        return _HAS_TRIGGERS.format(table=quote_text(self._table))

    @property
    def create_staging(self) -> str:
        """Create the temporary table for the changes."""
        columns = ", ".join(
            f"{self._quoted_column(column.name)} {self._definition.type_of(column)}"
            for column in self._header.description.table.columns
        )
        return f"CREATE TABLE {STAGING} ({self._op} text, {columns})"

    @property
    def tune_planner(self) -> str:
        """Help the planner with the joins to the staged rows."""
        has_few_changes = self._header.removed < _FEW_CHANGES * self._header.rows
        joins = "off" if self._definition.key and has_few_changes else "DEFAULT"
        return (
            f"ANALYZE {STAGING}; SET LOCAL jit = off; "
            f"SET LOCAL enable_hashjoin TO {joins}; SET LOCAL enable_mergejoin TO {joins}"
        )

    @property
    def replaced_rows(self) -> str:
        """A query for the rows of the table that the changes update or delete."""
        return f"SELECT t.* FROM {self._joined} WHERE c.{self._op} <> '{INSERT}'"

    def _added_columns(self, prefix: str) -> str:
        """A subquery for the list of the user's own columns. It is NULL if there are none."""
        loaded = ", ".join(map(quote_text, self._definition.columns.values()))
        return (
            f"(SELECT string_agg('{prefix}' || quote_ident(attname), ', ' ORDER BY attnum) "
            f"FROM pg_attribute WHERE attrelid = {quote_text(self._table)}::regclass "
            "AND attnum > 0 AND NOT attisdropped AND attgenerated = '' "
            f"AND attname NOT IN ({loaded}))"
        )

    @property
    def save_added_columns(self) -> str:
        """If the user added columns, copy the updated rows with their values in those."""
        loaded = ", ".join(f"c.{self._quoted_column(name)}" for name in self._header.columns)
        start = quote_text(f"CREATE TABLE {_UPDATED} AS SELECT {loaded}, ")
        end = quote_text(f" FROM {self._joined} WHERE c.{self._op} = '{UPDATE}'")
        return do_block(
            f"DECLARE added text := {self._added_columns('t.')}; BEGIN "
            f"IF added IS NOT NULL THEN EXECUTE {start} || added || {end}; END IF; END"
        )

    @property
    def delete(self) -> str:
        """Delete the updated and the deleted rows."""
        return (
            f"DELETE FROM {self._table} t USING {STAGING} c "
            f"WHERE {self._same_key} AND c.{self._op} <> '{INSERT}'"
        )

    @property
    def insert(self) -> str:
        """Insert the new and updated rows, and relax any of sqlnorm's rules that they break."""
        table, description = self._table, self._header.description
        rows = f"(SELECT * FROM {STAGING} WHERE {self._op} <> '{DELETE}') AS incoming"
        columns = self._definition.columns.values()
        statements = [
            *postgres_rows.loosen_rules(table, rows, description, is_ours=True),
            self._insert(postgres_rows.written_columns(table, columns)),
            postgres_rows.restore_checks(table),
        ]
        return ";\n".join(statements)

    def _insert(self, written_columns: str) -> str:
        """One statement inserts all rows, so that they may refer to each other."""
        staged = f"INSERT INTO %1$s (%2$s) SELECT %2$s FROM {STAGING} WHERE %3$s"
        restored = (
            "INSERT INTO %1$s (%2$s, %4$s) OVERRIDING SYSTEM VALUE "
            f"SELECT %2$s, %4$s FROM {_UPDATED}"
        )
        without_added = quote_text(f"{staged} <> '{DELETE}'")
        with_added = quote_text(f"WITH sqlnorm_restored AS ({restored}) {staged} = '{INSERT}'")
        names = f"{quote_text(self._table)}, written, {quote_text(self._op)}"
        return do_block(
            f"DECLARE added text := {self._added_columns('')}; "
            f"written text := {written_columns}; BEGIN "
            f"IF added IS NULL THEN EXECUTE format({without_added}, {names}); "
            f"ELSE EXECUTE format({with_added}, {names}, added); DROP TABLE {_UPDATED}; END IF; END"
        )

    @property
    def finish(self) -> str:
        """Drop the staged rows, and move the sequence forward, never back."""
        drop = f"DROP TABLE {STAGING}"
        counter = self._definition.counter
        if not counter:
            return drop
        column = quote_text(self._definition.columns[counter.name])
        sequence = f"pg_get_serial_sequence({quote_text(self._table)}, {column})"
        next_id = self._definition.next_id
        # Unlike setval, RESTART is rolled back with the rest.
        advance = (
            f"DECLARE counter text := {sequence}; upcoming numeric; BEGIN "
            "IF counter IS NULL THEN RETURN; END IF; "
            "EXECUTE 'SELECT last_value::numeric + is_called::int FROM ' || counter INTO upcoming; "
            f"IF upcoming < {next_id} THEN "
            f"EXECUTE 'ALTER SEQUENCE ' || counter || ' RESTART {next_id}'; END IF; END"
        )
        return f"{drop}; {do_block(advance)}"
