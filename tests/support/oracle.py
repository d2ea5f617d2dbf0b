"""What a table should hold, according to MariaDB, and what each output does hold.

Nothing here imports sqlnorm, so that a mistake cannot hide by being made on both sides.

`portable_rows` and the readers of outputs spell values alike, in forms that JSON can hold:

    integers, BIT, YEAR   42
    FLOAT, DOUBLE         0.1, the double that the printed text denotes
    DECIMAL               "1.50"
    DATE, DATETIME        "2015-06-01", "2015-06-01T12:00:00", "2015-06-01T12:00:00.500000"
    times in UTC          "2015-06-01T12:00:00Z"
    TIME                  "-838:59:59", "01:02:03.500000"
    bytes                 {"hex": "00ff"}
    text                  a string, with U+10FE00 + byte for each byte that text cannot hold
    NULL, a zero date     None
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pymysql.converters import encoders

from harness.compression import plain_bytes
from harness.databases import MariaDBDatabase, PostgresDatabase, Rows

Row = list[Any]


class Contents(NamedTuple):
    columns: list[str]
    rows: list[Row]


# What MariaDB holds


NUMBER_PARSERS: dict[str, Callable[[bytes], Any]] = {
    **dict.fromkeys(("tinyint", "smallint", "mediumint", "int", "bigint", "year"), int),
    "float": float,
    "double": float,
    "decimal": lambda printed: Decimal(printed.decode()),
    "bit": lambda raw: int.from_bytes(raw, "big"),
}
TIME_PARSERS: dict[str, Callable[[str], Any]] = {
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "timestamp": lambda printed: datetime.fromisoformat(printed).replace(tzinfo=UTC),
}
TEXT_TYPE = re.compile(r"(var)?char|\w*text|enum|set|json|inet[46]|uuid")
BINARY_TYPE = re.compile(r"(var)?binary|\w*blob")


def column_types(mariadb: MariaDBDatabase, table: str) -> dict[str, str]:
    """Each column's type as the server spells it, such as `int(10) unsigned`, in table order."""
    described = mariadb.query(f"SHOW COLUMNS FROM {_backquoted(table)}")
    return {name: declared for name, declared, *_ in described}


def table_key(mariadb: MariaDBDatabase, table: str) -> list[str]:
    """The primary key, else the first UNIQUE index of NOT NULL columns, else no columns."""
    unique: dict[str, list[tuple[str, bool]]] = {}
    for part in mariadb.query(f"SHOW INDEX FROM {_backquoted(table)} WHERE NOT Non_unique"):
        index, column, nullable = part[2], part[4], part[9] == "YES"
        unique.setdefault(index, []).append((column, nullable))
    for parts in unique.values():  # The server lists the primary key first.
        if not any(nullable for _, nullable in parts):
            return [column for column, _ in parts]
    return []


def exact_rows(mariadb: MariaDBDatabase, table: str, columns: Sequence[str] | None = None) -> Rows:
    """The values as stored: numbers as numbers, and all else as bytes, with times in UTC.

    The order of the rows depends only on their values, so tables with other keys compare equal.
    """
    types = {name: _base(declared) for name, declared in column_types(mariadb, table).items()}
    columns = columns or list(types)
    # The server prints only six digits of a FLOAT.
    expressions = [
        f"CAST({_backquoted(name)} AS DOUBLE)" if types[name] == "float" else _backquoted(name)
        for name in columns
    ]
    parsers = [NUMBER_PARSERS.get(types[name], bytes) for name in columns]
    printed = _select(mariadb, table, expressions, charset="binary")
    return sorted((tuple(_parsed(parsers, row)) for row in printed), key=repr)


def portable_rows(
    mariadb: MariaDBDatabase,
    table: str,
    columns: Sequence[str] | None = None,
    mediawiki: bool = False,
    *,
    key: Sequence[str] | None = None,
    text: Collection[str] = (),
) -> list[Row]:
    """The rows in portable form, sorted by `key`: by default the table's own, `()` for no sort.

    A column that the table lacks is NULL, as when conversion adds it. `text` mirrors `--text`.
    """
    types = column_types(mariadb, table)
    parsers = [
        _portable_text if name in text else _portable_parser(name, declared, mediawiki)
        for name, declared in types.items()
    ]
    printed = _select(mariadb, table, [_backquoted(name) for name in types], charset="utf8mb4")
    rows = [dict(zip(types, _parsed(parsers, row), strict=True)) for row in printed]
    key = table_key(mariadb, table) if key is None else key
    # Python orders strings by code point, which is also the order of their UTF-8 bytes.
    rows.sort(key=lambda row: [row[name] for name in key])
    return [[_spelled(row.get(name)) for name in columns or types] for row in rows]


def _select(mariadb: MariaDBDatabase, table: str, expressions: list[str], charset: str) -> Rows:
    """Values as the bytes that the server sends, in storage order."""
    connection = mariadb.connect(use_unicode=False, conv=encoders)
    with connection, connection.cursor() as cursor:
        cursor.execute(f"SET character_set_results = {charset}")
        cursor.execute(f"SELECT {', '.join(expressions)} FROM {_backquoted(table)} USE INDEX ()")
        return list(cursor.fetchall())


