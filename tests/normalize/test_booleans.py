"""--booleans, through every format and database."""

import json

import pyarrow as pa
import pytest

import sqlnorm
from harness.paths import FIXTURES
from tests.databases.test_applying import ROUTES, Route, retype
from tests.support import oracle
from tests.support.engines import rows_of
from tests.support.running import converted, write_sql
from tests.support.sites import published, put_dumps, read_json

TABLE = """CREATE TABLE t (sold bool NOT NULL DEFAULT TRUE, id int NOT NULL, seen bit DEFAULT b'0',
    small tinyint, PRIMARY KEY (sold, id)); INSERT INTO t VALUES """
OLD = TABLE + "(1, 1, NULL, 1), (0, 2, b'1', 0), (1, 3, b'0', 7), (0, 4, 0, 1);"
NEW = TABLE + "(1, 1, b'0', 1), (1, 2, b'1', 0), (1, 3, NULL, 7), (0, 4, 0, 1);"
OLD_CSV = b"sold,id,seen,small\nfalse,2,true,0\nfalse,4,false,1\ntrue,1,,1\ntrue,3,false,7\n"
NEW_ROWS = [(False, 4, False, 1), (True, 1, False, 1), (True, 2, True, 0), (True, 3, None, 7)]


@pytest.fixture
def old(tmp_path):
    return write_sql(tmp_path, OLD, "old.sql")


@pytest.fixture
def new(tmp_path):
    return write_sql(tmp_path, NEW, "new.sql")


def types_in(source, **options):
    return [str(each) for each in sqlnorm.read(source, **options).to_arrow().schema.types]


def test_which_columns_become_boolean(tmp_path):
    dump = write_sql(
        tmp_path,
        """CREATE TABLE t (id tinyint(1) AUTO_INCREMENT PRIMARY KEY, a boolean, b bit(1),
        c tinyint(1) unsigned, d tinyint(2), e bit(2), f int(1), g bool);
        INSERT INTO t VALUES (5,1,1,1,1,1,1,5);""",
    )
    found = types_in(dump, booleans=True, text="g")
    assert found == ["int16", "bool", "bool", "bool", "int16", "int16", "int32", "string"]
    assert "bool" not in types_in(dump)


def test_text_formats(old):
    assert converted(old, "csv", booleans=True) == OLD_CSV
    lines = converted(old, "jsonl", booleans=True).splitlines()
    assert lines[2] == b'{"sold":true,"id":1,"seen":null,"small":1}'
    assert converted(old, "mysql", booleans=True) == converted(old, "mysql")


@pytest.mark.parametrize("value", ["2", "-1"])
def test_another_value_is_refused_with_its_row(value, tmp_path):
    dump = write_sql(tmp_path, f"{TABLE}(1,1,1,1), (0,2,1,1), ({value},3,1,1);")
    message = f"in row 3 of `t`, column `sold` holds {value}, but a boolean is 0 or 1"
    for options in ({}, {"where": "id > 1"}, {"where": "sold"}):
        with pytest.raises(sqlnorm.DumpError, match=message):
            converted(dump, "mysql", booleans=True, **options)


def test_a_column_that_becomes_auto_increment_after_the_rows_stays_a_number():
    rows = (
        "CREATE TABLE t (id tinyint(1) NOT NULL, n int); INSERT INTO t VALUES (3,1), (1,2), (2,3);"
    )
    late = "ALTER TABLE t ADD PRIMARY KEY (id); ALTER TABLE t MODIFY id tinyint(1) NOT NULL AUTO_INCREMENT;"
    assert converted(rows + late, "csv", booleans=True) == b"id,n\n1,2\n2,3\n3,1\n"
    with pytest.raises(sqlnorm.DumpError, match="in row 3 of `t`, column `id` holds 2"):
        converted(rows, "csv", booleans=True, where="n > 1")


def test_the_views_of_a_wiki_whose_flags_are_boolean(postgres):
    dumps = [FIXTURES / f"examplewiki-20150601-{name}.sql.gz" for name in ("page", "redirect")]
    question = "SELECT from_id, from_is_redirect, final_id FROM redirects ORDER BY 1"
    expected = rows_of(sqlnorm.query(question, *dumps))
    assert rows_of(sqlnorm.query(question, *dumps, booleans=True)) == expected
    sqlnorm.load(*dumps, into=postgres.url, booleans=True)
    assert postgres.query("SELECT page_title FROM page WHERE page_is_redirect")
    assert postgres.query(question) == expected


def test_a_site_has_booleans(in_process, old, tmp_path):
    sqlnorm.convert(old, output=(parquet := tmp_path / "t.parquet"), booleans=True)
    dumps = put_dumps(tmp_path / "in", "xxwiki", "20260101", {"t": b""})
    parquet.replace(next(dumps.rglob("*-t.sql*")))
    published(dumps, site := tmp_path / "site", tables="t", formats="csv")
    (resource,) = read_json(site / "xxwiki/20260101/datapackage.json")["resources"]
    assert resource["schema"]["fields"][0]["type"] == "boolean"
    assert sqlnorm.verify(site, deep=True).problems == []


