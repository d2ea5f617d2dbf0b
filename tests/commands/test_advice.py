"""An error suggests only options that its command has."""

import inspect
import re

import pytest

import sqlnorm
from tests.support.running import assert_names_only_options_of, cli, write_sql

TABLE = "CREATE TABLE t (id int PRIMARY KEY, d date);\n"
GOOD = TABLE + "INSERT INTO t VALUES (1, NULL);\n"
BAD_DUMPS = {
    "repeated key": TABLE + "INSERT INTO t VALUES (2, NULL), (1, NULL), (2, NULL);\n",
    "cut dump": TABLE + "INSERT INTO t VALUES (1, NULL), (2,",
    "impossible date": TABLE + "INSERT INTO t VALUES (1, '2021-02-30');\n",
}
SEVERAL_TABLES = GOOD + "CREATE TABLE u (id int PRIMARY KEY);\n"
DUMP = "xxwiki-20260101-t.sql"
RUNS = {
    "convert": ["convert", DUMP, "-o", "out.csv"],
    "check": ["check", DUMP],
    "load": ["load", DUMP, "--into", "out.duckdb"],
    "query": ["query", "FROM t", DUMP, "-o", "out.csv"],
    "diff": ["diff", DUMP, DUMP, "-o", "out.csv"],
    "apply": ["apply", "../changes.parquet", "--onto", DUMP, "-o", "out.csv"],
    "publish": ["publish", "--from", ".", "--table", "t", "-o", "../site", "--to", "csv"],
}


@pytest.fixture
def error_of(tmp_path):
    """Runs a command on a dump, in a folder of its own, and gives its error."""
    good = write_sql(tmp_path, GOOD)
    sqlnorm.diff(good, good, output=tmp_path / "changes.parquet")
    folder = tmp_path / "work"
    folder.mkdir()

    def run(command, sql, existing=None):
        write_sql(folder, sql, DUMP)
        if existing:
            (folder / existing).write_text("mine")
        done = cli(*RUNS[command], cwd=folder)
        assert done.returncode in (1, 2) and done.stderr.startswith("error: "), done.stderr
        return done.stderr

    return run


@pytest.mark.parametrize("command", RUNS)
@pytest.mark.parametrize("fault", BAD_DUMPS)
def test_a_bad_dump(error_of, command, fault):
    assert_names_only_options_of(command, error_of(command, BAD_DUMPS[fault]))


@pytest.mark.parametrize("command", ["convert", "query", "diff", "apply"])
def test_an_existing_output(error_of, command):
    error = error_of(command, GOOD, existing="out.csv")
    assert "--force" in error
    assert_names_only_options_of(command, error)


@pytest.mark.parametrize("command", ["convert", "diff"])
def test_several_tables(error_of, command):
    error = error_of(command, SEVERAL_TABLES)
    assert "--table" in error
    assert_names_only_options_of(command, error)


def test_query_takes_the_no_sort_that_it_advises(tmp_path):
    dump = write_sql(tmp_path, BAD_DUMPS["repeated key"])
    assert "--no-sort" in cli("query", "SELECT id FROM t", dump).stderr
    assert cli("query", "SELECT id FROM t", dump, "--no-sort").stdout == b"id\n2\n1\n2\n"


@pytest.mark.parametrize("sql", [*BAD_DUMPS.values(), SEVERAL_TABLES])
def test_read_suggests_only_its_keywords(tmp_path, sql):
    with pytest.raises(sqlnorm.SqlnormError) as raised:
        sqlnorm.read(write_sql(tmp_path, sql)).to_arrow()
    suggested = re.findall(r"--(?:no-)?([a-z-]+)", str(raised.value))
    keywords = inspect.signature(sqlnorm.read).parameters
    assert suggested
    assert {option.replace("-", "_") for option in suggested} <= set(keywords)


def test_a_later_error_of_read_loses_the_advice_for_other_commands(tmp_path):
    class Failing(sqlnorm.progress.Progress):
        def stage(self, label, total, unit):
            raise sqlnorm.OutputError("no.", {"force": "Pass --force.", "sort": "Pass --no-sort."})

    table = sqlnorm.read(write_sql(tmp_path, GOOD), progress=Failing())
    with pytest.raises(sqlnorm.OutputError, match=r"^no\. Pass --no-sort\.$"):
        table.to_arrow()
