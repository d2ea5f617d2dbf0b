"""A table that is moved into Postgres refuses and computes what it did in MariaDB."""

import random
import re
from contextlib import suppress

import psycopg
import pymysql
import pytest

import sqlnorm
from harness.compression import plain_bytes
from tests.support.running import write_sql
from tests.support.statements import assert_both_servers_do, outcomes

STOCK = """
CREATE TABLE stock (
  id int NOT NULL PRIMARY KEY,
  sku varchar(8) NOT NULL COMMENT 'it''s $sqlnorm$',
  size enum('s','m') NOT NULL DEFAULT 's',
  amount tinyint unsigned DEFAULT (1 + 2),
  twice int AS (amount * 2) STORED,
  since date NOT NULL DEFAULT (curdate()),
  changed datetime DEFAULT NULL ON UPDATE CURRENT_TIMESTAMP,
  UNIQUE KEY sku (sku),
  CONSTRAINT few CHECK (amount < 100)
) DEFAULT CHARSET=utf8mb4 COMMENT='goods';
"""
GOOD = "(1,'a','s',1,2,'2020-01-01','2020-01-01 00:00:00')"
BAD = "(2,'b','',200,5,'0000-00-00',NULL)"
STATEMENTS = """
    refused: INSERT INTO stock (id, sku) VALUES (7, 'Á ')
    refused: INSERT INTO stock (id, sku) VALUES (7, 'ninechars')
    refused: INSERT INTO stock (id, sku, size) VALUES (7, 'c', 'xl')
    refused: INSERT INTO stock (id, sku, amount) VALUES (7, 'c', -1)
    refused: INSERT INTO stock (id, sku, amount) VALUES (7, 'c', 100)
    refused: INSERT INTO stock (id, sku, since) VALUES (7, 'c', NULL)
    refused: INSERT INTO stock (id, sku, twice) VALUES (7, 'c', 1)
    done: INSERT INTO stock (id, sku) VALUES (7, 'ääääääää')
    3 6 1: SELECT amount, twice, count(since) FROM stock WHERE id = 7 GROUP BY 1, 2
    done: UPDATE stock SET amount = amount
    done: UPDATE stock SET amount = 4, changed = changed
    2020-01-01 00:00:00 8: SELECT changed, twice FROM stock WHERE id = 1
    done: UPDATE stock SET amount = 5, changed = NULL
    0: SELECT count(changed) FROM stock
    done: UPDATE stock SET sku = 'A' WHERE id = 1
    1: SELECT count(*) FROM stock WHERE changed > '2021-01-01'
"""


def dump_of(folder, *rows, definition=STOCK, name="dump.sql"):
    return write_sql(folder, f"{definition}INSERT INTO stock VALUES {','.join(rows)};", name)


def move(route, dump, postgres, **options):
    if route == "load":
        return sqlnorm.load(dump, into=postgres.url, **options)
    script = dump.with_suffix(".pg.sql")
    report = sqlnorm.convert(dump, output=script, **options)
    postgres.psql(script)
    return report


def checks(postgres):
    sql = "SELECT conname, convalidated FROM pg_constraint WHERE conrelid = 'stock'::regclass"
    return dict(postgres.query(f"{sql} AND contype = 'c'"))


def functions(postgres):
    return {
        name for (name,) in postgres.query("SELECT proname FROM pg_proc WHERE proname ~ '^sqlnorm'")
    }


def left_out(report):
    return {(item.kind, item.name) for item in report.left_out}


def assert_holds_bad_row(postgres):
    assert postgres.query("SELECT size, amount, twice, since FROM stock WHERE id = 2") == [
        ("", 200, 5, None)
    ]
    assert {name for name, is_valid in checks(postgres).items() if not is_valid} == {
        "few",
        "stock_size_labels",
    }
    with pytest.raises(psycopg.errors.CheckViolation):
        postgres.query("INSERT INTO stock (id, sku, size) VALUES (0, 'z', '')")


@pytest.fixture(params=["load", "script"])
def route(request):
    return request.param


