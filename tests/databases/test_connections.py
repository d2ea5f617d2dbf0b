"""A connection reaches the server that was named, and leaves nothing on a shared session."""

import pytest

import sqlnorm
from harness.databases import USER
from harness.paths import FIXTURES
from harness.servers import mysql_server
from tests.support.notes import bodies, notes
from tests.support.running import rows_in, write_sql

# The pooler itself sets application_name for each client that has one.
SESSION = """
    SELECT pg_backend_pid(),
        (SELECT json_object_agg(name, setting) FROM pg_settings WHERE source = 'session' AND name <> 'application_name'),
        (SELECT count(*) FROM pg_prepared_statements),
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
        (SELECT count(*) FROM pg_class WHERE relpersistence = 't')
"""


@pytest.mark.unpooled("it starts a pooler of its own")
def test_nothing_stays_on_a_poolers_session(postgres, postgres_server, pgbouncer, tmp_path):
    for setting in ("statement_timeout", "idle_session_timeout"):
        postgres_server.as_superuser(f"ALTER DATABASE {postgres.name} SET {setting} = '1h'")
    pooled = pgbouncer.in_front_of(postgres)
    before = pooled.query(SESSION)
    old, new = write_sql(tmp_path, notes("a"), "old.sql"), write_sql(tmp_path, notes("b", "c"))
    sqlnorm.diff(old, new, output=tmp_path / "changes.parquet")

    sqlnorm.load(*FIXTURES.glob("examplewiki-20261201-*.sql.gz"), old, into=pooled.url)
    sqlnorm.apply(tmp_path / "changes.parquet", into=pooled.url)
    assert bodies(postgres) == ["b", "c"]
    sqlnorm.load(old, into=pooled.url, replace=True)

    assert bodies(postgres) == ["a"]
    assert pooled.query(SESSION) == before


@pytest.fixture
def local(mariadb, tmp_path, monkeypatch):
    """A database of the same name on another server, whose socket is in ~/.my.cnf."""
    with mysql_server() as server:
        server.grant("ALL ON *.*", USER, mariadb.password, "localhost")
        (tmp_path / ".my.cnf").write_text(f"[client]\nsocket={server.folder / 'socket'}\n")
        monkeypatch.setenv("HOME", str(tmp_path))
        yield server.new_database(mariadb.name)


def test_an_option_files_socket_serves_only_localhost(mariadb, local, tmp_path):
    def load(body, address):
        sqlnorm.load(write_sql(tmp_path, notes(body)), into=address, replace=True)

    load("by socket", mariadb.url.replace(f"127.0.0.1:{mariadb.port}", "localhost"))
    load("by address", mariadb.url)
    assert (bodies(local), bodies(mariadb)) == (["by socket"], ["by address"])
    load("by port", mariadb.url.replace("127.0.0.1", "localhost"))
    assert (bodies(local), bodies(mariadb)) == (["by socket"], ["by port"])


def test_a_servers_select_limit_cuts_nothing_short(mariadb, mariadb_server, tmp_path):
    mariadb.restore(f"{notes('a', 'b', 'c')} CREATE TABLE others (id int);".encode())
    mariadb_server.as_superuser("SET GLOBAL sql_select_limit = 1")
    try:
        report = sqlnorm.convert(mariadb.url, output=tmp_path, to="parquet")
    finally:
        mariadb_server.as_superuser("SET GLOBAL sql_select_limit = DEFAULT")
    assert [(table.name, table.rows) for table in report.tables] == [("notes", 3), ("others", 0)]
    assert len(rows_in(tmp_path / report.tables[0].files[0].path)) == 3


@pytest.mark.unpooled("a pooler answers for a database that it does not know")
def test_a_missing_database_gets_the_command_that_creates_it(postgres, mariadb, tmp_path):
    dump = write_sql(tmp_path, notes("a"))
    with pytest.raises(sqlnorm.DatabaseError, match="run `createdb absent` first"):
        sqlnorm.load(dump, into=postgres.url.replace(f"/{postgres.name}", "/absent"))
    with pytest.raises(sqlnorm.DatabaseError, match="CREATE DATABASE `absent`;"):
        sqlnorm.load(dump, into=mariadb.url.replace(f"/{mariadb.name}", "/absent"))
