"""Seeded random tables in a real MariaDB, dumped by the real mariadb-dump."""

from random import Random

import pytest

import sqlnorm
from tests.sources.sql.random_tables import add_random_table
from tests.support.reading import in_chunks, read_chunks
from tests.support.running import assert_every_output_holds, write_sql

OPTIONS = [
    "--hex-blob",
    "--complete-insert",
    "--skip-extended-insert",
    "--compact",
    "--skip-comments",
    "--insert-ignore",
    "--no-autocommit",
    "--order-by-primary",
    "--net-buffer-length=4096",
    "--default-character-set=binary",
    "--databases",
]


def random_dump(mariadb, seed, tables=3, rows=40):
    random = Random(seed)
    for number in range(tables):
        add_random_table(mariadb, random, number, rows)
    options = {OPTIONS[seed % len(OPTIONS)], *random.sample(OPTIONS, 2)}
    if "--compact" in options:  # Such a dump does not say which character set it is in.
        options.discard("--default-character-set=binary")
    return mariadb.dump(*sorted(options))


@pytest.mark.parametrize("seed", range(len(OPTIONS)))
def test_random_tables_come_back_in_every_output(seed, mariadb, second_mariadb, postgres, tmp_path):
    dump = write_sql(tmp_path, random_dump(mariadb, seed))
    report = assert_every_output_holds(dump, mariadb, second_mariadb, postgres, tmp_path, level=0)
    assert len(report.tables) == 3
    assert all(table.rows > 10 for table in report.tables)


@pytest.mark.parametrize("seed", range(4))
def test_any_chunk_size_gives_the_same_rows(seed, mariadb):
    dump = random_dump(mariadb, seed, rows=15)
    whole = read_chunks([dump])
    for size in (1, 2, 3, 5, 8, 13, 100, 1000):
        assert read_chunks(in_chunks(dump, size), batch_bytes=size * 50) == whole


@pytest.mark.parametrize("layout", [b"\n", b""], ids=["a row a line", "a statement a line"])
def test_every_prefix_that_lacks_rows_is_refused(layout, mariadb):
    for name in "ab":
        mariadb.query(f"CREATE TABLE {name} (v text)")
        mariadb.query(f"INSERT INTO {name} VALUES (%s), (NULL)", ["');\n-- Dump completed\n"])
    dump = mariadb.dump().replace(b"VALUES\n", b"VALUES " + layout).replace(b"),\n", b")," + layout)
    for size in range(dump.rindex(b"(NULL);") + len(b"(NULL);")):
        with pytest.raises(sqlnorm.DumpError):
            read_chunks([dump[:size]])
    assert read_chunks([dump])[1]


def test_a_prefix_keeps_only_whole_rows_when_that_is_allowed():
    start = b"-- MySQL dump 10.13\nCREATE TABLE t (a int, b text);\n"
    dump = start + b"INSERT INTO t VALUES (12,'ab'),(345,NULL);\nINSERT INTO t VALUES (6,0x4142);\n"
    (rows,) = read_chunks([dump + b"-- Dump completed"])[0].values()
    for size in range(len(start), len(dump)):
        tables, is_whole = read_chunks([dump[:size]], allow_incomplete=True)
        assert list(tables.values()) == [rows[: dump[len(start) : size].count(b")")]]
        assert is_whole is False


def test_a_dump_that_was_started_again_is_refused(mariadb):
    mariadb.query("CREATE TABLE t (a int)")
    dump = mariadb.dump()
    with pytest.raises(sqlnorm.IncompleteDump, match="a second dump begins"):
        read_chunks([dump[: dump.index(b"LOCK TABLES")], dump])
