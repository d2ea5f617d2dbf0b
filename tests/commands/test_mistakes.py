"""A likely mistake in a call gets an error that says what to change."""

from pathlib import Path

import pytest

import sqlnorm
from sqlnorm import cli as command_line
from sqlnorm.progress import Progress
from tests.support.running import cli, write_sql

TABLE = "CREATE TABLE t (id int PRIMARY KEY, word text);\nINSERT INTO t VALUES (1, 'a');\n"


@pytest.fixture
def dump(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_sql(tmp_path, TABLE).name


def error_of(kind, function, *arguments, **keywords):
    with pytest.raises(kind) as raised:
        function(*arguments, **keywords)
    return str(raised.value)


@pytest.mark.parametrize(
    ("keywords", "problem"),
    [
        ({"release": 1.43}, "`release` must be a string or None, not float."),
        ({"threads": "2"}, "`threads` must be an integer or None, not str."),
        ({"table": None}, "`table` must be a string or a list of strings, not NoneType."),
        ({"progress": True}, "`progress` must be a Progress or None, not bool."),
    ],
)
def test_a_wrong_type_names_the_function_and_the_keyword(dump, keywords, problem):
    assert error_of(TypeError, sqlnorm.check, dump, **keywords) == f"check(): {problem}"


def test_a_list_of_sources(dump):
    assert "Put * before the list" in error_of(TypeError, sqlnorm.check, [dump])


def test_a_list_as_the_sql(dump):
    assert "`sql` must be" in error_of(TypeError, sqlnorm.query, ["SELECT 1"], dump)


def test_other_types_that_work_are_accepted(dump):
    assert sqlnorm.check(dump, table={"t"}, sort=0, release=False).tables[0].rows == 1


def test_a_type_error_with_another_cause_is_unchanged(dump):
    class Failing(Progress):
        def stage(self, label, total, unit):
            raise TypeError("mine")

    assert error_of(TypeError, sqlnorm.check, dump, table=["t"], progress=Failing()) == "mine"


def test_a_size_may_be_a_float(dump):
    report = sqlnorm.convert(dump, output="out", to="csv", memory=2e9, part_size=1e6)
    assert report.tables[0].rows == 1
    assert sqlnorm.query("FROM t", dump, memory=2e9).rows == 1
    error = error_of(sqlnorm.UsageError, sqlnorm.check, dump, memory=float("inf"))
    assert error.startswith("--memory inf is not a size")


def test_a_bad_size_in_the_environment_names_its_variable(monkeypatch):
    monkeypatch.setenv("SQLNORM_CACHE_SIZE", "lots")
    assert error_of(sqlnorm.UsageError, sqlnorm.cache).startswith("SQLNORM_CACHE_SIZE lots is not")


@pytest.mark.parametrize(
    ("keywords", "kind", "text"),
    [
        ({"to": "csv"}, TypeError, "publish(): there is no keyword `to`. Use `formats`."),
        ({"wiki": "xxwiki"}, sqlnorm.UsageError, "To choose wikis, use `wikis`."),
        ({"keep": 0, "memory": 2e9}, sqlnorm.UsageError, "--keep must be more than 0."),
    ],
)
def test_a_wrong_keyword_of_publish(dump, keywords, kind, text):
    assert text in error_of(kind, sqlnorm.publish, ".", output="site", **keywords)


def test_an_unknown_wiki_or_table_to_publish(dump):
    write_sql(".", TABLE, "xxwiki-20260101-t.sql")
    (failure,) = sqlnorm.publish(".", output="site", wikis="nope").failures
    assert "no run of the wiki `nope`" in failure.message and "--wiki" in failure.message
    (failure,) = sqlnorm.publish(".", output="site", tables="nope").failures
    assert "has a table `nope`. Check --table" in failure.message


def test_verifying_a_missing_folder(dump):
    error = error_of(sqlnorm.DumpError, sqlnorm.verify, "nope")
    assert error == "cannot read nope: No such file or directory."


def test_a_format_that_is_only_written_as_a_source(dump):
    sqlnorm.convert(dump, output="out/t.jsonl")
    assert "writes but cannot read" in error_of(sqlnorm.DumpError, sqlnorm.check, "out/t.jsonl")
    assert "no file that sqlnorm can read" in error_of(sqlnorm.DumpError, sqlnorm.check, "out")


@pytest.mark.parametrize("condition", ["nope > 1", "t.nope > 1", "u.id > 1", "id > nope"])
def test_an_unknown_column_in_a_condition(dump, condition):
    error = error_of(sqlnorm.UsageError, sqlnorm.convert, dump, where=condition)
    assert "The columns of `t` are: id, word" in error
    assert "sqlnorm row" not in error


def test_an_unknown_table_in_a_query(dump):
    error = error_of(sqlnorm.QueryError, sqlnorm.query, "FROM nope", dump)
    assert "Tables: t" in error and "Did you mean" not in error


def test_the_source_before_the_query(dump):
    done = cli("query", dump, "from t")
    assert done.returncode == 2 and "the SQL comes first" in " ".join(done.stderr.split())


def test_rows_without_a_definition_have_a_remedy_that_needs_no_option(dump):
    with pytest.raises(sqlnorm.DumpError) as raised:
        sqlnorm.check(write_sql(".", "INSERT INTO zz VALUES (1);"))
    assert "or dump the table with its definition." in raised.value.message


@pytest.mark.parametrize(
    ("into", "shown"),
    [
        ("x.mdb", "x.mdb"),
        ("me:secret@host/db", "me:..."),
        ("host=h password=secret", "host=..."),
    ],
)
def test_an_unsupported_database_is_shown_without_its_password(dump, into, shown):
    error = error_of(sqlnorm.UsageError, sqlnorm.load, dump, into=into)
    assert error.startswith(f"--into {shown} is not a supported database.")


def test_apply_says_which_argument_is_missing():
    assert "no change set" in error_of(sqlnorm.UsageError, sqlnorm.apply, into="x.duckdb")
    assert error_of(sqlnorm.UsageError, sqlnorm.apply, "c.parquet").startswith("pass either")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [(["check", "dump.sql"], " Pass a smaller --memory."), (["cache"], "")],
)
def test_running_out_of_memory(dump, monkeypatch, capsys, arguments, advice):
    def fail(*arguments, **keywords):
        raise MemoryError

    monkeypatch.setattr(Path, "stat", fail)
    monkeypatch.setattr("sqlnorm.runtime.cache.entries", fail)
    monkeypatch.setattr("sys.argv", ["sqlnorm", *arguments])
    status = command_line._run()
    monkeypatch.undo()
    assert (status, capsys.readouterr().err) == (1, f"error: out of memory.{advice}\n")


