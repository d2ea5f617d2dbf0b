"""Outputs leave foreign keys out, and a note names them."""

import sqlnorm
from tests.support.running import converted, write_sql

PARENT = "CREATE TABLE users (id int PRIMARY KEY, secret int UNIQUE);"
CHILD = """CREATE TABLE posts (id int PRIMARY KEY, author int, KEY (author){});
    INSERT INTO posts VALUES (1, 2);"""
KEY = ", FOREIGN KEY (author) REFERENCES users (secret)"


def notes_on(sql, folder, **options):
    report = sqlnorm.convert(write_sql(folder, sql), output=folder / "out", to="parquet", **options)
    return [note for note in report.sources[0].notes if "foreign key" in note]


def test_each_database_gets_one_note(tmp_path):
    tables = PARENT + CHILD.format(KEY)
    assert notes_on(f"USE a; {tables} USE b; {PARENT} USE c; {tables}", tmp_path) == [
        f"outputs leave out 1 foreign key of `{name}`: posts(author) -> users(secret)"
        for name in "ac"
    ]


def test_a_long_list_is_cut(tmp_path):
    children = [CHILD.format(KEY).replace("posts", f"posts{number}") for number in range(23)]
    (note,) = notes_on(PARENT + "".join(children), tmp_path)
    assert note.startswith("outputs leave out 23 foreign keys: posts0(author) -> users(secret), ")
    assert note.endswith("posts19(author) -> users(secret), and 3 more")


def test_a_key_on_a_column_that_is_left_out_is_not_named(tmp_path):
    assert notes_on(CHILD.format(KEY), tmp_path, columns="id") == []


def test_a_foreign_key_changes_no_description(tmp_path):
    assert converted(CHILD.format(KEY), "parquet") == converted(CHILD.format(""), "parquet")
    with_key = write_sql(tmp_path, CHILD.format(KEY), "with.sql")
    without = write_sql(tmp_path, CHILD.format(""), "without.sql")
    assert sqlnorm.read(with_key).definition.foreign_keys == ()
    assert not [note for note in sqlnorm.diff(without, with_key).notes if "differ" in note]


def test_a_published_site_does_not_name_the_columns_of_a_foreign_key(tmp_path):
    dumps = tmp_path / "dumps"
    dumps.mkdir()
    write_sql(dumps, CHILD.format(KEY), "xxwiki-20260101-posts.sql")
    sqlnorm.publish(dumps, output=tmp_path / "site", tables="posts", compress="none")
    files = [path for path in (tmp_path / "site").rglob("*") if path.is_file()]
    assert any(b"author" in path.read_bytes() for path in files)
    assert not [path for path in files if b"secret" in path.read_bytes()]
