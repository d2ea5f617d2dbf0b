"""Our Parquet and CSV files as sources."""

import lzma

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness.paths import FIXTURES
from sqlnorm.errors import BadValue
from sqlnorm.normalize import mysql_form
from sqlnorm.normalize.plan import Plan
from sqlnorm.normalize.values import Converter
from sqlnorm.sources.own.parquet import header_of
from tests.support.oracle import exact_rows
from tests.support.running import checked, converted, rows_in, tables_in, write_sql
from tests.support.samples import EVERY_TYPE

PAGE = FIXTURES / "examplewiki-20261201-page.sql.gz"
ZERO_DATES = """
CREATE TABLE posts (id int PRIMARY KEY, day date);
INSERT INTO posts VALUES (1, '0000-00-00'), (2, NULL), (3, '2020-01-02');
"""


def written(source, folder, to, **options):
    source = write_sql(folder, source) if isinstance(source, str | bytes) else source
    report = sqlnorm.convert(source, output=folder / "out", to=to, **options)
    return folder / report.tables[0].files[0].path


@pytest.mark.parametrize("to", ["csv", "postgres", "jsonl", "parquet"])
@pytest.mark.parametrize("dump", [EVERY_TYPE, ZERO_DATES], ids=["types", "zero dates"])
def test_parquet_gives_the_bytes_that_its_dump_gives(dump, to, tmp_path):
    assert converted(written(dump, tmp_path, "parquet"), to) == converted(dump, to)


@pytest.mark.parametrize(
    "dump", sorted(FIXTURES.glob("examplewiki-*.sql.gz")), ids=lambda path: path.name
)
def test_wiki_tables_come_back_from_both(dump, tmp_path):
    assert converted(written(dump, tmp_path, "parquet"), "mysql") == converted(dump, "mysql")
    from_csv = written(written(dump, tmp_path, "csv"), tmp_path, "parquet", force=True)
    assert tables_in(from_csv) == tables_in(dump)


def test_parquet_gives_mysql_every_value_back(tmp_path, mariadb, second_mariadb):
    mariadb.restore(EVERY_TYPE)
    second_mariadb.restore(converted(written(EVERY_TYPE, tmp_path, "parquet"), "mysql"))
    assert exact_rows(second_mariadb, "things") == exact_rows(mariadb, "things")


def test_parquet_does_not_give_mysql_null_for_a_zero_date(tmp_path):
    with pytest.raises(sqlnorm.DumpError, match=r"row 1 .*`day`.* zero, empty or impossible"):
        converted(written(ZERO_DATES, tmp_path, "parquet"), "mysql")


def test_csv_of_an_unknown_table_gets_only_types_that_change_no_value(tmp_path):
    text = b'n,zip,price,at,raw,note,void\n-1,007,1.50,2020-01-02T03:04:05Z,\\x,"",\n'
    text += b'2,10,-0.25,,\\x00ff,"\xef\xbb\xbfa\n""b""",\n'
    source = write_sql(tmp_path, text, "shop-items.csv")
    schema = pq.read_schema(written(source, tmp_path, "parquet"))
    assert schema.types == [
        pa.int64(),
        pa.string(),
        pa.decimal128(38, 2),
        pa.timestamp("us", "UTC"),
        pa.binary(),
        pa.string(),
        pa.string(),
    ]
    assert converted(source, "csv") == text


def test_csv_of_every_type_is_written_again_unchanged(tmp_path):
    assert converted(written(EVERY_TYPE, tmp_path, "csv"), "csv") == converted(EVERY_TYPE, "csv")


def test_csv_keeps_a_lone_null_and_a_leading_byte_order_mark(tmp_path):
    source = write_sql(tmp_path, 'word\n\ufeffa\n\n""\n', "words.csv")
    assert rows_in(source) == [["\ufeffa"], [None], [""]]


