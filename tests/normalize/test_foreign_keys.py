"""A description keeps its table's foreign keys."""

import sqlnorm
from sqlnorm.model.table import ForeignKey
from tests.support.running import write_sql

CHILD = """CREATE TABLE posts (id int PRIMARY KEY, author int, KEY (author){});
    INSERT INTO posts VALUES (1, 2);"""
KEY = ", FOREIGN KEY (author) REFERENCES users (secret)"


def keys_in_parquet(sql, folder, **options):
    sqlnorm.convert(write_sql(folder, sql), output=folder / "posts.parquet", **options)
    return sqlnorm.read(folder / "posts.parquet").definition.foreign_keys


def test_parquet_keeps_a_foreign_key(tmp_path):
    (key,) = keys_in_parquet(CHILD.format(f"{KEY} ON DELETE CASCADE"), tmp_path)
    assert key == ForeignKey(("author",), "users", ("secret",), None, "posts_ibfk_1", "CASCADE")


def test_a_key_goes_with_its_column(tmp_path):
    assert keys_in_parquet(CHILD.format(KEY), tmp_path, columns="id") == ()


def test_a_published_site_does_not_name_the_columns_of_a_foreign_key(tmp_path):
    dumps = tmp_path / "dumps"
    dumps.mkdir()
    write_sql(dumps, CHILD.format(KEY), "xxwiki-20260101-posts.sql")
    sqlnorm.publish(dumps, output=tmp_path / "site", tables="posts", compress="none")
    files = [path for path in (tmp_path / "site").rglob("*") if path.is_file()]
    assert any(b"author" in path.read_bytes() for path in files)
    assert not [path for path in files if b"secret" in path.read_bytes()]