@pytest.mark.mariadb_only("a default collation that ignores trailing spaces")
def test_the_rules_arrive(route, mariadb, postgres, tmp_path):
    mariadb.restore(f"{STOCK}INSERT INTO stock VALUES {GOOD.replace(',2,', ',DEFAULT,')};".encode())
    assert move(route, dump_of(tmp_path, GOOD), postgres).left_out == []
    assert_both_servers_do(mariadb, postgres, STATEMENTS)
    postgres.query("INSERT INTO stock (id, sku) VALUES (8, 'A') ON CONFLICT (sku) DO NOTHING")
    comments = "SELECT obj_description('stock'::regclass), col_description('stock'::regclass, 2)"
    assert postgres.query(comments) == [("goods", "it's $sqlnorm$")]


def test_no_constraints_gives_a_bare_table(route, postgres, tmp_path):
    move(route, dump_of(tmp_path, GOOD), postgres, constraints=False)
    postgres.query("INSERT INTO stock VALUES (2, 'A', 'xl', -1, 0, NULL, NULL)")
    assert not checks(postgres) and not functions(postgres)


def test_rows_that_break_the_rules_are_kept(route, postgres, tmp_path):
    report = move(route, dump_of(tmp_path, GOOD, BAD.replace("'b'", "'A'")), postgres)
    assert_holds_bad_row(postgres)
    assert ("NOT NULL", "since") in left_out(report)
    if route == "load":
        assert {("generation expression", "twice"), ("unique index", "sku")} < left_out(report)
        assert "constraint `few` is NOT VALID, since some rows break it" in report.tables[0].notes


def test_what_cannot_be_carried_is_named(postgres, tmp_path):
    definition = """CREATE TABLE stock (
      id int, odd int AS (crc32(id)), copy int DEFAULT (id), note text, FULLTEXT words (note),
      made date NOT NULL DEFAULT '0000-00-00',
      CONSTRAINT slow CHECK (sleep(9)), CONSTRAINT lax CHECK (id > 5) NOT ENFORCED);"""
    dump = dump_of(tmp_path, "(1,2,3,'','2020-01-01')", definition=definition)
    assert left_out(sqlnorm.load(dump, into=postgres.url)) == {
        ("generation expression", "odd"),
        ("default expression", "copy"),
        ("FULLTEXT index", "words"),
        ("NOT NULL", "made"),
        ("check", "slow"),
        ("check", "lax"),
    }


def test_generated_columns_without_values_are_computed(route, postgres, tmp_path):
    sql = """CREATE TABLE stock (
      id int PRIMARY KEY, half int AS (id DIV 2), odd int AS (crc32(id)), more int AS (half + 1),
      broken int AS (1 DIV (id - 4)), note text, UNIQUE KEY half (half), KEY odd (odd));
      INSERT INTO stock (id, note) VALUES (4, 'x');"""
    sqlnorm.convert(write_sql(tmp_path, sql), output=tmp_path / "stock.parquet")
    report = move(route, tmp_path / "stock.parquet", postgres)
    assert {("generation expression", "odd"), ("plain index", "odd")} <= left_out(report)
    assert postgres.query("TABLE stock") == [(4, 2, 3, "x")]
    with pytest.raises(psycopg.errors.UniqueViolation):
        postgres.query("INSERT INTO stock (id) VALUES (5)")


def test_replacing_keeps_only_the_users_rules(postgres, tmp_path):
    dump = dump_of(tmp_path, GOOD)
    sqlnorm.load(dump, into=postgres.url)
    assert sqlnorm.load(dump, into=postgres.url).skipped == ["stock"]
    postgres.query("ALTER TABLE stock DROP CONSTRAINT few, ADD CONSTRAINT few CHECK (amount < 300)")
    report = sqlnorm.load(dump_of(tmp_path, GOOD, BAD), into=postgres.url, replace=True)
    assert "kept from the old table: constraint `few`" in report.tables[0].notes
    assert checks(postgres)["few"] and not checks(postgres)["stock_size_labels"]
    assert functions(postgres) == {"sqlnorm_general_ci", "sqlnorm_on_update"}
    sqlnorm.load(dump, into=postgres.url, replace=True, constraints=False)
    assert (checks(postgres), functions(postgres)) == ({"few": True}, set())