@pytest.mark.parametrize("name", ["cut.csv", "cut.csv.xz", "cut.parquet"])
def test_a_cut_file_is_refused(name, tmp_path):
    whole = {
        "cut.csv": b"a,b\n1,23\n",
        "cut.csv.xz": lzma.compress(b"a,b\n1,23\n"),
        "cut.parquet": converted(EVERY_TYPE, "parquet"),
    }[name]
    with pytest.raises(sqlnorm.DumpError, match="incomplete"):
        rows_in(write_sql(tmp_path, whole[:-2], name))


def test_parquet_from_elsewhere_or_from_the_future_is_refused(tmp_path):
    pq.write_table(pa.table({"a": [1]}), tmp_path / "other.parquet")
    with pytest.raises(sqlnorm.DumpError, match="not from `sqlnorm convert`"):
        rows_in(tmp_path / "other.parquet")
    future = pa.table({"a": [1]}, metadata={"sqlnorm": '{"format": 3}'})
    pq.write_table(future, tmp_path / "future.parquet")
    with pytest.raises(sqlnorm.DumpError, match="newer sqlnorm"):
        rows_in(tmp_path / "future.parquet")


def test_a_folder_gives_each_table_once(tmp_path):
    write_sql(tmp_path, ZERO_DATES, "blog.sql")
    sqlnorm.convert(tmp_path, output=tmp_path, to=["csv", "parquet", "mysql", "postgres"])
    sqlnorm.convert(FIXTURES / "examplewiki-20261201-page.sql.gz", output=tmp_path, to="parquet")
    assert [table.name for table in sqlnorm.check(tmp_path).tables] == ["posts", "page"]


def test_csv_that_duckdb_saved_holds_the_same_rows(tmp_path):
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'UTC'")
        connection.read_parquet(str(written(PAGE, tmp_path, "parquet"))).to_csv(
            str(tmp_path / "page.csv")
        )
    assert rows_in(tmp_path / "page.csv") == rows_in(PAGE)


def test_csv_takes_other_spellings_but_no_rounded_integer(tmp_path):
    text = "page_id,page_random,page_len\r\n1,1e-05,12.0\r\n\r\n2,0.0,3\r\n\r\n"
    assert rows_in(write_sql(tmp_path, text, "page.csv")) == [[1, 1e-5, 12], [2, 0, 3]]
    with pytest.raises(sqlnorm.DumpError, match=r"row 3 .*`page_len` holds '1.2E\+9'"):
        rows_in(write_sql(tmp_path, text + "3,0.5,1.2E+9\r\n", "page.csv"))


def test_a_blank_line_is_no_row_of_several_columns(tmp_path):
    assert checked(write_sql(tmp_path, "a,b\n\n", "none.csv")).rows == 0
    table = checked(write_sql(tmp_path, "a,b\n1,x\n\n", "sales-2024-01.csv"))
    assert (table.name, table.rows) == ("sales-2024-01", 1)


def test_a_query_refuses_parquet_whose_columns_were_changed(tmp_path):
    path = written(PAGE, tmp_path, "parquet")
    table = pq.read_table(path).replace_schema_metadata(
        {"sqlnorm": pq.read_metadata(path).metadata[b"sqlnorm"]}
    )
    pq.write_table(table.drop_columns("page_len"), path)
    with pytest.raises(sqlnorm.DumpError, match="columns of its description"):
        sqlnorm.query("SELECT count(*) FROM page", path)


def test_semicolons_are_refused_though_the_header_has_more_commas(tmp_path):
    with pytest.raises(sqlnorm.DumpError, match="semicolons"):
        rows_in(write_sql(tmp_path, "name;price, net, EUR\na;1,5,2\n", "prices.csv"))
    commas = write_sql(tmp_path, "a;b,c,d\nx;y,1,2\nz,3,4\n", "commas.csv")
    assert rows_in(commas) == [["x;y", 1, 2], ["z", 3, 4]]


