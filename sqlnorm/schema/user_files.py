"""The file behind --schema: MediaWiki's tables.sql or tables.json, or any dump's DDL."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from sqlnorm.dialects.mysql import quote_name, quote_value
from sqlnorm.errors import DumpError, IncompleteDump
from sqlnorm.messages import name_of
from sqlnorm.model.table import Table
from sqlnorm.runtime.decompression import CHUNK_BYTES, read_chunks
from sqlnorm.sources.base import ReadRequest, SourceContents
from sqlnorm.sources.sql.reader import DumpReader
from sqlnorm.sources.sql.source import DumpSource
from sqlnorm.sources.sql.stream import BYTE_ORDER_MARK, SqlStream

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
    name: str
    tables: dict[str, Table]
    is_mediawiki: bool


def _whole_chunks(path: Path) -> Iterator[bytes]:
    try:
        yield from read_chunks(path, CHUNK_BYTES, lambda _: None)
    except EOFError:
        raise IncompleteDump(f"{name_of(path)} is incomplete: it stops early.") from None


def read_schema_file(path: Path) -> SchemaFile:
    name = name_of(path)
    chunks = _whole_chunks(path)
    head = next(chunks, b"")
    is_json = head.removeprefix(BYTE_ORDER_MARK).lstrip().startswith((b"[", b"{"))
    if is_json:
        stream = SqlStream(name, iter([_json_as_sql(b"".join([head, *chunks]), name)]))
    else:  # A file that was written by hand may lack its last semicolon.
        stream = SqlStream(name, chain([head], chunks, [b"\n;"]))
    contents = SourceContents()
    request = ReadRequest((), lambda *_: None, CHUNK_BYTES, lambda _: None, definitions_only=True)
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
            f"{name} is not in the form of MediaWiki's tables.json: {error!r}"
        ) from None


def _create_table(table: dict[str, Any]) -> str:
    def parts(columns: list[str], lengths: list[int | None]) -> str:
        sizes = chain((f"({int(length)})" if length else "" for length in lengths), [""] * 64)
        return ", ".join(_name(column) + size for column, size in zip(columns, sizes, strict=False))

    lines = [_column(column) for column in table["columns"]]
    if table.get("pk"):
        lines.append(f"PRIMARY KEY ({parts(table['pk'], [])})")
    for index in table.get("indexes", []):
        kind = "UNIQUE" if index.get("unique") else ""
        kind = "FULLTEXT" if "fulltext" in index.get("flags", []) else kind
        lengths = index.get("options", {}).get("lengths", [])
        lines.append(f"{kind} KEY {_name(index['name'])} ({parts(index['columns'], lengths)})")
    return f"CREATE TABLE {_name(table['name'])} ({', '.join(lines)});\n"


def _name(name: str) -> str:
    return quote_name(name.strip())  # 1.36 has a stray space in one.


def _column(column: dict[str, Any]) -> str:
    options = column.get("options", {})
    default = options.get("default")
    if isinstance(default, bool):
        default = int(default)
    words = [
        _name(column["name"]),
        _type(column["type"], options),
        "unsigned" if options.get("unsigned") else "",
        "NOT NULL" if options.get("notnull", True) else "",
        "" if default is None else f"DEFAULT {quote_value(str(default).encode())}",
        "AUTO_INCREMENT" if options.get("autoincrement") else "",
    ]
    return " ".join(words)


def _type(kind: str, options: dict[str, Any]) -> str:
    """The MySQL type that MediaWiki's generator gives an abstract one."""
    custom = options.get("CustomSchemaOptions") or options.get("customSchemaOptions") or {}
    custom = custom | (options.get("PlatformOptions") or options.get("platformOptions") or {})
    length = int(options.get("length") or 0)
    if kind in ("binary", "string"):
        name = "binary" if kind == "binary" else "char"
        return f"{'' if options.get('fixed') else 'var'}{name}({length or 255})"
    if kind in ("blob", "text"):
        sizes = {"tiny": 1 << 8, "": 1 << 16, "medium": 1 << 24}
        return next((size for size, end in sizes.items() if 0 < length < end), "long") + kind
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
