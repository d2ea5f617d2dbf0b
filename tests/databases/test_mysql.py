"""What is particular to loading into MySQL, and a live MySQL as a source."""

import os
import threading

import pytest

import sqlnorm
from harness.paths import FIXTURES
from harness.programs import is_oracle_mysql
from sqlnorm.normalize import reader
from sqlnorm.sources.mysql_server import MysqlAddress
from tests.databases.test_both_servers import end_connections
from tests.support.notes import bodies, notes
from tests.support.running import cli, connected_to, converted, write_sql
from tests.support.samples import EVERY_TYPE
from tests.support.stages import AtStage

NOT_READ = {"progress": AtStage("reading", lambda: pytest.fail("the dump was read"))}


def test_the_table_equals_the_scripts(mariadb, second_mariadb, tmp_path):
    sqlnorm.load(write_sql(tmp_path, EVERY_TYPE), into=mariadb.url)
    second_mariadb.restore(converted(EVERY_TYPE, "mysql"))
    assert mariadb.dump("--compact", "things") == second_mariadb.dump("--compact", "things")


@pytest.mark.mariadb_only("the Aria engine")
def test_the_engine_can_be_chosen_but_not_substituted(mariadb, tmp_path):
    dump = write_sql(tmp_path, notes("a"))
    with pytest.raises(sqlnorm.DatabaseError, match="Unknown storage engine"):
        sqlnorm.load(dump, into=mariadb.url, engine="Nonesuch", **NOT_READ)
    assert mariadb.query("SHOW TABLES") == []
    sqlnorm.load(dump, into=mariadb.url, engine="Aria")
    assert "ENGINE=Aria" in mariadb.query("SHOW CREATE TABLE notes")[0][1]
    with pytest.raises(sqlnorm.DatabaseError, match="Aria, cannot roll back"):
        sqlnorm.load(dump, into=mariadb.url, data_only=True, **NOT_READ)


@pytest.mark.parametrize(
    ("dependent", "named"),
    [
        ("CREATE TRIGGER watch BEFORE INSERT ON notes FOR EACH ROW SET @a = 1", "trigger watch"),
        ("CREATE TABLE child (id int, FOREIGN KEY (id) REFERENCES notes (id))", "of child"),
    ],
)
def test_triggers_and_incoming_foreign_keys_are_refused(dependent, named, mariadb, tmp_path):
    mariadb.restore(f"{notes('old')} {dependent};".encode())
    with pytest.raises(sqlnorm.DatabaseError, match=named):
        sqlnorm.load(write_sql(tmp_path, notes("new")), into=mariadb.url, replace=True, **NOT_READ)


def test_a_value_that_does_not_fit_is_not_cut(mariadb, tmp_path):
    mariadb.query("CREATE TABLE notes (id int, body varchar(2))")
    with pytest.raises(sqlnorm.DatabaseError, match="too long"):
        sqlnorm.load(write_sql(tmp_path, notes("ok", "long")), into=mariadb.url, data_only=True)
    assert bodies(mariadb) == []


def test_leftovers_of_another_table_are_cleared(mariadb, tmp_path):
    mariadb.query("CREATE TABLE sqlnorm_new_0123456789abcdef (id int)")
    sqlnorm.load(write_sql(tmp_path, notes("a")), into=mariadb.url)
    assert sorted(mariadb.query("SHOW TABLES")) == [("notes",), ("sqlnorm_tables",)]


ODD = """
CREATE TABLE odd (a int(4) zerofill, b int AS (a + 1), c varchar(9) CHARSET latin1, d int INVISIBLE,
    e point, f inet6, g json, h date, i bit(3), j uuid, k char(4), l binary(3));
INSERT INTO odd (a, c, d, f, g, h, i, j, k, l) VALUES (2, 'é€', 3, '::1', '{}', '0000-00-00', 5, uuid(), 'a', 'b');
CREATE VIEW shown AS SELECT 1;
"""


