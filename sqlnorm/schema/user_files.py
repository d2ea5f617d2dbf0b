"""The file behind --schema: MediaWiki's tables.sql or tables.json, or any dump's DDL."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from sqlnorm.dialects.mysql import quote_name, quote_value
from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import name_of, parsing_problem
from sqlnorm.model.table import Table
from sqlnorm.runtime.decompression import CHUNK_BYTES, read_chunks
from sqlnorm.sources.base import ReadRequest, SourceContents
from sqlnorm.sources.sql.reader import DumpReader
from sqlnorm.sources.sql.source import DumpSource
from sqlnorm.sources.sql.stream import BYTE_ORDER_MARK, SqlStream
from sqlnorm.table_filter import TableFilter

_PLACEHOLDER = re.compile(rb"/\*(?:_|\$wgDB\w+)\*/")
_PLAIN_TYPES = {
    "integer": "int",
    "mwtinyint": "tinyint",
    "boolean": "tinyint(1)",
    "float": "double",
    "smallfloat": "float",
    "datetimetz": "datetime",
}


@dataclass(frozen=True)
class SchemaFile:
    """The definitions in a --schema file, by table name."""

    name: str
    tables: dict[str, Table]
    is_mediawiki: bool


def _whole_chunks(path: Path) -> Iterator[bytes]:
    try:
        yield from read_chunks(path, CHUNK_BYTES, lambda _: None)
    except EOFError:
        raise IncompleteDump(
            f"{name_of(path)} is incomplete: its compressed data stops early."
        ) from None


def read_schema_file(path: Path) -> SchemaFile:
    """Read the table definitions in a SQL or JSON file, which may be compressed."""
    name = name_of(path)
    chunks = _whole_chunks(path)
    head = next(chunks, b"")
    is_json = head.removeprefix(BYTE_ORDER_MARK).lstrip().startswith((b"[", b"{"))
    if is_json:
        stream = SqlStream(name, iter([_json_as_sql(b"".join([head, *chunks]), name)]))
    else:  # A file that was written by hand may lack its last semicolon.
        stream = SqlStream(name, chain([head], chunks, [b"\n;"]))
    contents = SourceContents()
    request = ReadRequest(
        TableFilter(), lambda name, columns: None, CHUNK_BYTES, definitions_only=True
    )
    reader = DumpReader(DumpSource([path], stem=""), request, contents)
    for _ in chain(reader.read(stream), reader.finish()):
        pass
    tables = {table.definition.name: table.definition for table in contents.tables}
    return SchemaFile(path.name, tables, is_json or bool(_PLACEHOLDER.search(head)))


def _json_as_sql(text: bytes, name: str) -> bytes:
    try:
        document = json.loads(text)
        tables = document if isinstance(document, list) else [document]
        return "".join(map(_create_table, tables)).encode()
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise DumpError(
            f"{name} is not in the form of MediaWiki's tables.json: {parsing_problem(error)}."
        ) from None


def _create_table(table: dict[str, Any]) -> str:
    lines = [_column(column) for column in table["columns"]]
    if table.get("pk"):
        lines.append(f"PRIMARY KEY ({_index_parts(table['pk'], [])})")
    lines += [_index(index) for index in table.get("indexes", [])]
    return f"CREATE TABLE {_name(table['name'])} ({', '.join(lines)});\n"


def _index(index: dict[str, Any]) -> str:
    if "fulltext" in index.get("flags", []):
        kind = "FULLTEXT KEY"
    elif index.get("unique"):
        kind = "UNIQUE KEY"
    else:
        kind = "KEY"
    lengths = index.get("options", {}).get("lengths", [])
    return f"{kind} {_name(index['name'])} ({_index_parts(index['columns'], lengths)})"


def _index_parts(columns: list[str], lengths: list[int | None]) -> str:
    parts = []
    for column, length in zip_longest(columns, lengths[: len(columns)]):
        parts.append(f"{_name(column)}({int(length)})" if length else _name(column))
    return ", ".join(parts)


def _name(name: str) -> str:
    return quote_name(name.strip())  # 1.36 has a stray space in one.


def _column(column: dict[str, Any]) -> str:
    options = column.get("options", {})
    default = options.get("default")
    if isinstance(default, bool):
        default = int(default)
    words = [_name(column["name"]), _type(column["type"], options)]
    if options.get("unsigned"):
        words.append("unsigned")
    if options.get("notnull", True):
        words.append("NOT NULL")
    if default is not None:
        words.append(f"DEFAULT {quote_value(str(default).encode())}")
    if options.get("autoincrement"):
        words.append("AUTO_INCREMENT")
    return " ".join(words)


def _type(kind: str, options: dict[str, Any]) -> str:
    """The MySQL type that MediaWiki's generator gives an abstract one."""
    custom = options.get("CustomSchemaOptions") or options.get("customSchemaOptions") or {}
    custom = custom | (options.get("PlatformOptions") or options.get("platformOptions") or {})
    length = int(options.get("length") or 0)
    if kind in ("binary", "string"):
        name = "binary" if kind == "binary" else "char"
        if not options.get("fixed"):
            name = f"var{name}"
        return f"{name}({length or 255})"
    if kind in ("blob", "text"):
        for prefix, limit in (("tiny", 1 << 8), ("", 1 << 16), ("medium", 1 << 24)):
            if 0 < length < limit:
                return prefix + kind
        return f"long{kind}"
    if kind == "mwtimestamp":
        return "varbinary(14)" if custom.get("allowInfinite") else "binary(14)"
    if kind == "mwenum":
        return f"enum({','.join(quote_value(value.encode()) for value in custom['enum_values'])})"
    if kind == "decimal":
        return f"decimal({int(options.get('precision', 10))},{int(options.get('scale', 0))})"
    if kind == "float" and not custom.get("doublePrecision"):
        return "float"
    if kind == "datetimetz" and custom.get("version"):
        return "timestamp"
    return _PLAIN_TYPES.get(kind, kind)
