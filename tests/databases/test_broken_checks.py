"""In MariaDB, `apply` and --data-only take rows that break a check which a load carried over."""

import pymysql
import pytest

import sqlnorm
from sqlnorm.errors import DatabaseError
from tests.support.running import write_sql

TABLE = """
    CREATE TABLE t (id int PRIMARY KEY, a int CHECK (a > 0), b int, CONSTRAINT small CHECK (b < 9));
"""
OLD_ROWS = [(1, 1, 1)]
NEW_ROWS = [*OLD_ROWS, (2, 0, 9), (3, 1, 10), (4, None, None)]
ROWS = "SELECT id, a, b FROM t ORDER BY id"
takes_the_rows = pytest.mark.mariadb_only("MySQL cannot switch its checks off")


def dump_of(rows, folder, name):
    values = ", ".join(map(str, rows)).replace("None", "NULL")
    return write_sql(folder, f"{TABLE} INSERT INTO t VALUES {values};", name)


@pytest.fixture(params=["apply", "append"])
def add_rows(request, mariadb, tmp_path):
    """Loads the old rows, and gives a function that adds the new ones."""
    old = dump_of(OLD_ROWS, tmp_path, "old.sql")
    sqlnorm.load(old, into=mariadb.url)
    if request.param == "append":
        more = dump_of(NEW_ROWS[1:], tmp_path, "more.sql")
        return lambda: sqlnorm.load(more, into=mariadb.url, data_only=True)
    changes = tmp_path / "changes.parquet"
    sqlnorm.diff(old, dump_of(NEW_ROWS, tmp_path, "new.sql"), output=changes)
    return lambda: sqlnorm.apply(changes, into=mariadb.url)


@takes_the_rows
def test_the_rows_arrive_and_the_checks_stay(add_rows, mariadb):
    mariadb.query("ALTER TABLE t ADD CONSTRAINT mine CHECK (b < 99)")
    report = add_rows()
    assert mariadb.query(ROWS) == NEW_ROWS
    assert report.sources[-1].notes == [
        "in `t`, the CHECK on `a` fails for 1 row",
        "in `t`, constraint `small` fails for 2 rows",
    ]
    with pytest.raises(pymysql.Error, match="small"):
        mariadb.query("INSERT INTO t VALUES (5, 1, 9)")


@takes_the_rows
@pytest.mark.parametrize("add_rows", ["append"], indirect=True)
def test_such_an_append_is_not_repeated(add_rows):
    add_rows()
    assert add_rows().skipped == ["t"]


@pytest.mark.parametrize(
    "addition",
    [
        "ALTER TABLE t ADD CONSTRAINT mine CHECK (b < 10)",
        "CREATE TRIGGER mine BEFORE INSERT ON t FOR EACH ROW SET @fired = 1",
    ],
)
def test_the_users_rules_are_never_switched_off(addition, add_rows, mariadb):
    mariadb.query(addition)
    with pytest.raises(DatabaseError, match=r"a new row breaks a check of `t`.*drop that check"):
        add_rows()
    assert mariadb.query(ROWS) == OLD_ROWS


@pytest.mark.mariadb_only("MySQL has no periods")
def test_the_users_period_must_still_start_before_its_end(mariadb, tmp_path):
    table = "CREATE TABLE t (a int CHECK (a > 0), since date NOT NULL, until date NOT NULL);"
    sqlnorm.load(write_sql(tmp_path, table), into=mariadb.url)
    mariadb.query("ALTER TABLE t ADD PERIOD FOR valid (since, until)")

    def append(until):
        dump = write_sql(tmp_path, f"{table} INSERT INTO t VALUES (0, '2020-01-01', '{until}');")
        sqlnorm.load(dump, into=mariadb.url, data_only=True)

    with pytest.raises(DatabaseError, match="`valid`, which you added"):
        append("2020-01-01")
    append("2020-01-02")
    assert mariadb.query("SELECT count(*) FROM t") == [(1,)]