def test_where_query_and_pandas(old):
    kept = converted(old, "csv", booleans=True, where="sold AND NOT seen", columns="id")
    assert kept == b"id\n3\n"
    for booleans, expected in ((True, "BOOLEAN"), (False, "BIGINT")):  # Each has its own cache.
        answer = sqlnorm.query("SELECT DISTINCT typeof(seen) AS a FROM t", old, booleans=booleans)
        assert list(answer.to_pandas()["a"]) == [expected]
    assert str(sqlnorm.read(old, booleans=True).to_pandas()["seen"].dtype) == "boolean"


def test_a_parquet_file_keeps_its_booleans(old, tmp_path):
    sqlnorm.convert(old, output=(parquet := tmp_path / "t.parquet"), booleans=True)
    assert converted(parquet, "csv") == OLD_CSV
    for to in ("mysql", "postgres"):
        assert converted(parquet, to) == converted(old, to, booleans=True)
    sqlnorm.convert(old, output=(numbers := tmp_path / "numbers.parquet"))
    assert converted(numbers, "csv", booleans=True) == OLD_CSV
    with pytest.raises(sqlnorm.SqlnormError, match="`sold` was int16 and is bool"):
        sqlnorm.diff(numbers, parquet)


def test_csv_is_read_back(old, tmp_path):
    csv = write_sql(tmp_path, OLD_CSV, "t.csv")
    assert types_in(csv) == ["bool", "int64", "bool", "int64"]
    assert sqlnorm.read(csv, text="seen").to_arrow()["seen"][0] == pa.scalar("true")
    with pytest.raises(sqlnorm.DumpError, match="If it was written with --booleans"):
        converted(csv, "csv", schema=old)
    for true, false in ("true", "false"), ("True", "False"), ("TRUE", "FALSE"), "tf", "10":
        csv.write_text(OLD_CSV.decode().replace("true", true).replace("false", false))
        assert converted(csv, "csv", schema=old, booleans=True) == OLD_CSV


def test_rows_that_are_spilled_and_merged(tmp_path):
    rows = [(number % 3 == 0, number * 7919 % 20_011, number % 2 == 0) for number in range(20_011)]
    values = ",".join(f"({sold},{number},{seen},0)" for sold, number, seen in rows)
    found = converted(f"{TABLE}{values};", "jsonl", booleans=True, memory="64K")
    assert [tuple(json.loads(line).values())[:3] for line in found.splitlines()] == sorted(rows)


def test_a_change_set_is_applied_onto_a_file(old, new, tmp_path):
    report = sqlnorm.diff(old, new, output=(changes := tmp_path / "c.parquet"), booleans=True)
    assert (report.inserted, report.updated, report.deleted) == (1, 2, 1)
    sqlnorm.apply(changes, onto=old, output=(csv := tmp_path / "new.csv"), booleans=True)
    assert csv.read_bytes() == converted(new, "csv", booleans=True)


@pytest.mark.parametrize("name", ROUTES)
def test_loading_and_applying(name, old, new, request, tmp_path):
    route = Route(name, request, tmp_path)
    sqlnorm.load(old, into=route.into, booleans=True)
    route.apply(route.diff(old, new, booleans=True))
    found = route.query("SELECT * FROM t ORDER BY sold, id")
    if "mysql" in name:
        assert oracle.column_types(route.database, "t")["seen"].startswith("bit")
        assert route.query("SELECT sold, id, seen + 0, small FROM t ORDER BY 1, 2") == NEW_ROWS
    elif name == "sqlite":  # Its TRUE and FALSE are 1 and 0.
        assert found == NEW_ROWS
    else:
        assert repr(found) == repr(NEW_ROWS)
    assert sqlnorm.load(new, into=route.into, replace=True).skipped == []


@pytest.mark.parametrize("name", ["mysql", "duckdb"])
def test_an_edit_to_another_number_is_noticed(name, old, new, request, tmp_path):
    route = Route(name, request, tmp_path)
    sqlnorm.load(old, into=route.into, booleans=True)
    route.query(retype(route, "t", "seen", "integer"))
    route.query("UPDATE t SET seen = 2 WHERE id = 2")
    with pytest.raises(sqlnorm.SqlnormError, match="has been changed since it was loaded"):
        route.apply(route.diff(old, new, booleans=True))


@pytest.mark.parametrize("by_script", [False, True])
def test_postgres_gets_the_defaults(by_script, old, postgres):
    if by_script:
        postgres.psql(converted(old, "postgres", booleans=True))
    else:
        sqlnorm.load(old, into=postgres.url, booleans=True)
    postgres.query("INSERT INTO t (id) VALUES (5)")
    found = postgres.query("SELECT sold, seen FROM t WHERE id IN (2, 5) ORDER BY id")
    assert repr(found) == "[(False, True), (True, False)]"