@pytest.mark.parametrize("to", ["csv", "postgres", "mysql", "parquet"])
def test_a_live_database_gives_what_its_dump_gives(to, mariadb, tmp_path):
    odd = ODD
    if is_oracle_mysql():  # It lacks these types, and its dumps leave out generated columns.
        odd = ODD.replace("inet6", "text").replace("j uuid", "j text").replace(" AS (a + 1)", "")
    for script in (EVERY_TYPE, odd.encode(), *FIXTURES.glob("*2015*")):
        mariadb.restore(script)
    dump = write_sql(tmp_path, mariadb.dump(), f"{mariadb.name}.sql")
    files = []
    for name, source in (("live", mariadb.url), ("dump", dump)):
        report = sqlnorm.convert(source, output=tmp_path / name, to=to, compress="none")
        files.append({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()})
        assert "shown" in [each.name for each in report.sources[0].left_out]
    assert len(files[0]) == 11
    assert files[0] == files[1]


def test_a_live_float_keeps_the_digits_that_a_dump_loses(mariadb):
    mariadb.query("CREATE TABLE t (v float)")
    mariadb.query("INSERT INTO t VALUES (1234567), (0.1), (NULL)")
    with sqlnorm.read(mariadb.url) as rows:
        assert rows.to_arrow()["v"].to_pylist() == [1234567, 0.1, None]


def two_tables(mariadb):
    for name in ("first", "second"):
        mariadb.query(f"CREATE TABLE {name} (id int PRIMARY KEY, body char(3) DEFAULT 'old')")
        mariadb.query(f"INSERT INTO {name} (id) VALUES {','.join(f'({n})' for n in range(3000))}")


def contents(mariadb, tmp_path, progress):
    report = sqlnorm.convert(
        mariadb.url, output=tmp_path, to="csv", compress="none", memory="200k", progress=progress
    )
    lines = [line for path in tmp_path.iterdir() for line in path.read_text().split()[1:]]
    return len(lines), {line.split(",")[1] for line in lines}, report


def renew(mariadb):
    for name in ("first", "second"):
        mariadb.query(f"UPDATE {name} SET body = 'new'")


def test_all_tables_are_of_one_snapshot(mariadb, tmp_path):
    two_tables(mariadb)
    assert contents(mariadb, tmp_path, AtStage("reading", lambda: renew(mariadb)))[:2] == (
        6000,
        {"old"},
    )


def test_a_lost_connection_starts_a_new_snapshot(mariadb, tmp_path):
    two_tables(mariadb)
    progress = AtStage("reading", lambda: (end_connections(mariadb), renew(mariadb)))
    rows, values, report = contents(mariadb, tmp_path, progress)
    assert (rows, values) == (6000, {"new"})
    assert "read again" in report.sources[0].notes[0]


def test_a_server_that_stays_away_is_an_error(tmp_path, monkeypatch, mariadb, mariadb_server):
    two_tables(mariadb)
    monkeypatch.setattr(reader, "RETRY_SECONDS", (0, 0))
    progress = AtStage("reading", lambda: mariadb_server.drop_database(mariadb))
    with pytest.raises(sqlnorm.DatabaseError, match="tried 3 times"):
        contents(mariadb, tmp_path, progress)
    assert list(tmp_path.iterdir()) == []


def test_reading_needs_only_select_and_the_password_may_come_from_elsewhere(
    mariadb, mariadb_server, postgres, tmp_path
):
    mariadb.restore(notes("a").encode())
    user = f"reader_{mariadb.name}"
    mariadb_server.grant(f"SELECT ON {mariadb.name}.*", user, "s3c@r/et")
    place = f"127.0.0.1:{mariadb.port}/{mariadb.name}"
    (tmp_path / ".my.cnf").write_text("[client]\npassword=s3c@r/et\n")
    for url, environment in [
        (f"mysql://{user}:s3c@r/et@{place}", {}),
        (f"mysql://{user}@{place}", {"MYSQL_PWD": "s3c@r/et"}),
        (f"mysql://{user}@{place}", {"HOME": str(tmp_path)}),
    ]:
        done = cli(
            "load", url, "--into", postgres.url, "--replace", "--json", env=os.environ | environment
        )
        assert (done.returncode, bodies(postgres)) == (0, ["a"])
        assert "s3c" not in f"{done.stdout}{done.stderr}{postgres.query('TABLE sqlnorm_tables')}"
    assert "s3c" not in cli("check", f"mysq://{user}:s3c@r/et@{place}").stderr