def test_replacing_keeps_a_type_that_a_check_does_not_fit(postgres, tmp_path):
    sqlnorm.load(dump_of(tmp_path, GOOD), into=postgres.url)
    postgres.query(
        "CREATE TYPE sizes AS ENUM ('s'); ALTER TABLE stock DROP CONSTRAINT stock_size_labels, "
        "ALTER size DROP DEFAULT; ALTER TABLE stock ALTER size TYPE sizes USING size::sizes"
    )
    newer = dump_of(tmp_path, GOOD.replace("'a'", "'b'"))
    report = sqlnorm.load(newer, into=postgres.url, replace=True)
    assert left_out(report) == {("labels check", "size")}
    assert postgres.query("INSERT INTO stock (id, sku) VALUES (2, 'c') RETURNING size") == [("s",)]


def test_a_skipped_table_still_names_what_it_lacks(postgres, tmp_path):
    dump = dump_of(tmp_path, GOOD, BAD)
    sqlnorm.load(dump, into=postgres.url)
    report = sqlnorm.load(dump, into=postgres.url, left_out=tmp_path / "rest.sql")
    assert ("NOT NULL", "since") in left_out(report)


def test_a_large_table_gets_its_rules_between_transactions(postgres, tmp_path):
    rows = [f"({number},'k{number}','s',1,2,'2020-01-01',NULL)" for number in range(3, 10_003)]
    for last in (GOOD, BAD):
        sqlnorm.load(dump_of(tmp_path, *rows, last), into=postgres.url, replace=True)
    assert_holds_bad_row(postgres)
    with pytest.raises(psycopg.errors.UniqueViolation, match="stock__sku_folded"):
        postgres.query("INSERT INTO stock (id, sku) VALUES (0, 'K3')")


def test_appending_goes_by_the_rules(route, postgres, tmp_path):
    sqlnorm.load(dump_of(tmp_path, GOOD), into=postgres.url)
    more = dump_of(tmp_path, "(3,'c','',2,4,'2020-01-01',NULL)", name="more.sql")
    move(route, more, postgres, data_only=True)
    assert postgres.query("SELECT size, twice FROM stock ORDER BY id") == [("s", 2), ("", 4)]
    if route == "load":
        report = move(route, dump_of(tmp_path, BAD), postgres, data_only=True)
        assert_holds_bad_row(postgres)
        assert "in `stock`, constraint few is NOT VALID" in str(report.sources)


def test_appending_does_not_let_the_users_table_change_a_value(postgres, tmp_path):
    postgres.query("CREATE TABLE stock (id int, twice int GENERATED ALWAYS AS (id * 2) STORED)")
    dump = dump_of(tmp_path, "(1,3)", definition="CREATE TABLE stock (id int, twice int);")
    with pytest.raises(sqlnorm.DatabaseError, match="other values for column twice"):
        sqlnorm.load(dump, into=postgres.url, data_only=True)


def test_changes_go_by_the_rules(route, postgres, tmp_path):
    large = "(1,'a','l',3,6,'2020-01-01','2020-01-01 00:00:00')"
    wider = STOCK.replace("'m')", "'m','l')")
    dumps = [
        dump_of(tmp_path, GOOD, name="0.sql"),
        dump_of(tmp_path, large, definition=wider, name="1.sql"),
        dump_of(tmp_path, large, BAD, definition=wider, name="2.sql"),
    ]
    sqlnorm.load(dumps[0], into=postgres.url)
    for step in (1, 2):
        changes = tmp_path / f"changes{step}.{'parquet' if route == 'load' else 'pg.sql'}"
        sqlnorm.diff(dumps[step - 1], dumps[step], output=changes)
        if route == "load":
            sqlnorm.apply(changes, into=postgres.url)
        else:
            postgres.psql(changes)
        assert all(checks(postgres).values()) == (step == 1)
    assert postgres.query("SELECT twice, changed::text FROM stock WHERE id = 1") == [
        (6, "2020-01-01 00:00:00")
    ]
    assert_holds_bad_row(postgres)
    report = sqlnorm.load(dumps[0], into=postgres.url, replace=True)
    assert not any("kept" in note for note in report.tables[0].notes)


def test_a_wikis_tables_get_no_checks_of_their_types(postgres, shared):
    sqlnorm.load(
        shared / "corpus/wikimedia/chwiki-20240501-page.sql.gz",
        shared / "corpus/xml/article-pear.xml",
        into=postgres.url,
    )
    assert not postgres.query("SELECT FROM pg_constraint WHERE contype = 'c' AND conrelid > 0")


