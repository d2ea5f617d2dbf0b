"""What the summaries say, and the commands that they suggest."""

import glob
import json
import re
import shlex
import subprocess

import click
import pandas as pd
import pytest

import sqlnorm
from harness import programs
from harness.compression import plain_bytes
from harness.paths import FIXTURES
from sqlnorm.cli import next_steps as steps_module
from sqlnorm.sinks.postgres import PostgresSink
from tests.changes.test_xml_changes import saved
from tests.support.running import COMMAND, cli, write_sql
from tests.support.xml_dumps import page, revision

PAGE = FIXTURES / "examplewiki-20261201-page.sql.gz"
TABLES = 58


@pytest.fixture
def many_tables(tmp_path):
    """A dump whose tables each have their own key, and two rows out of order."""
    statements = [
        f"CREATE TABLE t{n} (id{n} int PRIMARY KEY, d date);"
        f"INSERT INTO t{n} VALUES (2, NULL), (1, '{'0000-00-00' if n == 7 else '2020-01-01'}');"
        for n in range(TABLES)
    ]
    return write_sql(tmp_path, "\n".join(statements))


@pytest.mark.parametrize(
    ("arguments", "verb"),
    [(["convert", "--to", "mysql"], "Converted"), (["load", "--into", "a.duckdb"], "Loaded")],
)
def test_many_tables_have_a_short_summary(many_tables, tmp_path, arguments, verb):
    summary = cli(*arguments, many_tables, cwd=tmp_path).stderr
    lines = summary.splitlines()
    assert lines[0].startswith(f"{verb} 58 tables with 116 rows")
    assert len(lines) < 20
    assert "  table   and another 48 tables with 96 rows, which --json lists" in lines
    assert "  fixed   every table: the rows were sorted by key" in lines
    assert "INSERT" not in summary


def test_a_change_to_one_table_of_many_comes_before_the_list(many_tables, tmp_path):
    summary = cli("convert", many_tables, "--to", "parquet", cwd=tmp_path).stderr
    assert re.search(r"  note    t7: .*NULL", summary.partition("  table ")[0])


def test_check_explains_its_status_once(many_tables):
    done = cli("check", many_tables)
    summary = done.stdout.decode()
    assert done.returncode == 3
    assert summary.startswith("Checked 58 tables with 116 rows: conversion would make 116 changes")
    assert len(re.findall(r"drift   every table: .*INSERT", summary)) == 1
    assert "(id57)" in summary.partition("  table ")[0]


def test_json_has_the_findings_that_the_summary_leaves_out(many_tables, tmp_path):
    done = cli("convert", many_tables, "--to", "mysql", "--json", cwd=tmp_path)
    for table in json.loads(done.stdout)["tables"]:
        assert {finding["kind"] for finding in table["findings"]} == {"no-column-list", "row-order"}


def test_tables_of_one_name_are_told_apart(tmp_path):
    sql = "USE a; CREATE TABLE t (n int); USE b; CREATE TABLE t (n int);"
    summary = cli("check", write_sql(tmp_path, sql)).stdout.decode()
    assert re.findall(r"^  table   (\S+)", summary, re.MULTILINE) == ["a.t", "b.t"]


def test_a_schema_file_is_not_taken_for_a_release(tmp_path):
    write_sql(tmp_path, "CREATE TABLE t (n int);", "2024.sql")
    summary = cli("check", "2024.sql", "--schema", "2024.sql", cwd=tmp_path).stdout.decode()
    assert "checked against the schema in 2024.sql" in summary


def test_the_pandas_call_is_for_the_largest_table(tmp_path):
    sql = "CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO b VALUES (1);"
    done = cli("convert", write_sql(tmp_path, sql), "--to", "parquet", cwd=tmp_path)
    assert "  pandas  pd.read_parquet('dump-b.parquet')\n" in done.stderr


def next_steps(folder, *options):
    done = cli("convert", PAGE, "--part-size", "2K", "-o", "my [parts]", *options, cwd=folder)
    return dict(re.findall(r"^  (load|query|pandas) +(.*)", done.stderr, re.MULTILINE))


