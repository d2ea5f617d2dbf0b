"""What the summaries say, and the commands that they suggest."""

import glob
import json
import re
import shlex
import subprocess

import pandas as pd
import pytest

from harness import programs
from harness.compression import plain_bytes
from harness.paths import FIXTURES
from sqlnorm.sinks.postgres import PostgresSink
from tests.support.running import COMMAND, cli, write_sql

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


def test_the_query_step_lists_tables_that_share_a_name(tmp_path):
    sql = "USE a; CREATE TABLE t (n int); USE b; CREATE TABLE t (n int);"
    steps = last_two_steps(tmp_path, sql, "--to", "parquet")
    assert "backup-a-t.parquet --into" in steps["load"]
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
