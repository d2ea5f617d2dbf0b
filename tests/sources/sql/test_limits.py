"""Past a limit a file is refused after a bounded read. Below it, the work is linear.

Nothing here is timed: the tests count the bytes taken and the calls made.
"""

from itertools import chain, repeat

import pytest

import sqlnorm
from sqlnorm.sources import limits
from sqlnorm.sources.sql import reader as dump
from sqlnorm.sources.sql import statements
from sqlnorm.sources.sql.stream import SqlStream
from tests.support.reading import TABLE, in_chunks, read_chunks, refusal
from tests.support.running import rows_in

CHUNK = 1 << 16


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(limits, "ROW_BYTES", 2 << 20)
    monkeypatch.setattr(limits, "STATEMENT_BYTES", 1 << 20)


@pytest.fixture
def calls(monkeypatch):
    """Counts the calls of a function."""

    def watch(owner, name):
        real, made = getattr(owner, name), []
        monkeypatch.setattr(owner, name, lambda *args, **kw: made.append(1) or real(*args, **kw))
        return made

    return watch


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize(
    ("start", "filler", "cause"),
    [
        ("INSERT INTO t VALUES (1,'", b"a", "row 1 of `t` is longer than 2 MiB"),
        ("INSERT INTO t VALUES (1,0x", b"a", "row 1 of `t` is longer than 2 MiB"),
        ("INSERT INTO t VALUES (1,''),/*", b"a", "row 2 of `t` is longer than 2 MiB"),
        ("INSERT INTO t VALUES (1,'')", b" ", "longer than 2 MiB"),
        ("INSERT INTO t (`", b"a", "only INSERT ... VALUES"),
        ("CREATE TABLE u (a text DEFAULT '", b"a", "longer than 1 MiB"),
        ("CREATE TABLE u ", b"(a", "longer than 1 MiB"),
        ("/* ", b"/* ", "longer than 1 MiB"),
        ("-- ", b"a", "longer than 1 MiB"),
        ("DELIMITER ", b"a", "longer than 1 MiB"),
        ("", b"\0", "not a statement"),
    ],
)
def test_something_that_never_ends_is_refused_early(start, filler, cause):
    endless = repeat(filler * (CHUNK // len(filler)), 1000)
    with pytest.raises(sqlnorm.DumpError) as caught:
        read_chunks(chain([(TABLE + start).encode()], endless))
    assert cause in str(caught.value)
    assert (1000 - len(list(endless))) * CHUNK <= limits.ROW_BYTES + 2 * CHUNK


@pytest.mark.usefixtures("small_limits")
def test_a_row_may_reach_the_limit_and_an_insert_may_pass_it():
    value = b"a" * (limits.ROW_BYTES - 16)
    sql = TABLE.encode() + b"INSERT INTO t VALUES (1,'%b'),(2,'%b');" % (value, value)
    (rows,) = read_chunks(in_chunks(sql, CHUNK))[0].values()
    assert rows == [{"id": 1, "v": value}, {"id": 2, "v": value}]


def test_a_long_row_in_small_chunks_is_scanned_only_a_few_times(calls):
    extensions = calls(SqlStream, "extend")
    read_chunks(in_chunks(TABLE.encode() + b"INSERT INTO t VALUES (1,'%b');" % bytes(1 << 20), 64))
    assert len(extensions) < 30


def table_of(columns):
    names = ",".join(f"c{number} int" for number in range(columns))
    return f"CREATE TABLE t ({names}); INSERT INTO t VALUES ({','.join('7' * columns)});"


def test_columns():
    assert rows_in(table_of(limits.COLUMNS)) == [[7] * limits.COLUMNS]
    assert "more than 4,096 columns" in refusal(table_of(limits.COLUMNS + 1))


def test_indexes():
    assert "more than 256 indexes" in refusal(f"CREATE TABLE t (a int{', KEY (a)' * 257});")


def test_nesting():
    def nested(depth):
        default = "(" * (depth - 1) + "1" + ")" * (depth - 1)
        return f"CREATE TABLE t (a int DEFAULT {default}); INSERT INTO t () VALUES ();"

    assert rows_in(nested(limits.NESTING)) == [[1]]
    assert "nested more than 64 deep" in refusal(nested(limits.NESTING + 1))


def test_one_row_inserts_stay_in_the_compiled_loop(calls):
    headers = calls(SqlStream, "insert_header")
    sql = TABLE + "".join(f"INSERT INTO t VALUES ({n},'');\r\n-- {n}\n" for n in range(5000))
    (rows,) = read_chunks([sql.encode()])[0].values()
    assert (len(rows), len(headers)) == (5000, 1)


def test_interleaved_tables_are_parsed_once_and_batched(calls):
    tokenized, batches = calls(statements, "tokenize"), calls(dump.TableRows, "take")
    sql = TABLE + TABLE.replace(" t ", " u ")
    sql += "INSERT INTO t VALUES (1,'t'); COMMIT; INSERT INTO u VALUES (1,'u');" * 1000
    tables = read_chunks([sql.encode()])[0]
    assert list(tables.values()) == [[{"id": 1, "v": name}] * 1000 for name in (b"t", b"u")]
    assert len(tokenized) + len(batches) < 10


def test_many_tables_share_a_small_memory_budget(tmp_path):
    sql = "".join(f"CREATE TABLE t{n} (id int PRIMARY KEY);" for n in range(50))
    sql += "".join(f"INSERT INTO t{n} VALUES ({-i});" for i in range(20) for n in range(50))
    (tmp_path / "dump.sql").write_text(sql)
    report = sqlnorm.check(tmp_path / "dump.sql", memory="4K", temp_dir=tmp_path)
    assert [table.rows for table in report.tables] == [20] * 50
