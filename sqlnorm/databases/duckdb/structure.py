"""Reads a DuckDB table's structure, and builds its elements on the table that replaces it."""

from sqlnorm.databases.structure import Element, Kind
from sqlnorm.dialects.duckdb import quote_name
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
# ALTER TABLE cannot add all of these, so they are part of CREATE TABLE.
CONSTRAINTS = (Kind.PRIMARY_KEY, Kind.INDEXED_CONSTRAINT, Kind.CHECK, Kind.FOREIGN_KEY)
_STATEMENTS = {
    Kind.NOT_NULL: "ALTER TABLE {table} ALTER {name} SET NOT NULL",
    Kind.DEFAULT: "ALTER TABLE {table} ALTER {name} SET DEFAULT {definition}",
    Kind.COLUMN_COMMENT: "COMMENT ON COLUMN {table}.{name} IS {definition}",
    Kind.TABLE_COMMENT: "COMMENT ON TABLE {table} IS {definition}",
    Kind.INDEX: "{definition}",
    Kind.INDEX_COMMENT: "COMMENT ON INDEX {schema}.{name} IS {definition}",
}


def read_structure(connection: Connection, schema: str, table: str) -> list[Element]:
    """The structure of a table, whose schema and name are spelled as in the catalog."""
    rows = connection.execute(_STRUCTURE, {"schema": schema, "table": table}).fetchall()
    return [Element(Kind[kind], name, text, tuple(columns)) for kind, name, text, columns in rows]


def statement_for(element: Element, schema: str, table: str) -> str:
    """The SQL that gives a table this element. `schema` and `table` are quoted."""
    return _STATEMENTS[element.kind].format(
        schema=schema, table=table, name=quote_name(element.name), definition=element.definition
    )
