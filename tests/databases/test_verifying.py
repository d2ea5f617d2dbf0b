"""`verify --against` finds every difference between a source and a database, and no other."""

import json
import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import sqlnorm
from harness.paths import FIXTURES
from sqlnorm.reports import RowDifference
from tests.databases.targets import target_of
from tests.databases.test_read_back import ODD
from tests.support.running import cli, write_sql
from tests.support.samples import EVERY_TYPE
from tests.support.stages import AtStage

SHOP = """CREATE TABLE item (id int PRIMARY KEY, name varchar(20), price decimal(6,2));
INSERT INTO item VALUES (1, 'pen', 1.50), (2, 'ink', NULL), (9, '', 3), (10, 'Cap', 4);
CREATE TABLE visit (who varchar(9), times int);
INSERT INTO visit VALUES ('a', 1), ('a', 1), ('a', 1), (NULL, 2), ('', 2), ('b', NULL);"""


@pytest.fixture(params=["postgres", "mariadb", "duckdb", "sqlite"])
def target(request):
    return target_of(request.param, request)


@pytest.fixture
def shop(tmp_path):
    return write_sql(tmp_path, SHOP)


def counts(table):
    return table.changed, table.missing, table.extra


def test_a_load_equals_its_sources(target, tmp_path):
    dumps = [write_sql(tmp_path, EVERY_TYPE, "a.sql"), write_sql(tmp_path, ODD, "b.sql")]
    dumps += sorted(FIXTURES.glob("*-page.sql.gz"))[:1]
    sqlnorm.load(*dumps, into=target.url)
    report = sqlnorm.verify(*dumps, against=target.url)
    assert report.problems == []
    assert len(report.tables) == 3
    assert all(table.is_equal and table.database_rows == table.rows > 0 for table in report.tables)
    # With one row gone, the others are out of step, and must match all the same.
    target.query("DELETE FROM things WHERE id = (SELECT * FROM (SELECT min(id) FROM things) AS m)")
    target.query("DELETE FROM odd WHERE kind <> ''")
    report = sqlnorm.verify(*dumps[:2], against=target.url)
    assert list(map(counts, report.tables)) == [(0, 1, 0), (0, 1, 0)]


def test_a_changed_value_a_missing_row_and_an_extra_row(target, shop):
    sqlnorm.load(shop, into=target.url)
    target.query("UPDATE item SET name = 'cap' WHERE id = 10")  # Equal in MySQL's collation.
    target.query("UPDATE item SET name = NULL, price = 3.01 WHERE id = 9")
    target.query("DELETE FROM item WHERE id = 2")
    target.query("INSERT INTO item VALUES (3, 'new', 0.5)")
    target.query("DELETE FROM visit WHERE who = 'a'")
    target.query("INSERT INTO visit VALUES ('a', 1), (NULL, 2)")
    report = sqlnorm.verify(shop, against=target.url)
    item, visit = report.tables
    assert (counts(item), item.column_changes) == ((2, 1, 1), {"name": 2, "price": 1})
    assert item.first_rows == [
        RowDifference(
            "changed", {"id": "9"}, {"name": "", "price": "3"}, {"name": None, "price": "3.01"}
        ),
        RowDifference("changed", {"id": "10"}, {"name": "Cap"}, {"name": "cap"}),
        RowDifference("missing", {"id": "2"}, {"name": "ink", "price": None}, {}),
        RowDifference("extra", {"id": "3"}, {}, {"name": "new", "price": "0.5"}),
    ]
    assert counts(visit) == (0, 2, 1)
    assert [(problem.path, problem.message) for problem in report.problems] == [
        ("item", "has 2 changed rows, 1 missing row, 1 extra row"),
        ("visit", "has 2 missing rows, 1 extra row"),
    ]


def test_missing_tables_and_columns(target, shop):
    sqlnorm.load(shop, into=target.url, constraints=False)
    target.query("DROP TABLE visit")
    target.query("ALTER TABLE item RENAME COLUMN price TO cost")
    report = sqlnorm.verify(shop, against=target.url)
    assert [problem.message for problem in report.problems] == [
        "has no column `price`",
        "is missing",
    ]
    assert report.tables[0].extra_columns == ["cost"]