def test_a_counter_in_the_middle_of_a_key_loads_into_any_engine(mariadb, tmp_path):
    columns = "id int, body int AUTO_INCREMENT, PRIMARY KEY (id, body)"
    dump = write_sql(tmp_path, notes(1, 1, columns=columns))
    for engine, next_in_new_group in (("InnoDB", 2), ("MyISAM", 1)):
        sqlnorm.load(dump, into=mariadb.url, engine=engine, replace=True)
        mariadb.query("INSERT INTO notes (id) VALUES (3)")
        assert bodies(mariadb) == [1, 1, next_in_new_group]


def test_a_loaded_database_can_be_loaded_elsewhere(mariadb, postgres, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("a")), into=mariadb.url)
    for source in (mariadb.url, write_sql(tmp_path, mariadb.dump(), "again.sql")):
        report = sqlnorm.load(source, into=postgres.url, replace=True)
        assert [table.name for table in report.tables] == ["notes"]
        assert "left out `sqlnorm_tables`" in report.sources[0].notes[-1]
    assert sqlnorm.load(source, into=postgres.url, **NOT_READ).skipped == ["notes"]


def test_appending_waits_for_a_load_that_is_copying_the_records(mariadb, tmp_path):
    sqlnorm.load(write_sql(tmp_path, notes("a", name="one")), into=mariadb.url)
    mariadb.query("CREATE TABLE notes (id int, body text)")
    append = threading.Thread(
        target=sqlnorm.load,
        args=[write_sql(tmp_path, notes("b"))],
        kwargs={"into": mariadb.url, "data_only": True},
    )
    waiting = (
        "SELECT 1 FROM information_schema.processlist WHERE db = database() AND state = 'User lock'"
    )
    with (
        connected_to(mariadb.url) as load,
        load.session.scratch("sqlnorm_tables"),
    ):
        append.start()
        while not mariadb.query(waiting):
            assert append.is_alive()
    append.join()
    assert bodies(mariadb) == ["b"]


def test_a_port_that_would_wrap_round_is_refused():
    with pytest.raises(sqlnorm.UsageError, match="PORT"):
        MysqlAddress.parse("mysql://localhost:99999/wiki")


def test_a_bad_value_that_is_an_enums_name_does_not_pass_for_a_blank_enum(mariadb, tmp_path):
    mariadb.query("CREATE TABLE notes (kind enum('a'), body int)")
    dump = "CREATE TABLE notes (kind enum('a'), body text); INSERT INTO notes VALUES ('', 'kind');"
    with pytest.raises(sqlnorm.DatabaseError, match=r"does not fit.*'kind'"):
        sqlnorm.load(write_sql(tmp_path, dump), into=mariadb.url, data_only=True)
    assert mariadb.query("SELECT count(*) FROM notes") == [(0,)]


def test_a_blank_enum_does_not_let_other_values_be_cut(mariadb, tmp_path):
    mariadb.query("CREATE TABLE notes (kind enum('a'), body varchar(2))")
    dump = "CREATE TABLE notes (kind enum('a'), body text); INSERT INTO notes VALUES "
    dump += "('', 'ok'), " * 100
    with pytest.raises(sqlnorm.DatabaseError, match=r"does not fit.*'body'"):
        sqlnorm.load(write_sql(tmp_path, dump + "('a', 'long');"), into=mariadb.url, data_only=True)
    sqlnorm.load(write_sql(tmp_path, dump + "('a', 'ok');"), into=mariadb.url, data_only=True)
    assert mariadb.query("SELECT count(*) FROM notes") == [(101,)]