WORLD = """
    refused: INSERT INTO country ("Code") VALUES ('nld')
    refused: INSERT INTO country ("Code") VALUES ('FOUR')
    refused: INSERT INTO country ("Code", "Continent") VALUES ('ATL', 'Atlantis')
    refused: UPDATE countrylanguage SET "IsOfficial" = 'Y' WHERE "CountryCode" = 'NLD'
    refused: INSERT INTO countrylanguage ("CountryCode", "Language") VALUES ('NLD', 'DUTCH')
    refused: INSERT INTO city ("Name", "CountryCode") VALUES ('Poseidonia', 'ATL')
    refused: DELETE FROM country WHERE "Code" = 'NLD'
    done: INSERT INTO country ("Code") VALUES ('ATL')
    done: INSERT INTO city ("Name", "CountryCode") VALUES ('Poseidonia', 'ATL')
    Asia: SELECT "Continent" FROM city JOIN country ON "Code" = "CountryCode" WHERE "ID" > 4079
"""
CHINOOK = """
    refused: UPDATE "Customer" SET "PostalCode" = '12345678901' WHERE "CustomerId" = 1
    refused: UPDATE "Invoice" SET "InvoiceDate" = NULL WHERE "InvoiceId" = 1
    refused: UPDATE "Invoice" SET "Total" = 123456789 WHERE "InvoiceId" = 1
    refused: UPDATE "Track" SET "AlbumId" = 9999 WHERE "TrackId" = 1
    refused: DELETE FROM "Artist" WHERE "ArtistId" = 1
    done: DELETE FROM "Artist" WHERE "ArtistId" = 25
    done: UPDATE "Customer" SET "PostalCode" = 'ÅÅÅÅÅÅÅÅÅÅ' WHERE "CustomerId" = 1
"""


@pytest.mark.parametrize(
    ("name", "statements"),
    [("world.sql.gz", WORLD), ("Chinook_MySql.sql.gz", CHINOOK)],
    ids=["world", "Chinook"],
)
def test_sample_databases(mariadb, postgres, shared, name, statements):
    path = shared / "corpus" / "other" / name
    # Each creates a database of its own.
    lines = plain_bytes(path).splitlines()
    own_database = (b"DROP DATABASE", b"CREATE DATABASE", b"USE ")
    mariadb.restore(b"\n".join(line for line in lines if not line.startswith(own_database)))
    assert sqlnorm.load(path, into=postgres.url).left_out == []
    assert_both_servers_do(mariadb, postgres, statements)


NUMBERS = ["-129", "-1", "0", "1", "2", "7", "128", "256", "70000"]
WORDS = ["''", "'a'", "'A'", "'a '", "'ä'", "'ab'", "'AB'", "'abc'", "'abcde'", "'Ж'", "'ж'", "'ß'"]
# Each type, with values to try, and checks and expressions for a column `c` of it.
ON_NUMBERS = (NUMBERS, ["c >= 0", "c % 2 = 1", "c - 1 < 7", "c in (1, 7) or id > 9"], "c * 2 + id")
ON_WORDS = (
    WORDS,
    ["c <> 'A'", "c like 'a%'", "length(c) < 3"],
    "char_length(concat(rtrim(c), id))",
)
TYPES = {
    **dict.fromkeys(["tinyint", "tinyint unsigned", "smallint", "mediumint unsigned"], ON_NUMBERS),
    **dict.fromkeys(["bigint unsigned", "decimal(4,1) unsigned"], ON_NUMBERS),
    **dict.fromkeys(["varchar(3)", "tinytext", "varchar(4) COLLATE utf8mb4_bin"], ON_WORDS),
    **dict.fromkeys(["char(2) COLLATE utf8mb4_unicode_ci", "varchar(900)"], ON_WORDS),
    "enum('a','b c')": (["'a'", "'b c'", "'b'", "''"], ["c <> 'A'"], "c = 'a'"),
    "set('a','b')": (["'a'", "'a,b'", "'a,c'", "''"], ["c is not null"], "length(c)"),
    "date": (["'2020-02-29'", "'2021-02-28'", "'1999-01-01'"], ["c > '2000-01-01'"], "year(c)"),
}


