"""MySQL's SQL: names, values, the pieces of CREATE TABLE, and INSERT. MariaDB takes the same."""

import re
from collections.abc import Iterable, Iterator

import pyarrow as pa

from sqlnorm.dialects.common import separators
from sqlnorm.dialects.mysql_equivalents import Speller, Term
from sqlnorm.model.column_types import ColumnType, Family
from sqlnorm.model.table import (
    PRIMARY,
    Check,
    Column,
    Computed,
    ExpressionIndex,
    ExpressionPart,
    Index,
    IndexPart,
    SpecialIndex,
    Table,
)
from sqlnorm.native.encode import RowEncoder

MYSQL_SCHEMES = ("mysql://", "mariadb://")
STATEMENT_BYTES = 1_000_000  # Under the smallest default of max_allowed_packet.
LARGEST_ID = 2**64 - 1
ESCAPES = {
    b"\0": rb"\0",
    b"\n": rb"\n",
    b"\r": rb"\r",
    b"\x1a": rb"\Z",
    b"\\": rb"\\",
    b"'": rb"\'",
}

# Limits that would stop a long statement or cut a result short, with the values that lift them.
# Each group is under the opening of a comment that only the servers which have it execute.
_LIMITS = {
    "/*!40000": {"SQL_SELECT_LIMIT": LARGEST_ID, "SQL_BIG_SELECTS": 1, "SQL_SAFE_UPDATES": 0},
    "/*!50708": {"MAX_EXECUTION_TIME": 0},
    "/*M!100300": {
        "MAX_STATEMENT_TIME": 0,
        "IDLE_TRANSACTION_TIMEOUT": 0,
        "IDLE_READONLY_TRANSACTION_TIMEOUT": 0,
        "IDLE_WRITE_TRANSACTION_TIMEOUT": 0,
    },
}


def _set_limits(assignment: str) -> list[str]:
    statements = []
    for opening, limits in _LIMITS.items():
        assignments = [assignment.format(name=name, value=value) for name, value in limits.items()]
        statements.append(f"{opening} SET " + ",\n  ".join(assignments) + " */")
    return statements


LIFT_LIMITS = _set_limits("@OLD_{name}=@@{name}, {name}={value}")
RESTORE_LIMITS = _set_limits("{name}=@OLD_{name}")

_NEEDS_ESCAPE = re.compile(b"[%b]" % re.escape(b"".join(ESCAPES)))
_ROWS = RowEncoder(
    null=b"NULL", escapes=ESCAPES, hex_prefix=b"0x", quote=b"'", quote_all=True, bytes_as_text=True
)
_ROW_END = b"),\n"


def quote_name(name: str) -> str:
    """A name in backticks."""
    return "`" + name.replace("`", "``") + "`"


def quote_value(value: bytes) -> str:
    """Bytes as a string literal, or as a hex literal if they are not UTF-8."""
    try:
        return "'" + _NEEDS_ESCAPE.sub(lambda found: ESCAPES[found[0]], value).decode() + "'"
    except UnicodeDecodeError:
        return "0x" + value.hex()


def quote_text(text: str) -> str:
    """Text as a string literal."""
    return quote_value(text.encode())


def sql_mode(*, has_blank_enum: bool) -> str:
    """The mode to insert rows in. It is strict, so that a value which does not fit is an error.

    The exception is a table with the blank ENUM value, which only a lax server takes.
    """
    modes = "NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES"
    return modes if has_blank_enum else f"{modes},STRICT_ALL_TABLES"


def name_list(names: Iterable[str]) -> str:
    """Quoted names with commas between them."""
    return ", ".join(map(quote_name, names))


def column_list(table: Table) -> str:
    """The `name_list` of all of a table's columns."""
    return name_list(table.column_names)


def index_definition(index: Index | SpecialIndex | ExpressionIndex) -> str:
    """An index as CREATE TABLE declares it."""
    name = quote_name(index.name)
    if isinstance(index, Index) and index.name == PRIMARY:
        return f"PRIMARY KEY {_index_parts(index)}"
    if isinstance(index, SpecialIndex):
        parser = f" WITH PARSER {quote_name(index.parser)}" if index.parser else ""
        return f"{index.kind} KEY {name} ({name_list(index.columns)}){parser}"
    return f"{'UNIQUE KEY' if index.unique else 'KEY'} {name} {_index_parts(index)}"


def _index_parts(index: Index | ExpressionIndex) -> str:
    return f"({', '.join(map(_index_part, index.parts))})"


def _index_part(part: IndexPart | ExpressionPart) -> str:
    if isinstance(part, ExpressionPart):
        text = f"({part.expression})"
    elif part.prefix:
        text = f"{quote_name(part.column)}({part.prefix})"
    else:
        text = quote_name(part.column)
    return f"{text} DESC" if part.descending else text


def check_definition(check: Check) -> str:
    """A check as CREATE TABLE declares it."""
    constraint = f"CONSTRAINT {quote_name(check.name)} " if check.name else ""
    enforcement = "" if check.is_enforced else " NOT ENFORCED"
    return f"{constraint}CHECK ({check.expression}){enforcement}"