def run_load_step(command, postgres, folder):
    programs.require("xz")
    command = command.replace("psql DB", f"{programs.find('psql')} -X '{postgres.url}'")
    return run_in_shell(command.replace("postgresql:///DB", f"'{postgres.url}'"), folder).returncode


def run_query_step(command, folder):
    done = run_in_shell(command, folder)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_in_shell(command, folder):
    script = f'sqlnorm() {{ {shlex.join(COMMAND)} "$@"; }}; {command}'
    return subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True)


def last_two_steps(folder, sql, *options):
    summary = cli("convert", write_sql(folder, sql, "backup.sql").name, *options, cwd=folder).stderr
    return dict(line.split(None, 1) for line in summary.splitlines()[-2:])


@pytest.mark.parametrize("options", [[], ["--to", "parquet", "-o", "my tables"]])
def test_a_backup_ends_with_commands_for_all_its_tables(tmp_path, postgres, options):
    sql = "CREATE TABLE `order` (id int PRIMARY KEY); INSERT INTO `order` VALUES (1), (2);"
    for n in range(15):
        sql += f"""CREATE TABLE t{n} (id int, FOREIGN KEY (id) REFERENCES `order` (id));
            INSERT INTO t{n} VALUES (1);"""
    steps = last_two_steps(tmp_path, sql, *options)
    assert max(map(len, steps.values())) < 80
    assert run_load_step(steps["load"], postgres, tmp_path) == 0
    assert postgres.query("SELECT count(*) FROM pg_constraint WHERE contype = 'f'") == [(15,)]
    with_last_table = steps["query"].replace("LIMIT 10", "JOIN t14 USING (id)")
    assert run_query_step(with_last_table, tmp_path) == "id\n1\n"


def test_the_query_step_has_the_options_that_csv_needs(tmp_path):
    sql = "CREATE TABLE t (n int, flag bool); INSERT INTO t VALUES (7, 1), (8"
    steps = last_two_steps(tmp_path, sql, "--text", "n", "--booleans", "--allow-incomplete")
    command = steps["query"].replace("*", "n[1] AS n, flag", 1)
    assert run_query_step(command, tmp_path) == "n,flag\n7,true\n"


def test_the_query_step_names_a_csv_table_after_its_file(tmp_path):
    steps = last_two_steps(tmp_path, "CREATE TABLE t (n int);", "-o", "other.csv")
    assert run_query_step(steps["query"], tmp_path) == "n\n"


def suggestions(*sources, **options):
    """Each line that ends the summary, as its label and its text."""
    lines = steps_module.next_steps(sqlnorm.convert(*sources, **options).tables)
    return [tuple(click.unstyle(line).split(None, 1)) for line in lines]


def test_the_query_step_keeps_as_text_only_what_was_written_so(tmp_path):
    sql = "CREATE TABLE A (Id int, N int, gone int); INSERT INTO A VALUES (1, 7, 8);"
    dump = write_sql(tmp_path, sql + "CREATE TABLE b (id int, n int);")
    options = {"text": ["A.N", "gone", "id"], "columns": "id,n", "lowercase": True}
    *_, (_, command) = suggestions(dump, output=tmp_path / "out", **options)
    assert command.endswith(" --text id --text a.n")
    assert run_query_step(command.replace("*", "n[1] AS n", 1), tmp_path) == "n\n7\n"


def test_dumps_that_share_a_table_are_loaded_into_a_database_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["aawiki-20260101-t", "bbwiki-20260101-t", "aawiki-20260101-u", "bbwiki-20260101-u"]
    for name in names:
        write_sql(tmp_path, f"CREATE TABLE {name[-1]} (n int);", f"{name}.sql")
    write_sql(tmp_path, "CREATE TABLE t (n int); CREATE TABLE v (n int);", "shop.sql")
    steps = suggestions(*(f"{name}.sql" for name in names), "shop.sql", to="postgres")
    assert [text for label, text in steps if label == "load"] == [
        "xz -dc aawiki-20260101-*.pg.sql.xz | psql DB1",
        "xz -dc bbwiki-20260101-*.pg.sql.xz | psql DB2",
        "xz -dc shop-*.pg.sql.xz | psql DB3",
    ]


