"""The statements that apply a change set in MySQL, for `apply` and for the script.

In them, `t` is the table and `c` is the staged changes.
"""

from dataclasses import replace

from sqlnorm.changes.header import DELETE, INSERT, UPDATE, ChangeSetHeader
from sqlnorm.changes.records import RECORDS
from sqlnorm.dialects import mysql_keys
from sqlnorm.dialects.mysql import LARGEST_ID, column_list, quote_name, quote_text, sql_mode
from sqlnorm.model.column_types import ColumnType
from sqlnorm.model.table import Column, Table

STAGING = "sqlnorm_changes"
_UPDATED = "sqlnorm_updated"
_QUOTED_COLUMN = "concat('`', replace(column_name, '`', '``'), '`')"
_IS_OUR_KEY = mysql_keys.is_ours(RECORDS)
_IS_NOT_GENERATED = "coalesce(generation_expression, '') = ''"
# Some servers refuse a table without a primary key, even a temporary one.
TEMPORARY_KEY = "(`sqlnorm row number` BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY)"
USERS_KEYS_HOLD = "@sqlnorm_after <= @sqlnorm_before"
FOR_EVER_SECONDS = 31_536_000
# A load swaps in a copy of the records, so whoever writes them holds this named lock.
RECORDS_LOCK = f"concat('sqlnorm ', left(sha2(concat(database(), '/{RECORDS}'), 256), 16))"