def _portable_parser(name: str, declared: str, mediawiki: bool) -> Callable[[bytes], Any]:
    base = _base(declared)
    if base in NUMBER_PARSERS:
        return NUMBER_PARSERS[base]
    if base in TIME_PARSERS:
        return lambda raw: TIME_PARSERS[base](raw.decode()) if raw.strip(b"0-:. ") else None
    if base == "time":
        return lambda raw: _duration(raw.decode())
    if TEXT_TYPE.fullmatch(base):
        return _portable_text
    if not (mediawiki and BINARY_TYPE.fullmatch(base)) or name in ("cl_sortkey", "value"):
        return bytes
    if declared.endswith("binary(14)") and not name.endswith("_expiry"):
        return _mediawiki_time
    return _portable_text


def _mediawiki_time(raw: bytes) -> datetime | None:
    if not raw.strip(b"\0") or raw == b"0" * 14:
        return None
    return datetime.fromisoformat(f"{raw[:8].decode()}T{raw[8:].decode()}Z")


def _portable_text(raw: bytes) -> str:
    def escaped(match: re.Match[str]) -> str:
        original = match[0].encode(errors="surrogateescape")
        return "".join(chr(0x10FE00 + byte) for byte in original)

    # Decoding leaves each invalid byte as a surrogate, from U+DC80 up.
    decoded = raw.decode(errors="surrogateescape")
    return re.sub("[\0\udc80-\udcff\U0010fe00-\U0010feff]", escaped, decoded)


def _base(declared: str) -> str:
    return re.split("[ (]", declared)[0]


def _backquoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


# What the outputs hold


CSV_FIELD = re.compile(r'(?:"(?P<quoted>[^"]*(?:""[^"]*)*)"|(?P<bare>[^",\r\n]*))(?P<end>[,\n])')


def parquet_rows(path: Path) -> Contents:
    table = pq.ParquetFile(path).read()
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return Contents(table.column_names, [[_spelled(value) for value in row] for row in rows])


def postgres_rows(postgres: PostgresDatabase, table: str) -> Contents:
    """A table's rows in physical order. `numeric(20)` is taken for an unsigned 64-bit integer."""
    quoted = '"' + table.replace('"', '""') + '"'
    with postgres.connect() as connection:
        cursor = connection.execute(f"SELECT * FROM {quoted} ORDER BY ctid")
        columns = cursor.description or []
        parsers = [
            int if (column.precision, column.scale) == (20, 0) else _spelled for column in columns
        ]
        rows = [_parsed(parsers, row) for row in cursor]
    return Contents([column.name for column in columns], rows)


def csv_rows(path: Path, schema: pa.Schema) -> Contents:
    """A CSV file's rows, compressed or not. `schema` gives the type of each column it names."""
    header, *records = _csv_records(plain_bytes(path).decode())
    parsers = [_csv_parser(schema.field(name).type) for name in header]
    rows = [[_spelled(value) for value in _parsed(parsers, record)] for record in records]
    return Contents(header, rows)


def _csv_records(text: str) -> Iterator[Row]:
    """Strict RFC 4180 with LF line ends. A bare empty field is None."""
    position = 0
    record: Row = []
    while position < len(text) or record:
        field = CSV_FIELD.match(text, position)
        if not field:
            raise ValueError(f"malformed CSV at character {position}: {text[position:][:80]!r}")
        quoted = field["quoted"]
        record.append((field["bare"] or None) if quoted is None else quoted.replace('""', '"'))
        position = field.end()
        if field["end"] == "\n":
            yield record
            record = []


def _csv_parser(arrow_type: pa.DataType) -> Callable[[str], Any]:
    parsers: list[tuple[Callable[[pa.DataType], bool], Callable[[str], Any]]] = [
        (pa.types.is_integer, int),
        (pa.types.is_floating, float),
        (pa.types.is_date, date.fromisoformat),
        (pa.types.is_timestamp, datetime.fromisoformat),
        (pa.types.is_duration, _duration),
        (pa.types.is_binary, _hex_bytes),
        (pa.types.is_large_binary, _hex_bytes),
        (pa.types.is_fixed_size_binary, _hex_bytes),
    ]
    return next((parse for applies, parse in parsers if applies(arrow_type)), str)


def _hex_bytes(text: str) -> bytes:
    if not text.startswith("\\x"):
        raise ValueError(f"bytes must start with \\x: {text!r}")
    return bytes.fromhex(text[2:])


# The spelling that both sides share


def _parsed(parsers: Sequence[Callable[[Any], Any]], row: Sequence[Any]) -> Row:
    return [
        None if value is None else parse(value) for parse, value in zip(parsers, row, strict=True)
    ]


def _duration(text: str) -> timedelta:
    hours, minutes, seconds = text.removeprefix("-").split(":")
    length = timedelta(hours=int(hours), minutes=int(minutes), seconds=float(seconds))
    return -length if text.startswith("-") else length


def _spelled(value: Any) -> Any:
    match value:
        case bool():  # It would pass for 0 or 1.
            raise TypeError("a boolean is no portable value")
        case None | int() | float() | str():
            return value
        case bytes():
            return {"hex": value.hex()}
        case Decimal():
            return f"{value:f}"
        case date():
            return value.isoformat().replace("+00:00", "Z")
        case timedelta():
            sign = "-" if value < timedelta(0) else ""
            hours, rest = divmod(abs(value), timedelta(hours=1))
            return f"{sign}{hours:02}:{str(rest).removeprefix('0:')}"
    raise TypeError(f"{value!r} is no portable value")
