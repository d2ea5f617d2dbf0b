"""SQL for the rows of DuckDB's catalog functions, such as duckdb_tables()."""

IN_FILE = "database_name = current_database()"
IN_SCHEMA = f"{IN_FILE} AND lower(schema_name) = lower(?)"
# The full name of a row's table, quoted as `quote_table` does.
QUOTED_TABLE = """concat_ws('.',
    '"' || replace(database_name, '"', '""') || '"',
    '"' || replace(schema_name, '"', '""') || '"',
    '"' || replace(table_name, '"', '""') || '"')"""
