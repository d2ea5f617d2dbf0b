"""Rows that leave their id to the server."""

import random

import pytest

import sqlnorm
from sqlnorm.sources.sql.wrong_files import HEAD_BYTES
from tests.support.reading import assert_reads_as_mariadb_does, in_chunks, read_chunks, refusal
from tests.support.running import rows_in

TABLE = "CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, v int)"
SCRIPTS = 150


def random_statements(chance):
    """A table, and INSERTs among statements that bear on its counter. `v` numbers the rows."""
    options = chance.choice(["", "", "ENGINE=MyISAM"]) + chance.choice(["", " AUTO_INCREMENT=20"])
    yield f"CREATE TABLE t (id int AUTO_INCREMENT, v int, KEY (id)) {options}"
    numbers = iter(range(1000))
    for _ in range(chance.randint(1, 7)):
        if chance.random() < 0.3:
            step = chance.choice([1, 2, 5])
            offset = chance.randint(1, step)
            yield chance.choice(
                [
                    f"SET auto_increment_increment = {step}, auto_increment_offset = {offset}",
                    f"SET insert_id = {chance.randint(1, 60)}",
                    f"ALTER TABLE t AUTO_INCREMENT = {chance.randint(1, 60)}",
                    "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'",
                    "SET sql_mode = REPLACE(@@sql_mode, 'NO_AUTO_VALUE_ON_ZERO', '')",
                ]
            )
        missing = ["NULL", "DEFAULT", "0", "'0'"]
        given = [str(chance.randint(-3, 60)) for _ in range(4)]
        ids = chance.choice([missing, given, missing + given, None])
        rows = [
            f"({chance.choice(ids)},{next(numbers)})" if ids else f"({next(numbers)})"
            for _ in range(chance.randint(1, 5))
        ]
        yield f"INSERT INTO t {'' if ids else '(v) '}VALUES {','.join(rows)}"


def ids_in(chunks, **options):
    try:
        (rows,) = read_chunks(chunks, **options)[0].values()
    except sqlnorm.DumpError as error:
        assert "Servers differ" in str(error)
        return None
    return [row["id"] for row in rows]


def test_random_inserts_are_numbered_as_by_mariadb(mariadb):
    refused = 0
    for seed in range(SCRIPTS):
        statements = list(random_statements(random.Random(seed)))
        sql = "".join(f"{statement};\n" for statement in statements).encode()
        ids = ids_in([sql])
        in_pieces = [b";" * HEAD_BYTES, *in_chunks(sql, 1 + seed % 9)]
        assert ids_in(in_pieces, batch_bytes=1 + seed % 40) == ids, sql
        if ids is None:
            refused += 1
            continue
        with mariadb.connect() as connection, connection.cursor() as cursor:
            for statement in ["DROP TABLE IF EXISTS t", *statements, "SELECT id FROM t ORDER BY v"]:
                cursor.execute(statement)
            assert ids == [stored for (stored,) in cursor], sql.decode()
    assert refused < SCRIPTS / 3


MIXED = "INSERT INTO t VALUES (100,1); INSERT INTO t VALUES (NULL,2),(1,3),(NULL,4);"


@pytest.mark.parametrize(
    "sql",
    [
        f"{TABLE}; {MIXED}",
        f"{TABLE}; {MIXED} INSERT INTO t VALUES (103,5); INSERT INTO t (v) VALUES (6);",
        f"{TABLE} ENGINE=MyISAM; {MIXED} INSERT INTO t (v) VALUES (5);",
        f"{TABLE} AUTO_INCREMENT=9; TRUNCATE t; INSERT INTO t (v) VALUES (1);",
        f"{TABLE} AUTO_INCREMENT=9; DELETE FROM t; INSERT INTO t (v) VALUES (1);",
        f"{TABLE}; {TABLE.replace(' t ', ' u ')}; SET insert_id = 7;"
        "INSERT INTO t VALUES (1,1); INSERT INTO u () VALUES (),(); INSERT INTO t () VALUES ();",
        "CREATE TABLE t (id int NOT NULL, v int); INSERT INTO t VALUES (7,1),(3,2);"
        "ALTER TABLE t ADD PRIMARY KEY (id); ALTER TABLE t MODIFY id int NOT NULL AUTO_INCREMENT;"
        "INSERT INTO t (v) VALUES (3);",
    ],
)
def test_ids_that_all_servers_agree_on_are_given(mariadb, sql):
    assert_reads_as_mariadb_does(mariadb, sql)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        (f"{TABLE}; {MIXED} INSERT INTO t (v) VALUES (5);", "Servers differ"),
        (f"{TABLE}; INSERT INTO t VALUES (2147483647,1),(NULL,2);", "out of range"),
        (f"{TABLE}; SET insert_id = 1 + 1; INSERT INTO t () VALUES ();", "only a server"),
        (f"{TABLE}; SET auto_increment_offset = 5; INSERT INTO t () VALUES ();", "only a server"),
        (
            "CREATE TABLE t (a int, id int AUTO_INCREMENT, PRIMARY KEY (a, id)) ENGINE=MyISAM;"
            "INSERT INTO t (a) VALUES (1),(2);",
            "other columns of its index",
        ),
        (
            "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (0),(5);"
            "ALTER TABLE t MODIFY id int NOT NULL AUTO_INCREMENT;",
            "becomes AUTO_INCREMENT",
        ),
    ],
)
def test_ids_that_are_not_determined_are_refused(sql, cause):
    assert cause in refusal(sql)


def test_ids_do_not_depend_on_what_is_selected():
    rows = "INSERT INTO t (v) VALUES (7),(8),(9);"
    assert rows_in(f"{TABLE}; {rows}", where="v = 9") == [[3, 9]]
    other = f"{TABLE.replace(' t ', ' u ')}; SET insert_id = 7; INSERT INTO u () VALUES ();"
    assert "insert_id" in refusal(f"{TABLE}; {other} {rows}", table="t")
