"""Runs the same statements on a MySQL database and on its copy in Postgres."""

import psycopg
import pymysql

REFUSED = "refused"
_REFUSALS_OF_POSTGRES = (psycopg.IntegrityError, psycopg.DataError, psycopg.errors.GeneratedAlways)


def _outcome(cursor, refusals, statement):
    try:
        cursor.execute(statement)
    except refusals:
        return REFUSED
    return [tuple(row) for row in cursor.fetchall()] if cursor.description else "done"


def outcomes(mariadb, postgres, statements):
    """For each statement, what MariaDB and Postgres make of it. Names are in double quotes."""
    mode = "ANSI_QUOTES,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES,ERROR_FOR_DIVISION_BY_ZERO"
    with mariadb.connect(sql_mode=mode) as original, postgres.connect() as copy:
        for statement in statements:
            yield (
                statement,
                _outcome(original.cursor(), pymysql.MySQLError, statement),
                _outcome(copy.cursor(), _REFUSALS_OF_POSTGRES, statement),
            )


def assert_both_servers_do(mariadb, postgres, table):
    """Each line of `table` is "done", "refused" or the values of one row, a colon, and SQL."""
    lines = [line.strip().split(": ", 1) for line in table.strip().splitlines()]
    found = outcomes(mariadb, postgres, [statement for _, statement in lines])
    for (expected, _), (statement, *results) in zip(lines, found, strict=True):
        shown = [
            result if isinstance(result, str) else " ".join(map(str, result[0]))
            for result in results
        ]
        assert shown == [expected, expected], statement
