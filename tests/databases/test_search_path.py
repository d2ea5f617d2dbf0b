"""A Postgres table can be read back although an index needs the user's search path."""

import pytest

import sqlnorm
from tests.databases.test_syncing import ROWS, redirects, titles
from tests.support.notes import bodies, notes
from tests.support.running import write_sql
from tests.support.sites import published, put_dumps


def add_index(postgres, table, column):
    """The planner calls two() for any query on the table, and two() needs the path to find one()."""
    postgres.query(f"""
        CREATE FUNCTION one() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
        CREATE FUNCTION two() RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
        CREATE INDEX mine ON {table} (({column} + two()));
        -- Postgres 17 and later would not build the index with this body.
        CREATE OR REPLACE FUNCTION two() RETURNS int IMMUTABLE LANGUAGE plpgsql
        AS 'BEGIN RETURN one(); END'""")


def test_apply(postgres, tmp_path):
    old, new = write_sql(tmp_path, notes("a"), "old.sql"), write_sql(tmp_path, notes("b", "c"))
    sqlnorm.diff(old, new, output=tmp_path / "changes.parquet")
    sqlnorm.load(old, into=postgres.url)
    postgres.query("ALTER TABLE notes ALTER body TYPE varchar(9)")
    add_index(postgres, "notes", "id")
    assert sqlnorm.load(old, into=postgres.url).skipped == ["notes"]
    sqlnorm.apply(tmp_path / "changes.parquet", into=postgres.url)
    assert bodies(postgres) == ["b", "c"]


@pytest.mark.parametrize("has_change_sets", [True, False])
def test_sync(has_change_sets, postgres, serve, tmp_path):
    site = serve(tmp_path / "site")

    def publish(date, rows):
        put_dumps(tmp_path / "dumps", "xxwiki", date, {"redirect": redirects(rows)})
        published(tmp_path / "dumps", site.root)

    def sync():
        return sqlnorm.sync("xxwiki", into=postgres.url, mirror=site.url, jobs=2)

    publish("20260101", ROWS[0])
    sync()
    add_index(postgres, "redirect", "rd_from")
    postgres.query("ALTER TABLE redirect ADD mine int")
    assert sync().skipped == ["redirect"]
    publish("20260201", ROWS[1])
    if not has_change_sets:
        for path in site.root.glob("xxwiki/*/*changes*"):
            path.unlink()
    sync()
    assert titles(postgres.query) == ROWS[1]


def test_a_repeated_append(postgres, tmp_path):
    postgres.query("CREATE TABLE notes (id int, body text)")
    add_index(postgres, "notes", "id")
    dump = write_sql(tmp_path, notes("a"))
    reports = [sqlnorm.load(dump, into=postgres.url, data_only=True) for _ in range(2)]
    assert [report.skipped for report in reports] == [[], ["notes"]]