def test_the_steps_cover_an_xml_dump_beside_a_sql_dump(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sql(tmp_path, "CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2);")
    saved(tmp_path, "wiki.xml", page(1, "A", revision(1)))
    sql = 'SELECT * FROM "t" LIMIT 10'
    assert suggestions("wiki.xml", "dump.sql") == [
        ("load", "xz -dc dump-t.pg.sql.xz | psql DB"),
        ("load", "sqlnorm load wiki-revisions.parquet --into postgresql:///DB"),
        ("query", f"sqlnorm query '{sql}' wiki-revisions.parquet dump-t.csv.xz"),
    ]


def test_the_steps_work_with_names_that_a_terminal_does_not_show(tmp_path):
    name = "`a\N{ZERO WIDTH NON-JOINER}'$(b)`"
    dump = write_sql(tmp_path, f"CREATE TABLE {name} (n int); INSERT INTO {name} VALUES (7);")
    *_, (_, command) = suggestions(dump, output=tmp_path / "a\tb\\n!", to="parquet")
    assert run_query_step(command, tmp_path) == "n\n7\n"


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"to": "parquet", "compress": "gz", "level": 9}, "--compress and --level had no effect"),
        ({"to": "csv", "compress": "none", "level": 9}, "--level had no effect"),
        ({"to": "parquet", "compress": "none"}, None),
        ({"to": ["parquet", "csv"], "compress": "gz", "level": 9}, None),
    ],
)
def test_compression_options_without_effect_get_a_note(tmp_path, options, note):
    dump = write_sql(tmp_path, "CREATE TABLE t (n int);")
    (table,) = sqlnorm.convert(dump, output=tmp_path, **options).tables
    assert [each.partition(",")[0] for each in table.notes] == ([note] if note else [])


def test_the_query_step_lists_tables_that_share_a_name(tmp_path, postgres):
    sql = "USE a; CREATE TABLE t (n int); USE b; CREATE TABLE t (n int);"
    steps = last_two_steps(tmp_path, sql, "--to", "parquet")
    assert run_load_step(steps["load"], postgres, tmp_path) == 0
    assert postgres.query("SELECT * FROM a.t UNION SELECT * FROM b.t") == []
    listing = run_query_step(steps["query"], tmp_path)
    assert "a,t," in listing and "b,t," in listing


@pytest.mark.parametrize("compress", ["none", "xz"])
def test_the_next_steps_take_every_part(tmp_path, postgres, monkeypatch, compress):
    steps = next_steps(tmp_path, "--to", "parquet", "--to", "postgres", "--compress", compress)
    monkeypatch.chdir(tmp_path)
    assert len(eval(steps["pandas"], {"pd": pd, "glob": glob})) == 48
    assert run_load_step(steps["load"], postgres, tmp_path) == 0
    assert postgres.query("SELECT count(*) FROM page") == [(48,)]
    assert run_query_step(steps["query"].replace(" LIMIT 10", ""), tmp_path).count("\n") == 49


@pytest.mark.parametrize("fault", ["missing", "damaged"])
def test_the_load_step_stops_at_a_bad_part(tmp_path, postgres, fault):
    steps = next_steps(tmp_path, "--to", "postgres")
    first, second, *later = sorted((tmp_path / "my [parts]").iterdir())
    assert later
    if fault == "missing":
        second.unlink()
    else:
        second.write_bytes(b"not xz")
    assert run_load_step(steps["load"], postgres, tmp_path) != 0
    rows_in_first = PostgresSink.count_rows(iter([plain_bytes(first)]))
    assert postgres.query("SELECT count(*) FROM page") == [(rows_in_first,)]
