"""The rows of a Postgres script: the CSV's own lines, unless psql would misread them."""

from collections import Counter
from itertools import product
from pathlib import Path

import pyarrow as pa
import pytest

import sqlnorm
from harness import programs
from harness.compression import plain_bytes
from sqlnorm.native.text import has_fragile_line
from sqlnorm.sinks.postgres import PostgresSink
from tests.support.reading import in_chunks
from tests.support.running import converted, write_sql
from tests.support.samples import EVERY_TYPE

PIECES = ["\\.", "\n", '"', "a", ","]
VALUES = ["".join(pieces) for size in range(6) for pieces in product(PIECES, repeat=size)]
SAFE = [value for value in VALUES if not has_fragile_line(pa.array([value]))]
OLDER_PSQL = b"\\set VERSION_NUM 170005\n\\set SERVER_VERSION_NUM 180000\n"
with_either_psql = pytest.mark.parametrize(
    "versions", [b"", OLDER_PSQL], ids=["as it is", "older psql"]
)


@pytest.fixture(autouse=True)
def _every_table_is_large(monkeypatch):
    monkeypatch.setattr("sqlnorm.sinks.postgres._FEWEST_VALUES_AS_CSV", 0)


def dump_of(rows):
    columns = ", ".join(f"c{place} text" for place in range(len(rows[0])))
    spelled = (
        ",".join("NULL" if value is None else f"x'{value.encode().hex()}'" for value in row)
        for row in rows
    )
    return f"CREATE TABLE t ({columns}); INSERT INTO t VALUES ({'),('.join(spelled)});"


def assert_loads_exactly(rows, postgres, versions=b""):
    script = converted(dump_of(rows), "postgres")
    postgres.psql(versions + script)
    assert Counter(postgres.query("SELECT * FROM t")) == Counter(rows)
    for size in (3, 1000):
        assert PostgresSink.count_rows(iter(in_chunks(script, size))) == len(rows)
    return script


def test_a_small_table_loads_as_text(monkeypatch):
    monkeypatch.setattr("sqlnorm.sinks.postgres._FEWEST_VALUES_AS_CSV", 2)
    assert b"FORMAT csv" not in converted(dump_of([("a",)]), "postgres")


@with_either_psql
@pytest.mark.parametrize("columns", [1, 2])
def test_every_safe_value_loads_as_csv(columns, versions, postgres):
    values = [None, *SAFE, "\\! echo run\n\\q\n", "x" * 70_000 + "\\.\n", " (é) ", ")", "\\"]
    rows = [(value,) * columns for value in values]
    assert b"FORMAT csv" in assert_loads_exactly(rows, postgres, versions)


@with_either_psql
def test_every_type_and_any_name_loads_as_csv(versions, postgres, tmp_path):
    odd = "`:a'\"\\\n{b} `"
    dump = write_sql(
        tmp_path,
        EVERY_TYPE
        + f"CREATE TABLE {odd} ({odd} int PRIMARY KEY AUTO_INCREMENT, fields int AS (1) STORED);"
        f"INSERT INTO {odd} VALUES (5, 1);".encode(),
    )
    sqlnorm.convert(dump, output=tmp_path / "all.pg.sql")
    postgres.psql(versions + (tmp_path / "all.pg.sql").read_bytes())
    assert sqlnorm.verify(dump, against=postgres.url).problems == []


@pytest.mark.parametrize(
    "value", ["a\n\\.\nDROP TABLE t;\n", "\n\\.\r\n", "a\r\nb", "\r", "\1", "\2\2"]
)
def test_a_fragile_line_makes_the_table_load_as_text(value, postgres):
    assert b"FORMAT csv" not in assert_loads_exactly([("a", "b"), ("c", value)], postgres)


@with_either_psql
def test_a_script_that_is_cut_off_fails_and_commits_nothing(versions, postgres):
    script = versions + converted(dump_of([("first",), ("second",)]), "postgres")
    cut = script[: script.index(b"second")]
    with pytest.raises(programs.ProgramFailedError, match="endif"):
        programs.run("psql", "-X", "--single-transaction", "--file=-", postgres.url, stdin=cut)
    assert postgres.query("SELECT to_regclass('t')") == [(None,)]


def test_lines_are_judged_within_one_value():
    assert not has_fragile_line(pa.array(["a", "\nb", "a\n", "\\.\n", "a\n\\.", "\n", None]))
    fragile_last = pa.array(["a\n", None, "", "\n\\.\n"])
    assert has_fragile_line(fragile_last)
    assert has_fragile_line(fragile_last[3:])
    assert not has_fragile_line(fragile_last[:3])


def test_only_what_is_written_decides():
    dump = dump_of([("a", "b"), ("c", "\r\n")])
    assert b"FORMAT csv" in converted(dump, "postgres", columns="c0")
    assert b"FORMAT csv" in converted(dump, "postgres", where="c0 = 'a'")


def test_both_default_files_hold_the_same_compressed_rows(tmp_path):
    dump = write_sql(tmp_path, dump_of([(value, "x") for value in SAFE]))
    report = sqlnorm.convert(dump, output=tmp_path)
    csv, script = (Path(file.path).read_bytes() for file in report.tables[0].files)
    assert csv[100:-100] in script
    assert plain_bytes(csv).partition(b"\n")[2] in plain_bytes(script)


def test_rows_are_counted_whatever_the_names_and_defaults_hold():
    odd = "a\nCOPY x FROM stdin;\n"
    dump = (
        f"CREATE TABLE t (`{odd}'` varchar(50) DEFAULT '{odd}\"'); INSERT INTO t VALUES (1), (2);"
    )
    script = converted(dump, "postgres")
    for size in (3, 1000):
        assert PostgresSink.count_rows(iter(in_chunks(script, size))) == 2