def test_times_and_numbers_are_not_printed_on_their_way_from_parquet(tmp_path, monkeypatch):
    parquet, expected = written(EVERY_TYPE, tmp_path, "parquet"), converted(EVERY_TYPE, "csv")
    monkeypatch.setattr(mysql_form, "as_text", None)
    assert converted(parquet, "csv") == expected


@pytest.mark.parametrize("to", ["csv", "mysql", "parquet"])
@pytest.mark.parametrize("options", [{"text": ["at", "price", "id"]}, {"where": "price > 1"}])
def test_options_do_to_parquet_what_they_do_to_its_dump(options, to, tmp_path):
    dump = """CREATE TABLE t (id int PRIMARY KEY, at datetime(3), price decimal(5,2));
        INSERT INTO t VALUES (1,'2020-01-02 03:04:05.600',0.50),(2,'2021-01-01 00:00:00.000',1.50);"""
    parquet = written(dump, tmp_path, "parquet")
    assert converted(parquet, to, **options) == converted(dump, to, **options)


@pytest.mark.parametrize(
    ("declared", "good", "bad", "stored_type"),
    [
        ("date", 2_932_896, 2_932_897, pa.int32()),
        ("datetime", -62_135_596_800 * 10**6, 10**18, pa.int64()),
        ("time", 839 * 3600 * 10**6 - 1, -839 * 3600 * 10**6, pa.int64()),
        ("float", 3e38, 4e38, pa.float64()),
        ("double unsigned", 0.0, -1.0, pa.float64()),
        ("decimal(2,0)", 99, 100, pa.decimal128(9, 0)),
        ("tinyint", 127, 128, pa.int16()),
    ],
)
def test_portable_values_that_their_column_cannot_hold_are_refused(
    declared, good, bad, stored_type, tmp_path
):
    parquet = written(f"CREATE TABLE t (v {declared});", tmp_path, "parquet")
    description = header_of(parquet).description
    column, wanted = description.table["v"], description.schema.types[0]
    converter = Converter(Plan.of(description), stored_as=description)
    values = pa.array([good, None, bad], stored_type).view(wanted)
    assert converter.convert_column(column, values[:2]).cast(wanted).equals(values[:2])
    with pytest.raises(BadValue, match="out of range") as raised:
        converter.convert_column(column, values)
    assert raised.value.row == 2


def test_a_wiki_time_with_a_fraction_of_a_second_is_refused(tmp_path):
    text = "page_id,page_touched\n1,2020-01-02T03:04:05.500000Z\n"
    with pytest.raises(sqlnorm.DumpError, match=r"row 1 .*`page_touched`"):
        rows_in(write_sql(tmp_path, text, "page.csv"))


@pytest.mark.parametrize("header", ["PAGE_ID,Page_Len", "page_id ,page_len "])
def test_a_known_table_is_recognized_however_its_header_was_retyped(header, tmp_path):
    source = write_sql(tmp_path, f"{header}\n2,5\n1,6\n", "page.csv")
    assert converted(source, "csv") == b"page_id,page_len\n1,6\n2,5\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"", "is empty"),
        (b"a,b\r1,2\r", "bare CR"),
        (b"a,b\n1,2", "If that row is whole, add one"),
        (b"a, b\n1, 2\n", "a space after each comma"),
        (b"Sales\na,b\n1,2\n", '1 column in its first line, but 2 in the line "a,b"'),
        ("a,b\n1,é\n".encode("utf-16"), "is in UTF-16"),
        ("a,b\n1,é,3\n".encode("cp1252"), "is not UTF-8"),
        ("é,b\n1,2\n".encode("cp1252"), "is not UTF-8"),
    ],
)
def test_csv_that_was_saved_another_way_is_refused_with_the_cause(text, cause, tmp_path):
    with pytest.raises(sqlnorm.DumpError, match=cause):
        rows_in(write_sql(tmp_path, text, "sales.csv"))
