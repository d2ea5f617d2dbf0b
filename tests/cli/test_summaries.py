"""What the summaries say, and the commands that they suggest."""

import glob
import json
import re
import subprocess

import pandas as pd
import pytest

from harness import programs
from harness.compression import plain_bytes
from harness.paths import FIXTURES
from sqlnorm.sinks.postgres import PostgresSink
from tests.support.running import cli, write_sql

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
def test_many_tables_take_about_a_line_each(many_tables, tmp_path, arguments, verb):
    summary = cli(*arguments, many_tables, cwd=tmp_path).stderr
    lines = summary.splitlines()
    assert lines[0].startswith(f"{verb} 58 tables with 116 rows")
    assert TABLES < len(lines) < TABLES + 10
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


def test_the_next_steps_are_for_the_largest_table(tmp_path):
    sql = "CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO b VALUES (1);"
    done = cli("convert", write_sql(tmp_path, sql), "--to", "parquet", cwd=tmp_path)
    assert done.stderr.endswith("pd.read_parquet('dump-b.parquet')\n")


def next_steps(folder, *options):
    done = cli("convert", PAGE, "--part-size", "2K", "-o", "my [parts]", *options, cwd=folder)
    return dict(re.findall(r"^  (load|pandas) +(.*)", done.stderr, re.MULTILINE))


def run_load_step(command, postgres, folder):
    command = command.replace("psql DB", f"{programs.find('psql')} -X '{postgres.url}'")
    return subprocess.run(["bash", "-c", command], cwd=folder, capture_output=True).returncode


@pytest.mark.parametrize("compress", ["none", "xz"])
def test_the_next_steps_take_every_part(tmp_path, postgres, monkeypatch, compress):
    steps = next_steps(tmp_path, "--to", "parquet", "--to", "postgres", "--compress", compress)
    monkeypatch.chdir(tmp_path)
    assert len(eval(steps["pandas"], {"pd": pd, "glob": glob})) == 48
    assert run_load_step(steps["load"], postgres, tmp_path) == 0
    assert postgres.query("SELECT count(*) FROM page") == [(48,)]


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