def test_the_options_of_the_load(target, tmp_path):
    dump = write_sql(tmp_path, EVERY_TYPE.replace(b"things", b"Things"))
    options = {"where": "id > 4", "text": ["born", "took", "tiny"], "lowercase": True}
    sqlnorm.load(dump, into=target.url, **options)
    assert sqlnorm.verify(dump, against=target.url, **options).problems == []
    assert sqlnorm.verify(dump, against=target.url, **options | {"where": None}).problems


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
def test_random_edits_in_little_memory(key, tmp_path, request):
    chance = random.Random(1)
    values = [None, "", "a", "b", "x" * 40]
    rows = [(n if key else n % 50, chance.choice(values)) for n in range(3000)]
    literals = ",".join(str(row).replace("None", "NULL") for row in rows)
    dump = write_sql(
        tmp_path, f"CREATE TABLE t (n int {key}, v text); INSERT INTO t VALUES {literals};"
    )
    edited = [(n, chance.choice(values) if chance.random() < 0.1 else v) for n, v in rows[99:]]
    edited += [(None, "a"), (None, "a"), *((200, f"other {n}") for n in range(5))]
    chance.shuffle(edited)
    file = target_of("sqlite", request)
    file.query("CREATE TABLE t (n, v)")
    file.query(f"INSERT INTO t VALUES {','.join(map(str, edited)).replace('None', 'NULL')}")
    missing, extra = Counter(rows) - Counter(edited), Counter(edited) - Counter(rows)
    changed = len({n for n, _ in missing} & {n for n, _ in extra}) if key else 0
    (table,) = sqlnorm.verify(dump, against=file.url, memory="400K").tables
    assert counts(table) == (changed, missing.total() - changed, extra.total() - changed)
    assert len(table.first_rows) == (15 if key else 10)


# A MySQL type and value; a Postgres type; a value that is the same; and one that is not.
RETYPED = [
    ("tinyint(1)", "1", "boolean", "true", "false"),
    ("tinyint(1)", "2", "numeric", "2.00", "'NaN'"),
    ("bigint", "1152921504606847000", "numeric", "1152921504606847000", "1152921504606846976"),
    ("bigint", "1152921504606846976", "float8", "1152921504606846976", "1152921504606847232"),
    ("bigint unsigned", "5", "smallint", "5", "-5"),
    ("bit(9)", "5", "bit(9)", "B'000000101'", "B'101000000'"),
    ("decimal(6,2)", "-0.5", "varchar(9)", "'-00.500'", "'-0.501'"),
    ("decimal(30,0)", "1" + "0" * 25, "float8", "1e25", "1.0000000000000003e25"),
    ("float", "1.1", "real", "1.1", "1.1000001"),
    ("float", "1.1", "float8", "1.1", "1.10000001"),
    ("double", "1e-30", "numeric", "1e-30", "0"),
    ("double", "0.5", "real", "0.5", "'Infinity'"),
    ("char(4)", "'a'", "char(4)", "'a   '", "' a'"),
    ("varchar(4)", "'007'", "varchar(3)", "'007'", "'7'"),
    ("varchar(4)", "'é'", "bytea", r"'\xc3a9'", r"'\xe9'"),
    ("blob", "'ab'", "text", "'ab'", "'ab '"),
    ("enum('a','b')", "'b'", "letter", "'b'", "'a'"),
    ("set('a','b')", "'a,b'", "letter[]", "'{b,a}'", "'{a,b,NULL}'"),
    ("set('a','b')", "'a,b'", "text[]", "'{a,b}'", """'{"a,b"}'"""),
    ("json", """'{"b":1e2,"a":[0.10]}'""", "jsonb", """'{"a":[0.1],"b":100}'""", """'{"a":[0.1]}'"""),
    ("text", f"'[0.{'1' * 40}]'", "json", f"'[ 0.{'1' * 40} ]'", f"'[0.{'1' * 39}2]'"),
    ("date", "'2020-01-02'", "timestamp", "'2020-01-02'", "'2020-01-02 00:00:01'"),
    ("date", "'2020-01-02'", "date", "'2020-01-02'", "'12020-01-02'"),
    ("date", "'0000-00-00'", "date", "NULL", "'-infinity'"),
    ("datetime", "'2020-01-02 03:04:05'", "timestamptz", "'2020-01-02 03:04:05'", "'2020-01-02 03:04:05Z'"),
    ("timestamp", "'2020-01-02 03:04:05'", "timestamptz", "'2020-01-02 03:04:05Z'", "'2020-01-02 03:04:05'"),
    ("datetime(3)", "'2020-01-02 03:04:05.5'", "text", "'2020-01-02T03:04:05.50'", "'2020-01-02 03:04:05'"),
    ("time", "'03:04:05'", "time", "'03:04:05'", "'03:04:05.000001'"),
    ("time", "'26:00:00'", "interval", "'1 day 2 hours'", "'1 month 26 hours'"),
    ("year", "2020", "positive", "2020", "20"),
]  # fmt: skip


