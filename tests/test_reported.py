"""The kinds of file that 0.1.0 got wrong, which may sit beside the repository."""

import struct

import pytest

import sqlnorm
from tests.support.reading import refusal
from tests.support.running import tables_in
from tests.support.statements import assert_both_servers_do

POINT = struct.pack("<IBIdd", 0, 1, 1, 3.5, -7.25)  # No SRID, and then WKB.
# Some columns of every table, by file.
VALUES = {
    "all-databases": {"tree": {"id": [1, 2], "kind": ["pear", "plum"]}},
    "auto-increment": {"herb": {"id": [1, 2, 3], "name": ["dill", "sage", "mint"]}},
    "duality-view": {"t": {"id": [1, 2]}},
    "geometry-text": {"cairn": {"spot": [{"hex": POINT.hex()}, None]}},
    "javascript-routine": {"a": {"id": [1]}, "b": {"s": ["x"]}},
    "last-semicolon": {"knot": {"name": ["bowline", "reef"]}},
    "library": {"t": {"id": [1, 2]}},
    "loose-literal": {"visit": {"day": ["2023-03-14", "2023-03-15"]}},
    "modify-width": {"crate": {"id": [1, 2]}},
    "now-value": {"rota": {"made": ["2023-11-14T22:13:20"] * 2}},
    "page-counter-in-use": {"page": {"page_counter": [31, 0]}},
    "pma-wide-bit": {"locker": {"in_use": [1, 0]}},
    "spaced-definer": {"kiln": {"degrees": [980, 1240]}},
    "system-versioned": {"h": {"id": [1, 1], "x": [1, 2]}},
    "time-default": {"visit": {"at": ["10:00:00"]}},
    "versioned-value": {"buoy": {"tag": [{"hex": "0a0b"}, {"hex": "ff00"}]}},
    "wiki-lookalike": {"category": {"cat_id": [1, 1, 2], "lang": ["en", "de", "en"]}},
    "wiki-lookalike-silent": {"page": {"page_counter": [5120, 33]}},
}
NOTES = {
    "all-databases": "left out the server's own databases, which only --database selects: `mysql`",
    "duality-view": "view `dv`",
    "javascript-routine": "function `f`",
    "library": "library `lib1`",
    "spaced-definer": "view `hot`",
}
REFUSALS = {
    "null-in-late-key": "NULL",
    "odd-date": "--bad-dates null",
    "second-unique": "`code`",
    "sqlite-browser": "SQLite's SQL",
}


@pytest.fixture
def reported(shared):
    return lambda name: shared / "reported" / f"{name}.sql"


@pytest.mark.parametrize("name", VALUES)
def test_values(reported, name):
    tables = tables_in(reported(name))
    assert tables.keys() == VALUES[name].keys()
    for table, (columns, rows) in tables.items():
        for column, expected in VALUES[name][table].items():
            assert [row[columns.index(column)] for row in rows] == expected


@pytest.mark.parametrize("name", NOTES)
def test_what_is_left_out_is_named(reported, name):
    (source,) = sqlnorm.check(reported(name)).sources
    assert NOTES[name] in source.notes + [f"{each.kind} {each.label}" for each in source.left_out]


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals(reported, name):
    assert REFUSALS[name] in refusal(reported(name))


def test_history_has_its_period_and_the_end_is_in_the_key(reported):
    with sqlnorm.read(reported("system-versioned")) as table:
        assert table.schema.names == ["id", "x", "row_start", "row_end"]
        assert table.definition.key == ("id", "row_end")


def test_odd_dates_become_null_on_request(reported):
    (harvest,) = tables_in(reported("odd-date"), bad_dates="null").values()
    assert harvest.rows == [[1, None], [2, "2018-09-14"], [3, None]]


@pytest.mark.parametrize("name", ["time-default", "mysql-9.7"])
def test_the_scripts_run(reported, name, mariadb, postgres, tmp_path):
    report = sqlnorm.convert(
        reported(name), output=tmp_path, to=["postgres", "mysql"], compress="none"
    )
    for table in report.tables:
        for_postgres, for_mysql = (tmp_path / file.path for file in table.files)
        postgres.psql(for_postgres)
        mariadb.restore(for_mysql)
        assert postgres.query(f'SELECT count(*) FROM "{table.name}"') == [(table.rows,)]
        assert mariadb.query(f"SELECT count(*) FROM `{table.name}`") == [(table.rows,)]


APPLICATION = """
    refused: INSERT INTO "Users" ("Email") VALUES ('ann@EXAMPLE.org')
    refused: INSERT INTO "Users" ("Email") VALUES (repeat('x', 191))
    refused: INSERT INTO "Users" ("Email", role) VALUES ('di@x', 'owner')
    refused: INSERT INTO "Users" ("Email", tags) VALUES ('di@x', 'a,c')
    refused: INSERT INTO "Users" ("Email", prefs) VALUES ('di@x', '{a}')
    refused: INSERT INTO "Users" ("Email", age) VALUES ('di@x', -1)
    refused: INSERT INTO "Users" ("Email", is_admin) VALUES ('di@x', 128)
    refused: INSERT INTO "Users" ("Email", ip) VALUES ('di@x', 'here')
    refused: INSERT INTO "Users" ("Email", uid) VALUES ('di@x', '12')
    refused: INSERT INTO "Users" ("Email", created) VALUES ('di@x', NULL)
    refused: INSERT INTO "Users" ("Email", domain) VALUES ('di@x', 'y')
    refused: INSERT INTO "Users" (id, "Email") VALUES (-1, 'di@x')
    done: INSERT INTO "Users" ("Email", tags, prefs) VALUES ('dí@b@x', 'a,b', '[]')
    x 7 viewer: SELECT domain, em_len, role FROM "Users" WHERE id > 3 AND uid IS NOT NULL
    done: UPDATE "Users" SET updated = '2020-01-01 00:00:00'
    done: UPDATE "Users" SET age = 30 WHERE id < 3
    2 2: SELECT min(id), max(id) FROM "Users" WHERE updated > '2021-01-01'
    refused: INSERT INTO orders (user_id, total) VALUES (99, 1)
    refused: INSERT INTO orders (user_id, total, note) VALUES (1, 1, 'longer')
    refused: INSERT INTO orders (user_id, total, slug) VALUES (1, 1, 'S1')
    done: INSERT INTO orders (user_id, total, body) VALUES (1, 1, repeat('a', 50))
    refused: INSERT INTO orders (user_id, total, body) VALUES (1, 1, repeat('A', 51))
    done: DELETE FROM "Users" WHERE id = 1
    1: SELECT count(*) FROM orders
"""


@pytest.mark.mariadb_only("the types UUID and INET6")
def test_the_application_works_in_postgres(reported, mariadb, postgres):
    mariadb.restore(reported("application"))
    report = sqlnorm.load(reported("application"), into=postgres.url)
    left_out = {(item.kind, item.name) for item in report.left_out}
    assert left_out == {("view", "big_orders"), ("NOT NULL", "born")}
    assert_both_servers_do(mariadb, postgres, APPLICATION)


def test_two_databases_get_a_schema_each(reported, postgres):
    sqlnorm.load(reported("two-databases"), into=postgres.url)
    assert postgres.query("TABLE mill_east.sack") == [(1, 25)]
    assert postgres.query("TABLE mill_west.sack") == [(1, 50), (2, 10)]
