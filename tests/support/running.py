"""Short ways to run the product on a little SQL."""

import re
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow.parquet as pq

import sqlnorm
from harness.compression import plain_bytes
from sqlnorm.cli.group import sqlnorm_command
from sqlnorm.databases.registry import connect
from sqlnorm.options import DdlOptions, Resources
from sqlnorm.runtime.workspace import Workspace
from tests.support import oracle

COMMAND = [sys.executable, "-m", "sqlnorm"]


def cli(*arguments, cwd=None, stdin=b"", **options):
    """Run the command line as a user would. `stdout` comes as bytes and `stderr` as text."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], cwd=cwd, input=stdin, capture_output=True, **options
    )
    done.stderr = done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    if arguments and done.stderr.startswith("error: "):
        assert_names_only_options_of(str(arguments[0]), done.stderr)
    return done


def assert_names_only_options_of(command, message):
    """Every option that an error suggests exists, unless it is quoted as another command's."""
    known = {name for option in sqlnorm_command.commands[command].params for name in option.opts}
    own_words = re.sub(
        r'`[^`]*`|"[^"]*"|(mysqldump|createdb)( --\S+)+', "", " ".join(message.split())
    )
    assert set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", own_words)) <= known | {"--help"}, message


@contextmanager
def connected_to(address, progress=None, **resources):
    """sqlnorm's own connection to a database."""
    with (
        Workspace(Resources(**resources), progress) as workspace,
        closing(connect(address, workspace, DdlOptions())) as target,
    ):
        yield target


def write_sql(folder, sql, name="dump.sql"):
    path = Path(folder) / name
    path.write_bytes(sql.encode() if isinstance(sql, str) else sql)
    return path


def tables_in(sql, **options):
    """Each table's portable columns and rows, by name."""
    with tempfile.TemporaryDirectory() as folder:
        source = sql if isinstance(sql, Path) else write_sql(folder, sql)
        report = sqlnorm.convert(source, output=folder, to="parquet", **options)
        return {table.name: oracle.parquet_rows(table.files[0].path) for table in report.tables}


def rows_in(sql, **options):
    """The portable rows of the only table."""
    (table,) = tables_in(sql, **options).values()
    return table.rows


def converted(sql, to, **options):
    """The only table in one text format."""
    with tempfile.TemporaryDirectory() as folder:
        source = sql if isinstance(sql, Path) else write_sql(folder, sql)
        report = sqlnorm.convert(source, output=folder, to=to, compress="none", **options)
        return b"".join(plain_bytes(Path(table.files[0].path)) for table in report.tables)


def checked(sql, **options):
    """The report on the only table."""
    with tempfile.TemporaryDirectory() as folder:
        source = sql if isinstance(sql, Path) else write_sql(folder, sql)
        (table,) = sqlnorm.check(source, **options).tables
        return table


def assert_every_output_holds(dump, original, copy, postgres, folder, **options):
    """Convert a dump, and compare each output with the tables of the MariaDB database `original`.

    `copy` and `postgres` are empty databases to run the scripts in.
    """
    formats = ["csv", "parquet", "postgres", "mysql"]
    report = sqlnorm.convert(dump, output=folder, to=formats, **options)
    for table in report.tables:
        files = {file.format: Path(file.path) for file in table.files}
        parquet = oracle.parquet_rows(files["parquet"])
        is_mediawiki = table.reference is not None
        expected = oracle.portable_rows(
            original, table.name, parquet.columns, is_mediawiki, key=table.key
        )
        postgres.psql(files["postgres"])
        for found in (
            parquet,
            oracle.csv_rows(files["csv"], pq.read_schema(files["parquet"])),
            oracle.postgres_rows(postgres, table.name),
        ):
            assert found.columns == parquet.columns
            if table.key:
                assert found.rows == expected
            else:
                assert sorted(found.rows, key=repr) == sorted(expected, key=repr)
        copy.restore(files["mysql"])
        kept = [
            name for name in parquet.columns if name in oracle.column_types(original, table.name)
        ]
        assert oracle.exact_rows(copy, table.name, kept) == oracle.exact_rows(
            original, table.name, kept
        )
    return report
