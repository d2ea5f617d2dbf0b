"""The ways to give `query` its SQL and its parameters, and what the SQL can count on."""

import pytest

import sqlnorm
from tests.support.engines import rows_of
from tests.support.running import cli, write_sql

FILMS = r"""
CREATE TABLE film (id int PRIMARY KEY, title varchar(20), release_year year, days tinyint);
INSERT INTO film VALUES (1, 'Été', 2006, 100), (2, 'a\tb\n\\"', NULL, 3);
"""


@pytest.fixture
def films(tmp_path):
    return write_sql(tmp_path, FILMS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_sql_from_a_file(films, tmp_path, encoding):
    path = tmp_path / "question.txt"
    sql = "-- Which?\r\nSET VARIABLE t = 'Été';\r\nSELECT id FROM film WHERE title = getvariable('t');"
    path.write_bytes(sql.encode(encoding))
    assert (
        rows_of(sqlnorm.query(path, films)) == rows_of(sqlnorm.query(f"@{path}", films)) == [(1,)]
    )


def test_sql_that_starts_with_a_comment_as_an_argument_and_on_stdin(films):
    sql = "-- How many?\nSELECT count(*) AS n FROM film"
    assert cli("query", sql, films).stdout == b"n\n2\n"
    assert cli("query", "-", films, stdin=sql.encode()).stdout == b"n\n2\n"


@pytest.mark.parametrize(
    ("sql", "params"),
    [
        ("SELECT id FROM film WHERE title IN (?, ?)", ["Été", "' OR true --"]),
        ("CREATE TABLE t AS FROM film WHERE id <= $a; SELECT id * $B FROM t", {"a": 1, "b": 1}),
    ],
)
def test_parameters(films, sql, params):
    assert rows_of(sqlnorm.query(sql, films, params=params)) == [(1,)]


@pytest.mark.parametrize(
    ("sql", "params", "message"),
    [
        ("SELECT ?", None, "no value is given"),
        ("SELECT ?", "a", "a list or a dict"),
        ("SELECT ?", 1, "a list or a dict"),
        ("SELECT $a", {"a": 1, "b": 2}, "does not use"),
        ("SELECT ?; SELECT ?", [1, 2], "several statements"),
        ("-- Nothing", None, "no statement"),
        ("@absent.sql", None, "cannot read the SQL"),
    ],
)
def test_mistakes(films, sql, params, message):
    with pytest.raises(sqlnorm.SqlnormError, match=message):
        sqlnorm.query(sql, films, params=params)


def test_small_integers_do_not_overflow(films):
    sql = "SELECT release_year * 100, days * days, (id + 1) * 2000000000 FROM film WHERE id = 1"
    assert rows_of(sqlnorm.query(sql, films)) == [(200600, 10000, 4000000000)]


def test_days_are_added_to_a_date_as_the_docs_say(films):
    sql = "SELECT (DATE '2026-01-01' + days::INTEGER)::VARCHAR FROM film WHERE id = 2"
    assert rows_of(sqlnorm.query(sql, films)) == [("2026-01-04",)]


def test_case_is_ignored_only_on_request(films):
    sql = "SELECT title = 'été', title ILIKE 'été', title COLLATE NOCASE.NOACCENT = 'ete' FROM film"
    assert rows_of(sqlnorm.query(sql, films))[0] == (False, True, True)


def test_tsv(films, tmp_path):
    output = tmp_path / "films.tsv"
    sqlnorm.query("SELECT title, release_year AS y, '' AS e FROM film", films, output=output)
    assert output.read_text() == 'title\ty\te\nÉté\t2006\t\na\\tb\\n\\\\"\t\\N\t\n'
