"""A normalized table as MySQL's DDL."""

import re

from sqlnorm.column_types import Family
from sqlnorm.model import Column, Computed, Index, Table
from sqlnorm.mysql_text import quote_name, quote_value
from sqlnorm.normalize.table import NormalTable


def sql_mode(table: NormalTable) -> str:
    return mode_for(table.tally.has_blank_enum)


def mode_for(has_blank_enum: bool) -> str:
    """Strict, so that a value which does not fit is an error. But only a lax server takes an
    ENUM's blank, which marks an error of long ago."""
    strict = [] if has_blank_enum else ["STRICT_ALL_TABLES"]
    return ",".join(["NO_AUTO_VALUE_ON_ZERO", "ALLOW_INVALID_DATES", *strict])


def column_list(table: Table) -> str:
    return ", ".join(map(quote_name, table.column_names))


def create_table(table: NormalTable, name: str, engine: str | None = None) -> str:
    definition = table.definition
    lines = [column_definition(column, definition) for column in definition.columns]
    if definition.primary_key:
        lines.append(f"PRIMARY KEY {_parts(definition.primary_key)}")
    lines += map(_index, _indexes_needed_at_once(definition))
    counts = [column.name for column in definition.columns if column.auto_increment]
    leading = {index.columns[0] for index in (definition.primary_key, *definition.indexes) if index}
    # Only MyISAM and Aria can count in a later column of an index.
    if (engine or "").lower() not in ("myisam", "aria"):
        lines += [f"KEY ({quote_name(name)})" for name in counts if name not in leading]
    options = [
        f"ENGINE={quote_name(engine)}" if engine else "",
        f"AUTO_INCREMENT={min(table.next_id, (1 << 64) - 1)}" if counts else "",
        f"DEFAULT CHARSET={definition.charset}",
        f"COLLATE={definition.collation}" if definition.collation else "",
    ]
    body = ",\n  ".join(lines)
    return f"CREATE TABLE {quote_name(name)} (\n  {body}\n) {' '.join(filter(None, options))}"


def add_indexes(table: Table, name: str) -> str | None:
    """One statement, so that the rows are read once."""
    early = _indexes_needed_at_once(table)
    clauses = [f"ADD {_index(index)}" for index in table.indexes if index not in early]
    return f"ALTER TABLE {quote_name(name)}\n  " + ",\n  ".join(clauses) if clauses else None


def _indexes_needed_at_once(table: Table) -> list[Index]:
    """MySQL wants an index that begins with the auto-increment column."""
    if table.key and table[table.key[0]].auto_increment:
        return []
    return [index for index in table.indexes if table[index.columns[0]].auto_increment][:1]


def _index(index: Index) -> str:
    return f"{'UNIQUE ' * index.unique}KEY {quote_name(index.name)} {_parts(index)}"


def _parts(index: Index) -> str:
    parts = [
        quote_name(part.column) + f"({part.prefix})" * bool(part.prefix) + " DESC" * part.descending
        for part in index.parts
    ]
    return f"({', '.join(parts)})"


def column_definition(column: Column, table: Table) -> str:
    """A column as CREATE TABLE declares it."""
    declared = column.type
    arguments = [str(number) for number in (declared.size, declared.scale) if number is not None]
    arguments += map(quote_value, declared.members)
    words = [quote_name(column.name), declared.name + f"({','.join(arguments)})" * bool(arguments)]
    words += ["unsigned"] * declared.unsigned + ["zerofill"] * declared.zerofill
    words += ["binary"] * declared.binary_collation
    if (declared.charset, declared.collation) != (table.charset, table.collation):
        words += [f"CHARACTER SET {declared.charset}"] * bool(declared.charset)
        words += [f"COLLATE {declared.collation}"] * bool(declared.collation)
    words.append("NULL" if column.nullable else "NOT NULL")
    now = "CURRENT_TIMESTAMP" + f"({declared.size})" * bool(declared.size)
    if isinstance(column.default, bytes):
        words.append(f"DEFAULT {_constant(column, column.default)}")
    elif column.default is Computed.NOW:
        words.append(f"DEFAULT {now}")
    words += [f"ON UPDATE {now}"] * column.now_on_update
    words += ["AUTO_INCREMENT"] * column.auto_increment
    return " ".join(words)


def _constant(column: Column, value: bytes) -> str:
    if column.type.family in (Family.INTEGER, Family.BIT) and re.fullmatch(rb"-?\d+", value):
        return value.decode()
    # MySQL 8 takes a default for TEXT and BLOB only in brackets, and MariaDB takes it either way.
    is_large = column.type.is_blob or column.type.name == "json"
    return f"({quote_value(value)})" if is_large else quote_value(value)