def random_table(chance, name, parent):
    """Its CREATE TABLE, and the values to try in each column."""
    action = chance.choice(["CASCADE", "SET NULL", "RESTRICT"])
    lines = ["id int PRIMARY KEY", "p int"]
    values = {"p": ["NULL"] * 40 + [str(number) for number in range(30)]}
    if parent:
        lines.append(f"FOREIGN KEY (p) REFERENCES {parent} (id) ON DELETE {action}")
    for column in ("x", "y", "z"):
        declared = chance.choice(list(TYPES))
        choices, conditions, generation = TYPES[declared]
        values[column] = [*choices, "NULL"]
        lines.append(f"{column} {declared} {chance.choice(['NULL', 'NULL', 'NOT NULL'])}")
        prefix = "(2)" if choices is WORDS and chance.random() < 0.4 else ""
        rules = [
            f"UNIQUE ({column}{prefix})",
            f"CHECK ({chance.choice(conditions)})",
            f"{column}_made int AS ({generation}) STORED",
        ]
        lines += [re.sub(r"\bc\b", column, rule) for rule in rules if chance.random() < 0.4]
    return f"CREATE TABLE {name} ({', '.join(lines)}) CHARSET=utf8mb4;", values


def random_statements(chance, name, values, ids):
    for number in ids:
        row = ", ".join(chance.choice(choices) for choices in values.values())
        yield f"INSERT INTO {name} (id, p, x, y, z) VALUES ({number}, {row})"
        column = chance.choice(list(values))
        value = chance.choice(values[column])
        if value in NUMBERS:  # Postgres refuses a constant out of range even if no row matches.
            value += " + id * 0"
        yield f"UPDATE {name} SET {column} = {value} WHERE id % 5 = {number % 5}"


@pytest.mark.mariadb_only("UNIQUE on a whole TEXT column")
def test_random_schemas(mariadb, postgres, tmp_path, tables=12, seed=1):
    chance, later = random.Random(seed), []
    with mariadb.connect() as connection, connection.cursor() as cursor:
        for number in range(tables):
            parent = f"t{number - 1}" if number % 3 else None
            create, values = random_table(chance, f"t{number}", parent)
            cursor.execute(create)
            for statement in random_statements(chance, f"t{number}", values, range(20)):
                with suppress(pymysql.MySQLError):
                    cursor.execute(statement)
            later += random_statements(chance, f"t{number}", values, range(20, 60))
            if parent:
                later += [f"DELETE FROM {parent} WHERE id = {each}" for each in range(0, 30, 2)]
            generated = ", ".join(["id", "p", *re.findall(r"\w_made", create)])
            later.append(f"SELECT {generated} FROM t{number} ORDER BY id")
    report = sqlnorm.load(write_sql(tmp_path, mariadb.dump()), into=postgres.url)
    assert report.left_out == []
    assert not postgres.query("SELECT FROM pg_constraint WHERE NOT convalidated")
    for statement, expected, found in outcomes(mariadb, postgres, later):
        name = re.search(r"t\d+", statement)[0]
        assert found == expected, (statement, mariadb.query(f"SHOW CREATE TABLE {name}"))


def test_omitted_values_are_filled_in_as_in_mariadb(route, mariadb, postgres, tmp_path):
    sql = """CREATE TABLE t (id int PRIMARY KEY, size enum('s', 'm') NOT NULL,
        made datetime DEFAULT CURRENT_TIMESTAMP, whole timestamp NULL ON UPDATE CURRENT_TIMESTAMP,
        fine datetime(3) ON UPDATE CURRENT_TIMESTAMP(3));"""
    mariadb.restore(sql.encode())
    move(route, write_sql(tmp_path, sql), postgres)
    for database in (mariadb, postgres):
        database.query("INSERT INTO t (id) VALUES (1)")
        database.query("UPDATE t SET id = 2")
        ((size, made, whole, fine),) = database.query("SELECT size, made, whole, fine FROM t")
        assert (size, made.microsecond, whole.microsecond) == ("s", 0, 0)
        assert fine.microsecond % 1000 == 0