def test_values_are_compared_and_not_their_types(postgres, tmp_path):
    def table(types, *rows):
        columns = ", ".join(f"c{n} {each}" for n, each in enumerate(types))
        values = ", ".join(f"({n}, {', '.join(row)})" for n, row in enumerate(rows))
        return f"CREATE TABLE t (id int PRIMARY KEY, {columns}); INSERT INTO t VALUES {values};"

    types, values, their_types, same, different = zip(*RETYPED, strict=True)
    nulls = ["NULL"] * len(types)
    ours = table([f"{each} NULL" for each in types], values, nulls, values)
    dump = write_sql(tmp_path, f"SET time_zone = '+00:00'; {ours}")
    postgres.query("CREATE TYPE letter AS ENUM ('a', 'b'); CREATE DOMAIN positive AS int")
    postgres.psql(table(their_types, same, nulls, different).encode())
    (compared,) = sqlnorm.verify(dump, against=postgres.url).tables
    assert [row.key for row in compared.first_rows] == [{"id": "2"}]
    assert compared.column_changes == {f"c{n}": 1 for n in range(len(types))}
    assert "read in Asia/Kathmandu" in " ".join(compared.notes)


@pytest.mark.parametrize(
    ("declared", "value", "their_type"),
    [
        ("double", "1.1", "real"),
        ("bigint", "1152921504606847000", "float8"),
        ("decimal(5,3)", "1.125", "numeric(5,2)"),
        ("varchar(9)", "'a '", "char(4)"),
        ("varchar(9)", "'007'", "int"),
        ("text", """'{"a": 1, "a": 2}'""", "jsonb"),
        ("datetime(1)", "'2020-01-02 03:04:05.4'", "timestamp(0)"),
    ],
)
def test_a_type_that_lost_something(declared, value, their_type, postgres, tmp_path):
    sql = "CREATE TABLE t (id int PRIMARY KEY, v %s); INSERT INTO t VALUES (1, %s);"
    postgres.query(sql % (their_type, value))
    report = sqlnorm.verify(write_sql(tmp_path, sql % (declared, value)), against=postgres.url)
    assert report.tables[0].column_changes == {"v": 1}


@pytest.mark.parametrize("target", ["duckdb", "sqlite", "mariadb"], indirect=True)
def test_other_types_in_other_databases(target, tmp_path):
    sql = """CREATE TABLE {} (id int PRIMARY KEY, a {}, b {}, c {}, d {}); INSERT INTO {} VALUES
        (1, 1.5, 1152921504606846976, '2020-01-02', 1.1), (2, 1.5, 1152921504606847000, NULL, 2);"""
    dump = write_sql(tmp_path, sql.format("T", "decimal(4,2)", "bigint", "date", "float", "T"))
    for statement in sql.format("t", "text", "double", "datetime", "float", "t").split(";")[:2]:
        target.query(statement)
    (table,) = sqlnorm.verify(dump, against=target.url).tables
    assert table.first_rows == [
        RowDifference(
            "changed", {"id": "2"}, {"b": "1152921504606847000"}, {"b": "1152921504606846976"}
        )
    ]


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
def test_sqlite_takes_values_that_their_column_was_not_made_for(target, shop):
    sqlnorm.load(shop, into=target.url, constraints=False)
    target.query("UPDATE item SET price = 1.501, name = CAST(x'ff' AS text) WHERE id = 1")
    target.query("UPDATE item SET price = 1e300 WHERE id = 9")
    target.query("UPDATE visit SET times = 'many' WHERE who = 'b'")
    item, visit = sqlnorm.verify(shop, against=target.url).tables
    assert item.column_changes == {"name": 1, "price": 2}
    assert counts(visit) == (0, 1, 1)


