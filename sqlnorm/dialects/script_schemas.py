"""The statements with which a script enters the schema of its table's database."""

from sqlnorm.dialects import mysql, postgres
from sqlnorm.errors import OutputError
from sqlnorm.messages import named
from sqlnorm.table_filter import is_server_database

# CREATE SCHEMA IF NOT EXISTS would need the privilege even for a schema that is there.
_CREATE_IN_POSTGRES = """ BEGIN
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = {text}) THEN
    CREATE SCHEMA {name};
  END IF;
END"""


def is_reserved_in_postgres(schema: str) -> bool:
    """Whether Postgres keeps a schema's name for itself."""
    return schema.startswith("pg_") or schema == "information_schema"


def enter_postgres_schema(schema: str, *, data_only: bool) -> list[str]:
    """The statements for a script that has begun its transaction, and qualifies its table."""
    if is_reserved_in_postgres(schema) or schema == "$user":  # A search path cannot name that.
        raise _reserved(schema, "Postgres")
    if data_only:  # The table's triggers need the search path that they were written for.
        return []
    fitted = postgres.fit_name(schema)
    name = postgres.quote_name(fitted)
    create = _CREATE_IN_POSTGRES.format(text=postgres.quote_text(fitted), name=name)
    return [postgres.do_block(create), f"SET LOCAL search_path = {name}"]


def enter_mysql_database(database: str, *, data_only: bool) -> list[str]:
    """The statements that make a database the current one."""
    if is_server_database(database):
        raise _reserved(database, "MySQL")
    name = mysql.quote_name(database)
    # The client reads USE itself, by rules of its own for backslashes and line ends.
    if "\\" in database or not database.isprintable():
        raise OutputError(
            f"the mysql client cannot use a database called {named(database)}.",
            {"database": "Convert it alone, with --database."},
        )
    use = f"USE {name}"
    return [use] if data_only else [f"CREATE DATABASE IF NOT EXISTS {name}", use]


def _reserved(database: str, system: str) -> OutputError:
    return OutputError(
        f"a script cannot write into {named(database)}: {system} keeps that name for itself.",
        {"database": "Convert that database alone, with --database."},
    )