def column_as_declared(column: Column, table: Table, speller: Speller) -> str:
    """A column with all its rules, for the user to read. Its expressions are not checked."""
    words = [name_and_type(column, table, speller)]
    if column.generation:
        storage = "STORED" if column.generation.is_stored else "VIRTUAL"
        words.append(f"GENERATED ALWAYS AS ({column.generation.expression}) {storage}")
        if not column.nullable:
            words.append("NOT NULL")
    else:
        words.append(attributes(column))
    if column.default_expression:
        words.append(f"DEFAULT {column.default_expression}")
    if column.srid is not None:
        words.append(f"SRID {column.srid}")
    if column.invisible:
        words.append("INVISIBLE")
    if column.comment:
        words.append(f"COMMENT {quote_text(column.comment)}")
    return " ".join(words)


def name_and_type(column: Column, table: Table, speller: Speller) -> str:
    """The start of a column's definition."""
    declared = column.type
    words = [quote_name(column.name), speller.spell(Term.TYPE, _type(declared))]
    if (declared.charset, declared.collation) != (table.charset, table.collation):
        if declared.charset:
            words.append(f"CHARACTER SET {speller.spell(Term.CHARSET, declared.charset)}")
        if declared.collation:
            charset = declared.charset or table.charset
            words.append(f"COLLATE {collation(declared.collation, charset, speller)}")
    return " ".join(words)


def collation(name: str, charset: str | None, speller: Speller) -> str:
    """The name of a collation of this character set."""
    if name.startswith("uca1400"):  # MariaDB lets such a name leave out its character set.
        name = f"{charset}_{name}"
    return speller.spell(Term.COLLATION, name)


def attributes(column: Column) -> str:
    """What even a bare table says of a column, after its type."""
    declared = column.type
    words = ["NULL" if column.nullable else "NOT NULL"]
    now = f"CURRENT_TIMESTAMP({declared.size})" if declared.size else "CURRENT_TIMESTAMP"
    if isinstance(column.default, bytes):
        words.append(f"DEFAULT {_default(declared, column.default)}")
    elif column.default is Computed.NOW:
        # For a DATE or a TIME, MySQL takes it only as an expression.
        words.append(f"DEFAULT ({now})" if declared.name in ("date", "time") else f"DEFAULT {now}")
    if column.now_on_update:
        words.append(f"ON UPDATE {now}")
    if column.auto_increment:
        words.append("AUTO_INCREMENT")
    return " ".join(words)


def _type(declared: ColumnType) -> str:
    arguments = [str(number) for number in (declared.size, declared.scale) if number is not None]
    arguments += map(quote_value, declared.members)
    words = [f"{declared.name}({','.join(arguments)})" if arguments else declared.name]
    if declared.unsigned:
        words.append("unsigned")
    if declared.zerofill:
        words.append("zerofill")
    if declared.binary_collation:
        words.append("binary")
    return " ".join(words)


def _default(declared: ColumnType, value: bytes) -> str:
    if declared.family in (Family.INTEGER, Family.BIT) and re.fullmatch(rb"-?\d+", value):
        return value.decode()
    # MySQL 8 takes a default for TEXT, BLOB, JSON and geometry only in brackets.
    is_geometry_or_vector = declared.family is Family.BYTES and not declared.is_string
    if declared.is_blob or declared.name == "json" or is_geometry_or_vector:
        return f"({quote_value(value)})"
    return quote_value(value)


def mysql_rows(batch: pa.RecordBatch) -> bytes:
    """Rows in the MySQL form as an INSERT lists them, each on a line that ends in a comma."""
    prefixes = separators(batch.num_columns, b",", first=b"(")
    rows: bytes = _ROWS.encode(batch, prefixes, _ROW_END).to_pybytes()
    return rows


class Inserts:
    """Groups the output of `mysql_rows` into INSERT statements, which have no semicolon."""

    def __init__(self, table: Table, name: str, size: int = STATEMENT_BYTES) -> None:
        """The statements insert `table`'s columns into `name`, about `size` bytes at a time."""
        self._header = f"INSERT INTO {quote_name(name)} ({column_list(table)}) VALUES\n".encode()
        self._size = size
        self._waiting = b""

    def add(self, rows: bytes) -> Iterator[bytes]:
        """Take more rows, and yield the statements that are now full."""
        rows, start = self._waiting + rows, 0
        while len(rows) - start > self._size:
            # No value holds a bare line end, so each one ends a row.
            line_end = rows.rfind(b"\n", start, start + self._size)
            if line_end < 0:  # A row that is too long gets a statement of its own.
                line_end = rows.index(b"\n", start)
            yield self._header + memoryview(rows)[start : line_end - len(b",")]
            start = line_end + 1
        self._waiting = rows[start:]

    def finish(self) -> Iterator[bytes]:
        """Yield the last statement, if any rows are waiting."""
        if self._waiting:
            yield self._header + self._waiting.removesuffix(b",\n")
