"""A file is read as what its content shows, whatever its name, alone and in a folder."""

import pytest

import sqlnorm
from tests.support.notes import notes
from tests.support.running import converted, write_sql


@pytest.fixture(params=["alone", "in a folder"])
def rows_of(request, tmp_path):
    def read(content, name):
        path = write_sql(tmp_path, content, name)
        return sqlnorm.read(path if request.param == "alone" else tmp_path).to_arrow().to_pylist()

    return read


def test_parquet_named_like_a_dump(rows_of):
    assert rows_of(converted(notes("a"), "parquet"), "notes.sql") == [{"id": 1, "body": "a"}]


@pytest.mark.parametrize("name", ["backup.csv", "backup.parquet", "backup", "backup.dump"])
def test_a_dump_under_any_name(name, rows_of):
    assert rows_of(notes("a"), name) == [{"id": 1, "body": "a"}]


@pytest.mark.parametrize("name", ["notes.txt", "notes.sql"])
def test_csv_under_another_name(name, rows_of):
    assert rows_of("id,body\n1,a\n", name) == [{"id": 1, "body": "a"}]


@pytest.mark.parametrize("header", ["select,set", "# of items,x", "set,use", "drop table,x"])
def test_csv_whose_header_looks_like_sql(header, rows_of):
    first, second = header.split(",")
    assert rows_of(f"{header}\n1,a\n", "items.csv") == [{first: 1, second: "a"}]


def test_csv_after_many_comments_is_not_taken_for_a_dump(rows_of):
    header = "/* a */" * 100
    assert rows_of(f"{header},x\n1,a\n", "items.csv") == [{header: 1, "x": "a"}]