class MysqlChangeSql:
    """The SQL for one change set.

    The order is: create_staging, INSERTs into it, save_added_columns, delete, insert and
    drop_staging. All deletes come before the inserts, so that two rows can swap their values under
    a unique index. The columns that the user added are looked up on the server, since a script
    cannot know them.
    """

    def __init__(self, header: ChangeSetHeader, guard: str = "TRUE") -> None:
        """The statements change no row unless the condition `guard` holds."""
        self._header = header
        self._guard = guard
        self._definition = header.description.table
        self._table = quote_name(header.table)
        self._op = quote_name(header.op_column)
        same_key = " AND ".join(f"t.{name} = c.{name}" for name in map(quote_name, header.key))
        self._joined = f"{STAGING} c STRAIGHT_JOIN {self._table} t ON {same_key}"
        self._in_catalog = self._is_this_table("table_schema", "table_name")

    def _is_this_table(self, schema_column: str, name_column: str) -> str:
        """The condition that a row of information_schema is about the table."""
        name = quote_text(self._header.table)
        return (
            f"{schema_column} = database() AND {name_column} = {name} "
            f"AND (@@lower_case_table_names OR BINARY {name_column} = {name})"
        )

    def _loaded_columns(self, alias: str) -> str:
        return ", ".join(f"{alias}.{quote_name(name)}" for name in self._header.columns)

    @property
    def set_session(self) -> str:
        """Give the session the settings that the other statements need."""
        # By default MySQL cuts a list of columns at 1,024 bytes, and caches a table's counter.
        mode = sql_mode(has_blank_enum=self._header.has_blank_enum)
        return (
            f"SET SQL_MODE='{mode}', GROUP_CONCAT_MAX_LEN=1048576 "
            "/*!80003 , INFORMATION_SCHEMA_STATS_EXPIRY=0 */"
        )

    @property
    def has_cascades(self) -> str:
        """The condition that a user's foreign key changes other rows when one is deleted."""
        return mysql_keys.any_key(
            "k.delete_rule IN ('CASCADE', 'SET NULL') "
            f"AND {mysql_keys.refers_to(self._header.table)} AND NOT {_IS_OUR_KEY}"
        )

    @property
    def suspend_keys(self) -> list[str]:
        """Turn foreign keys off, if sqlnorm made any that is from or to the table.

        That turns the user's off as well, so their orphans are counted before and after.
        """
        around = mysql_keys.is_around(self._header.table)
        has_our_keys = mysql_keys.any_key(f"{around} AND {_IS_OUR_KEY}")
        users_orphans = mysql_keys.sum_of_orphans(f"{around} AND NOT {_IS_OUR_KEY}")
        return [
            f"SET @sqlnorm_has_keys = {has_our_keys}",
            f"SET @sqlnorm_orphans = if(@sqlnorm_has_keys, {users_orphans}, NULL), "
            "@sqlnorm_before = 0, @sqlnorm_after = 0, @sqlnorm_checks = @@foreign_key_checks",
            *_execute_joined("@sqlnorm_orphans", "SET @sqlnorm_before = ", ""),
            "SET foreign_key_checks = if(@sqlnorm_has_keys, 0, @@foreign_key_checks)",
        ]

    @property
    def restore_keys(self) -> list[str]:
        """Undo `suspend_keys`. Then USERS_KEYS_HOLD may be tested."""
        return [
            "SET foreign_key_checks = @sqlnorm_checks",
            *_execute_joined("@sqlnorm_orphans", "SET @sqlnorm_after = ", ""),
        ]

    @property
    def warn_of_orphans(self) -> list[str]:
        """Print a warning if any rows break the foreign keys that sqlnorm made."""
        own_keys = f"{mysql_keys.is_around(self._header.table)} AND {_IS_OUR_KEY}"
        orphans = mysql_keys.sum_of_orphans(own_keys)
        select = (
            "SELECT concat('sqlnorm: rows that break a foreign key: ', orphans) AS warning "
            "FROM (SELECT "
        )
        return [
            f"SET @sqlnorm_orphans = if(@sqlnorm_has_keys, {orphans}, NULL)",
            *_execute_joined("@sqlnorm_orphans", select, " AS orphans) counted WHERE orphans > 0"),
        ]

    @property
    def has_triggers(self) -> str:
        """The condition that the table has a DELETE or INSERT trigger."""
        is_on_table = self._is_this_table("event_object_schema", "event_object_table")
        return (
            "EXISTS (SELECT 1 FROM information_schema.triggers "
            f"WHERE {is_on_table} AND event_manipulation <> 'UPDATE')"
        )

    @property
    def staging_definition(self) -> Table:
        """The columns of the temporary table for the changes."""
        operation = Column(self._header.op_column, ColumnType("char", 6))
        return replace(self._definition, columns=(operation, *self._definition.columns))

    @property
    def create_staging(self) -> str:
        """Create the temporary table for the changes."""
        # The outer join gives the table's own types, without NOT NULL.
        return (
            f"CREATE TEMPORARY TABLE {STAGING} {TEMPORARY_KEY} ENGINE=InnoDB "
            f"SELECT '{INSERT}' AS {self._op}, {self._loaded_columns('t')} "
            f"FROM (SELECT 1) one LEFT JOIN {self._table} t ON FALSE LIMIT 0"
        )

    @property
    def drop_staging(self) -> str:
        """Drop the temporary tables, if they exist."""
        return f"DROP TEMPORARY TABLE IF EXISTS {STAGING}, {_UPDATED}"

    @property
    def replaced_rows(self) -> str:
        """A query for the rows of the table that the changes update or delete."""
        columns = self._loaded_columns("t")
        return f"SELECT {columns} FROM {self._joined} WHERE c.{self._op} <> '{INSERT}'"

    @property
    def new_row_count(self) -> str:
        """A subquery for how many of the inserted and updated rows are in the table."""
        return f"(SELECT count(*) FROM {self._joined} WHERE c.{self._op} <> '{DELETE}')"

    @property
    def save_added_columns(self) -> list[str]:
        """If the user added columns, copy the updated rows with their values in those."""
        loaded = ", ".join(map(quote_text, self._header.columns))
        find_added = (
            f"SELECT group_concat({_QUOTED_COLUMN} ORDER BY ordinal_position), "
            f"group_concat('t.', {_QUOTED_COLUMN} ORDER BY ordinal_position) "
            "INTO @sqlnorm_added, @sqlnorm_added_values FROM information_schema.columns "
            f"WHERE {self._in_catalog} AND BINARY column_name NOT IN ({loaded}) "
            f"AND {_IS_NOT_GENERATED}"
        )
        start = (
            f"CREATE TEMPORARY TABLE {_UPDATED} {TEMPORARY_KEY} ENGINE=InnoDB "
            f"SELECT {self._loaded_columns('c')}, "
        )
        end = f" FROM {self._joined} WHERE c.{self._op} = '{UPDATE}'"
        return [find_added, *_execute_joined("@sqlnorm_added_values", start, end)]

    @property
    def delete(self) -> str:
        """Delete the updated and the deleted rows."""
        return f"DELETE t FROM {self._joined} WHERE c.{self._op} <> '{INSERT}' AND {self._guard}"

    @property
    def insert(self) -> list[str]:
        """Insert the updated rows that were saved, and then the others."""
        start, op = f"INSERT INTO {self._table} (", self._op
        saved = f" FROM {_UPDATED} WHERE {self._guard}"
        others = (
            f" FROM {STAGING} WHERE ({op} = '{INSERT}' OR {op} = '{UPDATE}' "
            f"AND @sqlnorm_added IS NULL) AND {self._guard}"
        )
        statements = [
            f"SET @sqlnorm_columns = convert({self._inserted_columns} USING utf8mb4)",
            "SET @sqlnorm_all = concat(@sqlnorm_columns, ', ', "
            "convert(@sqlnorm_added USING utf8mb4))",
            *_execute_joined("@sqlnorm_all", start, ") SELECT ", saved),
        ]
        # Even an INSERT of no rows fails if it leaves out a NOT NULL column that has no default.
        if not self._header.inserted:
            statements.append(
                "SET @sqlnorm_columns = if(@sqlnorm_added IS NULL, @sqlnorm_columns, NULL)"
            )
        return statements + _execute_joined("@sqlnorm_columns", start, ") SELECT ", others)

    @property
    def _inserted_columns(self) -> str:
        """An expression for the change set's columns, without those that the server computes."""
        if not any(column.generation for column in self._definition.columns):
            return quote_text(column_list(self._definition))
        loaded = ", ".join(map(quote_text, self._header.columns))
        return (
            f"(SELECT group_concat({_QUOTED_COLUMN}) FROM information_schema.columns "
            f"WHERE {self._in_catalog} AND column_name IN ({loaded}) AND {_IS_NOT_GENERATED})"
        )

    @property
    def next_id(self) -> int:
        """The new table's next auto-increment value, or 0 if it has none."""
        return min(self._definition.next_id or 0, LARGEST_ID)

    @property
    def counter_is_behind(self) -> str:
        """The condition that the table's auto-increment state is below `next_id`."""
        return (
            "EXISTS (SELECT 1 FROM information_schema.tables "
            f"WHERE {self._in_catalog} AND auto_increment < {self.next_id})"
        )

    @property
    def set_next_id(self) -> str:
        """Set the auto-increment state. This would commit an open transaction."""
        return f"ALTER TABLE {self._table} AUTO_INCREMENT = {self.next_id}"


def execute_if(condition: str, statement: str) -> list[str]:
    """Statements that run another only if a condition holds."""
    return _execute(f"if({condition}, {quote_text(statement)}, 'DO 0')")


def _execute_joined(variable: str, *pieces: str) -> list[str]:
    """Statements that run one with a variable's text between its pieces, unless that is NULL."""
    between = f", convert({variable} USING utf8mb4), "
    converted = between.join(f"convert({quote_text(piece)} USING utf8mb4)" for piece in pieces)
    return _execute(f"coalesce(concat({converted}), 'DO 0')")


def _execute(expression: str) -> list[str]:
    """Statements that run the SQL which an expression gives."""
    return [
        f"SET @sqlnorm_sql = {expression}",
        "PREPARE sqlnorm_statement FROM @sqlnorm_sql",
        "EXECUTE sqlnorm_statement",
        "DEALLOCATE PREPARE sqlnorm_statement",
    ]
