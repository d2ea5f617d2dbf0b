"""A pattern that no shell has expanded."""

import pytest

import sqlnorm
from tests.support.notes import notes


@pytest.fixture
def tables(tmp_path):
    (tmp_path / "sub").mkdir()
    for file, table in {"a": "a", "b": "b", "[ab]": "odd", ".c": "hidden", "sub/d": "d"}.items():
        (tmp_path / f"{file}.sql").write_text(notes("x", name=table))

    def find(*patterns):
        report = sqlnorm.check(*(f"{tmp_path}/{pattern}" for pattern in patterns))
        return [table.name for table in report.tables]

    return find


def test_a_pattern_names_files_in_order_and_each_once(tables):
    assert tables("?.sql") == ["a", "b"]
    assert tables("b.sql", "*.sql") == ["b", "odd", "a"]
    assert tables("**/?.sql") == ["a", "b", "d"]


def test_a_file_with_that_very_name_wins(tables):
    assert tables("[ab].sql") == ["odd"]


def test_no_match_is_an_error(tables):
    with pytest.raises(sqlnorm.DumpError, match=r"no file matches .*\*\.gz"):
        tables("a.sql", "*.gz")
