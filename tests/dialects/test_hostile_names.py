"""Names and values stay data in every script, file name and message."""

import json

import pytest

import sqlnorm
from tests.support import oracle
from tests.support.running import cli, converted, write_sql

NAMES = [
    "../../up",
    "/root",
    "..",
    "-rf",
    "a\\",
    "a`; DROP TABLE kept; -- a",
    'a"; DROP TABLE kept; --',
    "a'); DROP TABLE kept; --",
    "a\n\\! touch ran\n\\.\nb",
    "a\ndelimiter x\nb",
    "\x1b[2J\x1b]0;title\x07\x9b\rb",
    "*/ :'x' $$ $(touch ran) %s {0}",
    "\u202eb",
]


def quoted(name):
    return "`" + name.replace("`", "``") + "`"


def literal(text):
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def table_called(name):
    """The name is also a column's, an index's, a default, a member and a value."""
    identifier, value = quoted(name), literal(name)
    return f"""
        CREATE TABLE {identifier} (
          id bigint AUTO_INCREMENT PRIMARY KEY, {identifier} varchar(40) DEFAULT {value},
          e enum({value}) DEFAULT {value}, KEY {identifier} ({identifier}));
        INSERT INTO {identifier} VALUES (1, {value}, {value});
    """


EVERY_NAME = "".join(map(table_called, NAMES))


def is_safe_to_print(text):
    return text.replace("\n", "").isprintable()


def test_scripts_and_file_names(mariadb, postgres, tmp_path, monkeypatch):
    out = tmp_path / "a/b/out"
    monkeypatch.chdir(tmp_path)
    dump = write_sql(tmp_path, EVERY_NAME)
    report = sqlnorm.convert(dump, output=out, to=["mysql", "postgres", "jsonl"], compress="none")
    for database in (mariadb, postgres):
        database.query("CREATE TABLE kept (a int)")
    for name, table in zip(NAMES, report.tables, strict=True):
        mysql, psql, jsonl = (out / file.path for file in table.files)
        mariadb.restore(mysql)
        postgres.psql(psql)
        assert json.loads(jsonl.read_text()) == {"id": 1, name: name, "e": name}
        mariadb.query(f"INSERT INTO {quoted(name)} () VALUES ()")
        postgres.query('INSERT INTO "{}" DEFAULT VALUES'.format(name.replace('"', '""')))
        rows = [[1, name, name], [2, name, name]]
        assert oracle.portable_rows(mariadb, name, ["id", name, "e"]) == rows
        assert oracle.postgres_rows(postgres, name) == (["id", name, "e"], rows)
    assert mariadb.query("SELECT * FROM kept") == postgres.query("SELECT * FROM kept") == []
    written = [path for path in tmp_path.rglob("*") if path.is_file() and path != dump]
    assert len(written) == 3 * len(NAMES)
    assert all(path.parent == out and path.name.isprintable() for path in written)


def test_the_sequence_of_an_unsigned_counter(postgres):
    sql = "CREATE TABLE `a\nb` (id bigint unsigned AUTO_INCREMENT PRIMARY KEY);"
    postgres.psql(converted(sql, "postgres"))
    assert postgres.query('INSERT INTO "a\nb" DEFAULT VALUES RETURNING id') == [(1,)]


def test_names_that_differ_only_past_what_a_file_name_holds(tmp_path):
    names = ["é" * 200 + "a", "é" * 200 + "b", "t", "T", "a/b", "a%2Fb"]
    dump = write_sql(tmp_path, "".join(f"CREATE TABLE `{name}` (a int);" for name in names))
    sqlnorm.convert(dump, output=tmp_path / "out", to="csv")
    assert len({path.name.casefold() for path in (tmp_path / "out").iterdir()}) == len(names)


@pytest.mark.parametrize(
    "command",
    [["convert"], ["convert", "--json"], ["check"], ["check", "--schema-only"]],
    ids=" ".join,
)
def test_summaries(command, tmp_path):
    view = f"CREATE VIEW {quoted(NAMES[-3] + 'v')} AS SELECT 1;"
    done = cli(*command, write_sql(tmp_path, EVERY_NAME + view, "\x1b[31m.sql"), cwd=tmp_path)
    assert done.returncode in (0, 3)
    assert is_safe_to_print(done.stdout.decode() + done.stderr)
    assert "title" in done.stdout.decode() + done.stderr


@pytest.mark.parametrize(
    "sql",
    [
        "{value};",
        "INSERT INTO {name} VALUES (1);",
        "CREATE TABLE t (a {name});",
        "CREATE TABLE t ({name} int, {name} int);",
        "CREATE TABLE {name} ({name} int); INSERT INTO {name} VALUES ({value});",
        "CREATE TABLE t ({name} date); INSERT INTO t VALUES ({value});",
        "CREATE TABLE t ({name} enum({value})); INSERT INTO t VALUES (2);",
        "CREATE TABLE t ({name} char(40) KEY); INSERT INTO t VALUES ({value}), ({value});",
        "SET NAMES {value};",
        "SET time_zone = {value}; CREATE TABLE t (a timestamp); INSERT INTO t VALUES (0);",
        "-- Error reading data for table \x1b[2J\nCREATE TABLE t (a int);",
    ],
)
def test_errors(sql, tmp_path):
    name = "\x1b[2J\x07\x9b\r\nerror: forged"
    dump = write_sql(tmp_path, sql.format(name=quoted(name), value=literal(name)), "a\nb.sql")
    with pytest.raises(sqlnorm.DumpError) as caught:
        sqlnorm.check(dump)
    assert str(caught.value).isprintable()
