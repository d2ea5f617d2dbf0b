"""The statements that apply a change set in MySQL, for `apply` and for the script."""

from dataclasses import replace

from sqlnorm.changes.header import DELETE, INSERT, Header
from sqlnorm.column_types import ColumnType
from sqlnorm.model import Column
from sqlnorm.mysql_text import quote_name, quote_value
from sqlnorm.sinks.mysql_ddl import column_list, mode_for
from sqlnorm.wiki.records import RECORDS

STAGING = "sqlnorm_changes"
FOR_EVER_SECONDS = 31_536_000
# A load swaps in a copy of the records, so whoever writes them holds this named lock.
RECORDS_LOCK = f"concat('sqlnorm ', left(sha2(concat(database(), '/{RECORDS}'), 256), 16))"
OPENING = """\
-- Written by sqlnorm. Run it with the mysql or mariadb client, without --force.
SET NAMES utf8mb4;
SET @OLD_TIME_ZONE=@@TIME_ZONE, TIME_ZONE='+00:00';
SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='{}';
"""
ENDING = "SET SQL_MODE=@OLD_SQL_MODE, TIME_ZONE=@OLD_TIME_ZONE;\n"


def sql_mode(header: Header) -> str:
    return mode_for(header.has_blank_enum)


class Statements:
    def __init__(self, header: Header, guard: str = "TRUE") -> None:
        """No row changes unless `guard` holds."""
        definition, table = header.description.table, quote_name(header.table)
        op, columns = quote_name(header.op_column), column_list(definition)
        key = " AND ".join(f"t.{name} = c.{name}" for name in map(quote_name, header.key))
        operation = Column(header.op_column, ColumnType("char", 6))
        self.staging = replace(definition, columns=(operation, *definition.columns))
        # The outer join gives the table's own types, without NOT NULL.
        copied = ", ".join(f"t.{quote_name(column.name)}" for column in definition.columns)
        self.create_staging = (
            f"CREATE TEMPORARY TABLE {STAGING} ENGINE=InnoDB SELECT '{INSERT}' AS {op}, {copied} "
            f"FROM (SELECT 1) one LEFT JOIN {table} t ON FALSE LIMIT 0"
        )
        # All deletes come first, so that two rows can swap their values under a unique index.
        self.delete = (
            f"DELETE t FROM {STAGING} c STRAIGHT_JOIN {table} t ON {key} "
            f"WHERE c.{op} <> '{INSERT}' AND {guard}"
        )
        self.insert = (
            f"INSERT INTO {table} ({columns}) "
            f"SELECT {columns} FROM {STAGING} WHERE {op} <> '{DELETE}' AND {guard}"
        )
        self.drop_staging = f"DROP TEMPORARY TABLE IF EXISTS {STAGING}"
        self.cascades = (
            "EXISTS (SELECT 1 FROM information_schema.referential_constraints "
            "WHERE delete_rule IN ('CASCADE', 'SET NULL') "
            "AND unique_constraint_schema = database() "
            f"AND BINARY referenced_table_name = {quote_value(header.table.encode())})"
        )
        next_id = min(definition.next_id or 0, (1 << 64) - 1)
        self.set_next_id = f"ALTER TABLE {table} AUTO_INCREMENT = {next_id}" if next_id else None