@pytest.mark.parametrize("target", ["duckdb"], indirect=True)
def test_duckdbs_own_types(target, tmp_path):
    sql = "CREATE TABLE t (a {}, b {}, c {}, d {}, e {}); INSERT INTO t VALUES ({}, '{}', {}, 'x', 5);"
    ours = ("set('x','y')", "json", "time", "char(1)", "int", "'x,y'", "[1.0]", "'26:00:00'")
    theirs = (
        "text[]",
        "json",
        "interval",
        "enum('x')",
        "hugeint",
        "['y','x']",
        "[1]",
        "'1 day 2h'",
    )
    target.query(sql.format(*theirs))
    assert sqlnorm.verify(write_sql(tmp_path, sql.format(*ours)), against=target.url).problems == []


def test_a_column_that_cannot_be_compared_is_a_problem(postgres, shop):
    sqlnorm.load(shop, into=postgres.url, constraints=False)
    postgres.query("ALTER TABLE item ALTER price TYPE money")
    (problem,) = sqlnorm.verify(shop, against=postgres.url).problems
    assert problem.message == "has the column `price` of type money, which cannot be compared"


@pytest.mark.mariadb_only("the types UUID and INET6")
def test_the_servers_own_restore(mariadb, mariadb_server, tmp_path):
    mariadb.restore(EVERY_TYPE)
    mariadb.restore(f"SET sql_mode = ''; {ODD}".encode())
    dump = write_sql(tmp_path, mariadb.dump())
    mariadb.restore(dump)
    mariadb_server.grant(f"SELECT ON {mariadb.name}.*", "reader", "word")
    url = f"mysql://reader:word@{mariadb.url.partition('@')[2]}"
    assert sqlnorm.verify(dump, against=url).problems == []
    mariadb.query('UPDATE odd SET `a"b` = NULL')  # It was a zero date.
    assert sqlnorm.verify(dump, against=url, table="odd").tables[0].column_changes == {'a"b': 1}


@pytest.mark.skipif(not shutil.which("pgloader"), reason="needs pgloader")
@pytest.mark.mariadb_only("pgloader cannot log in to MySQL 8")
@pytest.mark.unpooled("pgloader")
def test_what_pgloader_loaded(mariadb, postgres, tmp_path):
    mariadb.restore(b"""SET sql_mode = '';
        CREATE TABLE Item (Id int PRIMARY KEY, Sold tinyint(1),
          Seen datetime DEFAULT '0000-00-00 00:00:00', Stamp timestamp NULL,
          Kind enum('a','b'), Tags set('x','y'), Code char(4), Name varchar(9), Weight float,
          Price decimal(6,2), Doc json, Born date DEFAULT '0000-00-00', Raw blob, Took time);
        INSERT INTO Item VALUES
          (1, 1, '2020-01-02 03:04:05', '2020-01-02 03:04:05', 'b', 'x,y', 'a', 'b ', 1.1, 1.5,
            '{"a":  1}', '0000-00-00', 0x00ff, '01:02:03'),
          (2, 0, '0000-00-00', NULL, NULL, '', '', '', NULL, NULL, NULL, '2020-01-02', NULL, NULL),
          (3, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);""")
    dump = write_sql(tmp_path, mariadb.dump())
    command = ["pgloader", "--quiet", f"--root-dir={tmp_path}/", mariadb.url, postgres.url]
    subprocess.run(command, check=True, capture_output=True)
    postgres.query(f"ALTER DATABASE {postgres.name} RESET search_path")
    (table,) = sqlnorm.verify(dump, against=postgres.url).tables
    assert table.found_as == f"{mariadb.name}.item"
    assert (table.missing_columns, table.uncompared_columns) == ([], {})
    assert table.first_rows == [RowDifference("changed", {"Id": "3"}, {"Sold": "7"}, {"Sold": "1"})]


