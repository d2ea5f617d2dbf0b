"""A schema file and its data files are one dump."""

import duckdb
import pytest

import sqlnorm
from tests.support.reading import TABLE, assert_holds_the_tables_of
from tests.support.running import tables_in, write_sql

SHOP = """
CREATE TABLE item (id int PRIMARY KEY, name varchar(9));
CREATE TABLE sale (id int PRIMARY KEY, item int, FOREIGN KEY (item) REFERENCES item (id));
CREATE TABLE unused (id int);
INSERT INTO item VALUES (1, 'pear'), (2, 'plum');
INSERT INTO sale VALUES (7, 2);
"""
MARKED = "-- MySQL dump 10.13\n{}\n-- Dump completed\n"


def files(folder, **texts):
    return [write_sql(folder, text, f"{name}.sql") for name, text in texts.items()]


def row(number):
    return f"INSERT INTO t VALUES ({number}, 'a');"


def counts(*sources, **options):
    return [(table.name, table.rows) for table in sqlnorm.check(*sources, **options).tables]


def test_mysqldumps_schema_and_data_files_in_a_folder(mariadb, tmp_path):
    mariadb.restore(SHOP.encode())
    files(
        tmp_path,
        a=mariadb.dump("--no-create-info", "item"),
        b=mariadb.dump("--no-create-info", "sale"),
        c=mariadb.dump("--no-create-info", "unused"),
        d=mariadb.dump("--no-data"),
    )
    assert_holds_the_tables_of(mariadb, tmp_path)
    (source,) = sqlnorm.check(tmp_path).sources
    assert source.complete
    assert sqlnorm.read(tmp_path, "sale").to_arrow().to_pylist() == [{"id": 7, "item": 2}]


def test_every_command_takes_them(tmp_path):
    sources = files(tmp_path, shop_schema=TABLE, shop_1=row(1), shop_2=row(2))
    into = tmp_path / "out" / "shop.duckdb"
    (table,) = sqlnorm.convert(*sources, output=into.parent, to="parquet").tables
    assert table.files[0].path == str(into.parent / "shop-t.parquet")
    assert sqlnorm.query("SELECT count(*) FROM t", *sources).table.column(0).to_pylist() == [2]
    sqlnorm.load(*sources, into=into)
    with duckdb.connect(into) as connection:
        assert connection.sql("SELECT id FROM t").fetchall() == [(1,), (2,)]
    assert sqlnorm.load(*sources, into=into).skipped == ["t"]
    assert sqlnorm.diff(tmp_path, table.files[0].path).inserted == 0


def test_their_outputs_in_the_same_folder_are_not_read_as_well(tmp_path):
    files(tmp_path, schema=TABLE, data=row(1))
    sqlnorm.convert(tmp_path, output=tmp_path, to=["parquet", "mysql"])
    assert counts(tmp_path) == [("t", 1)]


def test_a_schema_file_may_have_rows_and_a_later_file_may_add_keys(tmp_path):
    schema = "CREATE TABLE u (a int); INSERT INTO u VALUES (1); CREATE TABLE t (id int, v text);"
    sources = files(tmp_path, a=schema, b=row(1), c="ALTER TABLE t ADD PRIMARY KEY (id);")
    assert [table.key for table in sqlnorm.check(*sources).tables] == [[], ["id"]]


def test_whole_dumps_stay_apart(tmp_path):
    sources = files(tmp_path, empty=TABLE, whole=TABLE + row(1))
    assert counts(*sources) == [("t", 0), ("t", 1)]
    sources += files(tmp_path, data=row(2) + row(3))
    assert counts(*sources) == [("t", 2), ("t", 1)]


def test_two_schema_files_with_one_table_need_an_order(tmp_path):
    sources = files(tmp_path, a_s=TABLE, a_d=row(1), b_s=TABLE, b_d=row(1) + row(2))
    assert counts(*sources) == [("t", 1), ("t", 2)]
    with pytest.raises(sqlnorm.UsageError, match=r"a_s.sql and \S+b_s.sql each define"):
        counts(tmp_path)


def test_their_headers_tell_the_files_of_two_databases_apart(tmp_path):
    east, west = (f"-- Host: db    Database: {name}\n" for name in ("east", "west"))
    files(tmp_path, a=west + row(1), b=east + row(1) + row(2), c=east + TABLE, d=west + TABLE)
    assert counts(tmp_path, database="east") == [("t", 2)]


def test_the_end_marker_of_one_file_does_not_cover_another(tmp_path):
    sources = files(tmp_path, a=MARKED.format(TABLE), b=row(1), c=MARKED.format(row(2)))
    assert sqlnorm.check(*sources).sources[0].complete is None
    write_sql(tmp_path, row(1)[:-4], "b.sql")
    with pytest.raises(sqlnorm.IncompleteDump, match=r"b\.sql is incomplete"):
        sqlnorm.check(*sources)


def test_a_trigger_in_the_schema_file_fires_for_the_data_file(tmp_path):
    schema = f"""{TABLE}CREATE TABLE copy (id int);
        CREATE TRIGGER g AFTER INSERT ON t FOR EACH ROW INSERT INTO copy VALUES (new.id);"""
    files(tmp_path, schema=schema, data=row(1))
    with pytest.raises(sqlnorm.DumpError, match="--exclude-table copy"):
        tables_in(tmp_path)
    assert tables_in(tmp_path, exclude_table="copy") == {"t": (["id", "v"], [[1, "a"]])}
