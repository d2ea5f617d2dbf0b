"""Answers and tables as data frames, and in notebooks."""

from datetime import timedelta
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

import sqlnorm
from harness.paths import FIXTURES
from tests.support.running import write_sql
from tests.support.samples import EVERY_TYPE

PAGE = FIXTURES / "examplewiki-20261201-page.sql.gz"


def test_sums_and_decimals_are_numeric_and_no_integer_is_rounded():
    sql = f"""SELECT sum({2**53 + 1}), 4.99, NULL::HUGEINT, {2**64 - 1}::HUGEINT, {2**64 + 1},
        {2**53 + 1}.0"""
    frame = sqlnorm.query(sql, PAGE).to_pandas()
    assert list(map(str, frame.dtypes)) == ["Int64", "float64", "Int64", "UInt64", *["object"] * 2]
    values = [frame.iloc[0, place] for place in (0, 1, 3, 4, 5)]
    assert values == [2**53 + 1, 4.99, 2**64 - 1, 2**64 + 1, 2**53 + 1]


def test_polars(tmp_path):
    answer = sqlnorm.query("SELECT 1 AS a, 4.99 AS a, INTERVAL 25 HOURS AS t", PAGE)
    row = {"a": 1, "a_1": Decimal("4.99"), "t": timedelta(hours=25)}
    assert answer.to_polars().to_dicts() == [row]
    with sqlnorm.read(write_sql(tmp_path, EVERY_TYPE)) as table:
        assert table.to_polars().shape == (len(table), len(table.schema))


def test_reprs_are_tables_with_escaped_values():
    answer = sqlnorm.query("SELECT '<b>' || chr(27) AS \"<i>\", page_id FROM page", PAGE)
    lines = repr(answer).splitlines()
    assert lines[2].split() == [r"<b>\x1b", "1"]
    assert (len(answer), lines[-1]) == (48, "(48 rows; the first 10 are shown)")
    assert "<th>&lt;i&gt;</th>" in answer._repr_html_()
    assert r"<td>&lt;b&gt;\x1b</td>" in answer._repr_html_()
    with sqlnorm.read(PAGE) as page:
        assert "Main_Page" in repr(page) and "<td>Main_Page</td>" in page._repr_html_()
    assert page._repr_html_() is None


def test_intervals_are_readable_and_become_durations():
    sql = "SELECT INTERVAL 25 HOURS AS a, INTERVAL 14 MONTHS AS b, [INTERVAL 3 DAYS, NULL] AS c"
    answer = sqlnorm.query(sql, PAGE)
    assert repr(answer).splitlines()[2] == "25:00:00  1 year 2 months  [3 days, NULL]"
    frame = answer.to_pandas()
    assert (frame.a.dt.total_seconds()[0], frame.b[0].months) == (90_000, 14)


def test_an_answer_gives_its_rows_as_dicts():
    assert list(sqlnorm.query("SELECT 1 AS a, 2 AS a", PAGE)) == [{"a": 1, "a_1": 2}]


def test_integers_beside_a_null_in_a_list_or_a_struct_are_not_rounded():
    sql = f"SELECT [n, NULL] AS l, {{'n': n}} AS s FROM (VALUES ({2**53 + 1}), (NULL)) t(n)"
    frame = sqlnorm.query(sql, PAGE).to_pandas()
    assert (list(frame.l[0]), frame.s[0]) == ([2**53 + 1, None], {"n": 2**53 + 1})


def test_numbers_that_arrow_has_no_type_for_are_text(tmp_path):
    sql = f"SELECT '{2**128 - 1}'::UHUGEINT AS a, '{10**50}'::BIGNUM AS b, '101'::BIT AS c"
    rows = [{"a": str(2**128 - 1), "b": str(10**50), "c": "101"}]
    assert sqlnorm.query(sql, PAGE).table.to_pylist() == rows
    sqlnorm.query(sql, PAGE, output=tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == rows


@pytest.mark.parametrize(
    ("value", "text"), [("[n]", "[{}]"), ("{'a': [n]}", "{{'a': [{}]}}"), ("(1, n)", "(1, {})")]
)
def test_such_numbers_are_not_changed_inside_other_values(value, text):
    answer = sqlnorm.query(f"SELECT {value} AS v FROM (SELECT {2**127}::UHUGEINT AS n)", PAGE)
    assert list(answer) == [{"v": text.format(2**127)}]


def test_a_dict_may_number_its_parameters():
    assert sqlnorm.query("SELECT $1 AS a", PAGE, params={1: 5}).table.to_pylist() == [{"a": 5}]
