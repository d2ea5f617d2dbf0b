"""Runs the recipes of docs/csv.md, as they are written there, on the default CSV."""

import re
import subprocess
from datetime import UTC, datetime
from decimal import Decimal
from itertools import cycle
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from pymysql.converters import escape_item

import sqlnorm
from harness import programs
from harness.paths import ROOT
from tests.support.running import write_sql

TITLES = [None, "", "NaN", "null", "NA", "007", " a ", '"', 'a,"b"', "a\nb", "a\r\nb", "\r", "\n\n"]
TITLES += ["\\N", "\\.", "\\", "#", "\ufeffé😀", "\t", "'"]
OTHER_COLUMNS = [
    [None, 0, -(2**31)],
    [0.1, None, 5e-324, -1.7976931348623157e308, 0.30000000000000004],
    [Decimal("999999999999999999.99"), Decimal("-0.10"), None],
    [datetime(2015, 6, 1, 12, tzinfo=UTC), None],
    [b"", b"\0\xff", None, b"12"],
]
ROWS = [
    (2**63 - 100 + number, *values)
    for number, values in enumerate(zip(TITLES, *map(cycle, OTHER_COLUMNS), strict=False))
]


def code_under(heading):
    page = (ROOT / "docs/csv.md").read_text()
    section = re.search(rf"^#+ {heading}\n(.*?)(?=^#+ |\Z)", page, re.DOTALL | re.MULTILINE)[1]
    return re.findall(r"^```\w+\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


def convert(rows):
    def literal(value):
        return f"X'{value.hex()}'" if isinstance(value, bytes) else escape_item(value, "utf8")

    (table,) = code_under("Reading it back")
    values = ",".join(f"({','.join(map(literal, row))})" for row in rows)
    dump = write_sql(Path(), f"{table} INSERT INTO notes VALUES {values};", "notes.sql")
    sqlnorm.convert(dump, force=True)


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    convert(ROWS)


def shell(script, **variables):
    programs.require("xz")
    environment = programs.environment() | variables
    return subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, text=True)


def python_result(heading):
    (code,), names = code_under(heading), {}
    exec(code, names)
    return names["notes"]


def test_postgres(postgres):
    (script,) = code_under("Postgres")
    assert shell(script, DATABASE=postgres.url).stderr == ""
    assert postgres.query("SELECT * FROM notes ORDER BY id") == ROWS


def test_psql_does_not_drop_rows_in_silence_at_its_end_marker(postgres):
    rows = [(1, "a\n\\.\nb", *ROWS[0][2:]), *ROWS]
    convert(rows)
    done = shell(*code_under("Postgres"), DATABASE=postgres.url)
    if done.returncode:
        assert "unterminated CSV quoted field" in done.stderr
    assert postgres.query("SELECT * FROM notes ORDER BY id") == ([] if done.returncode else rows)


def test_duckdb():
    unpack, sql = code_under("DuckDB")
    assert shell(unpack).stderr == ""
    with duckdb.connect() as connection:
        connection.execute(sql)
        found = connection.sql("FROM notes").to_arrow_table()
    assert [tuple(row.values()) for row in found.to_pylist()] == ROWS


def test_pyarrow():
    assert [tuple(row.values()) for row in python_result("pyarrow").to_pylist()] == ROWS


def test_pandas_loses_only_the_difference_between_null_and_empty_text():
    rows = python_result("pandas").itertuples(index=False)
    found = [tuple(None if pd.isna(value) else value for value in row) for row in rows]
    assert found == [(number, title or "", *rest) for number, title, *rest in ROWS]


def test_a_table_of_one_column_keeps_its_end_marker_and_its_nulls(postgres):
    dump = write_sql(Path(), r"CREATE TABLE t (v text); INSERT INTO t VALUES ('\\.'),(NULL),('');")
    sqlnorm.convert(dump, output="t.csv")
    postgres.query("CREATE TABLE t (v text)")
    postgres.psql(rb"\copy t FROM 't.csv' (FORMAT csv, HEADER)")
    assert postgres.query("SELECT v FROM t") == [("\\.",), (None,), ("",)]