@pytest.mark.parametrize(
    ("more_sources", "keywords", "remedy"),
    [
        ([], {"output": "postgresql://me:secret@localhost/shop"}, "sqlnorm load SOURCE --into"),
        ([], {"output": "shop.sqlite"}, "sqlnorm load SOURCE --into shop.sqlite"),
        ([], {"output": "shop.sql"}, "Use .pg.sql for Postgres or .mysql.sql for MySQL."),
        (["out.csv"], {}, "put -o before it"),
        ([], {"table": "a,b"}, "repeat the option"),
        ([], {"where": 'word = "hello"'}, "Put text in single ones."),
    ],
)
def test_a_newcomers_mistake_gets_its_remedy(dump, more_sources, keywords, remedy):
    error = error_of(sqlnorm.SqlnormError, sqlnorm.convert, dump, *more_sources, **keywords)
    assert remedy in error
    assert list(Path().iterdir()) == [Path(dump)]


def test_a_table_given_to_show_as_a_source(dump):
    assert "put --table before it" in error_of(sqlnorm.DumpError, sqlnorm.show, dump, "t")


@pytest.mark.parametrize(
    ("command", "typed", "meant"),
    [("convert", "--format", "--to"), ("verify", "--into", "--against")],
)
def test_an_unknown_option_gets_the_one_of_that_meaning(monkeypatch, capsys, command, typed, meant):
    monkeypatch.setattr("sys.argv", ["sqlnorm", command, "dump.sql", typed, "x"])
    assert command_line._run() == 2
    assert capsys.readouterr().err.endswith(f"Did you mean '{meant}'?\n")
