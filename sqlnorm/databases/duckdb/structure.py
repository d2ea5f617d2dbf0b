"""Reads a DuckDB table's structure, and builds its elements on the table that replaces it."""

import re
from collections.abc import Sequence

import pyarrow as pa

from sqlnorm.databases.structure import Element, ElementKind, column_types
from sqlnorm.dialects.duckdb import quote_name, type_of
from sqlnorm.runtime.duckdb import Connection

_HERE = "database_name = current_database() AND schema_name = $schema AND table_name = $table"
_COMMENT = "'''' || replace(comment, '''', '''''') || ''''"
_STRUCTURE = f"""
    WITH own_columns AS (FROM duckdb_columns() WHERE {_HERE}),
        own_indexes AS (FROM duckdb_indexes() WHERE {_HERE})
    FROM (
        SELECT 1, 'COLUMN', column_name, data_type, [column_name] FROM own_columns
        UNION ALL SELECT 1, 'NOT_NULL', column_name, '', [column_name] FROM own_columns
            WHERE NOT is_nullable
        UNION ALL SELECT 1, 'DEFAULT', column_name, column_default, [column_name] FROM own_columns
        UNION ALL SELECT 1, 'COLUMN_COMMENT', column_name, {_COMMENT}, [column_name]
            FROM own_columns
        UNION ALL SELECT 1, 'TABLE_COMMENT', '', {_COMMENT}, [] FROM duckdb_tables() WHERE {_HERE}
        UNION ALL SELECT 2,
            CASE constraint_type WHEN 'UNIQUE' THEN 'INDEXED_CONSTRAINT'
                ELSE replace(constraint_type, ' ', '_') END,
            constraint_name, constraint_text, constraint_column_names
            FROM duckdb_constraints() WHERE {_HERE} AND constraint_type <> 'NOT NULL'
        -- DuckDB cannot alter a table that has an index, so these come last.
        UNION ALL SELECT 3, 'INDEX', index_name, sql, [] FROM own_indexes
        UNION ALL SELECT 4, 'INDEX_COMMENT', index_name, {_COMMENT}, [] FROM own_indexes
    ) elements (step, kind, name, definition, names)
    SELECT kind, name, definition, names WHERE definition IS NOT NULL
    ORDER BY step, kind <> 'PRIMARY_KEY', name, kind
"""
_QUOTED_NAME = r'"(?:[^"]|"")*"'
# The last two branches step over quoted text.
_COLLATED_COLUMN = re.compile(
    rf"(?P<name>{_QUOTED_NAME}|\w+) VARCHAR COLLATE (?P<collation>(?:{_QUOTED_NAME}|[\w.])+)"
    rf"|{_QUOTED_NAME}|'(?:[^']|'')*'"
)
# ALTER TABLE cannot add all of these, so they are part of CREATE TABLE.
CONSTRAINTS = (
    ElementKind.PRIMARY_KEY,
    ElementKind.INDEXED_CONSTRAINT,
    ElementKind.CHECK,
    ElementKind.FOREIGN_KEY,
)
_STATEMENTS = {
    ElementKind.NOT_NULL: "ALTER TABLE {table} ALTER {name} SET NOT NULL",
    ElementKind.DEFAULT: "ALTER TABLE {table} ALTER {name} SET DEFAULT {definition}",
    ElementKind.COLUMN_COMMENT: "COMMENT ON COLUMN {table}.{name} IS {definition}",
    ElementKind.TABLE_COMMENT: "COMMENT ON TABLE {table} IS {definition}",
    ElementKind.INDEX: "{definition}",
    ElementKind.INDEX_COMMENT: "COMMENT ON INDEX {schema}.{name} IS {definition}",
}


def read_structure(connection: Connection, schema: str, table: str) -> list[Element]:
    """The structure of a table, whose schema and name are spelled as in the catalog."""
    rows = connection.execute(_STRUCTURE, {"schema": schema, "table": table}).fetchall()
    ((create_table,),) = connection.execute(
        f"SELECT max(sql) FROM duckdb_tables() WHERE {_HERE}", {"schema": schema, "table": table}
    ).fetchall()
    collations = _collations(create_table or "")
    elements = []
    for kind, name, definition, columns in rows:
        if kind == ElementKind.COLUMN.name and name in collations:
            definition += f" COLLATE {collations[name]}"
        elements.append(Element(ElementKind[kind], name, definition, tuple(columns)))
    return elements


def _collations(create_table: str) -> dict[str, str]:
    """The collation of each column that has one. Only the table's SQL shows them."""
    collations = {}
    for found in _COLLATED_COLUMN.finditer(create_table):
        if name := found["name"]:
            if name.startswith('"'):
                name = name[1:-1].replace('""', '"')
            collations[name] = found["collation"]
    return collations


def table_body(schema: pa.Schema, additions: Sequence[Element]) -> str:
    """The columns and constraints of CREATE TABLE, with the user's types and constraints."""
    their_types = column_types(additions)
    lines = []
    for field in schema:
        line = f"{quote_name(field.name)} {their_types.get(field.name, type_of(field.type))}"
        lines.append(line if field.nullable else f"{line} NOT NULL")
    lines += [element.definition for element in additions if element.kind in CONSTRAINTS]
    return ", ".join(lines)


def statement_for(element: Element, schema: str, table: str) -> str:
    """The SQL that gives a table this element. `schema` and `table` are quoted."""
    return _STATEMENTS[element.kind].format(
        schema=schema, table=table, name=quote_name(element.name), definition=element.definition
    )