@pytest.mark.parametrize("target", ["postgres", "mariadb"], indirect=True)
def test_all_tables_are_read_from_one_snapshot(target, shop):
    sqlnorm.load(shop, into=target.url)
    progress = AtStage("comparing item", lambda: target.query("DELETE FROM visit"))
    assert sqlnorm.verify(shop, against=target.url, progress=progress).problems == []
    assert sqlnorm.verify(shop, against=target.url).problems


def test_select_is_enough_through_a_pooler(postgres, postgres_server, pgbouncer, shop):
    sqlnorm.load(shop, into=postgres.url, db_schema="store")
    postgres.query("REVOKE INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA store FROM current_user")
    postgres.query(f"ALTER DATABASE {postgres.name} SET default_transaction_read_only = on")
    url = pgbouncer.in_front_of(postgres).url
    assert sqlnorm.verify(shop, against=url, db_schema="store").problems == []


def test_rows_that_a_policy_hides_are_an_error(postgres, shop):
    sqlnorm.load(shop, into=postgres.url)
    postgres.query("ALTER TABLE item ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    with pytest.raises(sqlnorm.DatabaseError, match="row-level security"):
        sqlnorm.verify(shop, against=postgres.url)


def test_each_database_is_compared_with_its_own_schema(postgres, tmp_path):
    table = "CREATE TABLE {0}t (n int); INSERT INTO {0}t VALUES ({1});"
    dump = write_sql(tmp_path, f"USE A; {table.format('', 1)} USE b; {table.format('', 2)}")
    postgres.query(f"CREATE SCHEMA a; {table.format('a.', 1)} {table.format('', 2)}")
    (problem,) = sqlnorm.verify(dump, against=postgres.url).problems
    assert (problem.path, problem.message) == ("b.t", "is missing")
    with pytest.raises(sqlnorm.UsageError, match="would both be compared with"):
        sqlnorm.verify(dump, against=postgres.url, db_schema="public")


@pytest.mark.parametrize("target", ["duckdb", "sqlite"], indirect=True)
def test_a_file_is_neither_made_nor_changed(target, shop):
    file = Path(target.url)
    with pytest.raises(sqlnorm.DatabaseError, match="there is no file"):
        sqlnorm.verify(shop, against=file)
    assert not file.exists()
    sqlnorm.load(shop, into=file)
    before = file.read_bytes(), set(file.parent.iterdir())
    assert sqlnorm.verify(shop, against=file).problems == []
    assert (file.read_bytes(), set(file.parent.iterdir())) == before


def test_options_of_the_other_kind_of_verify(shop, tmp_path):
    for source, options, message in [
        (shop, {}, "with --against"),
        (tmp_path, {"table": "t"}, "--table has no effect without --against"),
        (shop, {"against": "x.sqlite", "deep": True}, "--deep has no effect"),
        (shop, {"against": "mssql://me:secret@host"}, r"--against mssql:\.\.\. is not"),
    ]:
        with pytest.raises(sqlnorm.UsageError, match=message):
            sqlnorm.verify(source, **options)


def test_the_command(tmp_path, request):
    file = target_of("sqlite", request)
    long = "x" * 300
    dump = write_sql(tmp_path, SHOP.replace("varchar(20)", "text").replace("pen", long))
    sqlnorm.load(dump, into=file.url)
    done = cli("verify", dump, "--against", file.url, "--json")
    assert (done.returncode, json.loads(done.stdout)["problems"]) == (0, [])
    file.query("UPDATE item SET name = name || 'y' WHERE id = 1")
    done = cli("verify", dump, "--against", file.url)
    assert done.returncode == 1
    assert f"changed id='1': name is '...{long[:20]}y', not '...{long[:20]}'" in done.stderr
    assert done.stderr.endswith("error: item has 1 changed row.\n")
