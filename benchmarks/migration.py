"""What arrives in Postgres by sqlnorm and by pgloader: the table in docs/migrating.md.

    python -m benchmarks.migration DUMP [PGLOADER'S OPTIONS]

The dump is restored into MariaDB, which pgloader reads, while sqlnorm reads the dump itself.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import sqlnorm
from harness.databases import MariaDBDatabase, PostgresDatabase
from harness.servers import MariaDBServer, PostgresServer

_COLUMNS = """SELECT table_name, column_name FROM information_schema.columns
    JOIN information_schema.tables USING (table_schema, table_name)
    WHERE table_schema = database() AND table_type = 'BASE TABLE' AND """
_ATTRIBUTES = """SELECT relname, attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    JOIN pg_type t ON t.oid = atttypid WHERE relkind = 'r' AND """
_CONSTRAINTS = """SELECT relname, conname FROM pg_constraint JOIN pg_class c ON c.oid = conrelid
    WHERE """
# For each kind of rule, the tables and names that have it in MariaDB, and those in Postgres.
RULES = {
    "foreign keys": (
        """SELECT table_name, constraint_name FROM information_schema.referential_constraints
        WHERE constraint_schema = database()""",
        _CONSTRAINTS + "contype = 'f'",
    ),
    "CHECKs": (
        """SELECT table_name, '' FROM information_schema.check_constraints
        WHERE constraint_schema = database()""",
        _CONSTRAINTS.replace("conname", "''")
        + "contype = 'c' AND conname !~ '_(labels|length|range|syntax)$'",
    ),
    "unique keys that ignore case": (
        """SELECT table_name, '' FROM information_schema.statistics
        JOIN information_schema.columns USING (table_schema, table_name, column_name)
        WHERE table_schema = database() AND NOT non_unique AND collation_name LIKE '%\\_ci'
        GROUP BY table_name, index_name""",
        """SELECT relname, '' FROM pg_index JOIN pg_class c ON c.oid = indrelid
        WHERE indisunique AND pg_get_indexdef(indexrelid) ~ 'lower|upper|_ci|citext'""",
    ),
    "ENUMs and SETs": (
        _COLUMNS + "data_type IN ('enum', 'set')",
        _ATTRIBUTES
        + """(EXISTS (SELECT FROM pg_enum WHERE enumtypid IN (t.oid, typelem))
        OR EXISTS (SELECT FROM pg_constraint
            WHERE conrelid = c.oid AND conkey = ARRAY[attnum] AND conname ~ 'labels$'))""",
    ),
    "defaults": (_COLUMNS + "column_default <> 'NULL'", _ATTRIBUTES + "atthasdef"),
    "generated columns": (_COLUMNS + "is_generated = 'ALWAYS'", _ATTRIBUTES + "attgenerated <> ''"),
    "ON UPDATE": (
        _COLUMNS.replace("column_name", "''") + "extra LIKE '%on update%'",
        """SELECT DISTINCT relname, '' FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
        WHERE NOT tgisinternal""",
    ),
    "comments": (
        _COLUMNS
        + """column_comment <> '' UNION SELECT table_name, '' FROM information_schema.tables
        WHERE table_schema = database() AND table_type = 'BASE TABLE' AND table_comment <> ''""",
        """SELECT relname, coalesce(attname, '')
        FROM pg_description JOIN pg_class c ON c.oid = objoid
        LEFT JOIN pg_attribute ON (attrelid, attnum) = (c.oid, objsubid) WHERE relkind = 'r'""",
    ),
}


def _named(database: MariaDBDatabase | PostgresDatabase, sql: str) -> Counter[tuple[str, str]]:
    return Counter((table.lower(), name.lower()) for table, name in database.query(sql))


def compare(
    dump: Path, options: list[str], mysql_server: MariaDBServer, server: PostgresServer
) -> None:
    """Move one dump both ways, and print what arrived."""
    original = mysql_server.new_database()
    original.restore(dump)
    if stated := sqlnorm.check(dump).tables[0].database:  # The dump chose its own database.
        original = replace(original, name=stated)
    ours, theirs = server.new_database(), server.new_database()
    sqlnorm.load(dump, into=ours.url)
    with tempfile.TemporaryDirectory() as folder:
        command = ["pgloader", f"--root-dir={folder}/", *options, original.url, theirs.url]
        done = subprocess.run(command, check=False)
    print(f"\n{dump.name}: in MariaDB, by sqlnorm, by pgloader (exit status {done.returncode})")
    for kind, (in_mysql, in_postgres) in RULES.items():
        declared = _named(original, in_mysql)
        arrived = [(declared & _named(each, in_postgres)).total() for each in (ours, theirs)]
        print(f"  {kind:30} {declared.total():3} {arrived[0]:3} {arrived[1]:3}")
    for tool, database in (("sqlnorm", ours), ("pgloader", theirs)):
        report = sqlnorm.verify(dump, against=database.url)
        print(f"  {tool}: {len(report.problems)} of {len(report.tables)} tables differ")
        for table in report.tables:
            if not table.is_equal:
                print(f"    {table}")


def main() -> None:
    """Start both servers, and compare the tools on the dump that the arguments name."""
    with MariaDBServer() as mysql_server, PostgresServer() as server:
        compare(Path(sys.argv[1]), sys.argv[2:], mysql_server, server)


if __name__ == "__main__":
    main()
